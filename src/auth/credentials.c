#include "auth/credentials.h"

typedef struct fixed_source {
    tenon_credential_source source;
    tenon_credentials credentials;
} fixed_source;

static const tenon_credentials *current_fixed(tenon_credential_source *source, tenon_arena *holder,
                                              int64_t now_unix_ms)
{
    (void)holder;
    (void)now_unix_ms;
    return source->fixed;
}

static const tenon_credential_hooks fixed_hooks = {.current = current_fixed};

tenon_credential_source *tenon_fixed_credentials(tenon_arena *arena, tenon_credentials credentials)
{
    fixed_source *made = tenon_arena_alloc(arena, sizeof *made);
    if (!made)
        return NULL;
    *made = (fixed_source){{.hooks = &fixed_hooks, .fixed = &made->credentials}, credentials};
    return &made->source;
}
