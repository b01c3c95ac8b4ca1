#include "auth/token_cache.h"

#include <event2/event.h>

#include "auth/grant.h"
#include "auth/location.h"
#include "base/fork_guard.h"
#include "base/memory.h"
#include "base/thread.h"
#include "net/clock.h"
#include "net/flag.h"

enum {
    /* After a failed fetch, calls get the same failure for this long. */
    TRANSIENT_PAUSE_MS = 200,
    FAILURE_PAUSE_MS = 1000,
    LONGEST_PAUSE_MS = 30000, /* between tries while the old token is still good */
    /* A token that replaced a rejected one is kept this long, so that a host which rejects every
     * token does not cause a fetch for each call. */
    REPLACEMENT_KEPT_MS = 1000,
};

/* One run of the fetching thread. Calls on any loop wait for it by watching `done`. */
typedef struct refresh {
    tenon_shared shared;
    tenon_flag done;
    bool failed;
    bool transient;
    tenon_error error;
} refresh;

struct tenon_token_cache {
    tenon_lru_entry entry;
    tenon_credential_source credentials;
    tenon_token_cache_setup setup;
    tenon_token_source source;
    tenon_flag stop;

    pthread_mutex_t lock; /* over what follows, and over each refresh */
    tenon_grant *grant;   /* or NULL */
    uint64_t serial;      /* of the latest grant */
    bool was_rejected;    /* so the next grant is a replacement */
    int64_t kept_until_ms;
    refresh *latest;  /* or NULL */
    pthread_t thread; /* that of `latest` */
    int64_t paused_until_ms;
};

static tenon_token_cache *cache_of(tenon_credential_source *source)
{
    return (void *)((char *)source - offsetof(tenon_token_cache, credentials));
}

static tenon_fetch new_fetch(const tenon_token_cache *cache, tenon_error *err)
{
    return (tenon_fetch){.stop = cache->stop.read_end,
                         .ca_file = cache->setup.ca_file,
                         .ca_folder = cache->setup.ca_folder,
                         .err = err};
}

/* This and the next three run with the lock held. */
static bool is_usable(const tenon_token_cache *cache, int64_t now_ms)
{
    return cache->grant && now_ms < cache->grant->expires_ms;
}

static void install(tenon_token_cache *cache, tenon_grant *grant)
{
    tenon_shared_release(cache->grant);
    cache->grant = grant;
    grant->credentials.serial = ++cache->serial;
    cache->kept_until_ms = cache->was_rejected ? grant->fetched_ms + REPLACEMENT_KEPT_MS : 0;
    cache->was_rejected = false;
    cache->paused_until_ms = 0;
}

static void pause_after_failure(tenon_token_cache *cache, bool transient)
{
    int64_t now = tenon_clock_unix_ms();
    int64_t pause = transient ? TRANSIENT_PAUSE_MS : FAILURE_PAUSE_MS;
    int64_t share = is_usable(cache, now) ? (cache->grant->expires_ms - now) / 4 : 0;
    if (share > pause)
        pause = share < LONGEST_PAUSE_MS ? share : LONGEST_PAUSE_MS;
    cache->paused_until_ms = now + pause;
}

static void *run_refresh(void *data);

static void close_refresh(void *data)
{
    tenon_flag_close(&((refresh *)data)->done);
}

/* Start a refresh unless one runs or the last has just failed. False if the system refuses. */
static bool start_refresh(tenon_token_cache *cache, int64_t now_ms)
{
    int64_t pause = cache->paused_until_ms - now_ms; /* a longer one means that the clock was set */
    if (cache->latest && (!cache->latest->done.raised || (pause > 0 && pause <= LONGEST_PAUSE_MS)))
        return true;
    if (cache->latest)
        pthread_join(cache->thread, NULL);
    tenon_shared_release(cache->latest);
    tenon_memory_account *account = tenon_memory_enter(NULL); /* it outlives the request */
    refresh *next = tenon_shared_new(sizeof *next);
    if (next)
        next->done = TENON_FLAG_INIT;
    bool started = next && tenon_arena_defer(&next->shared.arena, close_refresh, next) &&
                   tenon_flag_open(&next->done, NULL) == TENON_OK &&
                   tenon_thread_start(&cache->thread, run_refresh, cache, NULL) == TENON_OK;
    if (!started)
        tenon_shared_release(next);
    tenon_memory_leave(account);
    cache->latest = started ? next : NULL;
    return started;
}

