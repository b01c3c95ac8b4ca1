/* The matrix as it stands today: which records still hold. */
#ifndef TENON_REPORT_MATRIX_STATUS_H
#define TENON_REPORT_MATRIX_STATUS_H

#include "config/config.h"
#include "request/request.h"
#include "store/store.h"

/** Which contracts a reader may know of. Zeroed, it hides none. */
typedef struct tenon_visibility {
    bool (*shows)(const void *data, const char *workflow, const char *version);
    const void *data;
} tenon_visibility;

static inline bool tenon_is_visible(const tenon_visibility *visibility, const char *workflow,
                                    const char *version)
{
    return !visibility->shows || visibility->shows(visibility->data, workflow, version);
}

typedef struct tenon_matrix_status_options {
    const tenon_config *config;
    /* Only these workflows are listed, and judged by these contracts. With none, each record is
     * judged by the file that it was tested from. */
    const tenon_contract *const *contracts;
    size_t contract_count;
    /* NULL, or how a gateway asks with each contract: its models, parameters, URL and policy. */
    const tenon_request *const *requests;
    /* For a gateway: judge by `contracts` as they are, without a test's --base-url or --param, list
     * nothing if there are none, and show no path, URL or parameter. */
    bool as_served;
    const char *workflow; /* or NULL */
    const char *tenant;   /* whose traffic may flag a record; NULL for everyone's */
    tenon_visibility visibility;
    bool superseded; /* also list the stale records that a later test has replaced */
    bool skips_log;  /* leave `answering_as` null, since finding it takes a scan of the log */
} tenon_matrix_status_options;

/** An array of records, each with these added: `state` (its verdict, "drifting", "stale" or
 * "superseded"), `freshness` ("fresh", "stale" or "unchecked"), `changed`, `changed_in_tenon`,
 * `drift`, `answering_as` and `contract_path`. It blocks on the store and on files. */
tenon_status tenon_matrix_status_list(tenon_json *out, tenon_arena *arena, tenon_store *store,
                                      const tenon_matrix_status_options *options, tenon_error *err);

/** A listed record as it is stored, without what the listing added. */
tenon_json tenon_matrix_status_record(tenon_arena *arena, const tenon_json *listed);

/** A few words on why a listed record is not simply qualified, or "". */
const char *tenon_matrix_status_remark(tenon_arena *arena, const tenon_json *listed);

#endif
