/* The cases that wait for a person, each with the contract that will judge its resolution. */
#ifndef TENON_STORE_QUEUE_H
#define TENON_STORE_QUEUE_H

#include "store/store.h"

#define TENON_CASE_OPEN "open"
#define TENON_CASE_RESOLVED "resolved"
#define TENON_CASE_REJECTED "rejected"

/** The `failure_type` of a case whose status is ok. Its `model` gave the answer to be checked. */
#define TENON_CASE_AUDIT "audit"

/** How the note starts when a case was rejected by its batch, and not by a person. */
#define TENON_CASE_BATCH_NOTE "Closed by its batch: "

/** Whether `name` is one of the three states. */
bool tenon_case_is_state(const char *name);

typedef struct tenon_case_row {
    const char *id;
    int64_t time; /* when it was queued, in Unix milliseconds */
    const char *tenant;
    const char *workflow;
    const char *schema_version;
    const char *model;
    const char *status;
    const char *failure_type;
    const char *state;
    int64_t decided;        /* 0 while it is open */
    const char *note;       /* or NULL */
    const char *decided_by; /* NULL while it is open, or if a batch or an older release closed it */

    /* A listing leaves these out. */
    const char *contract_key; /* a hash of `snapshot`, which cases share */
    const char *resolution;   /* JSON, or NULL */
    const char *details;      /* JSON: the input, the replies and the errors */
    const char *snapshot;     /* JSON: the contract's files */
} tenon_case_row;

bool tenon_case_is_audit(const tenon_case_row *row);

/** Call it inside a transaction. If the id is taken, that case gets the new contents and is open,
 * unless a person has decided it. So it is safe to repeat, and a batch's row keeps one case. */
tenon_status tenon_queue_add(tenon_store *store, const tenon_case_row *added, tenon_error *err);

/** The id of the one case that starts with `prefix`, in `arena`. A NULL `tenant` matches any. Gives
 * TENON_ERR_USAGE if there is no such case, or more than one. */
tenon_status tenon_queue_expand_id(const char **out, tenon_arena *arena, tenon_store *store,
                                   const char *tenant, const char *prefix, tenon_error *err);

/** The whole case, in `arena`. A NULL `tenant` matches any; TENON_ERR_USAGE if there is none. */
tenon_status tenon_queue_find(tenon_case_row *out, tenon_arena *arena, tenon_store *store,
                              const char *tenant, const char *id, tenon_error *err);

/** `listed` is borrowed for the call; a failure ends the listing. */
typedef tenon_status (*tenon_case_visitor)(void *data, const tenon_case_row *listed,
                                           tenon_error *err);

typedef enum tenon_audit_choice {
    TENON_WITH_AUDITS,
    TENON_ONLY_AUDITS,
    TENON_NO_AUDITS,
} tenon_audit_choice;

/** Narrows a tenon_store_filter. Zeroed, it takes every case, oldest first. */
typedef struct tenon_case_choice {
    const char *state;
    const char *failure_type;
    tenon_audit_choice audits;
    bool newest_first;
    const char *after; /* the id of a case, in any state: only those that sort after it */
} tenon_case_choice;

tenon_status tenon_queue_each(tenon_store *store, const tenon_store_filter *filter,
                              const tenon_case_choice *choice, tenon_case_visitor visit, void *data,
                              tenon_error *err);

/** `kind` has only its `workflow`, `schema_version`, `state` and `failure_type`. */
typedef tenon_status (*tenon_case_counter)(void *data, const tenon_case_row *kind, int64_t count,
                                           tenon_error *err);

/** How many cases there are of each kind, in the order of their workflows. */
tenon_status tenon_queue_count(tenon_store *store, const tenon_store_filter *filter,
                               tenon_case_counter visit, void *data, tenon_error *err);

/** The first few lines' worth of a case's input, in `arena`; empty if it has none. */
tenon_status tenon_queue_preview(tenon_str *out, tenon_arena *arena, tenon_store *store,
                                 const char *id, tenon_error *err);

/** Append the summaries of the cases in `state`, which may be NULL, to the array `out`. */
tenon_status tenon_queue_list(tenon_json *out, tenon_arena *arena, tenon_store *store,
                              const tenon_store_filter *filter, const char *state,
                              tenon_error *err);

/** Inside a transaction: record the `state`, `decided`, `decided_by`, `note` and `resolution` of
 * `decision`. TENON_ERR_USAGE if the case is no longer open, so of two reviewers only one succeeds.
 */
tenon_status tenon_queue_decide(tenon_store *store, const tenon_case_row *decision,
                                tenon_error *err);

/** Outside any transaction. Open cases are never removed. */
tenon_status tenon_queue_prune(int64_t *removed, tenon_store *store,
                               const tenon_store_filter *filter, tenon_error *err);

/** The fields of a listing. It borrows from `listed`. */
tenon_json tenon_case_summary_json(tenon_arena *arena, const tenon_case_row *listed);

#endif
