/* The memory of a review, and the reason why it stopped. The reviewer is a command, so running out
 * of memory ends the program. */
#ifndef TENON_REVIEW_CONTEXT_H
#define TENON_REVIEW_CONTEXT_H

#include <tenon/tenon.h>

#include "base/arena.h"

/** A zeroed context is ready for use, on one thread. */
typedef struct review_context {
    tenon_arena arena;
    const char *failure; /* set by a function that returns false */
} review_context;

/** Record why the review stops. It is a macro so that static analysis sees the false. */
#define review_fail(context, ...)                                                                  \
    ((context)->failure = tenon_arena_printf(&(context)->arena, __VA_ARGS__), false)

/** End the program if an allocation has failed. A failed arena gives empty strings, so call this
 * before anything is sent and before the verdict. */
void review_check_memory(const tenon_arena *arena);

/** tenon_arena_array() and TENON_PUSH(), but never NULL. */
void *review_alloc(tenon_arena *arena, size_t count, size_t size);
#define REVIEW_PUSH(arena, list)                                                                   \
    (TENON_PUSH((arena), (list)), review_check_memory(arena), &(list)->items[(list)->count - 1])

/** Checks the memory first. */
void review_context_release(review_context *context);

#endif
