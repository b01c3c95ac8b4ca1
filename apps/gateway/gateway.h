/* What all of a gateway's threads share. */
#ifndef TENON_GATEWAY_GATEWAY_H
#define TENON_GATEWAY_GATEWAY_H

#include "client/breaker.h"
#include "gateway/access_log.h"
#include "gateway/budget.h"
#include "gateway/capacity.h"
#include "gateway/keyring.h"
#include "gateway/metrics.h"
#include "gateway/pool.h"
#include "gateway/schemas.h"

typedef struct gw_gateway {
    /* As of the start, for what comes from the environment: the store and telemetry. A request
     * takes everything else from its `contracts`, which a reload replaces. */
    const tenon_config *first_config;
    bool console_only; /* as `tenon ui`: it asks for no key, and calls no model */
    size_t worker_count;
    int64_t client_timeout_seconds;
    int64_t drain_delay_seconds;
    int64_t drain_seconds;

    gw_slot contracts;
    gw_keyring *keyring;
    gw_schemas schemas;
    tenon_lru adaptations;    /* for all engines, so that a rejection is paid for once */
    tenon_breakers *breakers; /* for all engines too, so they outlive a reload */
    gw_metrics *metrics;
    gw_budget *budget;
    gw_capacity connections;
    gw_access_log *access_log; /* or NULL */
    /* Apart, so that a slow store takes no thread from compiling and validating. */
    gw_pool *cpu_pool;
    gw_pool *store_pool;
    gw_pool *convert_pool; /* apart, so that slow converters hold up nothing else */

    atomic_size_t open_requests;
    atomic_size_t rows_dropped;
    atomic_size_t spans_dropped;
    atomic_size_t cases_dropped;
    atomic_size_t reloads;
    atomic_size_t failed_reloads;
    atomic_bool last_reload_failed;
    atomic_bool draining;
    _Atomic int64_t
        write_failed_ms; /* by the steady clock; 0 if no write to the store has failed */
    _Atomic int64_t warned_ms;
} gw_gateway;

static inline bool gw_asks_for_keys(const gw_gateway *gateway)
{
    return !gateway->console_only && gw_keyring_is_in_use(gateway->keyring);
}

#endif
