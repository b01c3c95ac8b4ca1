#include "rules/numeral.h"

#include "base/ascii.h"

static bool is_at(tenon_str text, size_t at, char first, char second)
{
    return at < text.len && (text.ptr[at] == first || text.ptr[at] == second);
}

bool tenon_is_numeral(const tenon_json *value)
{
    if (value->type != TENON_JSON_STRING)
        return false;
    tenon_str text = tenon_json_text(value);
    size_t at = is_at(text, 0, '+', '-');
    size_t whole = tenon_digits_at(text, at);
    at += whole;
    size_t fraction = is_at(text, at, '.', '.') ? tenon_digits_at(text, ++at) : 0;
    at += fraction;
    if (whole + fraction == 0)
        return false;
    if (!is_at(text, at, 'e', 'E'))
        return at == text.len;
    at += 1 + is_at(text, at + 1, '+', '-');
    return at < text.len && at + tenon_digits_at(text, at) == text.len;
}

tenon_json tenon_numeral_value(char *text, const tenon_json *numeral)
{
    tenon_str rest = tenon_json_text(numeral);
    size_t len = 0;
    size_t at = is_at(rest, 0, '+', '-');
    if (rest.ptr[0] == '-')
        text[len++] = '-';
    while (is_at(rest, at, '0', '0'))
        at++;
    if (tenon_digits_at(rest, at) == 0)
        text[len++] = '0';
    for (; at < rest.len; at++)
        if (rest.ptr[at] != '.' || tenon_digits_at(rest, at + 1) > 0)
            text[len++] = rest.ptr[at];
    text[len] = '\0';
    return (tenon_json){.type = TENON_JSON_NUMBER, .len = (uint32_t)len, .text = text};
}
