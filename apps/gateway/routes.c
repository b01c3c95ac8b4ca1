#include "gateway/routes.h"

#include <strings.h>

#include "base/base64.h"
#include "gateway/admission.h"
#include "gateway/console.h"
#include "gateway/forgery.h"
#include "gateway/session.h"

enum {
    FULL_RETRY_MS = 1000,
};

static const gw_route_entry routes[] = {
    {"POST", "/v1/chat/completions", NULL, KEY_AND_RATE, gw_serve_chat},
    {"POST", "/v1/responses", NULL, KEY_AND_RATE, gw_serve_responses},
    {"POST", "/v1/messages", NULL, KEY_AND_RATE, gw_serve_messages},
    {"POST", "/v1/messages/count_tokens", NULL, KEY, gw_serve_count_tokens},
    {"POST", "/v1/contracts/", "/run", KEY_AND_RATE, gw_serve_run},
    {"GET", "/v1/models", NULL, KEY, gw_serve_models},
    {"GET", "/v1/models/", "", KEY, gw_serve_model},
    {"GET", "/v1/queue", NULL, KEY, gw_serve_queue},
    {"POST", "/v1/queue/", "/resolve", KEY, gw_serve_resolve},
    {"POST", "/v1/queue/", "/confirm", KEY, gw_serve_confirm},
    {"POST", "/v1/queue/", "/reject", KEY, gw_serve_reject},
    {"POST", "/v1/queue/", "/check", KEY, gw_serve_case_check},
    {"GET", "/v1/queue/", "/form", KEY, gw_serve_case_form},
    {"GET", "/v1/queue/", "/attachment", KEY, gw_serve_case_attachment},
    {"GET", "/v1/queue/", "", KEY, gw_serve_case},
    {"GET", "/v1/usage", NULL, KEY, gw_serve_usage},
    {"GET", "/v1/traffic", NULL, KEY, gw_serve_traffic},
    {"GET", "/v1/requests", NULL, KEY, gw_serve_requests},
    {"GET", "/v1/requests/", "", KEY, gw_serve_logged_request},
    {"GET", "/v1/matrix", NULL, KEY, gw_serve_matrix},
    {"GET", "/ui", NULL, KEY_IN_A_BROWSER, gw_serve_ui},
    {"GET", "/metrics", NULL, KEY, gw_serve_metrics},
    {"GET", "/healthz", NULL, OPEN, gw_serve_health},
    {"GET", "/readyz", NULL, OPEN, gw_serve_readiness},
    {"GET", "/openapi.json", NULL, OPTIONAL_KEY, gw_serve_openapi},
};

static const gw_route_entry *route_at(size_t index)
{
    return index < TENON_COUNT(routes) ? &routes[index]
                                       : gw_console_route_at(index - TENON_COUNT(routes));
}

static bool matches(gw_exchange *exchange, const gw_route_entry *candidate, tenon_str path)
{
    if (!candidate->suffix)
        return tenon_str_is(path, candidate->path);
    size_t start = strlen(candidate->path);
    size_t fixed = start + strlen(candidate->suffix);
    if (path.len <= fixed || !tenon_str_starts_with(path, candidate->path) ||
        !tenon_str_ends_with(path, candidate->suffix))
        return false;
    exchange->operand =
        tenon_arena_copy(&exchange->arena, (tenon_str){path.ptr + start, path.len - fixed}).ptr;
    return true;
}

static void refuse_unknown(gw_exchange *exchange, tenon_str path)
{
    static const char *const left_out[] = {"/v1/embeddings", "/v1/audio/", "/v1/images/"};
    const char *advice = "an OpenAI client's base URL ends in /v1 and Anthropic's does not, and "
                         "/openapi.json lists the routes";
    for (size_t i = 0; i < TENON_COUNT(left_out); i++) {
        if (tenon_str_starts_with(path, left_out[i]))
            advice = "tenon does not serve embeddings, audio or images, so give the client for "
                     "those the provider's own base URL";
    }
    if (tenon_str_is(path, "/v1/completions"))
        advice = "tenon serves chat, so tell the client that this is a chat model";
    gw_refuse(exchange, 404, "unknown_url", "nothing is at %.*s; %s",
              TENON_STR_ARG(tenon_str_clip(path, 200)), advice);
}

