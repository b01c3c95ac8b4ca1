#include "base/str.h"

#include "base/ascii.h"

#include <strings.h>

#include <ctype.h>

#include <utf8proc.h>

bool tenon_str_is_in_any_case(tenon_str str, const char *text)
{
    return str.len == strlen(text) && strncasecmp(str.ptr, text, str.len) == 0;
}

bool tenon_str_starts_with(tenon_str str, const char *prefix)
{
    size_t len = strlen(prefix);
    return str.len >= len && tenon_str_is((tenon_str){str.ptr, len}, prefix);
}

bool tenon_str_ends_with(tenon_str str, const char *suffix)
{
    size_t len = strlen(suffix);
    return str.len >= len && tenon_str_is(tenon_str_skip(str, str.len - len), suffix);
}

bool tenon_str_take_prefix(tenon_str *str, const char *prefix)
{
    bool found = tenon_str_starts_with(*str, prefix);
    if (found)
        *str = tenon_str_skip(*str, strlen(prefix));
    return found;
}

bool tenon_str_take_line(tenon_str *line, tenon_str *rest)
{
    if (rest->len == 0)
        return false;
    const char *end = memchr(rest->ptr, '\n', rest->len);
    *line = (tenon_str){rest->ptr, end ? (size_t)(end - rest->ptr) : rest->len};
    *rest = tenon_str_skip(*rest, line->len + (end != NULL));
    return true;
}

/* In glibc, musl and macOS, but each declares it under a different feature macro. */
void *memmem(const void *, size_t, const void *, size_t); /* NOLINT(readability-*) */

const char *tenon_str_find(tenon_str str, tenon_str needle)
{
    if (needle.len == 0)
        return str.ptr ? str.ptr : "";
    return str.len < needle.len ? NULL : memmem(str.ptr, str.len, needle.ptr, needle.len);
}

tenon_str tenon_str_trim(tenon_str str)
{
    while (str.len > 0 && tenon_ascii_is_space(str.ptr[0]))
        str = tenon_str_skip(str, 1);
    while (str.len > 0 && tenon_ascii_is_space(str.ptr[str.len - 1]))
        str.len--;
    return str;
}

tenon_str tenon_str_without_bom(tenon_str str)
{
    return tenon_str_starts_with(str, "\xEF\xBB\xBF") ? tenon_str_skip(str, 3) : str;
}

tenon_str tenon_str_clip(tenon_str str, size_t max)
{
    if (str.len <= max)
        return str;
    while (max > 0 && ((unsigned char)str.ptr[max] & 0xC0) == 0x80)
        max--;
    return (tenon_str){str.ptr, max};
}

size_t tenon_str_utf8_prefix(tenon_str str)
{
    const utf8proc_uint8_t *bytes = (const utf8proc_uint8_t *)str.ptr;
    size_t at = 0;
    while (at < str.len) {
        utf8proc_int32_t code_point;
        utf8proc_ssize_t step =
            bytes[at] < 0x80
                ? 1
                : utf8proc_iterate(bytes + at, (utf8proc_ssize_t)(str.len - at), &code_point);
        if (step < 0)
            break;
        at += (size_t)step;
    }
    return at;
}

enum {
    LONGEST_NAME = 64
};

static size_t smaller(size_t a, size_t b)
{
    return a < b ? a : b;
}

/* Edits that turn `a` into `b`, ignoring case; swapping two neighbours is one edit. */
static size_t edit_distance(tenon_str a, tenon_str b)
{
    unsigned char cost[LONGEST_NAME + 1][LONGEST_NAME + 1];
    for (size_t i = 0; i <= a.len; i++) {
        for (size_t j = 0; j <= b.len; j++) {
            size_t best = i + j;
            if (i > 0 && j > 0) {
                bool differ =
                    tolower((unsigned char)a.ptr[i - 1]) != tolower((unsigned char)b.ptr[j - 1]);
                best = smaller(cost[i - 1][j], cost[i][j - 1]) + 1;
                best = smaller(best, (size_t)cost[i - 1][j - 1] + differ);
            }
            if (i > 1 && j > 1 && a.ptr[i - 1] == b.ptr[j - 2] && a.ptr[i - 2] == b.ptr[j - 1])
                best = smaller(best, (size_t)cost[i - 2][j - 2] + 1);
            cost[i][j] = (unsigned char)best;
        }
    }
    return cost[a.len][b.len];
}

void tenon_suggestion_offer(tenon_suggestion *suggestion, const char *name)
{
    tenon_str known = tenon_str_of(name);
    if (known.len > LONGEST_NAME || suggestion->typed.len > LONGEST_NAME)
        return;
    size_t distance = edit_distance(suggestion->typed, known);
    if (distance <= 1 + known.len / 5 && (!suggestion->best || distance < suggestion->distance)) {
        suggestion->best = name;
        suggestion->distance = distance;
    }
}

const char *tenon_plural(size_t count)
{
    return count == 1 ? "" : "s";
}
