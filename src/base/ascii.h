/* Reading ASCII, whatever the locale. */
#ifndef TENON_BASE_ASCII_H
#define TENON_BASE_ASCII_H

#include "base/str.h"

static inline bool tenon_ascii_is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static inline bool tenon_ascii_is_letter(char c)
{
    return (c | 0x20) >= 'a' && (c | 0x20) <= 'z';
}

static inline bool tenon_ascii_is_alnum(char c)
{
    return tenon_ascii_is_digit(c) || tenon_ascii_is_letter(c);
}

static inline bool tenon_ascii_is_hex(char c)
{
    return tenon_ascii_is_digit(c) || ((c | 0x20) >= 'a' && (c | 0x20) <= 'f');
}

/** JSON's whitespace. */
static inline bool tenon_ascii_is_space(char c)
{
    return c == ' ' || c == '\t' || c == '\n' || c == '\r';
}

static inline bool tenon_ascii_is_in(char c, const char *set)
{
    return c != '\0' && strchr(set, c);
}

/** False past the end. */
static inline bool tenon_is_digit_at(tenon_str text, size_t at)
{
    return at < text.len && tenon_ascii_is_digit(text.ptr[at]);
}

/** How many digits follow each other from `at`. */
static inline size_t tenon_digits_at(tenon_str text, size_t at)
{
    size_t end = at;
    while (tenon_is_digit_at(text, end))
        end++;
    return end - at;
}

/** Whether it has no control character. */
static inline bool tenon_is_one_line(tenon_str text)
{
    for (size_t i = 0; i < text.len; i++) {
        if ((unsigned char)text.ptr[i] < ' ' || text.ptr[i] == 0x7F)
            return false;
    }
    return true;
}

/** Take the first character if it is in `set`. */
static inline bool tenon_take_one(tenon_str *text, const char *set)
{
    if (text->len == 0 || !tenon_ascii_is_in(text->ptr[0], set))
        return false;
    *text = tenon_str_skip(*text, 1);
    return true;
}

/** Take everything before the first character in `set`. */
static inline tenon_str tenon_take_until(tenon_str *text, const char *set)
{
    tenon_str taken = {text->ptr, 0};
    while (taken.len < text->len && !tenon_ascii_is_in(text->ptr[taken.len], set))
        taken.len++;
    *text = tenon_str_skip(*text, taken.len);
    return taken;
}

static inline tenon_str tenon_take_digits(tenon_str *text)
{
    tenon_str taken = {text->ptr, 0};
    while (taken.len < text->len && tenon_ascii_is_digit(text->ptr[taken.len]))
        taken.len++;
    *text = tenon_str_skip(*text, taken.len);
    return taken;
}

#endif
