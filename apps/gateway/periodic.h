/* A thread that repeats one piece of work, which may block, until it is stopped. */
#ifndef TENON_GATEWAY_PERIODIC_H
#define TENON_GATEWAY_PERIODIC_H

#include <pthread.h>

#include "net/flag.h"

typedef struct gw_periodic {
    void (*work)(void *data);
    void *data;
    int pause_ms; /* before each run */

    tenon_flag stopping;
    pthread_t thread;
    bool running;
} gw_periodic;

/** Set the first three members before this. */
tenon_status gw_periodic_start(gw_periodic *periodic, tenon_error *err);

/** It waits for a run that is under way. One that never started may be stopped too. */
void gw_periodic_stop(gw_periodic *periodic);

#endif
