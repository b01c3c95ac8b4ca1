#include "client/route.h"

#include <stdlib.h>

#include "base/lru.h"
#include "client/discover.h"
#include "client/fake.h"

static const tenon_lru_limits route_limits = {
    .entries = 256,
    .bytes = 128 << 20,
    .entries_of_any_size = 8, /* so that a huge contract's models do not push each other out */
};

typedef struct cached_route {
    tenon_lru_entry entry;
    tenon_route route;
} cached_route;

struct tenon_router {
    const tenon_config *config;
    tenon_shared *owner; /* or NULL */
    tenon_lru routes;
    pthread_mutex_t discovery_lock; /* over `arena` and `discovered` */
    tenon_arena arena;
    tenon_discovery discovered;
};

static void release_contract(void *contract)
{
    tenon_contract_release(contract);
}

tenon_status tenon_router_new(tenon_router **out, const tenon_config *config, tenon_error *err)
{
    tenon_router *router = *out = calloc(1, sizeof *router);
    if (!router)
        return tenon_fail_nomem(err);
    router->config = config;
    tenon_lru_init(&router->routes, route_limits);
    pthread_mutex_init(&router->discovery_lock, NULL);
    return TENON_OK;
}

void tenon_router_free(tenon_router *router)
{
    if (!router)
        return;
    tenon_lru_release(&router->routes);
    pthread_mutex_destroy(&router->discovery_lock);
    tenon_arena_release(&router->arena);
    free(router);
}

void tenon_router_set_owner(tenon_router *router, tenon_shared *owner)
{
    router->owner = owner;
}

void tenon_router_hold(tenon_router *router, tenon_arena *holder)
{
    if (router->owner)
        tenon_shared_hold(router->owner, holder);
}

const tenon_config *tenon_router_config(const tenon_router *router)
{
    return router->config;
}

void tenon_router_trim(tenon_router *router, size_t bytes)
{
    tenon_lru_trim(&router->routes, bytes);
}

tenon_route_key tenon_route_key_of(const tenon_request *request, const char *model, tenon_mode mode)
{
    return (tenon_route_key){.contract = request->contract,
                             .model = model,
                             .base_url = request->base_url,
                             .api_key = request->api_key,
                             .mode = mode,
                             .one_off = request->one_off,
                             .toolset = tenon_request_toolset(request)};
}

static tenon_status build_route(cached_route *made, bool *lacks_access, const tenon_config *config,
                                const tenon_route_key *key, tenon_error *err)
{
    tenon_arena *arena = &made->entry.shared.arena;
    const tenon_model *model = NULL;
    const char *base_url = tenon_arena_strdup(arena, key->base_url);
    /* The reference also keeps another contract from taking this one's address. */
    tenon_arena_defer(arena, release_contract, tenon_contract_retain(key->contract));
    tenon_arena_defer(arena, release_contract, tenon_contract_retain(key->toolset));
    tenon_status status = tenon_arena_check(arena, err);
    bool is_fake = config->fake.reply != NULL;
    if (status == TENON_OK)
        status = is_fake ? tenon_fake_model(&model, arena, config->catalog, key->model, err)
                         : tenon_catalog_model(&model, arena, config->catalog, key->model, err);
    if (status == TENON_OK)
        status = tenon_prepare_with_tools(&made->route.prepared, arena, key->contract, key->toolset,
                                          model, is_fake ? TENON_FAKE_MODE : key->mode,
                                          key->loose_tools ? TENON_AVOID_STRICT_TOOLS : 0, err);
    if (status != TENON_OK)
        return status;
    status =
        is_fake
            ? tenon_fake_endpoint(&made->route.endpoint, arena, &config->fake, err)
            : tenon_config_endpoint_with_key(&made->route.endpoint, arena, config, model->provider,
                                             key->base_url ? base_url : NULL, key->api_key, err);
    *lacks_access = status == TENON_ERR_CONFIG;
    if (status != TENON_OK)
        return status;
    made->route.basis = tenon_basis_of(arena, config->catalog, made->route.prepared, key->mode,
                                       made->route.endpoint->shown_url);
    return tenon_arena_check(arena, err);
}

tenon_status tenon_router_find(const tenon_route **out, bool *lacks_access, tenon_arena *holder,
                               tenon_router *router, const tenon_route_key *key, tenon_error *err)
{
    *out = NULL;
    *lacks_access = false;
    tenon_str name = tenon_str_of(
        tenon_arena_printf(holder, "%p %p %u %zu %s%s", (const void *)key->contract,
                           (const void *)key->toolset, 2 * key->mode + key->loose_tools,
                           strlen(key->model), key->model, key->base_url ? key->base_url : ""));
    if (key->api_key)
        name = tenon_str_of(tenon_arena_printf(holder, "key %zu %s%s", strlen(key->api_key),
                                               key->api_key, name.ptr));
    cached_route *found = tenon_lru_find(&router->routes, holder, name);
    if (!found && !holder->failed) {
        found = tenon_shared_new(sizeof *found);
        if (!found || !tenon_arena_defer(holder, tenon_shared_release, found))
            return tenon_fail_nomem(err);
        tenon_status status = build_route(found, lacks_access, router->config, key, err);
        if (status != TENON_OK)
            return status;
        size_t tool_bytes = key->toolset != key->contract ? tenon_contract_bytes(key->toolset) : 0;
        if (!key->one_off)
            tenon_lru_put(&router->routes, name, found,
                          tenon_contract_bytes(key->contract) + tool_bytes);
    }
    if (!found || holder->failed)
        return tenon_fail_nomem(err);
    *out = &found->route;
    return TENON_OK;
}

tenon_status tenon_router_default_model(const char **out, tenon_notes *warnings, tenon_arena *arena,
                                        tenon_router *router, tenon_error *err)
{
    *out = NULL;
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
            "no model is named, so %s is used, as %s; choose one with --model, TENON_MODEL or the "
            "contract's models",
            *out, router->discovered.reason);
    }
    pthread_mutex_unlock(&router->discovery_lock);
    return status;
}
