/* Why a text is not JSON, in words that say what to change. */
#include <stdio.h>

#include "json/machine.h"
#include "json/scan.h"

#define NOT_UTF8 "the text is not valid UTF-8"

static bool is_word_byte(char c)
{
    return tenon_scan_is_digit(c) || c == '_' || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z');
}

static const char *string_fault(const char *at, const char *stuck)
{
    if (*at == '\n' || *at == '\r')
        return "a line break inside a string: write it as \\n, or close the string";
    if (*at == '\t')
        return "a tab inside a string: write it as \\t";
    if ((unsigned char)*at < ' ')
        return "a control character inside a string: write it as \\u and four hex digits";
    if (*at != '\\')
        return NOT_UTF8;
    if (at[1] != 'u')
        return "an unknown escape in a string: write a backslash as \\\\";
    if (stuck < at + 6 && !(*stuck && strchr("cdefCDEF", *stuck)))
        return "\\u needs four hex digits";
    return "a lone surrogate escape, which is only half of a character";
}

static const char *number_fault(const char *stuck)
{
    if (tenon_scan_is_digit(*stuck))
        return "a number cannot have a leading zero";
    if (stuck[-1] == '.')
        return "a number needs a digit after its decimal point";
    return "a number is missing its digits";
}

/* What other languages, editors and chat replies put where JSON was meant. */
static const char *common_mistake(tenon_str rest)
{
    static const struct {
        const char *starts[6];
        const char *message;
    } mistakes[] = {
        {{"//", "/*", "#"}, "JSON has no comments"},
        {{"'"}, "single quotes: JSON strings and keys need double quotes"},
        {{"\u201C", "\u201D", "\u201E", "\u2018", "\u2019"},
         "a curly quote: JSON strings and keys need straight double quotes (\")"},
        {{"\u00A0"}, "a no-break space: use an ordinary space"},
        {{"```"}, "a Markdown code fence: give the JSON alone"},
    };
    for (size_t i = 0; i < TENON_COUNT(mistakes); i++) {
        for (const char *const *start = mistakes[i].starts; *start; start++) {
            if (tenon_str_starts_with(rest, *start))
                return mistakes[i].message;
        }
    }
    return NULL;
}

static const char *value_fault(const tenon_json_reader *reader, tenon_str rest, bool in_object)
{
    if (tenon_str_starts_with(rest, "NaN") || tenon_str_starts_with(rest, "Infinity") ||
        tenon_str_starts_with(rest, "-Infinity"))
        return "NaN and Infinity are not JSON numbers";
    if (tenon_str_starts_with(rest, "True") || tenon_str_starts_with(rest, "False") ||
        tenon_str_starts_with(rest, "None"))
        return "JSON spells these true, false and null, in lower case";
    if (*rest.ptr == '-' || tenon_scan_is_digit(*rest.ptr))
        return number_fault(reader->stuck);
    if (*rest.ptr == ']' && reader->depth > 0 && !in_object)
        return "a trailing comma before ']': remove it";
    return NULL;
}

/* The fault, if it is a familiar one. */
static const char *known_fault(const tenon_json_reader *reader, tenon_str rest, bool in_object)
{
    size_t offset = tenon_json_machine_offset(reader, rest.ptr);
    if ((offset <= 1 && *rest.ptr == '\0') ||
        (offset == 0 &&
         (tenon_str_starts_with(rest, "\xFF\xFE") || tenon_str_starts_with(rest, "\xFE\xFF"))))
        return "the text looks like UTF-16: save it as UTF-8";
    if (reader->state == TENON_JSON_IN_KEY || reader->state == TENON_JSON_IN_STRING)
        return string_fault(rest.ptr, reader->stuck);
    if (common_mistake(rest))
        return common_mistake(rest);
    if (reader->state == TENON_JSON_AT_END)
        return "text after the JSON value";
    if (reader->state == TENON_JSON_AT_KEY && *rest.ptr == '}')
        return "a trailing comma before '}': remove it";
    if (tenon_str_utf8_prefix((tenon_str){rest.ptr, rest.len < 4 ? rest.len : 4}) == 0)
        return NOT_UTF8;
    return reader->state == TENON_JSON_AT_VALUE ? value_fault(reader, rest, in_object) : NULL;
}

static const char *expectation(tenon_json_state state, bool in_object)
{
    switch (state) {
    case TENON_JSON_AT_FIRST_KEY:
    case TENON_JSON_AT_KEY:
        return "a key in double quotes";
    case TENON_JSON_AT_COLON:
        return "':' after the key";
    case TENON_JSON_AT_COMMA:
        return in_object ? "',' or '}'" : "',' or ']'";
    default:
        return "a JSON value";
    }
}

/* The word or character that starts `rest`, made safe to print. */
static void describe(char *out, size_t size, tenon_str rest)
{
    int len = 0;
    while ((size_t)len < rest.len && len < 24 && is_word_byte(rest.ptr[len]))
        len++;
    utf8proc_int32_t code_point = 0;
    utf8proc_iterate((const utf8proc_uint8_t *)rest.ptr, (utf8proc_ssize_t)rest.len, &code_point);
    if (code_point > ' ' && code_point <= '~')
        snprintf(out, size, "'%.*s'", len > 0 ? len : 1, rest.ptr);
    else
        snprintf(out, size, "U+%04X", (unsigned)code_point);
}

static const char *early_end(const tenon_json_reader *reader, bool in_object)
{
    if (reader->state == TENON_JSON_IN_KEY || reader->state == TENON_JSON_IN_STRING)
        return "the text ends inside a string";
    if (reader->depth > 0)
        return in_object ? "the text ends before the object's closing '}'"
                         : "the text ends before the array's closing ']'";
    return reader->cursor == reader->end ? "the text is empty: expected a JSON value"
                                         : "the text ends inside a value";
}

tenon_status tenon_json_fail_stuck(const tenon_json_reader *reader, tenon_error *err)
{
    if (!err)
        return TENON_ERR_SYNTAX;
    bool in_object = reader->depth > 0 &&
                     reader->nodes[reader->levels[reader->depth - 1]].type == TENON_JSON_OBJECT;
    if (reader->stuck == reader->end)
        return tenon_fail_at(err, TENON_ERR_SYNTAX, NULL, reader->end_offset, "%s",
                             early_end(reader, in_object));
    tenon_str rest = {reader->cursor, (size_t)(reader->end - reader->cursor)};
    size_t offset = tenon_json_machine_offset(reader, rest.ptr);
    const char *known = known_fault(reader, rest, in_object);
    if (known)
        return tenon_fail_at(err, TENON_ERR_SYNTAX, NULL, offset, "%s", known);
    char found[32];
    describe(found, sizeof found, rest);
    return tenon_fail_at(err, TENON_ERR_SYNTAX, NULL, offset, "expected %s, found %s",
                         expectation(reader->state, in_object), found);
}
