#include "schema/ecma.h"

#include <stdint.h>

#define SPACES                                                                                     \
    "\\t-\\r \\xa0\\x{1680}\\x{2000}-\\x{200a}\\x{2028}\\x{2029}\\x{202f}\\x{205f}\\x{3000}"       \
    "\\x{feff}"
#define NON_SPACES                                                                                 \
    "\\x00-\\x08\\x0e-\\x1f!-\\x9f\\xa1-\\x{167f}\\x{1681}-\\x{1fff}\\x{200b}-\\x{2027}"           \
    "\\x{202a}-\\x{202e}\\x{2030}-\\x{205e}\\x{2060}-\\x{2fff}\\x{3001}-\\x{fefe}"                 \
    "\\x{ff00}-\\x{10ffff}"
#define EVERYTHING "\\x00-\\x{10ffff}"

typedef struct translator {
    tenon_str rest;
    tenon_translation result;
    tenon_buf *out;
    bool strict;
    bool dot_takes_all;
} translator;

/* What an escape or a plain character stands for: a code point, or else one of these. */
enum {
    WRITTEN = -1
};

static int peek(const translator *t, size_t ahead)
{
    return ahead < t->rest.len ? (unsigned char)t->rest.ptr[ahead] : -1;
}

static void skip(translator *t, size_t count)
{
    t->rest = tenon_str_skip(t->rest, count < t->rest.len ? count : t->rest.len);
}

static bool take(translator *t, const char *text)
{
    bool found = tenon_str_starts_with(t->rest, text);
    if (found)
        skip(t, strlen(text));
    return found;
}

static void copy(translator *t, size_t count)
{
    tenon_buf_add(t->out, (tenon_str){t->rest.ptr, count});
    skip(t, count);
}

static bool is_in(int c, const char *set)
{
    return c > 0 && strchr(set, c);
}

static bool is_digit(int c)
{
    return c >= '0' && c <= '9';
}

static bool is_letter(int c)
{
    return (c | 0x20) >= 'a' && (c | 0x20) <= 'z';
}

static int32_t refuse(translator *t, const char *flaw)
{
    if (!t->result.flaw)
        t->result.flaw = flaw;
    return WRITTEN;
}

static void tolerate(translator *t, const char *flaw)
{
    if (t->strict)
        refuse(t, flaw);
}

static int32_t take_character(translator *t)
{
    int32_t point = peek(t, 0);
    int extra = (point >= 0xC0) + (point >= 0xE0) + (point >= 0xF0);
    if (extra > 0)
        point &= 0x3F >> extra;
    for (int i = 1; i <= extra; i++)
        point = point << 6 | (peek(t, (size_t)i) & 0x3F);
    skip(t, (size_t)extra + 1);
    return point;
}

/* The value of exactly `count` hex digits, `from` bytes ahead, or -1. */
static int32_t hex_at(const translator *t, size_t from, size_t count)
{
    int32_t value = 0;
    for (size_t i = 0; i < count; i++) {
        int c = peek(t, from + i);
        if (!is_digit(c) && !is_in(c, "abcdefABCDEF"))
            return -1;
        value = value * 16 + (is_digit(c) ? c - '0' : (c | 0x20) - 'a' + 10);
    }
    return value;
}

static int32_t take_code_point(translator *t, size_t digits)
{
    if (take(t, "{")) {
        size_t count = 0;
        while (count < 7 && hex_at(t, count, 1) >= 0)
            count++;
        int32_t point = hex_at(t, 0, count);
        skip(t, count);
        return count > 0 && point <= 0x10FFFF && take(t, "}") ? point : refuse(t, "a bad \\u{...}");
    }
    int32_t point = hex_at(t, 0, digits);
    if (point < 0)
        return refuse(t, "\\u takes four hex digits, and \\x two");
    skip(t, digits);
    int32_t low = tenon_str_starts_with(t->rest, "\\u") ? hex_at(t, 2, 4) : -1;
    if (point < 0xD800 || point > 0xDBFF || low < 0xDC00 || low > 0xDFFF)
        return point;
    skip(t, 6);
    return 0x10000 + ((point - 0xD800) << 10) + (low - 0xDC00);
}

