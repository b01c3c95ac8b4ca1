#include "qualify/model_listing.h"

#include <event2/event.h>

#include "client/send.h"
#include "json/builder.h"

enum {
    LISTING_BYTES = 32 << 20
};

/* For the wire formats whose adapters have no listing of their own. */
typedef struct listing_form {
    const char *wire;
    const char *path;
    const char *whole_list; /* the query that asks for one long page, or NULL */
    const char *list;
    const char *name;
    const char *name_prefix;
    const char *more; /* the member that is set when there is another page */
    tenon_header header;
} listing_form;

static const listing_form forms[] = {
    {"openai-chat", "/models", NULL, "data", "id", "", "has_more", {0}},
    {"openai-responses", "/models", NULL, "data", "id", "", "has_more", {0}},
    {"anthropic",
     "/v1/models",
     "limit=1000",
     "data",
     "id",
     "",
     "has_more",
     {"anthropic-version", "2023-06-01"}},
    {"gemini",
     "/v1beta/models",
     "pageSize=1000",
     "models",
     "name",
     "models/",
     "nextPageToken",
     {0}},
    {"cohere", "/v1/models", "page_size=1000", "models", "name", "", "next_page_token", {0}},
};

/* One is called by deployment rather than by model, and the other serves its model by any name. */
static const char *const lists_other_names[] = {"azure", "llamacpp"};

typedef struct asking {
    tenon_model_listing *listing;
    tenon_arena *arena;
    const listing_form *form;
    tenon_buf body;
    size_t *waiting;
    tenon_sender sender;
} asking;

static void on_head(void *data, const tenon_http_head *head)
{
    ((asking *)data)->listing->http_status = head->status;
}

static tenon_flow on_body(void *data, tenon_str bytes)
{
    asking *state = data;
    tenon_buf_add(&state->body, bytes);
    return state->body.status == TENON_OK ? TENON_FLOW_MORE : TENON_FLOW_HANG_UP;
}

static void read_names(tenon_model_listing *listing, tenon_arena *arena, const listing_form *form,
                       const tenon_json *answer)
{
    const tenon_json *list = tenon_json_get(answer, form->list);
    const tenon_json *more = tenon_json_get(answer, form->more);
    if (!tenon_json_is(list, TENON_JSON_ARRAY))
        return;
    listing->models = tenon_json_array();
    for (size_t i = 0; i < list->len; i++) {
        tenon_str name = tenon_json_text(tenon_json_get(&list->items[i], form->name));
        if (tenon_str_starts_with(name, form->name_prefix))
            name = tenon_str_skip(name, strlen(form->name_prefix));
        tenon_json_append(arena, &listing->models, tenon_json_string(arena, name));
    }
    listing->complete = !tenon_json_is_true(more) && tenon_json_text(more).len == 0;
    for (size_t i = 0; i < TENON_COUNT(lists_other_names); i++)
        listing->complete &= strcmp(listing->provider->name, lists_other_names[i]) != 0;
}

static void on_done(void *data, const tenon_transport_failure *failure)
{
    asking *state = data;
    tenon_model_listing *listing = state->listing;
    tenon_str body = tenon_buf_str(&state->body);
    --*state->waiting;
    if (failure) {
        listing->http_status = 0;
        listing->failure = tenon_arena_copy(state->arena, tenon_str_of(failure->message)).ptr;
    }
    listing->key_refused =
        listing->http_status == 401 ||
        (listing->http_status == 400 && tenon_str_find(body, TENON_STR("API_KEY_INVALID")));
    if (listing->http_status / 100 == 4)
        listing->header_variable = tenon_provider_header_variable(listing->provider, body);
    if (listing->http_status != 200)
        return;
    tenon_json answer = tenon_json_parse_or_null(state->arena, body);
    if (state->form) {
        read_names(listing, state->arena, state->form, &answer);
    } else if (answer.type == TENON_JSON_OBJECT) {
        listing->models = tenon_wire_listed_models(
            state->arena, tenon_adapter_find(listing->provider->wire), body);
        listing->complete = true;
    }
}

static tenon_status ask(asking *state, int64_t timeout_ms, tenon_error *err)
{
    const tenon_provider *provider = state->listing->provider;
    const tenon_adapter *adapter = tenon_adapter_find(provider->wire);
    tenon_endpoint endpoint = *state->listing->endpoint;
    tenon_http_request question = {.path = "/"};
    tenon_header header;
    for (size_t i = 0; i < TENON_COUNT(forms); i++) {
        if (strcmp(forms[i].wire, provider->wire) == 0)
            state->form = &forms[i];
    }
    if (state->form) {
        header = state->form->header;
        question = (tenon_http_request){.path = state->form->path,
                                        .headers = {&header, header.name != NULL, 1}};
        endpoint.query = endpoint.query ? endpoint.query : state->form->whole_list;
    } else if (!adapter || !tenon_wire_list_models(&question, adapter)) {
        return tenon_fail(err, TENON_ERR_CONFIG, "the wire format %s cannot list its models",
                          provider->wire);
    }
    return tenon_send(&state->sender, &endpoint, &question, timeout_ms, err);
}

tenon_status tenon_model_listings_fetch(tenon_model_listing *const *listings, size_t count,
                                        tenon_arena *arena, int64_t timeout_ms, tenon_error *err)
{
    asking *states = tenon_arena_array(arena, count + 1, sizeof *states);
    struct event_base *base = event_base_new();
    tenon_http *http = NULL;
    size_t waiting = 0;
    tenon_status status = states && base ? tenon_http_new(&http, base, err) : tenon_fail_nomem(err);
    for (size_t i = 0; status == TENON_OK && i < count; i++) {
        states[i] = (asking){
            listings[i],
            arena,
            NULL,
            TENON_BUF(LISTING_BYTES),
            &waiting,
            {.base = base, .http = http, .handler = {on_head, on_body, on_done, &states[i]}}};
        if (listings[i]->endpoint && (status = ask(&states[i], timeout_ms, err)) == TENON_OK)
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
