#include "rules/numeral.h"

static size_t digits_at(tenon_str text, size_t at)
{
    size_t end = at;
    while (end < text.len && text.ptr[end] >= '0' && text.ptr[end] <= '9')
        end++;
    return end - at;
}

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
    size_t whole = digits_at(text, at);
    at += whole;
    size_t fraction = is_at(text, at, '.', '.') ? digits_at(text, ++at) : 0;
    at += fraction;
    if (whole + fraction == 0)
        return false;
    if (!is_at(text, at, 'e', 'E'))
        return at == text.len;
    at += 1 + is_at(text, at + 1, '+', '-');
    return at < text.len && at + digits_at(text, at) == text.len;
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
    if (digits_at(rest, at) == 0)
        text[len++] = '0';
    for (; at < rest.len; at++)
        if (rest.ptr[at] != '.' || digits_at(rest, at + 1) > 0)
            text[len++] = rest.ptr[at];
    text[len] = '\0';
    return (tenon_json){.type = TENON_JSON_NUMBER, .len = (uint32_t)len, .text = text};
}
