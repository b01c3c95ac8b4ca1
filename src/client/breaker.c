#include "client/breaker.h"

#include <pthread.h>
#include <stdlib.h>

#include "base/hash.h"
#include "base/memory.h"

enum {
    MOST_BREAKERS = 1024,
    SLOTS = 64,
    LONGEST_RETRY_AFTER_MS = 300000, /* so that one wrong header does not cost a region for days */
    MOST_DOUBLINGS = 2,
};

/* What a failure says about its deployment. Those not listed, such as bad_request, say nothing. */
typedef struct failure_kind {
    const char *code;
    bool of_any_tenant; /* no request can cause it */
} failure_kind;

static const failure_kind failure_kinds[] = {
    {"connection_failed", true},
    {"proxy_failed", true},
    {"tls_failed", true},
    {"credentials_unavailable", true},
    {"authentication_failed", true},
    {"quota_exceeded", true},
    {"rate_limited", true},
    {"overloaded", true},
    {"redirect_not_followed", true},
    {"timeout", false},
    {"provider_timeout", false},
    {"server_error", false},
    {"connection_lost", false},
    {"permission_denied", false},
    {"model_not_found", false},
    {"not_found", false},
    {"unexpected_reply", false},
    {"malformed_reply", false},
    {"incomplete_reply", false},
};

/* The failures since a deployment's last answer. */
typedef struct failure_run {
    int64_t count;
    const char *cause;
    bool rate_limited;
    int64_t since_rate_limit;
    uint64_t tenant; /* of the first */
    bool of_any_tenant;
    int64_t allowed_ms; /* a request that allows more time might have got an answer */
    bool open;
    int64_t opened_ms;
    int64_t probe_at_ms;
    int failed_probes;
} failure_run;

struct tenon_breaker {
    tenon_breakers *owner;
    tenon_breaker *next_in_slot;
    const char *model;
    const char *url;
    bool is_latest; /* of those with this model */
    failure_run failures;
    uint64_t probe; /* the one in flight, or 0 */
    size_t openings;
};

struct tenon_breakers {
    pthread_mutex_t lock; /* over everything, the breakers too */
    tenon_arena arena;
    tenon_breaker *slots[SLOTS];
    size_t count;
    uint64_t probes;
};

tenon_breakers *tenon_breakers_new(void)
{
    tenon_breakers *breakers = calloc(1, sizeof *breakers);
    if (breakers)
        pthread_mutex_init(&breakers->lock, NULL);
    return breakers;
}

void tenon_breakers_free(tenon_breakers *breakers)
{
    if (!breakers)
        return;
    pthread_mutex_destroy(&breakers->lock);
    tenon_arena_release(&breakers->arena);
    free(breakers);
}

static tenon_breaker *add_breaker(tenon_breakers *breakers, tenon_breaker **slot, const char *model,
                                  const char *url)
{
    tenon_arena *arena = &breakers->arena;
    /* It outlives the request that first needs it, so it is not charged to that request. */
    tenon_memory_account *previous = tenon_memory_enter(NULL);
    tenon_breaker *made = tenon_arena_alloc(arena, sizeof *made);
    if (made)
        *made = (tenon_breaker){.owner = breakers,
                                .next_in_slot = *slot,
                                .model = tenon_arena_strdup(arena, model),
                                .url = tenon_arena_strdup(arena, url),
                                .is_latest = true};
    tenon_memory_leave(previous);
    if (arena->failed)
        return NULL;
    breakers->count++;
    return *slot = made;
}

tenon_breaker *tenon_breakers_find(tenon_breakers *breakers, const char *model, const char *url)
{
    tenon_breaker **slot = &breakers->slots[tenon_hash_bytes(tenon_str_of(model)) % SLOTS];
    tenon_breaker *found = NULL;
    pthread_mutex_lock(&breakers->lock);
    for (tenon_breaker *breaker = *slot; breaker; breaker = breaker->next_in_slot) {
        if (strcmp(breaker->model, model) != 0)
            continue;
        breaker->is_latest = strcmp(breaker->url, url) == 0;
        found = breaker->is_latest ? breaker : found;
    }
    if (!found && breakers->count < MOST_BREAKERS)
        found = add_breaker(breakers, slot, model, url);
    pthread_mutex_unlock(&breakers->lock);
    return found;
}

static bool concerns(const failure_run *failures, const tenon_breaker_caller *caller)
{
    return (failures->of_any_tenant || failures->tenant == caller->tenant) &&
           caller->allowed_ms <= failures->allowed_ms &&
           !(failures->rate_limited && caller->waits_out_rate_limits);
}

/* `caller` is NULL for the operator's view. */
static tenon_breaker_view view_of(const tenon_breaker *breaker, const tenon_breaker_caller *caller,
                                  int64_t now_ms)
{
    const failure_run *failures = &breaker->failures;
    tenon_breaker_view view = {breaker->model, TENON_BREAKER_CLOSED, failures->cause,
                               failures->rate_limited, breaker->openings};
    if (failures->open && (!caller || concerns(failures, caller)))
        view.state = now_ms < failures->probe_at_ms || breaker->probe ? TENON_BREAKER_OPEN
                                                                      : TENON_BREAKER_HALF_OPEN;
    return view;
}

