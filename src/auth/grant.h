/* A fetched token, as the credentials that calls send. */
#ifndef TENON_AUTH_GRANT_H
#define TENON_AUTH_GRANT_H

#include "auth/token_cache.h"

/** Immutable once it is shared. */
typedef struct tenon_grant {
    tenon_shared shared;
    tenon_credentials credentials;
    tenon_aws_keys aws; /* when it signs requests, with the next two */
    const char *region;
    const char *service;
    int64_t fetched_ms; /* these three are Unix times */
    int64_t refresh_ms;
    int64_t expires_ms; /* a little early, so that it is still good when a call arrives */
} tenon_grant;

/** Fetch from `source`, which may block. The caller owns one reference. `fetch->arena` is set here,
 * and a failure's message names the source. */
tenon_status tenon_grant_fetch(tenon_grant **out, tenon_fetch *fetch,
                               const tenon_token_source *source,
                               const tenon_token_cache_setup *setup);

/** The header that carries `key`. An access token goes as one to a provider that takes both. */
tenon_header tenon_key_header(tenon_arena *arena, const tenon_provider *provider, const char *key,
                              bool is_bearer);

/** The hook that signs with a grant's credentials, if they are AWS keys. */
tenon_status tenon_grant_sign(const tenon_credentials *credentials, tenon_arena *arena,
                              const tenon_unsigned_request *request, tenon_error *err);

#endif
