/* A base URL as users write it, taken apart. */
#ifndef TENON_CONFIG_URL_H
#define TENON_CONFIG_URL_H

#include "base/arena.h"

typedef struct tenon_url {
    const char *base;  /* scheme, host, port and path, with no final slash */
    const char *query; /* this and the next two may be NULL */
    const char *user;  /* decoded, like the password */
    const char *password;
} tenon_url;

/** With a `default_port`, `text` may also be a host, a ":port" or both, as in OLLAMA_HOST. It may
 * hold credentials, so a failure names `origin`, such as a variable, and never quotes it. */
tenon_status tenon_url_read(tenon_url *out, tenon_arena *arena, const char *text, int default_port,
                            const char *origin, tenon_error *err);

/** Without the whitespace and the one pair of quotes around it. */
tenon_str tenon_unquoted(tenon_str text);

#endif
