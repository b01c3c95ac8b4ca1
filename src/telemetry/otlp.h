/* The two encodings of OTLP/HTTP. In both, a request is a frame around a run of encoded spans, so a
 * span is encoded once, when it ends. */
#ifndef TENON_TELEMETRY_OTLP_H
#define TENON_TELEMETRY_OTLP_H

#include "base/buf.h"
#include "json/value.h"

/** Add a span of telemetry/spans.h to `run`, as JSON or else as protobuf. */
void tenon_otlp_add_span(tenon_buf *run, const tenon_json *span, bool json);

/** Append an ExportTraceServiceRequest. */
void tenon_otlp_request(tenon_buf *out, const tenon_json *resource, tenon_str run, bool json);

#endif
