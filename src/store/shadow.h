/* How candidate models did on copies of live requests. A row holds figures and field names, and no
 * prompt or answer. The rows are kept apart from the log, so they count in no caller's totals. */
#ifndef TENON_STORE_SHADOW_H
#define TENON_STORE_SHADOW_H

#include "store/store.h"

/* The statuses beside those of a result. */
#define TENON_SHADOW_SKIPPED "skipped"       /* `failure_type` says why */
#define TENON_SHADOW_UNFINISHED "unfinished" /* the caller left, or the process ended */

/** What is unknown is NULL or negative. */
typedef struct tenon_shadow_row {
    const char *id; /* this and the next four are those of the request's log row */
    int64_t time;
    const char *tenant;
    const char *workflow;
    const char *schema_version;
    const char *model; /* the candidate, as the policy names it */
    const char *status;
    const char *failure_type;
    double cost_usd;
    int64_t latency_ms;
    const char *served_status; /* this and the next two are of the caller's own result */
    double served_cost_usd;
    int64_t served_latency_ms;
    int64_t agreed;     /* 1 or 0, if two valid answers were compared */
    const char *fields; /* a JSON object that says whether each field agreed */
} tenon_shadow_row;

/** Inside a transaction. It is safe to repeat. */
tenon_status tenon_shadow_append(tenon_store *store, const tenon_shadow_row *row, tenon_error *err);

/** `row` is borrowed for the call; a failure ends the listing. */
typedef tenon_status (*tenon_shadow_visitor)(void *data, const tenon_shadow_row *row,
                                             tenon_error *err);

/** Newest first. */
tenon_status tenon_shadow_each(tenon_store *store, const tenon_store_filter *filter,
                               tenon_shadow_visitor visit, void *data, tenon_error *err);

/** Outside any transaction. */
tenon_status tenon_shadow_prune(tenon_store *store, const tenon_store_filter *filter,
                                tenon_error *err);

#endif
