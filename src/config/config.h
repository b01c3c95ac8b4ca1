/* The one reader of the configuration file and the environment. */
#ifndef TENON_CONFIG_CONFIG_H
#define TENON_CONFIG_CONFIG_H

#include <tenon/tenon.h>

#include "base/limits.h"
#include "base/lru.h"
#include "catalog/catalog.h"
#include "config/breaker.h"
#include "config/converters.h"
#include "config/gateway.h"
#include "config/telemetry.h"

/** What plays every model in a client from tenon_client_new_fake(). */
typedef struct tenon_fake {
    tenon_fake_callback reply; /* NULL in any other client */
    void *data;
} tenon_fake;

/** Immutable, so threads may share it. */
typedef struct tenon_config {
    tenon_arena arena;
    const char *path; /* of the file that was read, or NULL */
    const tenon_catalog *catalog;
    tenon_limits limits;
    const char *default_model; /* TENON_MODEL, or NULL */
    /* TENON_STORE, else a file in the XDG state folder. NULL if that is "off" or there is no home.
     */
    const char *store;
    int64_t store_wait_ms; /* TENON_STORE_WAIT_MS: for another process's lock */
    tenon_telemetry_settings telemetry;
    tenon_gateway_settings gateway;
    tenon_breaker_settings breaker;
    tenon_converter_setting converters[TENON_FILE_KINDS];
    tenon_lru *token_caches; /* by provider, so that all routes and workers share each token */
    tenon_fake fake;
} tenon_config;

/** Read `path`; if NULL, TENON_CONFIG; else tenon/tenon.yaml in the XDG config folder, which may be
 * missing. The working folder is never searched: a cloned repository could point keys elsewhere. */
tenon_status tenon_config_load(tenon_config **out, const char *path, tenon_error *err);

/** Unless `fake.reply` is NULL, read only `path`, if that is given, and take no model, store or
 * telemetry from the environment. */
tenon_status tenon_config_load_with(tenon_config **out, const char *path, tenon_fake fake,
                                    tenon_error *err);

/** The limits alone, for the commands that call no model. */
tenon_status tenon_config_load_limits(tenon_limits *out, const char *path, tenon_error *err);

/** NULL is allowed. */
void tenon_config_free(tenon_config *config);

/** An environment variable without the whitespace around it, in `arena`; NULL if unset or empty. */
const char *tenon_config_variable(tenon_arena *arena, const char *name);

#endif
