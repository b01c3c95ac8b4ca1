/* Reports failures that belong to no one request, such as a collector that is down. */
#ifndef TENON_TELEMETRY_NOTICES_H
#define TENON_TELEMETRY_NOTICES_H

#include <stdbool.h>
#include <stdint.h>

/** The loop's thread owns it. */
typedef struct tenon_notices {
    /* Optional. Called when something starts to fail, and not again until it has worked. */
    void (*tell)(void *data, const char *message);
    void *data;
    uint64_t rows_dropped; /* of the log, whether in the store or in TENON_LOG */
    uint64_t spans_dropped;
    bool store_failed; /* a write has failed since this was last cleared */
} tenon_notices;

#endif
