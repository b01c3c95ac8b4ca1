#include "schema/ecma.h"

#include "schema/regex_token.h"

#define SPACES                                                                                     \
    "\\t-\\r \\xa0\\x{1680}\\x{2000}-\\x{200a}\\x{2028}\\x{2029}\\x{202f}\\x{205f}\\x{3000}"       \
    "\\x{feff}"
#define NON_SPACES                                                                                 \
    "\\x00-\\x08\\x0e-\\x1f!-\\x9f\\xa1-\\x{167f}\\x{1681}-\\x{1fff}\\x{200b}-\\x{2027}"           \
    "\\x{202a}-\\x{202e}\\x{2030}-\\x{205e}\\x{2060}-\\x{2fff}\\x{3001}-\\x{fefe}"                 \
    "\\x{ff00}-\\x{10ffff}"
#define EVERYTHING "\\x00-\\x{10ffff}"
#define WORD_PARTS "\\p{L}\\p{M}\\p{Nd}\\p{Nl}\\p{Pc}\\x{200c}\\x{200d}"
#define NON_WORD_PARTS "\\p{No}\\p{Pd}\\p{Ps}\\p{Pe}\\p{Pi}\\p{Pf}\\p{Po}\\p{S}\\p{Z}\\p{C}"
#define WORD "[" WORD_PARTS "]"

typedef struct translator {
    tenon_regex_tokenizer tokens;
    tenon_translation result;
    bool dot_takes_all;
    bool unicode;
} translator;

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

static void write_property(tenon_buf *out, tenon_str name, bool negated)
{
    if (tenon_str_is(name, "Assigned")) {
        name = TENON_STR("Cn");
        negated = !negated;
    }
    name = short_category(name);
    tenon_buf_printf(out, "\\%c{%.*s}", negated ? 'P' : 'p', TENON_STR_ARG(name));
}

static bool is_surrogate(int32_t point)
{
    return point >= 0xD800 && point <= 0xDFFF;
}

static void write_point(tenon_buf *out, int32_t point)
{
    bool letter = (point | 0x20) >= 'a' && (point | 0x20) <= 'z';
    if (letter || (point >= '0' && point <= '9'))
        tenon_buf_putc(out, (char)point);
    else
        tenon_buf_printf(out, "\\x{%x}", (unsigned)point);
}

/* Text holds no surrogates and PCRE2 refuses them, so a range stops short of them. */
static void write_range(tenon_buf *out, int32_t low, int32_t high)
{
    low = is_surrogate(low) ? 0xE000 : low;
    high = is_surrogate(high) ? 0xD7FF : high;
    if (low > high) {
        tenon_buf_puts(out, "\\p{Cs}");
        return;
    }
    write_point(out, low);
    if (low < high) {
        tenon_buf_putc(out, '-');
        write_point(out, high);
    }
}

static const char *unicode_class(translator *t, const tenon_regex_token *token)
{
    bool in_class = t->tokens.in_class;
    if (token->kind != TENON_REGEX_SET && token->kind != TENON_REGEX_ANCHOR)
        return NULL;
    switch (token->text.len == 2 ? token->text.ptr[1] : '\0') {
    case 'd':
        return "\\p{Nd}";
    case 'D':
        return "\\P{Nd}";
    case 'w':
        t->result.has_unicode_words = true;
        return in_class ? WORD_PARTS : WORD;
    case 'W':
        t->result.has_unicode_words = true;
        return in_class ? NON_WORD_PARTS : "[^" WORD_PARTS "]";
    case 'b':
        return "(?:(?<=" WORD ")(?!" WORD ")|(?<!" WORD ")(?=" WORD "))";
    case 'B':
        return "(?:(?<=" WORD ")(?=" WORD ")|(?<!" WORD ")(?!" WORD "))";
    default:
        return NULL;
    }
}

/* What to write for a token that PCRE2 would read otherwise; NULL for the rest. */
static const char *replacement(translator *t, const tenon_regex_token *token)
{
    bool in_class = t->tokens.in_class;
    if (token->kind == TENON_REGEX_SET && token->first == 's')
        return in_class ? SPACES : "[" SPACES "]";
    if (token->kind == TENON_REGEX_SET && token->first == 'S')
        return in_class ? NON_SPACES : "[^" SPACES "]";
    if (token->kind == TENON_REGEX_DOT && !t->dot_takes_all)
        return "[^\\n\\r\\x{2028}\\x{2029}]";
    if (token->kind == TENON_REGEX_ANCHOR && tenon_str_is(token->text, "\\Z"))
        return "\\z";
    if (token->kind == TENON_REGEX_CLASS &&
        tenon_regex_take(NULL, &t->tokens, TENON_REGEX_CLASS_END))
        return token->negated ? "[" EVERYTHING "]" : "[^" EVERYTHING "]";
    return t->unicode ? unicode_class(t, token) : NULL;
}

static void write_token(translator *t, const tenon_regex_token *token)
{
    tenon_buf *out = &t->result.text;
    switch (token->kind) {
    case TENON_REGEX_CHARACTERS:
        write_range(out, token->first, token->last);
        return;
    case TENON_REGEX_PROPERTY:
        write_property(out, token->name, token->negated);
        return;
    case TENON_REGEX_BACKREFERENCE:
        tenon_buf_puts(out, "\\g{");
        tenon_buf_add(out, token->name);
        tenon_buf_putc(out, '}');
        t->result.has_backreference = true;
        return;
    case TENON_REGEX_GROUP:
    case TENON_REGEX_FLAGS:
        t->dot_takes_all |= token->name.len > 0 && tenon_str_find(token->name, TENON_STR("s"));
        break;
    case TENON_REGEX_QUANTIFIER:
        if (token->text.ptr[0] == '{' && token->least > t->result.longest_repeat)
            t->result.longest_repeat = token->least;
        break;
    default:
        break;
    }
    const char *other = replacement(t, token);
    tenon_buf_add(out, other ? tenon_str_of(other) : token->text);
}

tenon_translation tenon_ecma_translate(tenon_str source, bool strict, bool unicode)
{
    translator t = {.tokens = {.rest = source, .strict = strict},
                    .result.text = TENON_BUF_INIT,
                    .unicode = unicode};
    for (tenon_regex_token token; (token = tenon_regex_next(&t.tokens)).kind != TENON_REGEX_END;)
        write_token(&t, &token);
    t.result.flaw = t.tokens.flaw;
    return t.result;
}