static void *run_refresh(void *data)
{
    tenon_token_cache *cache = data;
    tenon_error error = {0};
    tenon_fetch fetch = new_fetch(cache, &error);
    tenon_grant *grant;
    tenon_grant_fetch(&grant, &fetch, &cache->source, &cache->setup);
    pthread_mutex_lock(&cache->lock);
    refresh *own = cache->latest;
    own->failed = !grant;
    /* An endpoint that has never answered is not there, and waiting for it again would not help. */
    own->transient =
        fetch.transient && !(fetch.unreachable && cache->source.if_absent && cache->serial == 0);
    own->error = error;
    if (grant)
        install(cache, grant);
    else
        pause_after_failure(cache, own->transient);
    tenon_flag_set(&own->done, true);
    pthread_mutex_unlock(&cache->lock);
    return NULL;
}

static const tenon_credentials *current(tenon_credential_source *source, tenon_arena *holder,
                                        int64_t now_unix_ms)
{
    tenon_token_cache *cache = cache_of(source);
    const tenon_grant *grant = NULL;
    pthread_mutex_lock(&cache->lock);
    if (is_usable(cache, now_unix_ms))
        grant = tenon_shared_hold(cache->grant, holder);
    if (grant && now_unix_ms >= grant->refresh_ms)
        start_refresh(cache, now_unix_ms);
    pthread_mutex_unlock(&cache->lock);
    return grant ? &grant->credentials : NULL;
}

static void cancel(tenon_credential_source *source, tenon_refresh_wait *wait)
{
    (void)source;
    if (wait->event)
        event_free(wait->event);
    tenon_shared_release(wait->awaited);
    wait->event = NULL;
    wait->awaited = NULL;
}

static void on_refreshed(evutil_socket_t unused, short events, void *data);

static void begin_wait(tenon_credential_source *source, tenon_refresh_wait *wait)
{
    tenon_token_cache *cache = cache_of(source);
    int64_t now = tenon_clock_unix_ms();
    pthread_mutex_lock(&cache->lock);
    refresh *awaited = !is_usable(cache, now) && start_refresh(cache, now) ? cache->latest : NULL;
    if (awaited)
        atomic_fetch_add(&awaited->shared.references, 1);
    pthread_mutex_unlock(&cache->lock);
    wait->source = source;
    wait->awaited = awaited;
    /* If the loop cannot watch, the caller's timeout ends the wait. */
    wait->event = event_new(wait->base, awaited ? awaited->done.read_end : -1,
                            awaited ? EV_READ : 0, on_refreshed, wait);
    if (wait->event && awaited)
        event_add(wait->event, NULL);
    else if (wait->event)
        event_active(wait->event, EV_TIMEOUT, 0);
}

static void on_refreshed(evutil_socket_t unused, short events, void *data)
{
    (void)unused;
    (void)events;
    tenon_refresh_wait *wait = data;
    tenon_token_cache *cache = cache_of(wait->source);
    const refresh *awaited = wait->awaited;
    pthread_mutex_lock(&cache->lock);
    bool usable = is_usable(cache, tenon_clock_unix_ms());
    bool outdated = !usable && awaited && !awaited->failed;
    bool transient = !awaited || awaited->transient;
    tenon_error error =
        awaited ? awaited->error : (tenon_error){.message = "no thread could start; try again"};
    pthread_mutex_unlock(&cache->lock);
    cancel(wait->source, wait);
    if (outdated) /* a call on another loop has already had the new token rejected */
        begin_wait(wait->source, wait);
    else
        wait->done(wait->data, usable ? NULL : error.message, transient);
}

/* AWS answers 403 to bad credentials, and also to a caller who lacks a permission. */
static bool rejects_credentials(const tenon_provider *provider, const tenon_http_head *head)
{
    static const char *const types[] = {"ExpiredToken", "UnrecognizedClient", "InvalidSignature"};
    if (head->status != 403 || !tenon_provider_is_in(provider, "aws"))
        return head->status == 401;
    for (size_t i = 0; i < head->headers.count; i++) {
        const tenon_header *header = &head->headers.items[i];
        for (size_t at = 0; at < TENON_COUNT(types); at++)
            if (strcmp(header->name, "x-amzn-errortype") == 0 &&
                tenon_str_starts_with(tenon_str_of(header->value), types[at]))
                return true;
    }
    return false;
}

static bool renew_if_rejected(tenon_credential_source *source, uint64_t serial,
                              const tenon_http_head *head)
{
    tenon_token_cache *cache = cache_of(source);
    if (cache->source.lifetime_ms == 0 || !rejects_credentials(cache->setup.provider, head))
        return false;
    pthread_mutex_lock(&cache->lock);
    bool is_current = cache->grant && serial == cache->serial;
    bool is_kept = is_current && tenon_clock_unix_ms() < cache->kept_until_ms;
    if (is_current && !is_kept) {
        tenon_shared_release(cache->grant);
        cache->grant = NULL;
        cache->was_rejected = true;
        cache->paused_until_ms = 0;
    }
    pthread_mutex_unlock(&cache->lock);
    return !is_kept;
}

