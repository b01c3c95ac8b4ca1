#include "gateway/retention.h"

#include "gateway/notice.h"
#include "net/clock.h"
#include "store/cache.h"
#include "store/log.h"

enum {
    PAUSE_MS = 1000,
    INTERVAL_MS = 10 * 60 * 1000,
    DAY_MS = 24 * 3600 * 1000,
    ROWS_IN_A_RUN = 20000, /* of each table, so that a large backlog never delays a stop */
};

static tenon_store_filter older_than(int64_t days)
{
    return (tenon_store_filter){.before_ms = tenon_clock_unix_ms() - days * DAY_MS,
                                .limit = ROWS_IN_A_RUN};
}

static tenon_status prune(bool *has_more, const tenon_config *config, tenon_error *err)
{
    const tenon_retention *wanted = &config->gateway.retention;
    const tenon_store_filter old_rows = older_than(wanted->log_days);
    const tenon_store_filter old_entries = older_than(wanted->cache_days);
    const tenon_store_filter any_entry = {.limit = ROWS_IN_A_RUN};
    int64_t rows = 0;
    int64_t entries = 0;
    int64_t expired = 0;
    tenon_store *store;
    tenon_status status =
        tenon_store_open(&store, &(tenon_store_options){config->store, config->store_wait_ms}, err);
    if (status == TENON_OK && wanted->log_days)
        status = tenon_log_prune(&rows, store, &old_rows, err);
    if (status == TENON_OK && wanted->cache_days)
        status = tenon_cache_prune(&entries, store, &old_entries, INT64_MAX, err);
    if (status == TENON_OK && wanted->cache_days)
        status = tenon_cache_prune(&expired, store, &any_entry, tenon_clock_unix_ms(), err);
    tenon_store_close(store);
    *has_more = rows >= ROWS_IN_A_RUN || entries >= ROWS_IN_A_RUN || expired >= ROWS_IN_A_RUN;
    return status;
}

static void prune_if_due(gw_retention *retention, const tenon_config *config)
{
    tenon_retention wanted = config->gateway.retention;
    bool changed = wanted.log_days != retention->applied.log_days ||
                   wanted.cache_days != retention->applied.cache_days;
    if (!config->store || (!wanted.log_days && !wanted.cache_days) ||
        (!changed && tenon_clock_steady_ms() < retention->next_ms))
        return;
    tenon_error error;
    bool has_more;
    if (prune(&has_more, config, &error) != TENON_OK)
        gw_notice("warning: old rows were not removed (gateway.retention): %s", error.message);
    retention->applied = wanted;
    retention->next_ms = has_more ? 0 : tenon_clock_steady_ms() + INTERVAL_MS;
}

static void run(void *data)
{
    gw_retention *retention = data;
    tenon_arena holder = TENON_ARENA_INIT;
    const gw_contracts *contracts = gw_slot_hold(retention->contracts, &holder);
    if (contracts)
        prune_if_due(retention, contracts->config);
    tenon_arena_release(&holder);
}

tenon_status gw_retention_start(gw_retention *out, gw_slot *contracts, tenon_error *err)
{
    *out = (gw_retention){.contracts = contracts,
                          .thread = {.work = run, .data = out, .pause_ms = PAUSE_MS}};
    return gw_periodic_start(&out->thread, err);
}
