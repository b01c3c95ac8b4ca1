/* Removes the log rows and cache entries that are older than the configuration allows. */
#ifndef TENON_GATEWAY_RETENTION_H
#define TENON_GATEWAY_RETENTION_H

#include "gateway/contracts.h"
#include "gateway/periodic.h"

typedef struct gw_retention {
    gw_slot *contracts; /* for their configuration */
    gw_periodic thread;
    tenon_retention applied;
    int64_t next_ms;
} gw_retention;

/** Stop it with gw_periodic_stop(). */
tenon_status gw_retention_start(gw_retention *out, gw_slot *contracts, tenon_error *err);

#endif
