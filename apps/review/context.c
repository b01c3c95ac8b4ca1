#include "review/context.h"

#include <stdio.h>
#include <unistd.h>

#include "review/review.h"

void review_check_memory(const tenon_arena *arena)
{
    if (arena->failed) {
        fputs("tenon: out of memory\n", stderr);
        _exit(REVIEW_EXIT_USAGE);
    }
}

void *review_alloc(tenon_arena *arena, size_t count, size_t size)
{
    void *memory = tenon_arena_array(arena, count, size);
    review_check_memory(arena);
    return memory;
}

void review_context_release(review_context *context)
{
    review_check_memory(&context->arena);
    tenon_arena_release(&context->arena);
}
