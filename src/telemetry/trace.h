/* A request's place in a trace, as W3C Trace Context has it. */
#ifndef TENON_TELEMETRY_TRACE_H
#define TENON_TELEMETRY_TRACE_H

#include "config/telemetry.h"

enum {
    TENON_TRACE_ID_DIGITS = 32,
    TENON_SPAN_ID_DIGITS = 16,
};

/** The ids are lowercase hex. */
typedef struct tenon_trace {
    char trace_id[TENON_TRACE_ID_DIGITS + 1];
    char span_id[TENON_SPAN_ID_DIGITS + 1];
    char parent_id[TENON_SPAN_ID_DIGITS + 1]; /* empty for a root */
    const char *state;                        /* the parent's tracestate, or NULL */
    bool sampled;                             /* its spans are to be exported */
} tenon_trace;

/** Continue `traceparent` or, if that is NULL, the one in `settings`. A malformed one starts a new
 * trace. `tracestate` may be NULL, and is borrowed. */
tenon_status tenon_trace_begin(tenon_trace *out, const tenon_telemetry_settings *settings,
                               const char *traceparent, const char *tracestate, tenon_error *err);

#endif
