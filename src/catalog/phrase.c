/* Finds the phrases of data/signals.yaml in what a host or a model wrote. */
#include "catalog/signals.h"

static int lower(char c)
{
    return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

static bool starts_with(tenon_str text, const char *phrase)
{
    for (; *phrase; phrase++) {
        if (*phrase == '\'' && tenon_str_starts_with(text, "\xE2\x80\x99"))
            text = tenon_str_skip(text, 3);
        else if (text.len > 0 && lower(*text.ptr) == lower(*phrase))
            text = tenon_str_skip(text, 1);
        else
            return false;
    }
    return true;
}

const char *tenon_signals_match(const tenon_json *phrases, tenon_str text)
{
    for (size_t at = 0; at < text.len; at++) {
        for (size_t i = 0; i < tenon_json_count(phrases); i++) {
            if (starts_with(tenon_str_skip(text, at), phrases->items[i].text))
                return text.ptr + at;
        }
    }
    return NULL;
}
