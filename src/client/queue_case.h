/* Human review: what a case holds, and how a person decides it. */
#ifndef TENON_CLIENT_QUEUE_CASE_H
#define TENON_CLIENT_QUEUE_CASE_H

#include "request/chain.h"
#include "store/queue.h"

/** A request that failed, or was drawn for an audit. Set one of `live` and `result`. */
typedef struct tenon_case_source {
    const char *id;
    int64_t time; /* in Unix milliseconds */
    const tenon_chain_setup *setup;
    const char *const *secrets; /* NULL-terminated */
    const tenon_result *live;
    const tenon_json *result; /* as it was printed earlier, which lacks all but one reply's text */
} tenon_case_source;

/** The row to store for that request. It lives in `arena` and borrows nothing. Gives
 * TENON_ERR_CONTRACT if the contract could not judge an answer without a key that it holds. */
tenon_status tenon_queue_case_make(tenon_case_row *out, tenon_arena *arena,
                                   const tenon_case_source *source, tenon_error *err);

/** A stored case, read for use. */
typedef struct tenon_queue_case {
    tenon_case_row stored;
    /* {input, vars, context?, attachments: [{name, media_type, base64}], callbacks: [name],
     * history?: [{role, text}], replies: [{kind, model, status, text, errors,
     * invalid_output?, doubtful_output?, confidence?}]} */
    tenon_json details;
    tenon_json resolution;
    const tenon_contract *contract; /* as it was when the case was queued; NULL until loaded */
} tenon_queue_case;

/** As tenon_queue_find(). It lasts as long as `arena`. */
tenon_status tenon_queue_case_find(tenon_queue_case *out, tenon_arena *arena, tenon_store *store,
                                   const char *tenant, const char *id, tenon_error *err);

tenon_status tenon_queue_case_load_contract(tenon_queue_case *queued, tenon_arena *arena,
                                            const tenon_limits *limits, tenon_error *err);

/** The summary, the details and the resolution, as one object. */
tenon_json tenon_queue_case_json(tenon_arena *arena, const tenon_queue_case *queued);

#endif
