/* A borrowed run of bytes. JSON text may hold NUL, so lengths travel with it. */
#ifndef TENON_BASE_STR_H
#define TENON_BASE_STR_H

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

typedef struct tenon_str {
    const char *ptr; /* may be NULL when len is 0 */
    size_t len;
} tenon_str;

#define TENON_STR(literal) ((tenon_str){"" literal, sizeof(literal) - 1})
/* The two arguments of a "%.*s". */
#define TENON_STR_ARG(str) (int)(str).len, (str).ptr ? (str).ptr : ""
#define TENON_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define TENON_PRINTF(format_at, args_at) __attribute__((format(printf, format_at, args_at)))

/** NULL gives the empty string. */
static inline tenon_str tenon_str_of(const char *text)
{
    return (tenon_str){text, text ? strlen(text) : 0};
}

static inline bool tenon_str_equal(tenon_str a, tenon_str b)
{
    return a.len == b.len && (a.len == 0 || memcmp(a.ptr, b.ptr, a.len) == 0);
}

static inline bool tenon_str_is(tenon_str str, const char *text)
{
    return tenon_str_equal(str, tenon_str_of(text));
}

/** What is left after the first `count` bytes. */
static inline tenon_str tenon_str_skip(tenon_str str, size_t count)
{
    return count == 0 ? str : (tenon_str){str.ptr + count, str.len - count};
}

/** Whatever the case of its ASCII letters. */
bool tenon_str_is_in_any_case(tenon_str str, const char *text);

bool tenon_str_starts_with(tenon_str str, const char *prefix);
bool tenon_str_ends_with(tenon_str str, const char *suffix);

/** If `*str` starts with `prefix`, move past it and give true. */
bool tenon_str_take_prefix(tenon_str *str, const char *prefix);

/** Move the first line of `*rest` to `*line`, without its newline. False if `*rest` is empty. */
bool tenon_str_take_line(tenon_str *line, tenon_str *rest);

/** The first place where `needle` occurs, or NULL. */
const char *tenon_str_find(tenon_str str, tenon_str needle);

/** Without JSON's whitespace at either end. */
tenon_str tenon_str_trim(tenon_str str);

tenon_str tenon_str_without_bom(tenon_str str);

/** At most `max` bytes, cut between UTF-8 characters. */
tenon_str tenon_str_clip(tenon_str str, size_t max);

/** How many code points valid UTF-8 has. */
static inline size_t tenon_str_characters(tenon_str str)
{
    size_t count = str.len;
    for (size_t i = 0; i < str.len; i++)
        count -= ((unsigned char)str.ptr[i] & 0xC0) == 0x80;
    return count;
}

/** The length of the longest prefix that is valid UTF-8. */
size_t tenon_str_utf8_prefix(tenon_str str);

/** "" for 1 and "s" otherwise. */
const char *tenon_plural(size_t count);

/** For "did you mean": offer each known name, then read `best`, which is NULL if none was close. */
typedef struct tenon_suggestion {
    tenon_str typed;
    const char *best;
    size_t distance;
} tenon_suggestion;

void tenon_suggestion_offer(tenon_suggestion *suggestion, const char *name);

#endif
