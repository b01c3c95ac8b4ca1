#include "base/spares.h"

#include <stdlib.h>

#include "base/arena.h"

#if defined(__GLIBC__) && !defined(TENON_ASAN)
#include <malloc.h>
static const bool can_keep = true;
#else
#define malloc_usable_size(block) ((size_t)0)
static const bool can_keep = false;
#endif

/* The blocks of list N hold at least SMALLEST + N * STEP bytes, which are the sizes of glibc's. */
enum {
    SMALLEST = 24,
    STEP = 16,
    LISTS = 272,
    LARGEST = SMALLEST + (LISTS - 1) * STEP,
};

typedef struct spare_block {
    struct spare_block *next;
} spare_block;

typedef struct spare_lists {
    size_t room; /* in bytes */
    spare_block *first[LISTS];
} spare_lists;

static _Thread_local spare_lists *spares;

bool tenon_spares_keep(size_t bytes)
{
    for (size_t list = 0; spares && list < LISTS; list++) {
        for (spare_block *block = spares->first[list], *next; block; block = next) {
            next = block->next;
            free(block);
        }
    }
    free(spares);
    spares = can_keep && bytes > 0 ? calloc(1, sizeof *spares) : NULL;
    if (spares)
        spares->room = bytes;
    return spares != NULL;
}

static void *take_spare(size_t size)
{
    if (!spares || size > LARGEST)
        return NULL;
    size_t list = size > SMALLEST ? (size - SMALLEST + STEP - 1) / STEP : 0;
    spare_block *block = spares->first[list];
    if (block) {
        spares->first[list] = block->next;
        spares->room += SMALLEST + list * STEP;
    }
    return block;
}

void *tenon_malloc(size_t size)
{
    void *block = take_spare(size);
    return block ? block : malloc(size);
}

void *tenon_calloc(size_t count, size_t size)
{
    void *block = count <= LARGEST && size <= LARGEST ? take_spare(count * size) : NULL;
    return block ? memset(block, 0, count * size) : calloc(count, size);
}

void *tenon_realloc(void *block, size_t size)
{
    if (!block)
        return tenon_malloc(size);
    size_t usable = spares ? malloc_usable_size(block) : 0;
    void *grown = size > usable ? take_spare(size) : NULL;
    if (!grown)
        return realloc(block, size > 0 ? size : 1); /* 0 would free it on some systems */
    memcpy(grown, block, usable);
    tenon_free(block);
    return grown;
}

void tenon_free(void *block)
{
    size_t usable = spares && block ? malloc_usable_size(block) : 0;
    if (usable < SMALLEST || usable > LARGEST || usable > spares->room) {
        free(block);
        return;
    }
    size_t list = (usable - SMALLEST) / STEP;
    spare_block *spare = block;
    spare->next = spares->first[list];
    spares->first[list] = spare;
    spares->room -= SMALLEST + list * STEP;
}
