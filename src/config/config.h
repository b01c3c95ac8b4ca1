/* The one reader of the configuration file and the environment. */
#ifndef TENON_CONFIG_CONFIG_H
#define TENON_CONFIG_CONFIG_H

#include "base/limits.h"
#include "config/credentials.h"
#include "config/gateway.h"
#include "config/telemetry.h"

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
} tenon_config;

/** Read `path`; if NULL, TENON_CONFIG; else tenon/tenon.yaml in the XDG config folder, which may be
 * missing. The working folder is never searched: a cloned repository could point keys elsewhere. */
tenon_status tenon_config_load(tenon_config **out, const char *path, tenon_error *err);

/** The limits alone, for the commands that call no model. */
tenon_status tenon_config_load_limits(tenon_limits *out, const char *path, tenon_error *err);

/** NULL is allowed. */
void tenon_config_free(tenon_config *config);

/** An environment variable without the whitespace around it, in `arena`; NULL if unset or empty. */
const char *tenon_config_variable(tenon_arena *arena, const char *name);

/** Where and how to reach a provider. */
typedef struct tenon_endpoint {
    const char *base_url;     /* http or https, with no final slash; an adapter's path follows it */
    const char *query;        /* what the base URL had after "?", or NULL */
    const char *shown_url;    /* for messages and cache keys: without credentials or query */
    tenon_headers headers;    /* the configured ones, without the key */
    const char *ca_file;      /* the provider's, else CURL_CA_BUNDLE, else SSL_CERT_FILE, or NULL */
    const char *ca_folder;    /* SSL_CERT_DIR, or NULL */
    const char *key_variable; /* where the key came from, or NULL when none is sent */
    const char *const *secrets; /* NULL-terminated: those that are known before any call */
    tenon_credential_source *credentials;
} tenon_endpoint;

/** Resolve a provider into `arena`. `base_url`, unless NULL, replaces the configured one. A missing
 * key or URL gives TENON_ERR_CONFIG, naming the variable to set. */
tenon_status tenon_config_endpoint(const tenon_endpoint **out, tenon_arena *arena,
                                   const tenon_config *config, const tenon_provider *provider,
                                   const char *base_url, tenon_error *err);

#endif
