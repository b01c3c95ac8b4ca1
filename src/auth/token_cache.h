/* Keeps a provider's token fresh for all threads. A thread of its own fetches the next token while
 * the current one is still good, and calls that find none share one fetch. */
#ifndef TENON_AUTH_TOKEN_CACHE_H
#define TENON_AUTH_TOKEN_CACHE_H

#include "auth/token_source.h"

typedef struct tenon_token_cache tenon_token_cache;

typedef struct tenon_token_cache_setup {
    const tenon_config *config;
    const tenon_provider *provider;
    const char *key_variables; /* those that were tried, for a message; or NULL */
    const char *region;        /* this and the next two may be NULL */
    const char *ca_file;
    const char *ca_folder;
} tenon_token_cache_setup;

/** The provider's one cache, valid as long as `holder` and the configuration. The first use finds
 * its source, and reads it if it is local. Nothing here runs a command or uses the network. */
tenon_status tenon_token_cache_open(tenon_token_cache **out, tenon_arena *holder,
                                    const tenon_token_cache_setup *setup, tenon_error *err);

tenon_credential_source *tenon_token_cache_credentials(tenon_token_cache *cache);
const tenon_token_source *tenon_token_cache_source(const tenon_token_cache *cache);

#endif
