#include "review/text.h"

#include <stdlib.h>
#include <unistd.h>

review_text review_text_of(const char *text)
{
    return text ? (review_text){text, strlen(text)} : (review_text){"", 0};
}

review_text review_skip(review_text text, size_t count)
{
    return (review_text){text.ptr + count, text.len - count};
}

bool review_starts(review_text text, const char *prefix)
{
    size_t len = strlen(prefix);
    return text.len >= len && memcmp(text.ptr, prefix, len) == 0;
}

bool review_is(review_text text, const char *whole)
{
    return text.len == strlen(whole) && review_starts(text, whole);
}

bool review_take(review_text *text, const char *prefix)
{
    bool found = review_starts(*text, prefix);
    if (found)
        *text = review_skip(*text, strlen(prefix));
    return found;
}

bool review_next_line(review_text *line, review_text *rest)
{
    if (rest->len == 0)
        return false;
    const char *end = memchr(rest->ptr, '\n', rest->len);
    *line = (review_text){rest->ptr, end ? (size_t)(end - rest->ptr) : rest->len};
    *rest = review_skip(*rest, line->len + (end != NULL));
    return true;
}

char *review_copy(review_pool *pool, review_text text)
{
    return memcpy(review_alloc(pool, text.len + 1, 1), text.ptr, text.len);
}

const char *review_escape(review_pool *pool, tenon_escape how, review_text text)
{
    char *safe;
    review_must(tenon_text_escape(&safe, how, text.ptr, text.len, NULL) == TENON_OK);
    const char *kept = review_copy(pool, review_text_of(safe));
    tenon_text_free(safe);
    return kept;
}

const char *review_quote(review_pool *pool, const char *text)
{
    return review_escape(pool, TENON_ESCAPE_JSON, review_text_of(text));
}

const char *review_collapse(review_pool *pool, const char *text)
{
    static const char blanks[] = " \t\r\n";
    char *collapsed = review_alloc(pool, strlen(text) + 1, 1);
    size_t len = 0;
    while (*(text += strspn(text, blanks))) {
        size_t word = strcspn(text, blanks);
        if (len > 0)
            collapsed[len++] = ' ';
        memcpy(collapsed + len, text, word);
        len += word;
        text += word;
    }
    return collapsed;
}

const char *review_fence(review_pool *pool, const char *text)
{
    size_t len = 3;
    for (size_t run; (text = strchr(text, '`')); text += run) {
        run = strspn(text, "`");
        len = run >= len ? run + 1 : len;
    }
    return memset(review_alloc(pool, len + 1, 1), '`', len);
}

const char *review_plural(size_t count)
{
    return count == 1 ? "" : "s";
}

bool review_is_terminal(FILE *stream)
{
    return isatty(fileno(stream)) && !review_is(review_text_of(getenv("TERM")), "dumb");
}

void review_notice(review_pool *pool, const char *message)
{
    fprintf(stderr, "tenon: %s\n", review_escape(pool, TENON_ESCAPE_LINE, review_text_of(message)));
}