/* PCRE2 knows general categories only by their short names. Each row is that, then the long. */
static const char categories[] =
    " L:Letter Lu:Uppercase_Letter Ll:Lowercase_Letter Lt:Titlecase_Letter L&:Cased_Letter L&:LC"
    " Lm:Modifier_Letter Lo:Other_Letter M:Mark M:Combining_Mark Mn:Nonspacing_Mark"
    " Mc:Spacing_Mark Me:Enclosing_Mark N:Number Nd:Decimal_Number Nd:digit Nl:Letter_Number"
    " No:Other_Number P:Punctuation P:punct Pc:Connector_Punctuation Pd:Dash_Punctuation"
    " Ps:Open_Punctuation Pe:Close_Punctuation Pi:Initial_Punctuation Pf:Final_Punctuation"
    " Po:Other_Punctuation S:Symbol Sm:Math_Symbol Sc:Currency_Symbol Sk:Modifier_Symbol"
    " So:Other_Symbol Z:Separator Zs:Space_Separator Zl:Line_Separator Zp:Paragraph_Separator"
    " C:Other Cc:Control Cc:cntrl Cf:Format Cs:Surrogate Co:Private_Use Cn:Unassigned ";

static tenon_str short_category(tenon_str name)
{
    for (const char *row = categories + 1; *row; row = strchr(row, ' ') + 1) {
        const char *full = strchr(row, ':') + 1;
        if (tenon_str_equal(name, (tenon_str){full, strcspn(full, " ")}))
            return (tenon_str){row, (size_t)(full - 1 - row)};
    }
    return name;
}

static int32_t write_property(translator *t, bool negated)
{
    const char *end = take(t, "{") ? tenon_str_find(t->rest, TENON_STR("}")) : NULL;
    if (!end)
        return refuse(t, "\\p takes a property in braces");
    if (!take(t, "General_Category="))
        take(t, "gc=");
    tenon_str name = {t->rest.ptr, (size_t)(end - t->rest.ptr)};
    skip(t, name.len + 1);
    if (tenon_str_is(name, "Assigned")) {
        name = TENON_STR("Cn");
        negated = !negated;
    }
    name = short_category(name);
    tenon_buf_printf(t->out, "\\%c{%.*s}", negated ? 'P' : 'p', TENON_STR_ARG(name));
    return WRITTEN;
}

static int32_t write_text(translator *t, const char *text)
{
    tenon_buf_puts(t->out, text);
    return WRITTEN;
}

static int32_t write_backreference(translator *t, bool named)
{
    size_t len = 0;
    while (named ? peek(t, len) >= 0 && peek(t, len) != '>' : is_digit(peek(t, len)))
        len++;
    tenon_buf_puts(t->out, "\\g{");
    copy(t, len);
    if (named && !take(t, ">"))
        return refuse(t, "\\k takes a name in angle brackets");
    t->result.has_backreference = true;
    return write_text(t, "}");
}

static int32_t take_octal(translator *t)
{
    int32_t point = 0;
    if (peek(t, 0) != '0' || is_digit(peek(t, 1)))
        tolerate(t, "an octal escape");
    if (!is_in(peek(t, 0), "01234567"))
        return take_character(t);
    for (int i = 0; i < 3 && point < 32 && is_in(peek(t, 0), "01234567"); i++)
        point = point * 8 + take_character(t) - '0';
    return point;
}

/* A letter that ECMA-262 gives no meaning. JavaScript reads it as itself, which no author means. */
static int32_t take_foreign_escape(translator *t, int letter, bool in_class)
{
    tolerate(t, "an escape that ECMA-262 does not have");
    if (letter == 'a' || letter == 'e')
        return letter == 'a' ? 7 : 27;
    if (!in_class && is_in(letter, "AZz"))
        return write_text(t, letter == 'A' ? "\\A" : "\\z");
    return refuse(t, "an escape that ECMA-262 does not have");
}

