#include "qualify/model_listing.h"

#include <event2/event.h>

#include "auth/location.h"
#include "client/send.h"
#include "wire/adapter.h"

enum {
    LISTING_BYTES = 32 << 20
};

/* One listing while it is being fetched. */
typedef struct fetch {
    tenon_model_listing *listing;
    tenon_arena *arena;
    tenon_buf body;
    size_t *waiting;
    tenon_http_request request;
    tenon_sender sender;
} fetch;

static void on_head(void *data, const tenon_http_head *head)
{
    ((fetch *)data)->listing->http_status = head->status;
}

static tenon_flow on_body(void *data, tenon_str bytes)
{
    fetch *state = data;
    tenon_buf_add(&state->body, bytes);
    return state->body.status == TENON_OK ? TENON_FLOW_MORE : TENON_FLOW_HANG_UP;
}

static void on_done(void *data, const tenon_transport_failure *failure)
{
    fetch *state = data;
    tenon_model_listing *listing = state->listing;
    tenon_str body = tenon_buf_str(&state->body);
    --*state->waiting;
    if (failure) {
        listing->http_status = 0;
        listing->failure = tenon_arena_strdup(state->arena, failure->message);
    }
    const tenon_provider *provider = listing->provider;
    listing->key_refused =
        listing->http_status >= 400 &&
        tenon_wire_rejects_key(state->arena, provider, listing->http_status, body);
    if (listing->http_status / 100 == 4)
        listing->header_variable = tenon_provider_header_variable(provider, body);
    if (listing->http_status != 200)
        return;
    bool has_more;
    listing->models =
        tenon_wire_listed_models(&has_more, state->arena, tenon_adapter_find(provider->wire), body);
    listing->complete =
        listing->models.type == TENON_JSON_ARRAY && !has_more && !provider->serves_unlisted_models;
}

static tenon_status start_fetch(fetch *state, int64_t timeout_ms, tenon_error *err)
{
    const tenon_model_listing *listing = state->listing;
    state->request =
        tenon_wire_list_models(state->arena, tenon_adapter_find(listing->provider->wire));
    return tenon_send(&state->sender, listing->endpoint, &state->request, timeout_ms, err);
}

bool tenon_provider_lists_models(const tenon_provider *provider)
{
    return tenon_adapter_find(provider->wire)->listing.path &&
           !tenon_provider_is_in(provider, "aws") && !tenon_provider_is_in(provider, "google");
}

tenon_status tenon_model_listings_fetch(tenon_model_listing *const *listings, size_t count,
                                        tenon_arena *arena, int64_t timeout_ms, tenon_error *err)
{
    fetch *states = tenon_arena_array(arena, count + 1, sizeof *states);
    struct event_base *base = event_base_new();
    tenon_http *http = NULL;
    size_t waiting = 0;
    tenon_status status = states && base ? tenon_http_new(&http, base, err) : tenon_fail_nomem(err);
    for (size_t i = 0; status == TENON_OK && i < count; i++) {
        states[i] = (fetch){.listing = listings[i],
                            .arena = arena,
                            .body = TENON_BUF(LISTING_BYTES),
                            .waiting = &waiting,
                            .sender = {.base = base,
                                       .http = http,
                                       .handler = {on_head, on_body, on_done, &states[i]}}};
        if (listings[i]->endpoint && tenon_provider_lists_models(listings[i]->provider) &&
            (status = start_fetch(&states[i], timeout_ms, err)) == TENON_OK)
            waiting++;
    }
    while (status == TENON_OK && waiting > 0 && event_base_loop(base, EVLOOP_ONCE) == 0)
        continue;
    for (size_t i = 0; states && i < count; i++)
        tenon_send_cancel(&states[i].sender);
    tenon_http_free(http);
    if (base)
        event_base_free(base);
    for (size_t i = 0; states && i < count; i++)
        tenon_buf_release(&states[i].body);
    return status == TENON_OK ? tenon_arena_check(arena, err) : status;
}

bool tenon_model_listing_has(const tenon_model_listing *listing, const char *name)
{
    for (size_t i = 0; i < tenon_json_count(&listing->models); i++) {
        tenon_str listed = tenon_json_text(&listing->models.items[i]);
        if (!tenon_str_starts_with(listed, name))
            continue;
        tenon_str rest = tenon_str_skip(listed, strlen(name));
        if (rest.len == 0 || tenon_str_is(rest, ":latest") ||
            (tenon_str_starts_with(rest, "-20") && rest.len >= strlen("-20260131")))
            return true;
    }
    return false;
}
