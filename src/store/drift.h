/* How each qualified model is doing on live traffic. A record has one window of answers for each
 * tenant, and one that pools them. They are kept in the store, so that every process and replica
 * sees the same state, and they belong to one test, so that a new test starts afresh. */
#ifndef TENON_STORE_DRIFT_H
#define TENON_STORE_DRIFT_H

#include "base/rates.h"
#include "store/matrix.h"

typedef struct tenon_drift_flag {
    const char *tenant; /* NULL for the pool */
    int64_t since;      /* Unix milliseconds; 0 if its valid rate has not dropped */
    tenon_rate evidence;
    int64_t turns; /* the requests since then that would have gone to the model first */
} tenon_drift_flag;

typedef struct tenon_drift {
    tenon_drift_flag pool;
    struct {
        tenon_drift_flag *items;
        size_t count;
        size_t capacity;
    } tenants;                /* only those for which it drifts */
    bool has_other_tenants;   /* with a key for the contract, or recent traffic */
    const char *answering_as; /* the latest response model, unless that is a tested one */
} tenon_drift;

/** Set the `drift` of the records. `workflow` is as for tenon_matrix_list(). */
tenon_status tenon_drift_read(tenon_matrix *records, tenon_arena *arena, tenon_store *store,
                              const char *workflow, tenon_error *err);

/** Why the record's model is drifting for `tenant`, or NULL if it is not. A NULL `tenant` asks
 * whether it is for all that there are. */
const tenon_drift_flag *tenon_drift_of(const tenon_matrix_record *record,
                                       const tenon_policy *policy, const char *tenant);

/** A few words on a flag that the function above gave, or on one of the record's `tenants`. */
const char *tenon_drift_reason(tenon_arena *arena, const tenon_matrix_record *record,
                               const tenon_drift_flag *flag);

typedef enum tenon_drift_event_kind {
    TENON_DRIFT_VALID,
    TENON_DRIFT_FAILED,
    TENON_DRIFT_TURN,
} tenon_drift_event_kind;

typedef struct tenon_drift_event {
    const char *tenant;
    tenon_drift_event_kind kind;
} tenon_drift_event;

/** What a process has seen of one record's model since it last wrote. */
typedef struct tenon_drift_update {
    const char *workflow;
    const char *model;
    int64_t tested; /* the record's time */
    tenon_rate tested_rate;
    const char *answering_as; /* "" for a tested response model; NULL if none was named */
    struct {
        tenon_drift_event *items;
        size_t count;
        size_t capacity;
    } events;
} tenon_drift_update;

/** Outside any transaction. `*changed` is set if what tenon_drift_read() gives has changed, apart
 * from `turns`. */
tenon_status tenon_drift_write(bool *changed, tenon_store *store, const tenon_drift_update *update,
                               tenon_error *err);

/** Inside a transaction. Forget the answers of the workflow's records that are gone. */
tenon_status tenon_drift_remove_orphans(tenon_store *store, const char *workflow, tenon_error *err);

/** Outside any transaction. Forget the idle tenants for which no model is drifting. */
tenon_status tenon_drift_prune(tenon_store *store, const tenon_store_filter *filter,
                               tenon_error *err);

#endif
