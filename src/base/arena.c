#include "base/arena.h"

#include <stdint.h>
#include <stdio.h>

#include "base/memory.h"

struct tenon_arena_chunk {
    struct tenon_arena_chunk *older;
    size_t size;
    char bytes[];
};

struct tenon_arena_cleanup {
    struct tenon_arena_cleanup *older;
    void (*release)(void *);
    void *object;
};

/* An open request holds several arenas, most of them nearly empty, so they start small and grow
 * gently. malloc() also keeps blocks of the first size at hand. */
#define FIRST_CHUNK ((size_t)1000)
#define SMALL_CHUNKS 8 /* of the first size */
#define MEDIUM_CHUNK ((size_t)3072)
#define LARGEST_CHUNK ((size_t)8 << 20)

/* Under ASan each allocation is a chunk of its own, so that overruns are seen and the allocation
 * fault tests reach every call site. */
#ifdef TENON_ASAN
static const bool share_chunks = false;
#else
static const bool share_chunks = true;
#endif

static void *fail(tenon_arena *arena)
{
    arena->failed = true;
    return NULL;
}

static size_t next_chunk_size(const struct tenon_arena_chunk *newest)
{
    int small = 0;
    const struct tenon_arena_chunk *chunk = newest;
    for (; chunk && chunk->size < MEDIUM_CHUNK && small < SMALL_CHUNKS; chunk = chunk->older)
        small++;
    if (!chunk && small < SMALL_CHUNKS)
        return FIRST_CHUNK;
    return newest->size < MEDIUM_CHUNK ? MEDIUM_CHUNK : newest->size * 2;
}

void *tenon_arena_alloc_slow(tenon_arena *arena, size_t size)
{
    if (size > SIZE_MAX / 2)
        return fail(arena);
    size_t chunk_size = size;
    if (share_chunks) {
        size = (size + TENON_ARENA_ALIGN - 1) & ~(TENON_ARENA_ALIGN - 1);
        chunk_size = next_chunk_size(arena->chunks);
        if (chunk_size > LARGEST_CHUNK)
            chunk_size = LARGEST_CHUNK;
        /* What a small chunk would have left after this is too little to be worth keeping. */
        if (chunk_size < size || (chunk_size == FIRST_CHUNK && size > FIRST_CHUNK / 2))
            chunk_size = size;
    }
    struct tenon_arena_chunk *chunk = tenon_memory_resize(NULL, sizeof *chunk + chunk_size);
    if (!chunk)
        return fail(arena);
    chunk->older = arena->chunks;
    chunk->size = chunk_size;
    arena->chunks = chunk;
    if (chunk_size - size > arena->room) {
        arena->next = chunk->bytes + size;
        arena->room = chunk_size - size;
    }
    return chunk->bytes;
}

void *tenon_arena_zalloc(tenon_arena *arena, size_t size)
{
    void *memory = tenon_arena_alloc(arena, size);
    return memory ? memset(memory, 0, size) : NULL;
}

void *tenon_arena_array(tenon_arena *arena, size_t count, size_t size)
{
    if (size != 0 && count > SIZE_MAX / size)
        return fail(arena);
    return tenon_arena_zalloc(arena, count * size);
}

tenon_str tenon_arena_copy(tenon_arena *arena, tenon_str text)
{
    char *copy = text.len > 0 ? tenon_arena_alloc(arena, text.len + 1) : NULL;
    if (!copy)
        return TENON_STR("");
    memcpy(copy, text.ptr, text.len);
    copy[text.len] = '\0';
    return (tenon_str){copy, text.len};
}

const char *tenon_arena_strdup(tenon_arena *arena, const char *text)
{
    return tenon_arena_copy(arena, tenon_str_of(text)).ptr;
}

