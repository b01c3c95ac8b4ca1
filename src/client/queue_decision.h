/* A person's decision of a case. Those that record one are called outside any transaction. If the
 * case was decided already they give TENON_ERR_USAGE, and `queued` then has that decision. */
#ifndef TENON_CLIENT_QUEUE_DECISION_H
#define TENON_CLIENT_QUEUE_DECISION_H

#include "client/queue_case.h"

typedef struct tenon_decision {
    const char *by;
    const char *note; /* or NULL */
} tenon_decision;

/** The name of the account that runs this process, for a person who gave no other. */
const char *tenon_decision_local_user(tenon_arena *arena);

/** Judge `answer` by the loaded contract and the case's context. Its evidence is looked for even if
 * it fails the schema. A place in a message, and not in the input, has the `message`'s index in
 * `history` followed by `after_input`. Check `arena`. */
void tenon_queue_case_check(tenon_validation *out, tenon_arena *arena,
                            const tenon_queue_case *queued, const tenon_json *answer);

/** Check `answer` and, only if `validation` is then valid, record it. */
tenon_status tenon_queue_case_resolve(tenon_validation *validation, tenon_queue_case *queued,
                                      tenon_arena *arena, tenon_store *store,
                                      const tenon_json *answer, const tenon_decision *decision,
                                      tenon_error *err);

/** Resolve an audit with the model's own answer. Any other case gives TENON_ERR_INPUT. */
tenon_status tenon_queue_case_confirm(tenon_queue_case *queued, tenon_arena *arena,
                                      tenon_store *store, const tenon_decision *decision,
                                      tenon_error *err);

/** Close the case with no answer. */
tenon_status tenon_queue_case_reject(tenon_queue_case *queued, tenon_arena *arena,
                                     tenon_store *store, const tenon_decision *decision,
                                     tenon_error *err);

#endif
