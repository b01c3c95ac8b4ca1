#include "auth/token_source.h"

#include <strings.h>

#include "base/loader.h"
#include "base/timestamp.h"
#include "config/url.h"
#include "net/clock.h"
#include "json/builder.h"

void tenon_search_tried(tenon_source_search *search, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    const char *place = tenon_arena_vprintf(search->arena, format, args);
    va_end(args);
    search->tried =
        search->tried ? tenon_arena_printf(search->arena, "%s, %s", search->tried, place) : place;
}

tenon_status tenon_search_found(tenon_source_search *search, tenon_token_source source, size_t size)
{
    void *settings = tenon_arena_alloc(search->arena, size);
    if (!settings)
        return tenon_fail_nomem(search->err);
    source.settings = memcpy(settings, source.settings, size);
    search->found = source;
    return tenon_arena_check(search->arena, search->err);
}

tenon_status tenon_search_needs_command(tenon_source_search *search, const char *what,
                                        const char *command)
{
    return tenon_fail(search->err, TENON_ERR_CONFIG,
                      "%s, which tenon leaves to a command; set providers.%s.api_key_command in "
                      "tenon.yaml to `%s`",
                      what, search->provider->name, command);
}

const char *tenon_search_summary(const tenon_source_search *search)
{
    return tenon_arena_printf(search->arena, "set up %s, or providers.%s.api_key_command",
                              search->tried ? search->tried : "", search->provider->name);
}

const char *tenon_search_variable(const tenon_source_search *search, const char *name)
{
    tenon_str value = tenon_unquoted(tenon_str_of(tenon_config_variable(search->arena, name)));
    return value.len > 0 ? tenon_arena_copy(search->arena, value).ptr : NULL;
}

bool tenon_search_variable_is(const tenon_source_search *search, const char *name,
                              const char *value)
{
    const char *held = tenon_search_variable(search, name);
    return held && strcasecmp(held, value) == 0;
}

const char *tenon_home_path(tenon_arena *arena, const char *path)
{
    if (!path || strncmp(path, "~/", 2) != 0)
        return path;
    const char *home = tenon_config_variable(arena, "HOME");
    return home ? tenon_arena_printf(arena, "%s%s", home, path + 1) : NULL;
}

const char *tenon_search_path(const tenon_source_search *search, const char *path)
{
    const char *expanded = tenon_home_path(search->arena, path);
    path = expanded ? expanded : path;
    return search->config->path ? tenon_path_beside(search->arena, search->config->path, path)
                                : path;
}

int64_t tenon_time_from_text(const char *text)
{
    int64_t unix_ms;
    if (!text || !*text)
        return 0;
    if (!tenon_timestamp_parse(&unix_ms, text))
        return -1;
    return unix_ms > 0 ? unix_ms : 1;
}

/* Azure sends its numbers as strings. This gives -1 when there is none. */
static int64_t milliseconds_of(const tenon_json *seconds)
{
    enum {
        MOST_DIGITS = 12
    };
    tenon_str text = tenon_json_text(seconds);
    int64_t number = 0;
    size_t at = 0;
    for (; at < text.len && at < MOST_DIGITS && text.ptr[at] >= '0' && text.ptr[at] <= '9'; at++)
        number = number * 10 + (text.ptr[at] - '0');
    return at > 0 && (at == text.len || text.ptr[at] == '.') ? number * 1000 : -1;
}

static const char *text_of(const tenon_json *reply, const char *name, const char *other_name)
{
    const char *text = tenon_json_cstr(tenon_json_get(reply, name));
    if (!text && other_name)
        text = tenon_json_cstr(tenon_json_get(reply, other_name));
    return text && *text ? text : NULL;
}

bool tenon_fetched_from_oauth(tenon_fetched *out, const tenon_json *reply, int64_t now_unix_ms)
{
    int64_t left = milliseconds_of(tenon_json_get(reply, "expires_in"));
    int64_t end = milliseconds_of(tenon_json_get(reply, "expires_on"));
    /* A duration is right even where this machine's clock is wrong. Azure's is counted from when
     * the token was issued, though, and its endpoints hand out the same token for hours. */
    if (left >= 0 && (end <= now_unix_ms || now_unix_ms + left < end))
        end = now_unix_ms + left;
    *out = (tenon_fetched){.value = text_of(reply, "access_token", "accessToken"),
                           .is_bearer = true,
                           .expires_unix_ms = end > 0 ? end : 0};
    return out->value != NULL;
}

bool tenon_fetched_from_aws(tenon_fetched *out, const tenon_json *reply)
{
    *out = (tenon_fetched){
        .aws = {.id = text_of(reply, "AccessKeyId", NULL),
                .secret = text_of(reply, "SecretAccessKey", NULL),
                .session_token = text_of(reply, "SessionToken", "Token")},
        .expires_unix_ms = tenon_time_from_text(text_of(reply, "Expiration", NULL)),
    };
    return out->aws.id && out->aws.secret;
}

tenon_status tenon_fetch_oauth_token(tenon_fetched *out, tenon_fetch *fetch,
                                     const tenon_token_request *request)
{
    int64_t asked_ms = tenon_clock_unix_ms();
    tenon_str body;
    tenon_status status = tenon_fetch_http(&body, fetch, request);
    if (status != TENON_OK)
        return status;
    tenon_json reply = tenon_json_parse_or_null(fetch->arena, body);
    if (tenon_fetched_from_oauth(out, &reply, asked_ms))
        return TENON_OK;
    return tenon_fetch_fail(fetch, "the reply holds no access token; %s", request->fix);
}
