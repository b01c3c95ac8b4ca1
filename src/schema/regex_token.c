#include "schema/regex_token.h"

typedef tenon_regex_tokenizer tokenizer;
typedef tenon_regex_token token;

enum {
    LARGEST_COUNT = 100000 /* once a count reaches this, its further digits are ignored */
};

static int peek(const tokenizer *t, size_t ahead)
{
    return ahead < t->rest.len ? (unsigned char)t->rest.ptr[ahead] : -1;
}

static void skip(tokenizer *t, size_t count)
{
    t->rest = tenon_str_skip(t->rest, count < t->rest.len ? count : t->rest.len);
}

static bool take(tokenizer *t, const char *text)
{
    bool found = tenon_str_starts_with(t->rest, text);
    if (found)
        skip(t, strlen(text));
    return found;
}

static tenon_str take_bytes(tokenizer *t, size_t count)
{
    tenon_str taken = {t->rest.ptr, count};
    skip(t, count);
    return taken;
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

static token refuse(tokenizer *t, const char *flaw)
{
    if (!t->flaw)
        t->flaw = flaw;
    return (token){.kind = TENON_REGEX_END};
}

static void tolerate(tokenizer *t, const char *flaw)
{
    if (t->strict)
        refuse(t, flaw);
}

static token character(int32_t point)
{
    return (token){.kind = TENON_REGEX_CHARACTERS, .first = point, .last = point};
}

static int32_t take_character(tokenizer *t)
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
static int32_t hex_at(const tokenizer *t, size_t from, size_t count)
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

static token read_code_point(tokenizer *t, size_t digits)
{
    if (take(t, "{")) {
        size_t count = 0;
        while (count < 7 && hex_at(t, count, 1) >= 0)
            count++;
        int32_t point = hex_at(t, 0, count);
        skip(t, count);
        return count > 0 && point <= 0x10FFFF && take(t, "}") ? character(point)
                                                              : refuse(t, "a bad \\u{...}");
    }
    int32_t point = hex_at(t, 0, digits);
    if (point < 0)
        return refuse(t, "\\u takes four hex digits, and \\x two");
    skip(t, digits);
    int32_t low = tenon_str_starts_with(t->rest, "\\u") ? hex_at(t, 2, 4) : -1;
    if (point < 0xD800 || point > 0xDBFF || low < 0xDC00 || low > 0xDFFF)
        return character(point);
    skip(t, 6);
    return character(0x10000 + ((point - 0xD800) << 10) + (low - 0xDC00));
}

static token read_property(tokenizer *t, bool negated)
{
    const char *end = take(t, "{") ? tenon_str_find(t->rest, TENON_STR("}")) : NULL;
    if (!end)
        return refuse(t, "\\p takes a property in braces");
    if (!take(t, "General_Category="))
        take(t, "gc=");
    tenon_str name = take_bytes(t, (size_t)(end - t->rest.ptr));
    skip(t, 1);
    return (token){.kind = TENON_REGEX_PROPERTY, .name = name, .negated = negated};
}

static token read_backreference(tokenizer *t, bool named)
{
    size_t len = 0;
    while (named ? peek(t, len) >= 0 && peek(t, len) != '>' : is_digit(peek(t, len)))
        len++;
    tenon_str name = take_bytes(t, len);
    if (named && !take(t, ">"))
        return refuse(t, "\\k takes a name in angle brackets");
    return (token){.kind = TENON_REGEX_BACKREFERENCE, .name = name};
}

static int32_t take_octal(tokenizer *t)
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

/* An escaped letter that ECMA-262 does not define. JavaScript reads it as the letter itself, but
 * its author meant another dialect's escape. */
static token read_foreign_escape(tokenizer *t, int letter)
{
    tolerate(t, "an escape that ECMA-262 does not have");
    if (letter == 'a' || letter == 'e')
        return character(letter == 'a' ? 7 : 27);
    /* Python's and Rust's \U0001F330. No code point needs the first two digits. */
    int32_t point = letter == 'U' && take(t, "00") ? hex_at(t, 0, 6) : -1;
    if (point >= 0 && point <= 0x10FFFF) {
        skip(t, 6);
        return character(point);
    }
    if (!t->in_class && is_in(letter, "AZz"))
        return (token){.kind = TENON_REGEX_ANCHOR};
    return refuse(t, "an escape that ECMA-262 does not have");
}

/* After the backslash. */
static token read_escape(tokenizer *t)
{
    static const char controls[] = "t\tn\nv\vf\fr\rb\b";
    if (t->rest.len == 0)
        return refuse(t, "it ends in a backslash");
    if (is_digit(peek(t, 0)))
        return t->in_class || peek(t, 0) == '0' ? character(take_octal(t))
                                                : read_backreference(t, false);
    int32_t c = take_character(t);
    if (c > 0x7F || !is_letter(c)) {
        if (c > 0x7F || !is_in(c, "^$\\.*+?()[]{}|/-"))
            tolerate(t, "a needless escape");
        return character(c);
    }
    if (!t->in_class && is_in(c, "bB"))
        return (token){.kind = TENON_REGEX_ANCHOR};
    if (is_in(c, "tnvfrb"))
        return character(strchr(controls, c)[1]);
    if (is_in(c, "dDwWsS"))
        return (token){.kind = TENON_REGEX_SET, .first = c};
    if (is_in(c, "pP"))
        return read_property(t, c == 'P');
    if (is_in(c, "ux"))
        return read_code_point(t, c == 'u' ? 4 : 2);
    if (c == 'c')
        return is_letter(peek(t, 0)) ? character(take_character(t) % 32)
                                     : refuse(t, "\\c takes a letter");
    return c == 'k' && !t->in_class && take(t, "<") ? read_backreference(t, true)
                                                    : read_foreign_escape(t, c);
}

/* ECMA-262 reads [[:alpha:]] as a set of characters and a "]", but its author means POSIX's
 * class. */
static bool take_posix_class(tokenizer *t)
{
    if (t->strict || !tenon_str_starts_with(t->rest, "[:"))
        return false;
    size_t len = 2;
    while (is_letter(peek(t, len)))
        len++;
    if (len == 2 || peek(t, len) != ':' || peek(t, len + 1) != ']')
        return false;
    skip(t, len + 2);
    return true;
}

static token read_class_member(tokenizer *t)
{
    if (take_posix_class(t))
        return (token){.kind = TENON_REGEX_POSIX_CLASS};
    return take(t, "\\") ? read_escape(t) : character(take_character(t));
}

static token read_in_class(tokenizer *t)
{
    if (t->rest.len == 0)
        return refuse(t, "a [ is never closed");
    if (take(t, "]")) {
        t->in_class = false;
        return (token){.kind = TENON_REGEX_CLASS_END};
    }
    token low = read_class_member(t);
    if (t->lone_members > 0) {
        t->lone_members--;
        return low;
    }
    if (peek(t, 0) != '-' || peek(t, 1) == ']' || peek(t, 1) < 0)
        return low;
    tenon_str from_dash = t->rest;
    skip(t, 1);
    token high = read_class_member(t);
    if (low.kind == TENON_REGEX_CHARACTERS && high.kind == TENON_REGEX_CHARACTERS) {
        low.last = high.first;
        return low.first <= low.last ? low : refuse(t, "a range in a class is out of order");
    }
    /* In [\w-x] the dash and what follows it stand for themselves. */
    tolerate(t, "a class escape at one end of a range");
    t->rest = from_dash;
    t->lone_members = 2;
    return low;
}

/* After "(?". */
static token read_flags(tokenizer *t)
{
    size_t len = 0;
    while (is_in(peek(t, len), "ims-"))
        len++;
    tenon_str flags = take_bytes(t, len);
    if (take(t, ":"))
        return (token){.kind = TENON_REGEX_GROUP, .name = flags};
    if (len == 0 || !take(t, ")"))
        return refuse(t, "a kind of group that ECMA-262 does not have");
    tolerate(t, "flags inside the expression");
    return (token){.kind = TENON_REGEX_FLAGS, .name = flags};
}

/* After the parenthesis. */
static token read_group(tokenizer *t)
{
    const token group = {.kind = TENON_REGEX_GROUP};
    if (!take(t, "?"))
        return peek(t, 0) == '*' ? refuse(t, "a quantifier has nothing to repeat") : group;
    if (take(t, "=") || take(t, "!") || take(t, "<=") || take(t, "<!"))
        return (token){.kind = TENON_REGEX_LOOKAROUND};
    if (peek(t, 0) != '<' && !tenon_str_starts_with(t->rest, "P<"))
        return read_flags(t);
    if (peek(t, 0) == 'P')
        tolerate(t, "a named group is written (?<name>...)");
    size_t len = 2; /* PCRE2 checks the name's first character, but would take "*" for a verb */
    while (is_letter(peek(t, len)) || is_digit(peek(t, len)) || peek(t, len) == '_')
        len++;
    if (peek(t, len) != '>' || peek(t, 1) == '*')
        return refuse(t, "a bad group name");
    skip(t, len + 1);
    return group;
}

/* SIZE_MAX when no digit comes next. */
static size_t take_count(tokenizer *t)
{
    size_t count = is_digit(peek(t, 0)) ? 0 : SIZE_MAX;
    for (; is_digit(peek(t, 0)); skip(t, 1))
        count = count < LARGEST_COUNT ? count * 10 + (size_t)(peek(t, 0) - '0') : count;
    return count;
}

static bool take_quantifier(token *out, tokenizer *t)
{
    tenon_str start = t->rest;
    int c = peek(t, 0);
    if (!is_in(c, "*+?{"))
        return false;
    skip(t, 1);
    *out =
        (token){.kind = TENON_REGEX_QUANTIFIER, .least = c == '+', .most = c == '?' ? 1 : SIZE_MAX};
    if (c == '{') {
        out->least = take_count(t);
        out->most = take(t, ",") ? take_count(t) : out->least;
        if (out->least == SIZE_MAX || !take(t, "}")) {
            t->rest = start;
            return false;
        }
    }
    out->lazy = take(t, "?");
    if (peek(t, 0) == '+')
        tolerate(t, "a possessive quantifier");
    return true;
}

static token read_outside_class(tokenizer *t)
{
    token quantifier;
    if (t->rest.len == 0)
        return (token){.kind = TENON_REGEX_END};
    if (take_quantifier(&quantifier, t))
        return quantifier;
    int32_t c = take_character(t);
    switch (c) {
    case '(':
        return read_group(t);
    case ')':
        return (token){.kind = TENON_REGEX_GROUP_END};
    case '|':
        return (token){.kind = TENON_REGEX_BAR};
    case '^':
    case '$':
        return (token){.kind = TENON_REGEX_ANCHOR};
    case '.':
        return (token){.kind = TENON_REGEX_DOT};
    case '[':
        t->in_class = true;
        return (token){.kind = TENON_REGEX_CLASS, .negated = take(t, "^")};
    case '\\':
        return read_escape(t);
    default:
        if (c == '{' || c == '}' || c == ']')
            tolerate(t, "a lone bracket");
        return character(c);
    }
}

tenon_regex_token tenon_regex_next(tenon_regex_tokenizer *t)
{
    tenon_str start = t->rest;
    token next = t->in_class ? read_in_class(t) : read_outside_class(t);
    next.text = (tenon_str){start.ptr, start.len - t->rest.len};
    if (t->flaw)
        next.kind = TENON_REGEX_END;
    return next;
}

bool tenon_regex_take(tenon_regex_token *out, tenon_regex_tokenizer *t, tenon_regex_kind kind)
{
    tokenizer ahead = *t;
    token next = tenon_regex_next(&ahead);
    if (next.kind != kind)
        return false;
    *t = ahead;
    if (out)
        *out = next;
    return true;
}
