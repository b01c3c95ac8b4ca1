/* What is known of a request when it ends: the one source of its log row, its spans and its case.
 */
#ifndef TENON_TELEMETRY_SUMMARY_H
#define TENON_TELEMETRY_SUMMARY_H

#include "auth/endpoint.h"
#include "request/chain.h"
#include "store/log.h"
#include "telemetry/trace.h"

/** All of it is borrowed. */
typedef struct tenon_summary {
    const tenon_chain_setup *setup;
    const tenon_endpoint *const *endpoints; /* of each target */
    const char *const *secrets;             /* of every target, NULL-terminated */
    const tenon_result *result;             /* with no `answer` if the request was cancelled */
    size_t target;                          /* the last that was called */
    tenon_trace trace;                      /* its span's id is also the request's */
    int64_t started_unix_ms;
} tenon_summary;

/** The code of an attempt's first error, or NULL. */
const char *tenon_attempt_failure(const tenon_attempt *attempt);

/** The row borrows nothing from the summary. Check `arena`. */
tenon_log_row tenon_summary_row(tenon_arena *arena, const tenon_summary *summary);

/** Its confidence as a number, or NULL. The fields' names may be the model's text, so they are
 * never logged. */
const tenon_json *tenon_attempt_score(const tenon_attempt *attempt);

/** A JSON Pointer with "*" for each step that the schema does not name. Such a key is the model's
 * text, which the log must not hold. */
tenon_json tenon_summary_path(tenon_arena *arena, const tenon_request *request, tenon_str path);

#endif
