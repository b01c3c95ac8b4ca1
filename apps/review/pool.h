/* A review's memory, which dies all at once, and the reason why it stopped. Running out of memory
 * ends the program, so nothing here gives NULL. */
#ifndef TENON_REVIEW_POOL_H
#define TENON_REVIEW_POOL_H

#include <stdbool.h>
#include <stdio.h>

#include <tenon/tenon.h>

#define REVIEW_PRINTF(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))
#define REVIEW_COUNT(array) (sizeof(array) / sizeof((array)[0]))

/** A zeroed pool is ready for use, on one thread. */
typedef struct review_pool {
    struct review_block *blocks;
    const char *failure;
} review_pool;

/** Zeroed. */
void *review_alloc(review_pool *pool, size_t count, size_t size);

/** Take over memory from malloc(). */
void *review_adopt(review_pool *pool, void *memory);

/** Append a zeroed element to a struct with `items`, `count` and `capacity`, and give its address.
 * Earlier elements may move. */
#define REVIEW_PUSH(pool, list)                                                                    \
    ((list)->items = review_grow((pool), (list)->items, (list)->count, &(list)->capacity,          \
                                 sizeof *(list)->items),                                           \
     &(list)->items[(list)->count++])
void *review_grow(review_pool *pool, void *items, size_t count, size_t *capacity, size_t size);

char *review_format(review_pool *pool, const char *format, ...) REVIEW_PRINTF(2);

/** Record why the review stops. It is a macro so that static analysis sees the false. */
#define review_fail(pool, ...) ((pool)->failure = review_format((pool), __VA_ARGS__), false)

void review_pool_release(review_pool *pool);

/** Text that is written through a stream. It must not move between these two calls. */
typedef struct review_draft {
    FILE *stream;
    char *text;
    size_t len;
} review_draft;

FILE *review_draft_open(review_draft *draft);
char *review_draft_close(review_draft *draft, review_pool *pool);

/** For a step that can fail only for lack of memory. */
void review_must(bool done);

#endif
