/* What the jobs on one event loop share. */
#ifndef TENON_CLIENT_ENGINE_H
#define TENON_CLIENT_ENGINE_H

#include "client/route.h"
#include "net/http.h"

/** Only the loop's thread may use it, but for `config` and `router`. */
typedef struct tenon_engine {
    struct event_base *base;
    const tenon_config *config;
    tenon_router *router;
    tenon_http *http;
    uint64_t jobs_started;
} tenon_engine;

/** `base` and `config` are borrowed for the engine's life. */
tenon_status tenon_engine_new(tenon_engine **out, struct event_base *base,
                              const tenon_config *config, tenon_error *err);

/** Free its jobs first. NULL is allowed. */
void tenon_engine_free(tenon_engine *engine);

#endif
