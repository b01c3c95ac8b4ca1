#include "client/adaptation_cache.h"

#include "base/memory.h"
#include "request/adaptation.h"

enum {
    ENTRIES_KEPT = 2048,
    BYTES_KEPT = 8 << 20,
    /* Hosts change, and a rejection may have had a passing cause, so a long-lived client checks. */
    LIFETIME_MS = 3600 * 1000,
};

typedef struct remembered {
    tenon_lru_entry entry;
    int64_t expires_ms;
    tenon_adaptations adaptations;
} remembered;

void tenon_adaptation_cache_init(tenon_lru *cache)
{
    tenon_lru_init(cache, (tenon_lru_limits){.entries = ENTRIES_KEPT, .bytes = BYTES_KEPT});
}

static tenon_str key_of(tenon_arena *arena, const tenon_plan *plan, size_t target)
{
    const tenon_request *request = plan->setup.request;
    const tenon_prepared *prepared = plan->targets[target].prepared;
    const char *const parts[] = {
        request->tenant,
        plan->endpoints[target]->base_url,
        plan->endpoints[target]->query,
        prepared->model->id,
        request->contract->sha256.hex,
        request->toolset ? request->toolset->sha256.hex : NULL,
        tenon_mode_name(prepared->compiled->mode),
    };
    tenon_buf key = TENON_BUF_INIT;
    for (size_t i = 0; i < TENON_COUNT(parts); i++) {
        tenon_buf_add(&key, tenon_str_of(parts[i]));
        tenon_buf_putc(&key, '\0');
    }
    return tenon_buf_finish(&key, arena);
}

void tenon_adaptation_cache_recall(tenon_lru *cache, tenon_plan *plan, tenon_arena *arena,
                                   tenon_router *router, int64_t now_ms)
{
    const tenon_request *request = plan->setup.request;
    for (size_t i = 0; cache->count > 0 && i < plan->setup.target_count; i++) {
        tenon_target *target = &plan->targets[i];
        const remembered *found = tenon_lru_find(cache, arena, key_of(arena, plan, i));
        if (!found || now_ms >= found->expires_ms)
            continue;
        target->remembered = &found->adaptations;
        if (!(found->adaptations.rejected_modes || found->adaptations.loose_tools) ||
            !tenon_may_change_mode(&request->policy, target))
            continue;
        tenon_route_key key =
            tenon_route_key_of(request, target->prepared->model->id, found->adaptations.mode);
        key.loose_tools = found->adaptations.loose_tools;
        const tenon_route *route;
        bool lacks_access;
        if (tenon_router_find(&route, &lacks_access, arena, router, &key, NULL) == TENON_OK)
            target->stepped_down = route->prepared;
    }
}

void tenon_adaptation_cache_learn(tenon_lru *cache, const tenon_plan *plan,
                                  const tenon_attempt *attempt, int64_t now_ms)
{
    if (!attempt->learned)
        return;
    /* The entry outlives this request, so it is not charged to it. */
    tenon_memory_account *previous = tenon_memory_enter(NULL);
    tenon_arena scratch = TENON_ARENA_INIT;
    tenon_str key = key_of(&scratch, plan, attempt->target);
    /* If there is no memory for it, a later request adapts again. */
    remembered *made = scratch.failed ? NULL : tenon_shared_new(sizeof *made);
    if (made) {
        made->expires_ms = now_ms + LIFETIME_MS;
        made->adaptations = *attempt->learned;
        tenon_lru_put(cache, key, made, 0);
    }
    tenon_shared_release(made);
    tenon_arena_release(&scratch);
    tenon_memory_leave(previous);
}
