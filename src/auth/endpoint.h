/* A provider's settings and the environment, resolved to a URL, headers and credentials. */
#ifndef TENON_AUTH_ENDPOINT_H
#define TENON_AUTH_ENDPOINT_H

#include "auth/credentials.h"
#include "config/config.h"

/** Where and how to reach a provider. */
typedef struct tenon_endpoint {
    const char *base_url;   /* http or https, with no final slash; an adapter's path follows it */
    const char *query;      /* what the base URL had after "?", or NULL */
    const char *shown_url;  /* for messages and cache keys: without credentials or query */
    tenon_headers headers;  /* the configured ones, without the key */
    const char *ca_file;    /* the provider's, else CURL_CA_BUNDLE, else SSL_CERT_FILE, or NULL */
    const char *ca_folder;  /* SSL_CERT_DIR, or NULL */
    const char *key_origin; /* where the key comes from, or NULL when none is sent */
    /* NULL unless that is a metadata endpoint which nothing says is there. It then tells what else
     * to set up. Such an endpoint may be asked only for a model that the user has named. */
    const char *if_metadata_absent;
    const char *const *secrets; /* NULL-terminated: those that are known before any call */
    tenon_credential_source *credentials;
    const tenon_fake *fake; /* unless NULL, it answers in place of a server */
} tenon_endpoint;

/** Resolve a provider into `arena`. `base_url`, unless NULL, replaces the configured
 * one. A missing key or URL gives TENON_ERR_CONFIG, naming the variable to set. It runs no command
 * and does not use the network. `arena` must be released before `config` is freed. */
tenon_status tenon_config_endpoint(const tenon_endpoint **out, tenon_arena *arena,
                                   const tenon_config *config, const tenon_provider *provider,
                                   const char *base_url, tenon_error *err);

/** The same with the caller's own key, unless that is NULL. */
tenon_status tenon_config_endpoint_with_key(const tenon_endpoint **out, tenon_arena *arena,
                                            const tenon_config *config,
                                            const tenon_provider *provider, const char *base_url,
                                            const char *api_key, tenon_error *err);

#endif
