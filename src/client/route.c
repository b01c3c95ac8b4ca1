#include "client/route.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/queue.h>

#include "client/discover.h"
#include "store/basis.h"

enum {
    ROUTES_KEPT = 256,
    BYTES_KEPT = 128 << 20,
    ROUTES_OF_ANY_SIZE = 8, /* so that a huge contract's models do not push each other out */
};

typedef struct entry {
    TAILQ_ENTRY(entry) link;
    atomic_size_t references;
    tenon_arena arena;
    size_t bytes; /* with its contract's */
    tenon_route_key key;
    tenon_route route;
} entry;

struct tenon_router {
    const tenon_config *config;
    pthread_mutex_t lock;
    TAILQ_HEAD(entry_list, entry) entries; /* most recently used first */
    size_t count;
    size_t bytes;
    pthread_mutex_t discovery_lock; /* apart, so that a slow local server holds up no other route */
    tenon_arena arena;
    tenon_discovery discovered;
};

static void release_contract(void *contract)
{
    tenon_contract_release(contract);
}

static void release_entry(void *data)
{
    entry *held = data;
    if (atomic_fetch_sub(&held->references, 1) == 1) {
        tenon_arena_release(&held->arena);
        free(held);
    }
}

tenon_status tenon_router_new(tenon_router **out, const tenon_config *config, tenon_error *err)
{
    tenon_router *router = *out = calloc(1, sizeof *router);
    if (!router)
        return tenon_fail_nomem(err);
    router->config = config;
    pthread_mutex_init(&router->lock, NULL);
    pthread_mutex_init(&router->discovery_lock, NULL);
    TAILQ_INIT(&router->entries);
    return TENON_OK;
}

void tenon_router_free(tenon_router *router)
{
    if (!router)
        return;
    for (entry *kept = TAILQ_FIRST(&router->entries), *next; kept; kept = next) {
        next = TAILQ_NEXT(kept, link);
        release_entry(kept);
    }
    pthread_mutex_destroy(&router->lock);
    pthread_mutex_destroy(&router->discovery_lock);
    tenon_arena_release(&router->arena);
    free(router);
}

static bool same_key(const tenon_route_key *a, const tenon_route_key *b)
{
    return a->contract == b->contract && a->mode == b->mode && strcmp(a->model, b->model) == 0 &&
           tenon_str_equal(tenon_str_of(a->base_url), tenon_str_of(b->base_url));
}

static entry *take_kept(tenon_router *router, const tenon_route_key *key)
{
    pthread_mutex_lock(&router->lock);
    entry *kept = TAILQ_FIRST(&router->entries);
    while (kept && !same_key(&kept->key, key))
        kept = TAILQ_NEXT(kept, link);
    if (kept) {
        TAILQ_REMOVE(&router->entries, kept, link);
        TAILQ_INSERT_HEAD(&router->entries, kept, link);
        atomic_fetch_add(&kept->references, 1);
    }
    pthread_mutex_unlock(&router->lock);
    return kept;
}

/* The least recently used entry, if there is no room for it; else NULL. */
static entry *take_excess(tenon_router *router)
{
    entry *oldest = NULL;
    pthread_mutex_lock(&router->lock);
    if (router->count > ROUTES_KEPT ||
        (router->count > ROUTES_OF_ANY_SIZE && router->bytes > BYTES_KEPT)) {
        oldest = TAILQ_LAST(&router->entries, entry_list);
        TAILQ_REMOVE(&router->entries, oldest, link);
        router->count--;
        router->bytes -= oldest->bytes;
    }
    pthread_mutex_unlock(&router->lock);
    return oldest;
}

static void keep(tenon_router *router, entry *made)
{
    made->bytes = tenon_arena_bytes(&made->arena) + tenon_contract_bytes(made->key.contract);
    atomic_fetch_add(&made->references, 1);
    pthread_mutex_lock(&router->lock);
    TAILQ_INSERT_HEAD(&router->entries, made, link);
    router->count++;
    router->bytes += made->bytes;
    pthread_mutex_unlock(&router->lock);
    for (entry *oldest; (oldest = take_excess(router));)
        release_entry(oldest);
}

static tenon_status work_out(entry *made, bool *lacks_access, const tenon_config *config,
                             const tenon_route_key *key, tenon_error *err)
{
    tenon_arena *arena = &made->arena;
    const tenon_model *model = NULL;
    made->key = *key;
    made->key.model = tenon_arena_copy(arena, tenon_str_of(key->model)).ptr;
    made->key.base_url = tenon_arena_copy(arena, tenon_str_of(key->base_url)).ptr;
    /* The reference also keeps another contract from taking this one's address. */
    tenon_arena_defer(arena, release_contract, tenon_contract_retain(key->contract));
    tenon_status status = tenon_arena_check(arena, err);
    if (status == TENON_OK)
        status = tenon_catalog_model(&model, arena, config->catalog, made->key.model, err);
    if (status == TENON_OK)
        status =
            tenon_prepare(&made->route.prepared, arena, key->contract, model, key->mode, 0, err);
    if (status != TENON_OK)
        return status;
    status = tenon_config_endpoint(&made->route.endpoint, arena, config, model->provider,
                                   key->base_url ? made->key.base_url : NULL, err);
    *lacks_access = status == TENON_ERR_CONFIG;
    if (status != TENON_OK)
        return status;
    made->route.basis =
        tenon_basis_of(arena, made->route.prepared, made->route.endpoint->shown_url);
    return tenon_arena_check(arena, err);
}

tenon_status tenon_router_find(const tenon_route **out, bool *lacks_access, tenon_arena *holder,
                               tenon_router *router, const tenon_route_key *key, tenon_error *err)
{
    *out = NULL;
    *lacks_access = false;
    entry *found = take_kept(router, key);
    if (!found) {
        found = calloc(1, sizeof *found);
        if (!found)
            return tenon_fail_nomem(err);
        atomic_init(&found->references, 1);
        tenon_status status = work_out(found, lacks_access, router->config, key, err);
        if (status != TENON_OK) {
            release_entry(found);
            return status;
        }
        if (!key->one_off)
            keep(router, found);
    }
    /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it cannot count references */
    if (!tenon_arena_defer(holder, release_entry, found))
        return tenon_fail_nomem(err);
    *out = &found->route;
    return TENON_OK;
}

tenon_status tenon_router_default_model(const char **out, tenon_notes *warnings, tenon_arena *arena,
                                        tenon_router *router, tenon_error *err)
{
    *out = router->config->default_model;
    if (*out)
        return TENON_OK;
    tenon_status status = TENON_OK;
    pthread_mutex_lock(&router->discovery_lock);
    if (!router->discovered.model) {
        tenon_arena_reset(&router->arena);
        status = tenon_discover_model(&router->discovered, &router->arena, router->config, err);
    }
    if (status == TENON_OK) {
        *out = router->discovered.model;
        tenon_notes_add(
            warnings, arena, "default_model", TENON_STR(""),
            "no model is named, so %s is used, as %s; choose one with --model, model in code or "
            "TENON_MODEL",
            *out, router->discovered.reason);
    }
    pthread_mutex_unlock(&router->discovery_lock);
    return status;
}
