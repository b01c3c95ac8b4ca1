#include "review/pool.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "review/review.h"

struct review_block {
    struct review_block *next;
    void *memory;
};

static _Noreturn void give_up(void)
{
    fputs("tenon: out of memory\n", stderr);
    _exit(REVIEW_EXIT_USAGE);
}

void review_must(bool done)
{
    if (!done)
        give_up();
}

void *review_adopt(review_pool *pool, void *memory)
{
    struct review_block *block = malloc(sizeof *block);
    if (!block || !memory)
        give_up();
    *block = (struct review_block){pool->blocks, memory};
    pool->blocks = block;
    return memory;
}

void *review_alloc(review_pool *pool, size_t count, size_t size)
{
    return review_adopt(pool, calloc(count > 0 ? count : 1, size));
}

void *review_grow(review_pool *pool, void *items, size_t count, size_t *capacity, size_t size)
{
    if (count < *capacity)
        return items;
    *capacity = count > 0 ? 2 * count : 4;
    void *larger = review_alloc(pool, *capacity, size);
    return count > 0 ? memcpy(larger, items, count * size) : larger;
}

char *review_format(review_pool *pool, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    int len = vsnprintf(NULL, 0, format, args);
    va_end(args);
    review_must(len >= 0);
    char *text = review_alloc(pool, (size_t)len + 1, 1);
    va_start(args, format);
    vsnprintf(text, (size_t)len + 1, format, args);
    va_end(args);
    return text;
}

void review_pool_release(review_pool *pool)
{
    for (struct review_block *block = pool->blocks, *next; block; block = next) {
        next = block->next;
        free(block->memory);
        free(block);
    }
    *pool = (review_pool){0};
}

FILE *review_draft_open(review_draft *draft)
{
    draft->stream = open_memstream(&draft->text, &draft->len);
    if (!draft->stream)
        give_up();
    return draft->stream;
}

char *review_draft_close(review_draft *draft, review_pool *pool)
{
    review_must(!ferror(draft->stream) && fclose(draft->stream) == 0);
    return review_adopt(pool, draft->text);
}
