/* The gateway as a whole: its start, the signals that control it, and its stop. */
#ifndef TENON_GATEWAY_SERVICE_H
#define TENON_GATEWAY_SERVICE_H

#include "gateway/contracts.h"

#define GW_MAX_WORKERS 256
#define GW_LEAST_MEMORY ((size_t)64 << 20)

typedef struct gw_options {
    bool console_only;       /* for `tenon ui`: no keys, no model calls and no retention */
    const char *config_path; /* NULL for the usual places */
    const char *listen;
    const char *access_log; /* a path, "-" or NULL */
    gw_contract_options contracts;
    size_t workers;
    size_t max_connections;
    size_t max_memory; /* of the process, in bytes */
    int64_t client_timeout_seconds;
    int64_t drain_delay_seconds;
    int64_t drain_seconds;
} gw_options;

/** Serve until SIGTERM or SIGINT. It fails only if the gateway cannot start. */
tenon_status gw_service_run(const gw_options *options, tenon_error *err);

#endif
