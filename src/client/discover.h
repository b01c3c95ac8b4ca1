/* Choosing a model for someone who has named none. */
#ifndef TENON_CLIENT_DISCOVER_H
#define TENON_CLIENT_DISCOVER_H

#include "config/config.h"

typedef struct tenon_discovery {
    const char *model;  /* provider/model */
    const char *reason; /* such as "ANTHROPIC_API_KEY is set" */
} tenon_discovery;

/** The default of the first provider whose key is set, else a model on a running local server.
 * `*out` lives in `arena`, and is set only on success. */
tenon_status tenon_discover_model(tenon_discovery *out, tenon_arena *arena,
                                  const tenon_config *config, tenon_error *err);

#endif
