/* Sends spans to a collector in batches, from an event loop. No request ever waits for it: what
 * does not fit its queue, or cannot be delivered, is dropped and counted. */
#ifndef TENON_TELEMETRY_EXPORTER_H
#define TENON_TELEMETRY_EXPORTER_H

#include "net/http.h"
#include "telemetry/notices.h"
#include "telemetry/summary.h"

typedef struct tenon_exporter tenon_exporter;

/** The arguments are borrowed for its life. `settings` must have a URL. */
tenon_status tenon_exporter_new(tenon_exporter **out, struct event_base *base, tenon_http *http,
                                const tenon_telemetry_settings *settings, tenon_notices *notices,
                                tenon_error *err);

void tenon_exporter_add(tenon_exporter *exporter, const tenon_summary *summary);

/** Not from within the loop: it runs the loop for up to `exit_wait_ms` to send what is left. NULL
 * is allowed. */
void tenon_exporter_free(tenon_exporter *exporter);

#endif