static gw_error_style error_style_of(const gw_head *head, tenon_str path)
{
    if (tenon_str_starts_with(path, "/v1/messages") || gw_head_header(head, "anthropic-version"))
        return GW_ERRORS_ANTHROPIC;
    return tenon_str_is(path, "/v1/responses") ? GW_ERRORS_RESPONSES : GW_ERRORS_OPENAI;
}

static const gw_route_entry *find_route(gw_exchange *exchange)
{
    tenon_str path = gw_head_path(exchange->head, &exchange->arena);
    const char *method = exchange->head->method;
    bool is_text = strlen(path.ptr) == path.len && tenon_str_utf8_prefix(path) == path.len;
    gw_exchange_set_error_style(exchange, error_style_of(exchange->head, path));
    for (size_t i = 0; is_text && route_at(i); i++) {
        const gw_route_entry *found = route_at(i);
        if (!matches(exchange, found, path))
            continue;
        if (strcmp(found->method, strcmp(method, "HEAD") == 0 ? "GET" : method) == 0)
            return found;
        gw_connection_set_header(exchange->connection, "Allow", found->method);
        gw_refuse(exchange, 405, "method_not_allowed", "this path takes %s", found->method);
        return NULL;
    }
    refuse_unknown(exchange, path);
    return NULL;
}

static tenon_str after_scheme(const char *header, const char *scheme)
{
    bool has = header && strncasecmp(header, scheme, strlen(scheme)) == 0;
    return has ? tenon_str_trim(tenon_str_of(header + strlen(scheme))) : TENON_STR("");
}

/* A browser repeats a password by itself, even for another site's page, so only a page that
 * changes nothing takes one. */
static tenon_str secret_of(gw_exchange *exchange, gw_route_access needed)
{
    const char *header = gw_head_header(exchange->head, "Authorization");
    tenon_str basic = after_scheme(header, "Basic ");
    if (!header)
        return tenon_str_trim(tenon_str_of(gw_head_header(exchange->head, "x-api-key")));
    if (needed != KEY_IN_A_BROWSER || basic.len == 0)
        return after_scheme(header, "Bearer ");
    tenon_str pair = tenon_base64_decode(&exchange->arena, basic);
    const char *colon = tenon_str_find(pair, TENON_STR(":"));
    return colon ? tenon_str_skip(pair, (size_t)(colon - pair.ptr) + 1) : TENON_STR("");
}

static bool take_place(gw_exchange *exchange)
{
    exchange->share = gw_budget_share(exchange->gateway->budget, exchange->caller->tenant);
    if (!exchange->share) {
        exchange->arena.failed = true;
        return false;
    }
    if (gw_connection_authorize(exchange->connection, gw_share_connections(exchange->share)))
        return true;
    exchange->should_retry = true;
    exchange->retry_after_ms = FULL_RETRY_MS;
    return gw_refuse(exchange, 503, "too_many_connections",
                     "the gateway has %zu connections already (--max-connections)",
                     exchange->gateway->connections.limit);
}

static bool is_write(const gw_exchange *exchange)
{
    return strcmp(exchange->route->method, "POST") == 0;
}

static bool refuse_stranger(gw_exchange *exchange, const char *message)
{
    gw_connection_set_header(exchange->connection, "WWW-Authenticate",
                             exchange->route->access == KEY_IN_A_BROWSER ? "Basic realm=\"tenon\""
                                                                         : "Bearer");
    return gw_refuse(exchange, 401, "invalid_api_key", "%s", message);
}

