#include "auth/grant.h"

#include <time.h>

#include "auth/location.h"
#include "base/join.h"
#include "base/timestamp.h"
#include "net/clock.h"

enum {
    REFRESH_LEAD_MS = 5 * 60 * 1000,
    EXPIRY_MARGIN_MS = 10000,
};

static int64_t least(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static tenon_status schedule(tenon_grant *grant, tenon_fetch *fetch, const tenon_fetched *token,
                             const tenon_token_source *source)
{
    int64_t now = grant->fetched_ms = tenon_clock_unix_ms();
    int64_t end = token->expires_unix_ms;
    if (end < 0)
        return tenon_fetch_fail(fetch, "their expiry is not a time; write it as in "
                                       "2027-01-31T12:00:00Z");
    if (end > 0 && end <= now) {
        char when[sizeof "2027-01-31 12:00:00"] = "";
        time_t seconds = (time_t)(end / 1000);
        struct tm utc;
        if (tenon_timestamp_to_utc(&utc, seconds))
            strftime(when, sizeof when, "%Y-%m-%d %H:%M:%S", &utc);
        return tenon_fetch_fail(fetch, "they expired at %s UTC; %s", when,
                                source->renewal ? source->renewal : "check this machine's clock");
    }
    if (end > 0)
        end -= least(EXPIRY_MARGIN_MS, (end - now) / 4);
    /* A file may change at any time, whatever its token says. */
    if (source->lifetime_ms > 0 && (end == 0 || source->is_local))
        end = least(end > 0 ? end : INT64_MAX, now + source->lifetime_ms);
    grant->expires_ms = end > 0 ? end : INT64_MAX;
    grant->refresh_ms =
        source->lifetime_ms > 0 ? end - least(REFRESH_LEAD_MS, (end - now) / 2) : grant->expires_ms;
    return TENON_OK;
}

static const char *keep(tenon_grant *grant, const char *text)
{
    return text ? tenon_arena_strdup(&grant->shared.arena, text) : NULL;
}

static void add_header(tenon_grant *grant, const char *name, const char *value)
{
    tenon_header *header =
        value ? TENON_PUSH(&grant->shared.arena, &grant->credentials.headers) : NULL;
    if (header)
        *header = (tenon_header){name, value};
}

static tenon_status take_aws_keys(tenon_grant *grant, tenon_fetch *fetch,
                                  const tenon_aws_keys *keys, const tenon_token_cache_setup *setup)
{
    const tenon_provider *provider = setup->provider;
    if (!tenon_provider_is_in(provider, "aws"))
        return tenon_fetch_fail(fetch, "they are AWS keys; set providers.%s.cloud to aws",
                                provider->name);
    if (!setup->region)
        return tenon_fail_without_region(provider, fetch->arena, fetch->err);
    grant->aws = (tenon_aws_keys){keep(grant, keys->id), keep(grant, keys->secret),
                                  keep(grant, keys->session_token)};
    grant->region = setup->region;
    grant->service = provider->signing_name ? provider->signing_name : "bedrock";
    return TENON_OK;
}

tenon_header tenon_key_header(tenon_arena *arena, const tenon_provider *provider, const char *key,
                              bool is_bearer)
{
    if (is_bearer && (provider->cloud || provider->token_env))
        return (tenon_header){"Authorization", TENON_JOIN(arena, "Bearer ", key)};
    return (tenon_header){provider->key_header, TENON_JOIN(arena, provider->key_prefix, key)};
}

static tenon_status fill(tenon_grant *grant, tenon_fetch *fetch, const tenon_fetched *token,
                         const tenon_token_source *source, const tenon_token_cache_setup *setup)
{
    tenon_arena *arena = &grant->shared.arena;
    const tenon_provider *provider = setup->provider;
    const char *parts[] = {token->value, token->aws.id, token->aws.secret,
                           token->aws.session_token};
    for (size_t i = 0; i < TENON_COUNT(parts); i++)
        if (parts[i] && !tenon_is_token(tenon_str_of(parts[i])))
            return tenon_fetch_fail(fetch, "they hold a space, a line break or a character outside "
                                           "ASCII; copy them again");
    const char **secrets = tenon_arena_array(arena, 3, sizeof *secrets);
    if (!secrets)
        return tenon_fail_nomem(fetch->err);
    secrets[0] = keep(grant, token->value ? token->value : token->aws.secret);
    secrets[1] = keep(grant, token->aws.session_token);
    secrets[2] = NULL;
    grant->credentials = (tenon_credentials){.secrets = secrets, .origin = source->origin};
    if (!token->value)
        return take_aws_keys(grant, fetch, &token->aws, setup);
    tenon_header key = tenon_key_header(arena, provider, token->value, token->is_bearer);
    add_header(grant, key.name, key.value);
    add_header(grant, "x-goog-user-project", source->quota_project);
    return TENON_OK;
}

static tenon_status explain(tenon_fetch *fetch, const tenon_token_source *source)
{
    if (!source->if_absent || !fetch->unreachable)
        return tenon_fetch_fail(fetch, "%s: %s", source->origin, fetch->err->message);
    return tenon_fetch_fail(fetch, "none were found, and %s does not answer; %s", source->origin,
                            source->if_absent);
}

tenon_status tenon_grant_fetch(tenon_grant **out, tenon_fetch *fetch,
                               const tenon_token_source *source,
                               const tenon_token_cache_setup *setup)
{
    tenon_arena scratch = TENON_ARENA_INIT;
    tenon_fetched token = {0};
    *out = NULL;
    tenon_grant *grant = tenon_shared_new(sizeof *grant);
    if (!grant)
        return tenon_fail_nomem(fetch->err);
    fetch->arena = &scratch;
    tenon_status status = source->fetch(&token, fetch, source->settings);
    if (status == TENON_OK)
        status = fill(grant, fetch, &token, source, setup);
    if (status == TENON_OK)
        status = schedule(grant, fetch, &token, source);
    if (scratch.failed || grant->shared.arena.failed)
        status = tenon_fail_nomem(fetch->err);
    else if (status != TENON_OK)
        status = explain(fetch, source);
    fetch->arena = NULL;
    tenon_arena_release(&scratch);
    if (status == TENON_OK)
        *out = grant;
    else
        tenon_shared_release(grant);
    return status;
}

tenon_status tenon_grant_sign(const tenon_credentials *credentials, tenon_arena *arena,
                              const tenon_unsigned_request *request, tenon_error *err)
{
    const tenon_grant *grant =
        (const void *)((const char *)credentials - offsetof(tenon_grant, credentials));
    if (!grant->aws.id)
        return TENON_OK;
    return tenon_sigv4_sign(arena, request, &grant->aws, grant->region, grant->service, err);
}
