#include "client/engine.h"

#include <stdlib.h>

#include "client/adaptation_cache.h"
#include "client/drift_monitor.h"
#include "client/shadow.h"
#include "net/clock.h"

tenon_status tenon_engine_new(tenon_engine **out, struct event_base *base,
                              const tenon_config *config, tenon_error *err)
{
    *out = NULL;
    tenon_engine *engine = calloc(1, sizeof *engine);
    if (!engine)
        return tenon_fail_nomem(err);
    engine->base = base;
    engine->config = config;
    engine->adaptations = &engine->own_adaptations;
    tenon_adaptation_cache_init(engine->adaptations);
    engine->breakers = engine->own_breakers = tenon_breakers_new();
    tenon_status status =
        engine->breakers ? tenon_router_new(&engine->router, config, err) : tenon_fail_nomem(err);
    if (status == TENON_OK)
        status = tenon_http_new(&engine->http, base, err);
    if (status == TENON_OK)
        status = tenon_store_writer_new(&engine->store_writer, base, config, &engine->notices, err);
    if (status == TENON_OK && config->telemetry.url)
        status = tenon_exporter_new(&engine->exporter, base, engine->http, &config->telemetry,
                                    &engine->notices, err);
    if (status == TENON_OK)
        *out = engine;
    else
        tenon_engine_free(engine);
    return status;
}

void tenon_engine_refresh_matrix(tenon_engine *engine)
{
    if (engine->store_writer)
        tenon_matrix_cache_refresh_all(&engine->matrix_cache,
                                       tenon_store_writer_worker(engine->store_writer),
                                       tenon_clock_steady_ms());
}

void tenon_engine_free(tenon_engine *engine)
{
    if (!engine)
        return;
    tenon_shadows_finish(engine);
    tenon_drift_monitor_flush(engine);
    tenon_store_writer_free(engine->store_writer);
    tenon_drift_monitor_free(engine);
    tenon_matrix_cache_release(&engine->matrix_cache);
    tenon_exporter_free(engine->exporter);
    tenon_http_free(engine->http);
    tenon_router_free(engine->router);
    tenon_lru_release(&engine->own_adaptations);
    tenon_breakers_free(engine->own_breakers);
    free(engine);
}
