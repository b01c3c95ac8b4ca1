/* A request as OpenTelemetry spans, in the shape of OTLP's JSON. Every GenAI name is in spans.c. */
#ifndef TENON_TELEMETRY_SPANS_H
#define TENON_TELEMETRY_SPANS_H

#include "telemetry/summary.h"

/** An array: the request's span, then one for each attempt. The call must not have been freed. */
tenon_json tenon_spans_of(tenon_arena *arena, const tenon_summary *summary,
                          const tenon_telemetry_settings *settings);

/** The `resource` that the spans come from. */
tenon_json tenon_spans_resource(tenon_arena *arena, const tenon_telemetry_settings *settings);

#endif
