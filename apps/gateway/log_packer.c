#include "gateway/log_packer.h"

#include "net/clock.h"
#include "report/scan.h"

enum {
    PAUSE_MS = 250,
    INTERVAL_MS = 10000,
    SEGMENTS_IN_A_RUN = 32, /* so that a large backlog never delays a stop */
    WAIT_MS = 500,          /* for a lock, for the same reason */
};

/* A failure only leaves rows to be read one by one, and the next run tries again. */
static bool has_more_after_packing(const tenon_config *config)
{
    int64_t packed = 0;
    tenon_store *store;
    tenon_status status =
        tenon_store_open(&store, &(tenon_store_options){config->store, WAIT_MS}, NULL);
    if (status == TENON_OK)
        status = tenon_log_pack(&packed, store, SEGMENTS_IN_A_RUN, NULL);
    tenon_store_close(store);
    return status == TENON_OK && packed == SEGMENTS_IN_A_RUN;
}

static void run(void *data)
{
    gw_log_packer *packer = data;
    if (tenon_clock_steady_ms() < packer->next_ms)
        return;
    tenon_arena holder = TENON_ARENA_INIT;
    const gw_contracts *contracts = gw_slot_hold(packer->contracts, &holder);
    if (!contracts || !contracts->config->store || !has_more_after_packing(contracts->config))
        packer->next_ms = tenon_clock_steady_ms() + INTERVAL_MS;
    tenon_arena_release(&holder);
}

tenon_status gw_log_packer_start(gw_log_packer *out, gw_slot *contracts, tenon_error *err)
{
    *out = (gw_log_packer){.contracts = contracts,
                           .thread = {.work = run, .data = out, .pause_ms = PAUSE_MS}};
    return gw_periodic_start(&out->thread, err);
}