tenon_breaker_view tenon_breaker_look(tenon_breaker *breaker, const tenon_breaker_caller *caller,
                                      int64_t now_ms)
{
    pthread_mutex_lock(&breaker->owner->lock);
    tenon_breaker_view view = view_of(breaker, caller, now_ms);
    pthread_mutex_unlock(&breaker->owner->lock);
    return view;
}

uint64_t tenon_breaker_begin_probe(tenon_breaker *breaker)
{
    pthread_mutex_lock(&breaker->owner->lock);
    uint64_t probe = breaker->probe ? 0 : (breaker->probe = ++breaker->owner->probes);
    pthread_mutex_unlock(&breaker->owner->lock);
    return probe;
}

void tenon_breaker_end_probe(tenon_breaker *breaker, uint64_t probe)
{
    pthread_mutex_lock(&breaker->owner->lock);
    if (breaker->probe == probe)
        breaker->probe = 0;
    pthread_mutex_unlock(&breaker->owner->lock);
}

static const failure_kind *kind_of(const tenon_attempt *attempt)
{
    for (size_t i = 0; attempt->errors.count > 0 && i < TENON_COUNT(failure_kinds); i++) {
        if (strcmp(failure_kinds[i].code, attempt->errors.items[0].code) == 0)
            return &failure_kinds[i];
    }
    return NULL;
}

static void add_failure(failure_run *failures, const tenon_breaker_settings *settings,
                        const failure_kind *kind, const tenon_breaker_caller *caller,
                        const tenon_attempt *attempt)
{
    /* Only an error's status shows that more time would not have helped. */
    int64_t allowed_ms = attempt->http_status >= 300 ? INT64_MAX : caller->allowed_ms;
    bool rate_limited = tenon_attempt_was_rate_limited(attempt);
    /* Rate limits are counted apart, since they must never move a batch to another model. */
    if (!failures->open && (failures->count == 0 || failures->rate_limited != rate_limited))
        *failures = (failure_run){.tenant = caller->tenant};
    failures->count++;
    failures->cause = kind->code;
    failures->since_rate_limit = rate_limited ? 0 : failures->since_rate_limit + 1;
    /* What a rate limit opened becomes an outage only after as many failures as open a breaker. */
    failures->rate_limited =
        rate_limited || (failures->rate_limited && failures->since_rate_limit < settings->failures);
    failures->of_any_tenant |= kind->of_any_tenant || caller->tenant != failures->tenant;
    if (allowed_ms > failures->allowed_ms)
        failures->allowed_ms = allowed_ms;
}

static void open_if_due(tenon_breaker *breaker, const tenon_breaker_settings *settings,
                        int64_t retry_after_ms, int64_t now_ms)
{
    failure_run *failures = &breaker->failures;
    bool is_named = retry_after_ms > 0;
    if (!failures->open && !is_named && failures->count < settings->failures)
        return;
    failures->failed_probes += failures->open && failures->failed_probes < MOST_DOUBLINGS;
    int64_t pause_ms = is_named ? retry_after_ms : settings->open_ms << failures->failed_probes;
    if (is_named && pause_ms > LONGEST_RETRY_AFTER_MS)
        pause_ms = LONGEST_RETRY_AFTER_MS;
    failures->open = true;
    failures->opened_ms = now_ms;
    failures->probe_at_ms = now_ms + pause_ms;
    breaker->openings++;
}

void tenon_breaker_count(tenon_breaker *breaker, const tenon_breaker_settings *settings,
                         const tenon_breaker_caller *caller, const tenon_attempt *attempt,
                         int64_t now_ms)
{
    bool answered = attempt->outcome != TENON_OUTCOME_PROVIDER_ERROR;
    const failure_kind *kind = answered ? NULL : kind_of(attempt);
    failure_run *failures = &breaker->failures;
    pthread_mutex_lock(&breaker->owner->lock);
    /* A call that was already under way when the breaker opened is no probe. */
    bool is_news = !failures->open || now_ms - attempt->latency_ms > failures->opened_ms;
    if (answered && is_news)
        *failures = (failure_run){0};
    if (kind)
        add_failure(failures, settings, kind, caller, attempt);
    if (kind && is_news)
        open_if_due(breaker, settings, attempt->retry_after_ms, now_ms);
    pthread_mutex_unlock(&breaker->owner->lock);
}

void tenon_breakers_each(tenon_breakers *breakers, int64_t now_ms,
                         void (*visit)(void *data, const tenon_breaker_view *view), void *data)
{
    pthread_mutex_lock(&breakers->lock);
    for (size_t i = 0; i < SLOTS; i++) {
        for (tenon_breaker *breaker = breakers->slots[i]; breaker;
             breaker = breaker->next_in_slot) {
            tenon_breaker_view view = view_of(breaker, NULL, now_ms);
            if (breaker->is_latest)
                visit(data, &view);
        }
    }
    pthread_mutex_unlock(&breakers->lock);
}
