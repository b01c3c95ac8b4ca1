/* The request log: one row for each request, with no prompt, output or message in it. */
#ifndef TENON_STORE_LOG_H
#define TENON_STORE_LOG_H

#include "store/store.h"

/** The status of a request that was refused before any model was asked. */
#define TENON_REJECTED "rejected"
#define TENON_CANCELLED "cancelled"
/** The `failure_type` of a request that the gate refused. */
#define TENON_NO_QUALIFIED_MODEL "no_qualified_model"

/** docs/reference/telemetry.md describes the fields. What is unknown is NULL or negative. */
typedef struct tenon_log_row {
    const char *id;
    int64_t time; /* when it started, in Unix milliseconds */
    const char *tenant;
    const char *origin; /* the front that sent it, such as "run" */
    const char *workflow;
    const char *schema_version;
    const char *provider;
    const char *model;
    const char *response_model;
    const char *mode;
    const char *status;
    const char *failure_type;
    bool first_pass_valid;
    int64_t repair_count;
    const char *repair_result;
    const char *finish_reason;
    bool refusal;
    bool degraded;
    bool cached;
    const char *review_id;
    int64_t input_tokens;
    int64_t cached_input_tokens;
    int64_t output_tokens;
    double cost_usd;
    int64_t latency_ms;
    const char *adapter_version;
    const char *compiler_version;
    const char *contract_sha256;
    const char *request_sha256;
    const char *trace_id;
    const char *user;       /* the caller's own name for the person that it served */
    const char *attempts;   /* a JSON array */
    double review_cost_usd; /* of its case, by its policy */
} tenon_log_row;

/** Inside a transaction. It is safe to repeat after a commit whose answer was lost. */
tenon_status tenon_log_append(tenon_store *store, const tenon_log_row *row, tenon_error *err);

/** `row` is borrowed for the call; a failure ends the listing. */
typedef tenon_status (*tenon_log_visitor)(void *data, const tenon_log_row *row, tenon_error *err);

/** Newest first, without holding them in memory. */
tenon_status tenon_log_each(tenon_store *store, const tenon_store_filter *filter,
                            tenon_log_visitor visit, void *data, tenon_error *err);

/** Visit the row with this seq, if it is still there. */
tenon_status tenon_log_at(tenon_store *store, int64_t seq, tenon_log_visitor visit, void *data,
                          tenon_error *err);

/** Visit the row with this id, if `filter` has it. SQLite searches from the filter's start on. */
tenon_status tenon_log_find(tenon_store *store, const tenon_store_filter *filter, const char *id,
                            tenon_log_visitor visit, void *data, tenon_error *err);

/** Outside any transaction. The figures of shadows and of idle tenants' drift go too. */
tenon_status tenon_log_prune(int64_t *removed, tenon_store *store, const tenon_store_filter *filter,
                             tenon_error *err);

/** It borrows from `row`. */
tenon_json tenon_log_row_json(tenon_arena *arena, const tenon_log_row *row);

#endif
