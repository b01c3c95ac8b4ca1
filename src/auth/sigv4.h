/* AWS Signature Version 4. libcurl's own signs a path that holds "%3A" wrongly before 8.14. */
#ifndef TENON_AUTH_SIGV4_H
#define TENON_AUTH_SIGV4_H

#include "auth/credentials.h"

typedef struct tenon_aws_keys {
    const char *id;
    const char *secret;
    const char *session_token; /* or NULL */
} tenon_aws_keys;

/** Add Authorization and the headers that it covers. The request's URL has no user or fragment. */
tenon_status tenon_sigv4_sign(tenon_arena *arena, const tenon_unsigned_request *request,
                              const tenon_aws_keys *keys, const char *region, const char *service,
                              tenon_error *err);

#endif
