/* Runs of bytes, and making them safe to show. */
#ifndef TENON_REVIEW_TEXT_H
#define TENON_REVIEW_TEXT_H

#include <string.h>

#include "review/pool.h"

/** Borrowed, and not terminated. A diff or a model's text may hold NUL. */
typedef struct review_text {
    const char *ptr;
    size_t len;
} review_text;

/** NULL gives the empty text. */
review_text review_text_of(const char *text);
review_text review_skip(review_text text, size_t count);
bool review_starts(review_text text, const char *prefix);
bool review_is(review_text text, const char *whole);

/** Move past `prefix`, if `text` starts with it. */
bool review_take(review_text *text, const char *prefix);

/** Take the next line, without its newline. False at the end. */
bool review_next_line(review_text *line, review_text *rest);

char *review_copy(review_pool *pool, review_text text);
const char *review_escape(review_pool *pool, tenon_escape how, review_text text);

/** A JSON string, with its quotes. */
const char *review_quote(review_pool *pool, const char *text);

/** With each run of whitespace as one space, and none at the ends. */
const char *review_collapse(review_pool *pool, const char *text);

/** Backticks enough to fence `text` in Markdown. */
const char *review_fence(review_pool *pool, const char *text);

/** "" for one, else "s". */
const char *review_plural(size_t count);

/** Whether `stream` is a terminal that understands escapes. */
bool review_is_terminal(FILE *stream);

/** One safe line on stderr, after "tenon: ". */
void review_notice(review_pool *pool, const char *message);

#endif
