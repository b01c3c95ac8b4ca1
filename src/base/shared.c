#include "base/shared.h"

void *tenon_shared_new(size_t size)
{
    tenon_arena arena = TENON_ARENA_INIT;
    tenon_shared *shared = tenon_arena_zalloc(&arena, size);
    if (shared) {
        shared->arena = arena;
        atomic_init(&shared->references, 1);
    }
    return shared;
}

void tenon_shared_release(void *value)
{
    tenon_shared *shared = value;
    if (shared && atomic_fetch_sub(&shared->references, 1) == 1)
        tenon_arena_release(&shared->arena);
}

void *tenon_shared_hold(void *value, tenon_arena *holder)
{
    atomic_fetch_add(&((tenon_shared *)value)->references, 1);
    return tenon_arena_defer(holder, tenon_shared_release, value) ? value : NULL;
}