/* After the backslash. */
static int32_t take_escape(translator *t, bool in_class)
{
    static const char controls[] = "t\tn\nv\vf\fr\r";
    if (t->rest.len == 0)
        return refuse(t, "it ends in a backslash");
    if (is_digit(peek(t, 0)))
        return in_class || peek(t, 0) == '0' ? take_octal(t) : write_backreference(t, false);
    int32_t c = take_character(t);
    if (c > 0x7F || !is_letter(c)) {
        if (c > 0x7F || !is_in(c, "^$\\.*+?()[]{}|/-"))
            tolerate(t, "a needless escape");
        return c;
    }
    if (is_in(c, "tnvfr"))
        return strchr(controls, c)[1];
    if (is_in(c, "dDwW") || (!in_class && is_in(c, "bB")))
        return write_text(t, (char[]){'\\', (char)c, '\0'});
    switch (c) {
    case 'b':
        return '\b';
    case 's':
        return write_text(t, in_class ? SPACES : "[" SPACES "]");
    case 'S':
        return write_text(t, in_class ? NON_SPACES : "[^" SPACES "]");
    case 'p':
    case 'P':
        return write_property(t, c == 'P');
    case 'u':
    case 'x':
        return take_code_point(t, c == 'u' ? 4 : 2);
    case 'c':
        return is_letter(peek(t, 0)) ? take_character(t) % 32 : refuse(t, "\\c takes a letter");
    default:
        return c == 'k' && !in_class && take(t, "<") ? write_backreference(t, true)
                                                     : take_foreign_escape(t, c, in_class);
    }
}

static bool is_surrogate(int32_t point)
{
    return point >= 0xD800 && point <= 0xDFFF;
}

static void write_point(translator *t, int32_t point)
{
    if (point < 0x80 && (is_letter(point) || is_digit(point)))
        tenon_buf_putc(t->out, (char)point);
    else
        tenon_buf_printf(t->out, "\\x{%x}", (unsigned)point);
}

/* Text holds no surrogates and PCRE2 refuses them, so a range stops short of them. */
static void write_range(translator *t, int32_t low, int32_t high)
{
    if (low > high)
        refuse(t, "a range in a class is out of order");
    low = is_surrogate(low) ? 0xE000 : low;
    high = is_surrogate(high) ? 0xD7FF : high;
    if (low > high) {
        write_text(t, "\\p{Cs}");
        return;
    }
    write_point(t, low);
    if (low < high) {
        tenon_buf_putc(t->out, '-');
        write_point(t, high);
    }
}

/* [[:alpha:]] is legal ECMA-262 for something that nobody means. */
static bool copy_posix_class(translator *t)
{
    size_t len = 2;
    while (is_letter(peek(t, len)))
        len++;
    if (t->strict || !tenon_str_starts_with(t->rest, "[:") || len == 2 || peek(t, len) != ':' ||
        peek(t, len + 1) != ']')
        return false;
    copy(t, len + 2);
    return true;
}

static int32_t take_class_atom(translator *t)
{
    if (copy_posix_class(t))
        return WRITTEN;
    return take(t, "\\") ? take_escape(t, true) : take_character(t);
}

static void write_class_item(translator *t)
{
    int32_t low = take_class_atom(t);
    if (peek(t, 0) != '-' || peek(t, 1) == ']' || peek(t, 1) < 0) {
        if (low != WRITTEN)
            write_range(t, low, low);
        return;
    }
    skip(t, 1);
    int32_t high = take_class_atom(t);
    if (low != WRITTEN && high != WRITTEN) {
        write_range(t, low, high);
        return;
    }
    tolerate(t, "a class escape at one end of a range");
    const int32_t literals[] = {low, '-', high};
    for (size_t i = 0; i < TENON_COUNT(literals); i++)
        if (literals[i] != WRITTEN)
            write_range(t, literals[i], literals[i]);
}