static bool admit(gw_exchange *exchange, gw_route_access needed)
{
    gw_keyring *keyring = exchange->gateway->keyring;
    gw_access *record = gw_connection_access(exchange->connection);
    if (needed == KEY_AND_RATE && exchange->gateway->console_only)
        return gw_refuse(exchange, 403, "console_only",
                         "`tenon ui` calls no model; `tenon serve` runs a gateway");
    record->uncounted = needed == KEY_AND_RATE;
    if (!gw_asks_for_keys(exchange->gateway)) {
        record->authorized = exchange->authorized = gw_check_local_request(exchange);
        return exchange->authorized && take_place(exchange);
    }
    if (needed == OPEN)
        return true;
    tenon_str secret = secret_of(exchange, needed);
    const gw_caller *caller = secret.len > 0 || needed == KEY_AND_RATE
                                  ? gw_keyring_identify(keyring, &exchange->arena, secret)
                                  : gw_session_identify(exchange);
    if (!caller && needed == OPTIONAL_KEY)
        return true;
    if (!caller)
        return refuse_stranger(
            exchange,
            secret.len > 0
                ? "the API key is unknown to this gateway, expired, or revoked"
                : "send a key of this gateway as `Authorization: Bearer KEY` or as x-api-key");
    if (exchange->session && is_write(exchange) && !gw_check_console_write(exchange))
        return false;
    record->authorized = exchange->authorized = true;
    record->tenant = tenon_arena_strdup(&record->arena, caller->tenant);
    exchange->caller = caller;
    if (!take_place(exchange))
        return false;
    if (needed == KEY_AND_RATE && caller->key->reviewer)
        return gw_refuse(exchange, 403, "reviewer_key",
                         "a reviewer's key decides cases, and calls no model");
    exchange->retry_after_ms = needed == KEY_AND_RATE ? gw_keyring_admit(keyring, caller) : 0;
    exchange->should_retry = exchange->retry_after_ms > 0;
    return !exchange->should_retry || gw_refuse(exchange, 429, "rate_limit_exceeded",
                                                "%s is limited to %lld requests a minute",
                                                caller->tenant, (long long)caller->key->rate);
}

/* For a request that is refused on its head, when its path is all that names a contract. */
static void name_contract(gw_exchange *exchange)
{
    const gw_served *served = gw_contracts_find(exchange->contracts, exchange->operand);
    if (served && gw_caller_may_use(exchange->caller, served))
        gw_exchange_set_contract(exchange, served);
}

static void proceed(gw_exchange *exchange)
{
    const gw_route_entry *route = exchange->route;
    if (route->access == OPEN || !exchange->authorized)
        route->serve(exchange);
    else
        gw_admit(exchange, is_write(exchange), route->serve);
}

static void proceed_with_session(gw_exchange *exchange)
{
    gw_connection_access(exchange->connection)->authorized = exchange->authorized =
        exchange->session != NULL;
    if (!exchange->authorized && exchange->status < 400 && exchange->route->access != OPTIONAL_KEY)
        refuse_stranger(exchange, "the session has ended; sign in again");
    if (exchange->status >= 400)
        gw_exchange_finish(exchange);
    else
        proceed(exchange);
}

void gw_route(gw_worker *worker, gw_connection *connection)
{
    gw_exchange *exchange = gw_exchange_new(worker, connection);
    if (!exchange)
        return;
    exchange->content_policy = GW_DATA_POLICY;
    exchange->errors_as_pages = gw_is_navigation(exchange->head);
    const gw_route_entry *found = find_route(exchange);
    if (found && strcmp(found->path, "/ui") == 0 && gw_console_is_wanted(exchange))
        found = &gw_console_page;
    if (found && found->access == KEY_AND_RATE)
        exchange->content_policy = NULL;
    exchange->route = found;
    bool admitted = found && admit(exchange, found->access);
    if (!admitted && found && found->serve == gw_serve_run && exchange->authorized)
        name_contract(exchange);
    if (!admitted)
        gw_exchange_finish(exchange);
    else if (exchange->session)
        gw_session_check(exchange, proceed_with_session);
    else
        proceed(exchange);
}
