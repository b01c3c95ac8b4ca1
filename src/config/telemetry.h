/* Where telemetry goes: TENON_LOG and the standard OTEL_* variables. */
#ifndef TENON_CONFIG_TELEMETRY_H
#define TENON_CONFIG_TELEMETRY_H

#include "wire/wire.h"

typedef struct tenon_telemetry_settings {
    const char *log_path; /* of the JSON Lines log, or NULL */

    const char *url;       /* of the collector; NULL when traces are not exported */
    const char *shown_url; /* for messages: its scheme, host and port */
    bool json;             /* else protobuf */
    tenon_headers headers; /* secret */
    const char *ca_file;   /* this and the next two may be NULL */
    const char *client_certificate;
    const char *client_key;
    int64_t timeout_ms;   /* of one export */
    int64_t delay_ms;     /* that a span may wait for others */
    int64_t exit_wait_ms; /* for the last export */
    int64_t queue_spans;
    int64_t batch_spans;

    tenon_headers resource; /* attributes, with service.name */
    int64_t value_limit;    /* in characters, of a text attribute */
    bool capture_content;
    double sample_ratio;
    bool follows_parent;     /* a parent's sampling decision wins over the ratio */
    const char *traceparent; /* this and the next may be NULL */
    const char *tracestate;

    /* A wrong setting never stops a request: it is ignored, or turns the export off. */
    tenon_notes warnings;
} tenon_telemetry_settings;

/** Check `arena` afterwards. */
void tenon_config_telemetry(tenon_telemetry_settings *out, tenon_arena *arena);

#endif
