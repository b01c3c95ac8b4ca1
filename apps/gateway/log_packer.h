/* Packs the log's rows into segments (store/segments.h), so that reports stay quick. */
#ifndef TENON_GATEWAY_LOG_PACKER_H
#define TENON_GATEWAY_LOG_PACKER_H

#include "gateway/contracts.h"
#include "gateway/periodic.h"

typedef struct gw_log_packer {
    gw_slot *contracts; /* for their configuration */
    gw_periodic thread;
    int64_t next_ms;
} gw_log_packer;

/** Stop it with gw_periodic_stop(). */
tenon_status gw_log_packer_start(gw_log_packer *out, gw_slot *contracts, tenon_error *err);

#endif