static const tenon_credential_hooks hooks = {
    .current = current,
    .refresh = begin_wait,
    .cancel = cancel,
    .renew_if_rejected = renew_if_rejected,
    .sign = tenon_grant_sign,
};

static void close_cache(void *data)
{
    tenon_token_cache *cache = data;
    if (cache->latest) {
        tenon_flag_set(&cache->stop, true);
        pthread_join(cache->thread, NULL);
    }
    tenon_shared_release(cache->latest);
    tenon_shared_release(cache->grant);
    tenon_flag_close(&cache->stop);
    pthread_mutex_destroy(&cache->lock);
}

static tenon_status find_source(tenon_token_cache *cache, tenon_error *err)
{
    const tenon_provider *provider = cache->setup.provider;
    tenon_source_search search = {.arena = &cache->entry.shared.arena,
                                  .config = cache->setup.config,
                                  .provider = provider,
                                  .region = cache->setup.region,
                                  .tried = cache->setup.key_variables,
                                  .err = err};
    tenon_status status =
        provider->api_key_file || provider->api_key_command ? tenon_find_key_source(&search)
        : tenon_provider_is_in(provider, "aws")             ? tenon_find_aws_source(&search)
        : tenon_provider_is_in(provider, "google")          ? tenon_find_google_source(&search)
                                                            : tenon_find_azure_source(&search);
    cache->source = search.found;
    if (status == TENON_OK && !search.found.fetch)
        return tenon_fail(err, TENON_ERR_CONFIG, "none were found; %s",
                          tenon_search_summary(&search));
    return status;
}

static tenon_status fill_cache(tenon_token_cache *cache, const tenon_token_cache_setup *setup,
                               tenon_error *err)
{
    tenon_arena *arena = &cache->entry.shared.arena;
    cache->credentials.hooks = &hooks;
    cache->stop = TENON_FLAG_INIT;
    cache->setup = *setup;
    const char **texts[] = {&cache->setup.key_variables, &cache->setup.region,
                            &cache->setup.ca_file, &cache->setup.ca_folder};
    for (size_t i = 0; i < TENON_COUNT(texts); i++)
        *texts[i] = *texts[i] ? tenon_arena_strdup(arena, *texts[i]) : NULL;
    pthread_mutex_init(&cache->lock, NULL);
    if (!tenon_arena_defer(arena, close_cache, cache))
        return tenon_fail_nomem(err);
    tenon_status status = find_source(cache, err);
    if (status == TENON_OK)
        status = tenon_flag_open(&cache->stop, err);
    if (status != TENON_OK || !cache->source.is_local)
        return status;
    tenon_fetch fetch = new_fetch(cache, err);
    tenon_grant *grant;
    status = tenon_grant_fetch(&grant, &fetch, &cache->source, &cache->setup);
    if (status == TENON_OK)
        install(cache, grant);
    return status;
}

tenon_status tenon_token_cache_open(tenon_token_cache **out, tenon_arena *holder,
                                    const tenon_token_cache_setup *setup, tenon_error *err)
{
    static pthread_mutex_t opening = PTHREAD_MUTEX_INITIALIZER;
    tenon_lru *caches = setup->config->token_caches;
    tenon_str name = tenon_str_of(setup->provider->name);
    *out = tenon_lru_find(caches, holder, name);
    if (*out || holder->failed)
        return tenon_arena_check(holder, err);

    tenon_memory_account *account = tenon_memory_enter(NULL); /* it outlives the request */
    tenon_token_cache *made = tenon_shared_new(sizeof *made);
    tenon_error why;
    tenon_status status = made ? fill_cache(made, setup, &why) : TENON_ERR_NOMEM;
    if (status == TENON_OK) {
        /* If another thread has made one meanwhile, that one stays. */
        tenon_arena scratch = TENON_ARENA_INIT;
        tenon_fork_guard_enter();
        pthread_mutex_lock(&opening);
        if (!tenon_lru_find(caches, &scratch, name) && !scratch.failed)
            tenon_lru_put(caches, name, made, 0);
        pthread_mutex_unlock(&opening);
        tenon_fork_guard_leave();
        tenon_arena_release(&scratch);
    }
    tenon_shared_release(made);
    tenon_memory_leave(account);
    if (status != TENON_OK && status != TENON_ERR_NOMEM)
        return tenon_fail(err, status, TENON_NO_CREDENTIALS "%s: %s", name.ptr, why.message);
    *out = tenon_lru_find(caches, holder, name);
    return *out ? TENON_OK : tenon_fail_nomem(err);
}

tenon_credential_source *tenon_token_cache_credentials(tenon_token_cache *cache)
{
    return &cache->credentials;
}

const tenon_token_source *tenon_token_cache_source(const tenon_token_cache *cache)
{
    return &cache->source;
}