const char *tenon_arena_vprintf(tenon_arena *arena, const char *format, va_list args)
{
    va_list measuring;
    va_copy(measuring, args);
    /* Most texts fit in the room that is left, and are then written only once. */
    size_t room = arena->room;
    int len = vsnprintf(arena->next, room, format, measuring);
    va_end(measuring);
    char *text = len < 0 ? fail(arena) : tenon_arena_alloc(arena, (size_t)len + 1);
    if (!text)
        return "";
    if ((size_t)len + 1 >= room)
        vsnprintf(text, (size_t)len + 1, format, args);
    return text;
}

const char *tenon_arena_printf(tenon_arena *arena, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    const char *text = tenon_arena_vprintf(arena, format, args);
    va_end(args);
    return text;
}

bool tenon_arena_defer(tenon_arena *arena, void (*release)(void *), void *object)
{
    struct tenon_arena_cleanup *cleanup = tenon_arena_alloc(arena, sizeof *cleanup);
    if (!cleanup) {
        release(object);
        return false;
    }
    *cleanup = (struct tenon_arena_cleanup){arena->cleanups, release, object};
    arena->cleanups = cleanup;
    return true;
}

typedef struct outside_charge {
    tenon_memory_account *account;
    size_t bytes;
} outside_charge;

static void refund(void *object)
{
    const outside_charge *charge = object;
    charge->account->refund(charge->account, charge->bytes);
}

bool tenon_arena_charge(tenon_arena *arena, size_t bytes)
{
    tenon_memory_account *account = tenon_memory_current();
    if (!account || bytes == 0)
        return true;
    outside_charge *charge = tenon_arena_alloc(arena, sizeof *charge);
    if (!charge || !account->charge(account, bytes, false)) {
        arena->failed = true;
        return false;
    }
    *charge = (outside_charge){account, bytes};
    return tenon_arena_defer(arena, refund, charge);
}

void *tenon_arena_push(tenon_arena *arena, void *items_address, size_t *count, size_t *capacity,
                       size_t size)
{
    char *items;
    memcpy(&items, items_address, sizeof items);
    if (*count >= *capacity) {
        size_t wanted = *count < 2 ? 4 : *count * 2;
        char *grown = tenon_arena_array(arena, wanted, size);
        if (!grown)
            return NULL;
        if (*count > 0)
            memcpy(grown, items, *count * size);
        items = grown;
        memcpy(items_address, &items, sizeof items);
        *capacity = wanted;
    }
    return memset(items + (*count)++ * size, 0, size);
}

tenon_status tenon_arena_check(const tenon_arena *arena, tenon_error *err)
{
    return arena->failed ? tenon_fail_nomem(err) : TENON_OK;
}

size_t tenon_arena_bytes(const tenon_arena *arena)
{
    size_t bytes = 0;
    for (const struct tenon_arena_chunk *chunk = arena->chunks; chunk; chunk = chunk->older)
        bytes += chunk->size;
    return bytes;
}

tenon_arena tenon_arena_take(tenon_arena *arena)
{
    tenon_arena taken = *arena;
    *arena = TENON_ARENA_INIT;
    return taken;
}

static void run_cleanups(const struct tenon_arena_cleanup *cleanup)
{
    for (; cleanup; cleanup = cleanup->older)
        cleanup->release(cleanup->object);
}

static void free_chunks(struct tenon_arena_chunk *chunk)
{
    while (chunk) {
        struct tenon_arena_chunk *older = chunk->older;
        tenon_memory_free(chunk);
        chunk = older;
    }
}

void tenon_arena_reset(tenon_arena *arena)
{
    struct tenon_arena_chunk *kept = arena->chunks;
    if (!kept || kept->size > LARGEST_CHUNK || !share_chunks) {
        tenon_arena_release(arena);
        return;
    }
    run_cleanups(arena->cleanups);
    free_chunks(kept->older);
    kept->older = NULL;
    *arena = (tenon_arena){.next = kept->bytes, .room = kept->size, .chunks = kept};
}

void tenon_arena_release(tenon_arena *arena)
{
    tenon_arena taken = tenon_arena_take(arena);
    run_cleanups(taken.cleanups);
    free_chunks(taken.chunks);
}
