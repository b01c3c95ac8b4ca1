/* A provider's settings and the environment, resolved to a URL, headers and credentials. */
#ifndef TENON_AUTH_ENDPOINT_H
#define TENON_AUTH_ENDPOINT_H

#include "auth/credentials.h"
#include "config/config.h"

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
