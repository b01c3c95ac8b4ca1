/* Keeps the queue for human review in step with the output. A row has at most one case, which is
 * open only while the row has failed.
 *
 * The store and the output cannot change in one step. So a case's id is derived from its row, and a
 * case is closed only after the line that makes it needless is on disk. Whatever a kill leaves
 * undone is found again by comparing the two. */
#ifndef TENON_BATCH_CASES_H
#define TENON_BATCH_CASES_H

#include "batch/output.h"
#include "store/store.h"

typedef struct tenon_batch_cases {
    tenon_arena arena;
    tenon_batch_output *output;
    const char *id_prefix; /* what all rows' case ids are derived from */
    tenon_store *store;    /* NULL until it is needed */
    struct {
        const char **items; /* the cases of rows that have changed or gone */
        size_t count;
        size_t capacity;
    } dropped;
    bool in_use;   /* some row has a case, or may get one */
    bool outdated; /* some case may have to be closed */
    int64_t next_update_ms;
    tenon_error failure; /* why the last update failed, if it did */
} tenon_batch_cases;

/** `common` has the settings that all rows share. */
void tenon_batch_cases_open(tenon_batch_cases *cases, tenon_batch_output *output,
                            const tenon_request *common);
void tenon_batch_cases_close(tenon_batch_cases *cases);

/** The id under which `entry` is queued if it fails. It lives in `arena`; check that. */
const char *tenon_batch_case_id(tenon_arena *arena, const tenon_batch_cases *cases,
                                const tenon_batch_entry *entry);

/** Close this case once its line has left the output. An empty `id` is ignored. */
void tenon_batch_cases_drop(tenon_batch_cases *cases, tenon_str id);

/** Close the cases that are no longer needed, and queue those that are missing. Only a failure of
 * the output fails this. A failure of the store is kept in `failure`, and a later update does what
 * remains. */
tenon_status tenon_batch_cases_update(tenon_batch_cases *cases, tenon_error *err);

/** Call it often during a run. It closes cases from time to time. */
void tenon_batch_cases_maintain(tenon_batch_cases *cases);

#endif
