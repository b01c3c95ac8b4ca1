/* Human review: what a case holds, and how a person decides it. */
#ifndef TENON_CLIENT_QUEUE_CASE_H
#define TENON_CLIENT_QUEUE_CASE_H

#include "store/queue.h"
#include "telemetry/account.h"

/** The case of a request that failed, whose log row is `row`. It lives in `arena`; check that. */
tenon_case_row tenon_queue_case_row(tenon_arena *arena, const tenon_account *account,
                                    const tenon_log_row *row);

/** A stored case, read for use. */
typedef struct tenon_queue_case {
    tenon_case_row stored;
    /* {input, vars, context?, attachments: [{name, media_type, base64}], callbacks: [name],
     * history?: [{role, text}], replies: [{kind, model, status, text, errors}]} */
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

/** Judge `answer` by the loaded contract and the case's context and, only if `judgement` is then
 * valid, record it. `note` may be NULL. Outside any transaction. */
tenon_status tenon_queue_case_resolve(tenon_judgement *judgement, tenon_queue_case *queued,
                                      tenon_arena *arena, tenon_store *store,
                                      const tenon_json *answer, const char *note, tenon_error *err);

/** Close the case with no answer. Outside any transaction. */
tenon_status tenon_queue_case_reject(tenon_queue_case *queued, tenon_store *store, const char *note,
                                     tenon_error *err);

#endif
