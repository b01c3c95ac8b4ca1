/* How one contract reaches one model, worked out once and kept for the requests that follow. */
#ifndef TENON_CLIENT_ROUTE_H
#define TENON_CLIENT_ROUTE_H

#include "auth/endpoint.h"
#include "base/shared.h"
#include "request/prepare.h"
#include "request/request.h"
#include "store/basis.h"

typedef struct tenon_route {
    const tenon_prepared *prepared;
    const tenon_endpoint *endpoint;
    tenon_basis basis;
} tenon_route;

/** A bounded cache of routes. Threads may share it. */
typedef struct tenon_router tenon_router;

/** `config` is borrowed for the router's life. */
tenon_status tenon_router_new(tenon_router **out, const tenon_config *config, tenon_error *err);
void tenon_router_free(tenon_router *router);

/** Name the shared value that owns the router and its configuration, if the engine may outlive it.
 */
void tenon_router_set_owner(tenon_router *router, tenon_shared *owner);

/** Keep the router for as long as `holder`, which must not outlive the engine. Check `holder`. */
void tenon_router_hold(tenon_router *router, tenon_arena *holder);

const tenon_config *tenon_router_config(const tenon_router *router);

/** Drop the least recently used routes until the rest take at most `bytes`. */
void tenon_router_trim(tenon_router *router, size_t bytes);

typedef struct tenon_route_key {
    const tenon_contract *contract;
    const char *model;    /* provider/model */
    const char *base_url; /* or NULL */
    const char *api_key;  /* the caller's own, or NULL */
    tenon_mode mode;
    bool one_off; /* a new route is not kept */
    const tenon_contract *toolset;
    bool loose_tools; /* the provider is not asked to enforce their schemas */
} tenon_route_key;

/** The key for `request` on one of its models. It borrows both. */
tenon_route_key tenon_route_key_of(const tenon_request *request, const char *model,
                                   tenon_mode mode);

/** The route stays valid until `holder` is released. A failure sets `*lacks_access` if its cause is
 * only a missing key or URL, so that another model may serve instead. */
tenon_status tenon_router_find(const tenon_route **out, bool *lacks_access, tenon_arena *holder,
                               tenon_router *router, const tenon_route_key *key, tenon_error *err);

/** The model for a request that names none, when TENON_MODEL names none either, with the
 * announcement of why in `arena`. The first use may wait a moment for a local server. */
tenon_status tenon_router_default_model(const char **out, tenon_notes *warnings, tenon_arena *arena,
                                        tenon_router *router, tenon_error *err);

#endif
