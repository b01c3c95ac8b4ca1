#include "gateway/shared.h"

#include "json/value.h"

void *gw_shared_new(size_t size)
{
    tenon_arena arena = TENON_ARENA_INIT;
    gw_shared *shared = tenon_arena_zalloc(&arena, size);
    if (shared) {
        shared->arena = arena;
        atomic_init(&shared->references, 1);
    }
    return shared;
}

void gw_shared_release(void *value)
{
    gw_shared *shared = value;
    if (shared && atomic_fetch_sub(&shared->references, 1) == 1)
        tenon_arena_release(&shared->arena);
}

void *gw_shared_hold(void *value, tenon_arena *holder)
{
    atomic_fetch_add(&((gw_shared *)value)->references, 1);
    return tenon_arena_defer(holder, gw_shared_release, value) ? value : NULL;
}

void gw_slot_put(gw_slot *slot, void *value)
{
    pthread_mutex_lock(&slot->lock);
    void *old = slot->value;
    slot->value = value;
    pthread_mutex_unlock(&slot->lock);
    gw_shared_release(old);
}

void *gw_slot_hold(gw_slot *slot, tenon_arena *holder)
{
    pthread_mutex_lock(&slot->lock);
    void *value = gw_shared_hold(slot->value, holder);
    pthread_mutex_unlock(&slot->lock);
    return value;
}

uint64_t gw_hash(tenon_str text)
{
    return tenon_json_hash(
        &(tenon_json){.type = TENON_JSON_STRING, .len = (uint32_t)text.len, .text = text.ptr});
}