/* After the opening bracket. */
static void write_class(translator *t)
{
    bool negated = take(t, "^");
    if (take(t, "]")) {
        write_text(t, negated ? "[" EVERYTHING "]" : "[^" EVERYTHING "]");
        return;
    }
    write_text(t, negated ? "[^" : "[");
    while (t->rest.len > 0 && peek(t, 0) != ']' && !t->result.flaw)
        write_class_item(t);
    if (!take(t, "]"))
        refuse(t, "a [ is never closed");
    write_text(t, "]");
}

static void write_flags(translator *t)
{
    size_t len = 2;
    for (; is_in(peek(t, len), "ims-"); len++)
        t->dot_takes_all |= peek(t, len) == 's';
    if (len == 2 || !is_in(peek(t, len), ":)")) {
        refuse(t, "a kind of group that ECMA-262 does not have");
        return;
    }
    if (peek(t, len) == ')')
        tolerate(t, "flags inside the expression");
    copy(t, len + 1);
}

static void write_group(translator *t)
{
    if (peek(t, 1) != '?') {
        if (peek(t, 1) == '*')
            refuse(t, "a quantifier has nothing to repeat");
        copy(t, 1);
    } else if (is_in(peek(t, 2), ":=!")) {
        copy(t, 3);
    } else if (peek(t, 2) == '<' && is_in(peek(t, 3), "=!")) {
        copy(t, 4);
    } else if (peek(t, 2) == '<' || tenon_str_starts_with(t->rest, "(?P<")) {
        if (peek(t, 2) == 'P')
            tolerate(t, "a named group is written (?<name>...)");
        size_t len = 4;
        while (is_letter(peek(t, len)) || is_digit(peek(t, len)) || peek(t, len) == '_')
            len++;
        if (peek(t, len) != '>' || peek(t, 3) == '*')
            refuse(t, "a bad group name");
        else
            copy(t, len + 1);
    } else {
        write_flags(t);
    }
}

/* The length of the quantifier that comes next, or 0. */
static size_t quantifier_length(translator *t)
{
    if (peek(t, 0) != '{')
        return is_in(peek(t, 0), "*+?");
    size_t len = 1;
    size_t least = 0;
    for (; is_digit(peek(t, len)); len++)
        least = least < 100000 ? least * 10 + (size_t)(peek(t, len) - '0') : least;
    if (len > 1 && peek(t, len) == ',')
        for (len++; is_digit(peek(t, len));)
            len++;
    if (len == 1 || peek(t, len) != '}')
        return 0;
    if (least > t->result.longest_repeat)
        t->result.longest_repeat = least;
    return len + 1;
}

static void write_term(translator *t)
{
    size_t quantifier = quantifier_length(t);
    int c = peek(t, 0);
    if (quantifier > 0) {
        copy(t, quantifier);
        if (peek(t, 0) == '+')
            tolerate(t, "a possessive quantifier");
    } else if (c == '(') {
        write_group(t);
    } else if (is_in(c, "^$|)")) {
        copy(t, 1);
    } else if (take(t, "[")) {
        write_class(t);
    } else if (take(t, ".")) {
        write_text(t, t->dot_takes_all ? "." : "[^\\n\\r\\x{2028}\\x{2029}]");
    } else {
        if (is_in(c, "{}]"))
            tolerate(t, "a lone bracket");
        int32_t point = take(t, "\\") ? take_escape(t, false) : take_character(t);
        if (point != WRITTEN)
            write_range(t, point, point);
    }
}

tenon_translation tenon_ecma_translate(tenon_str source, bool strict)
{
    translator t = {.rest = source, .result.text = TENON_BUF_INIT, .strict = strict};
    t.out = &t.result.text;
    while (t.rest.len > 0 && !t.result.flaw)
        write_term(&t);
    return t.result;
}
