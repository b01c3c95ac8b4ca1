/* An allocator whose memory is all freed at once. An arena remembers failure, so a run of
 * allocations can be checked once at its end with tenon_arena_check(). A zeroed arena is ready for
 * use. */
#ifndef TENON_BASE_ARENA_H
#define TENON_BASE_ARENA_H

#include <stdarg.h>

#include "base/error.h"
#include "base/str.h"

#if defined(__SANITIZE_ADDRESS__)
#define TENON_ASAN 1
#elif defined(__has_feature)
#if __has_feature(address_sanitizer)
#define TENON_ASAN 1
#endif
#endif

typedef struct tenon_arena {
    char *next;
    size_t room; /* always a multiple of TENON_ARENA_ALIGN */
    struct tenon_arena_chunk *chunks;
    struct tenon_arena_cleanup *cleanups;
    bool failed;
} tenon_arena;

#define TENON_ARENA_INIT ((tenon_arena){0})
#define TENON_ARENA_ALIGN ((size_t)8)

void *tenon_arena_alloc_slow(tenon_arena *arena, size_t size);

/** Uninitialised memory, or NULL. */
static inline void *tenon_arena_alloc(tenon_arena *arena, size_t size)
{
    if (size >= arena->room)
        return tenon_arena_alloc_slow(arena, size);
    size = (size + TENON_ARENA_ALIGN - 1) & ~(TENON_ARENA_ALIGN - 1);
    char *memory = arena->next;
    arena->next += size;
    arena->room -= size;
    return memory;
}

/** Zeroed memory, or NULL. */
void *tenon_arena_zalloc(tenon_arena *arena, size_t size);
void *tenon_arena_array(tenon_arena *arena, size_t count, size_t size);

/** A NUL-terminated copy. Like the formatting functions, it gives "" on failure and never NULL. */
tenon_str tenon_arena_copy(tenon_arena *arena, tenon_str text);
const char *tenon_arena_strdup(tenon_arena *arena, const char *text); /* NULL gives "" */
const char *tenon_arena_printf(tenon_arena *arena, const char *format, ...) TENON_PRINTF(2, 3);
const char *tenon_arena_vprintf(tenon_arena *arena, const char *format, va_list args)
    TENON_PRINTF(2, 0);

/** Call `release(object)` when the arena is reset or released, last deferred first. On failure it
 * is called at once and the result is false. */
bool tenon_arena_defer(tenon_arena *arena, void (*release)(void *), void *object);

/** Count memory that another library holds, for as long as the arena, against this thread's account
 * (base/memory.h). A refusal fails the arena. */
bool tenon_arena_charge(tenon_arena *arena, size_t bytes);

/** Append a zeroed element to a struct with `items` and size_t `count` and `capacity`, and give its
 * address, or NULL. Earlier elements may move. */
#define TENON_PUSH(arena, list)                                                                    \
    tenon_arena_push((arena), &(list)->items, &(list)->count, &(list)->capacity,                   \
                     sizeof *(list)->items)
void *tenon_arena_push(tenon_arena *arena, void *items_address, size_t *count, size_t *capacity,
                       size_t size);

/** TENON_ERR_NOMEM if any allocation has failed. */
tenon_status tenon_arena_check(const tenon_arena *arena, tenon_error *err);

/** The memory that it has taken, without what it defers. */
size_t tenon_arena_bytes(const tenon_arena *arena);

/** Move everything out, leaving `arena` empty. */
tenon_arena tenon_arena_take(tenon_arena *arena);

/** Forget every allocation and any failure, keeping a chunk for reuse. */
void tenon_arena_reset(tenon_arena *arena);

/** `arena` may itself live in the memory that this frees. */
void tenon_arena_release(tenon_arena *arena);

#endif
