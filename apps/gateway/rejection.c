#include "gateway/rejection.h"

#include "net/clock.h"

enum {
    /* Of one worker. A client that retries in a tight loop must not crowd out other rows. */
    ROWS_IN_A_TICK = 100
};

static const char *keep(tenon_arena *arena, tenon_str text)
{
    return tenon_arena_copy(arena, text).ptr;
}

static tenon_log_row row_of(tenon_arena *arena, const gw_access *access)
{
    const char *contract = access->contract ? access->contract : "";
    const char *at = strchr(contract, '@');
    int64_t latency_ms = tenon_clock_steady_ms() - access->started_ms;
    return (tenon_log_row){
        .id = keep(arena, tenon_str_of(access->request_id + strlen(GW_REQUEST_ID_PREFIX))),
        .time = tenon_clock_unix_ms() - latency_ms,
        .tenant = keep(arena, tenon_str_of(access->tenant)),
        .origin = "serve",
        .workflow = keep(arena, (tenon_str){contract, strcspn(contract, "@")}),
        .schema_version = at ? keep(arena, tenon_str_of(at + 1)) : NULL,
        .status = TENON_REJECTED,
        .failure_type = keep(arena, tenon_str_of(access->error_code)),
        .latency_ms = latency_ms,
        .attempts = "[]",
        .review_cost_usd = -1,
    };
}

static void write_row(gw_worker *worker, const gw_access *access)
{
    tenon_memory_account *previous = tenon_memory_enter(NULL);
    tenon_store_op *op = tenon_store_op_new();
    if (op) {
        op->row = row_of(&op->arena, access);
        (void)tenon_store_writer_send(worker->engine->store_writer, op, NULL);
    }
    tenon_memory_leave(previous);
}

void gw_record_rejection(gw_worker *worker, const gw_access *access)
{
    gw_metrics *metrics = worker->gateway->metrics;
    const gw_labels labels = {access->tenant, access->contract ? access->contract : ""};
    if (!access->error_code) {
        gw_metrics_count_request(metrics, labels, NULL); /* its client left */
        return;
    }
    gw_metrics_count_rejection(metrics, labels, access->error_code);
    /* Memory can also run out after a call, and then the library has written this request's row. */
    if (access->authorized && worker->engine->store_writer &&
        strcmp(access->error_code, "out_of_memory") != 0 &&
        worker->rejections_in_tick++ < ROWS_IN_A_TICK)
        write_row(worker, access);
}
