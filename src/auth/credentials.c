#include "auth/credentials.h"

#include <event2/event.h>

#include "net/clock.h"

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

typedef struct outcome {
    tenon_arena *arena;
    const char *failure;
} outcome;

static void keep_outcome(void *data, const char *failure, bool transient)
{
    (void)transient;
    outcome *kept = data;
    kept->failure = failure ? tenon_arena_strdup(kept->arena, failure) : NULL;
}

const char *tenon_credentials_await(tenon_credential_source *source, tenon_arena *arena)
{
    if (source->hooks->current(source, arena, tenon_clock_unix_ms()))
        return NULL;
    outcome kept = {arena, "out of memory"};
    tenon_refresh_wait wait = {.base = event_base_new(), .done = keep_outcome, .data = &kept};
    if (wait.base) {
        source->hooks->refresh(source, &wait);
        event_base_dispatch(wait.base);
        source->hooks->cancel(source, &wait);
        event_base_free(wait.base);
    }
    return kept.failure;
}
