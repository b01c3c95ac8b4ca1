#include "client/discover.h"

#include <event2/event.h>

#include "base/buf.h"
#include "client/send.h"
#include "wire/adapter.h"

enum {
    LISTING_TIMEOUT_MS = 2000,
    LISTING_BYTES = 16 << 20,
};

typedef struct listing {
    struct event_base *base;
    tenon_buf body;
    int status;
    bool answered;
} listing;

static void on_head(void *data, const tenon_http_head *head)
{
    ((listing *)data)->status = head->status;
}

static tenon_flow on_body(void *data, tenon_str bytes)
{
    tenon_buf *body = &((listing *)data)->body;
    tenon_buf_add(body, bytes);
    return body->status == TENON_OK ? TENON_FLOW_MORE : TENON_FLOW_HANG_UP;
}

static void on_done(void *data, const tenon_transport_failure *failure)
{
    listing *state = data;
    state->answered = !failure && state->status == 200 && state->body.status == TENON_OK;
    event_base_loopbreak(state->base);
}

/* The names of the server's models, or null when it does not answer. */
static tenon_json installed_models(tenon_arena *arena, const tenon_adapter *adapter,
                                   const tenon_endpoint *endpoint)
{
    const tenon_http_request request = tenon_wire_list_models(arena, adapter);
    bool has_more;
    listing state = {.base = event_base_new(), .body = TENON_BUF(LISTING_BYTES)};
    tenon_sender sender = {.base = state.base, .handler = {on_head, on_body, on_done, &state}};
    if (request.path && state.base && tenon_http_new(&sender.http, state.base, NULL) == TENON_OK &&
        tenon_send(&sender, endpoint, &request, LISTING_TIMEOUT_MS, NULL) == TENON_OK)
        event_base_dispatch(state.base);
    tenon_send_cancel(&sender);
    tenon_http_free(sender.http);
    if (state.base)
        event_base_free(state.base);
    tenon_json names = state.answered ? tenon_wire_listed_models(&has_more, arena, adapter,
                                                                 tenon_buf_str(&state.body))
                                      : tenon_json_null();
    tenon_buf_release(&state.body);
    return names;
}

static const char *preferred_of(const tenon_json *names, const char *preferred, tenon_arena *arena)
{
    const char *tagged = tenon_arena_printf(arena, "%s:latest", preferred);
    for (size_t i = 0; i < tenon_json_count(names); i++) {
        const tenon_json *name = tenon_json_at(names, i);
        if (tenon_json_is_text(name, preferred) || tenon_json_is_text(name, tagged))
            return preferred;
    }
    return tenon_json_cstr(tenon_json_at(names, 0));
}

/* TENON_OK with no model in `*out` when this provider offers none. */
static tenon_status try_provider(tenon_discovery *out, tenon_arena *arena,
                                 const tenon_config *config, const tenon_provider *provider,
                                 bool local, tenon_error *err)
{
    const tenon_adapter *adapter = tenon_adapter_find(provider->wire);
    const tenon_endpoint *endpoint;
    const char *name = provider->default_model;
    if (!name || !adapter || provider->key_optional != local ||
        tenon_config_endpoint(&endpoint, arena, config, provider, NULL, NULL) != TENON_OK ||
        endpoint->if_metadata_absent)
        return TENON_OK;
    if (!local) {
        out->reason = tenon_arena_printf(arena, "%s is set",
                                         endpoint->key_origin ? endpoint->key_origin : "its key");
    } else {
        if (!adapter->fetch_command)
            return TENON_OK;
        tenon_json names = installed_models(arena, adapter, endpoint);
        if (names.type == TENON_JSON_NULL)
            return TENON_OK;
        name = preferred_of(&names, name, arena);
        if (!name)
            return tenon_fail(err, TENON_ERR_CONFIG,
                              "%s at %s has no chat model; get one with `%s %s`", provider->name,
                              endpoint->shown_url, adapter->fetch_command, provider->default_model);
        out->reason = tenon_arena_printf(arena, "it is installed at %s", endpoint->shown_url);
    }
    out->model = tenon_arena_printf(arena, "%s/%s", provider->name, name);
    return TENON_OK;
}

static tenon_status explain_absence(tenon_arena *arena, const tenon_config *config,
                                    tenon_error *err)
{
    tenon_buf variables = TENON_BUF_INIT;
    const tenon_provider *provider;
    for (size_t i = 0; (provider = tenon_catalog_provider_at(config->catalog, i)); i++) {
        const char *variable = tenon_json_cstr(tenon_json_at(provider->api_key_env, 0));
        if (provider->default_model && !provider->key_optional && variable &&
            !tenon_str_find(tenon_buf_str(&variables), tenon_str_of(variable)))
            tenon_buf_printf(&variables, "%s%s", variables.len > 0 ? ", " : "", variable);
    }
    const char *listed = tenon_buf_finish(&variables, arena).ptr;
    return tenon_fail(err, TENON_ERR_CONFIG,
                      "no model is named and none was found; name PROVIDER/MODEL (--model, model "
                      "in code, or TENON_MODEL), start Ollama, or set one of %s",
                      listed);
}

tenon_status tenon_discover_model(tenon_discovery *out, tenon_arena *arena,
                                  const tenon_config *config, tenon_error *err)
{
    tenon_discovery found = {0};
    tenon_status status = TENON_OK;
    const tenon_provider *provider;
    for (int local = 0; local <= 1; local++) {
        for (size_t i = 0; status == TENON_OK && !found.model &&
                           (provider = tenon_catalog_provider_at(config->catalog, i));
             i++)
            status = try_provider(&found, arena, config, provider, local, err);
    }
    if (arena->failed)
        return tenon_fail_nomem(err);
    if (status == TENON_OK && !found.model)
        return explain_absence(arena, config, err);
    if (status == TENON_OK)
        *out = found;
    return status;
}
