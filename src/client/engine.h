/* What the jobs on one event loop share. */
#ifndef TENON_CLIENT_ENGINE_H
#define TENON_CLIENT_ENGINE_H

#include "base/lru.h"
#include "base/memory.h"
#include "client/breaker.h"
#include "client/matrix_cache.h"
#include "client/route.h"
#include "client/store_writer.h"
#include "telemetry/exporter.h"

typedef struct tenon_drift_monitor tenon_drift_monitor;

/** Any thread may use `config` and `router`. The rest is for the loop's thread only. */
typedef struct tenon_engine {
    struct event_base *base;
    const tenon_config *config;
    tenon_router *router;
    tenon_http *http;
    tenon_store_writer *store_writer; /* NULL with neither a store nor a log file */
    tenon_exporter *exporter;         /* NULL with no collector */
    tenon_notices notices;
    tenon_matrix_cache matrix_cache;
    /* See client/adaptation_cache.h. A front with several engines points them all at one cache. */
    tenon_lru *adaptations;
    tenon_lru own_adaptations;
    tenon_breakers *breakers; /* shared in the same way */
    tenon_breakers *own_breakers;
    tenon_drift_monitor *drift;           /* NULL until a model with a record has answered */
    LIST_HEAD(, tenon_shadow) shadows;    /* that are under way */
    tenon_store_writer *shadow_thread;    /* for their costly steps; NULL until the first shadow */
    tenon_memory_account *shadow_account; /* the front's, or NULL for a limit of their own */
    uint64_t jobs_started;
} tenon_engine;

/** `base` and `config` are borrowed for the engine's life. */
tenon_status tenon_engine_new(tenon_engine **out, struct event_base *base,
                              const tenon_config *config, tenon_error *err);

/** Read the records that are in use again, in the background, so that the next request does not go
 * by an old copy. */
void tenon_engine_refresh_matrix(tenon_engine *engine);

/** Free its jobs first. It flushes the log, and may run the loop a moment longer for the last
 * spans, so do not call it from a callback. NULL is allowed. */
void tenon_engine_free(tenon_engine *engine);

#endif
