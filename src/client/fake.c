#include "client/fake.h"

#include <stdlib.h>

#include <event2/event.h>

#include "json/builder.h"
#include "json/writer.h"

#define FAKE_URL "the fake model"

enum {
    PIECE_BYTES = 8, /* of the text in each event of a stream */
    BYTES_PER_TOKEN = 4,
};

tenon_status tenon_fake_model(const tenon_model **out, tenon_arena *arena,
                              const tenon_catalog *catalog, const char *id, tenon_error *err)
{
    const tenon_model *plain;
    const tenon_model *real;
    tenon_status status = tenon_catalog_model(&plain, arena, catalog, "openai-compatible/-", err);
    if (status != TENON_OK)
        return status;
    (void)tenon_catalog_model(&real, arena, catalog, id, NULL);
    tenon_model *model = tenon_arena_alloc(arena, sizeof *model);
    id = tenon_arena_printf(arena, "%s%s", strchr(id, '/') ? "" : "fake/", id);
    if (arena->failed)
        return tenon_fail_nomem(err);
    size_t slash = strcspn(id, "/");
    *model = *plain;
    model->id = id;
    model->name = id + slash + 1;
    model->provider = tenon_provider_renamed(arena, plain->provider, (tenon_str){id, slash});
    model->logprobs = false;
    model->takes_images = !real || real->takes_images;
    model->takes_pdfs = !real || real->takes_pdfs;
    model->price = real && real->price.known ? real->price : (tenon_price){.known = true};
    *out = model;
    return tenon_arena_check(arena, err);
}

tenon_status tenon_fake_endpoint(const tenon_endpoint **out, tenon_arena *arena,
                                 const tenon_fake *fake, tenon_error *err)
{
    static const char *const no_secrets[] = {NULL};
    tenon_endpoint *endpoint = tenon_arena_alloc(arena, sizeof *endpoint);
    if (endpoint)
        *endpoint = (tenon_endpoint){
            .base_url = FAKE_URL,
            .shown_url = FAKE_URL,
            .secrets = no_secrets,
            .credentials =
                tenon_fixed_credentials(arena, (tenon_credentials){.secrets = no_secrets}),
            .fake = fake,
        };
    *out = endpoint;
    return tenon_arena_check(arena, err);
}

struct tenon_fake_transfer {
    tenon_arena arena;
    struct event *timer;
    tenon_http_handler handler;
    int status; /* 0 for a timeout */
    struct {
        tenon_str *items;
        size_t count;
        size_t capacity;
    } pieces; /* of the body */
    size_t sent;
};

/* What a reply's `failure` makes of the response. */
typedef struct fake_failure {
    const char *name;
    int status;
    const char *finish_reason;
    const char *text_field;
    const char *default_text;
} fake_failure;

static const fake_failure failures[] = {
    {.name = "", .status = 200, .finish_reason = "stop", .text_field = "content"},
    {.name = "truncated", .status = 200, .finish_reason = "length", .text_field = "content"},
    {.name = "refusal",
     .status = 200,
     .finish_reason = "stop",
     .text_field = "refusal",
     .default_text = "I cannot help with that."},
    {.name = "rate_limit", .status = 429, .default_text = "Too many requests."},
    {.name = "outage", .status = 503, .default_text = "The service is unavailable."},
    {.name = "timeout"},
};

static void add_piece(tenon_fake_transfer *transfer, tenon_str piece)
{
    tenon_str *slot = TENON_PUSH(&transfer->arena, &transfer->pieces);
    if (slot)
        *slot = piece;
}

static void add_json(tenon_fake_transfer *transfer, tenon_json body, bool as_event)
{
    tenon_buf text = TENON_BUF_INIT;
    tenon_buf_puts(&text, as_event ? "data: " : "");
    tenon_json_write(&text, &body);
    tenon_buf_puts(&text, "\n\n");
    add_piece(transfer, tenon_buf_finish(&text, &transfer->arena));
}

static tenon_json completion(tenon_arena *arena, bool as_delta, tenon_json message,
                             const char *finish_reason)
{
    tenon_json choice = TENON_OBJECT(arena, {as_delta ? "delta" : "message", message},
                                     {"finish_reason", tenon_json_literal(finish_reason)});
    return TENON_OBJECT(arena, {"choices", tenon_json_array_of_one(arena, choice)});
}

static tenon_json calls_of(tenon_arena *arena, const tenon_json *listed)
{
    tenon_json calls = tenon_json_array();
    for (size_t i = 0; i < tenon_json_count(listed); i++) {
        const tenon_json *call = &listed->items[i];
        tenon_json arguments = tenon_json_or_null(tenon_json_get(call, "arguments"));
        if (arguments.type != TENON_JSON_STRING)
            arguments = tenon_json_string(arena, tenon_json_dump(arena, &arguments));
        tenon_json function =
            TENON_OBJECT(arena, {"name", tenon_json_or_null(tenon_json_get(call, "name"))},
                         {"arguments", arguments});
        tenon_json_append(arena, &calls,
                          TENON_OBJECT(arena, {"index", tenon_json_integer(arena, (int64_t)i)},
                                       {"id", tenon_json_or_null(tenon_json_get(call, "id"))},
                                       {"type", tenon_json_literal("function")},
                                       {"function", function}));
    }
    return calls.len > 0 ? calls : tenon_json_null();
}

static tenon_json tokens_in(tenon_arena *arena, size_t bytes)
{
    return tenon_json_integer(arena, (int64_t)(bytes / BYTES_PER_TOKEN + 1));
}

static void write_answer(tenon_fake_transfer *transfer, const fake_failure *kind, tenon_str text,
                         const tenon_json *listed_calls, tenon_str body)
{
    tenon_arena *arena = &transfer->arena;
    tenon_json request = tenon_json_parse_or_null(arena, body);
    bool streamed = tenon_json_is_true(tenon_json_get(&request, "stream"));
    tenon_json calls = calls_of(arena, listed_calls);
    tenon_json usage = TENON_OBJECT(arena, {"prompt_tokens", tokens_in(arena, body.len)},
                                    {"completion_tokens", tokens_in(arena, text.len)});
    while (streamed && text.len > 0 && !arena->failed) {
        tenon_str piece = tenon_str_clip(text, PIECE_BYTES);
        tenon_json delta = TENON_OBJECT(arena, {kind->text_field, tenon_json_string(arena, piece)});
        add_json(transfer, completion(arena, true, delta, NULL), true);
        text = tenon_str_skip(text, piece.len);
    }
    tenon_json message = TENON_OBJECT(arena, {kind->text_field, tenon_json_string(arena, text)},
                                      {"tool_calls", calls});
    bool calls_tools = calls.type == TENON_JSON_ARRAY && !*kind->name;
    tenon_json last =
        completion(arena, streamed, message, calls_tools ? "tool_calls" : kind->finish_reason);
    tenon_json_set(arena, &last, "usage", usage);
    add_json(transfer, last, streamed);
    if (streamed)
        add_piece(transfer, TENON_STR("data: [DONE]\n\n"));
}

static tenon_status write_response(tenon_fake_transfer *transfer, const tenon_fake *fake,
                                   tenon_str body, tenon_error *err)
{
    tenon_arena *arena = &transfer->arena;
    const char *request = tenon_arena_copy(arena, body).ptr;
    if (arena->failed)
        return tenon_fail_nomem(err);
    tenon_json reply =
        tenon_json_parse_or_null(arena, tenon_str_of(fake->reply(request, fake->data)));
    const char *error = tenon_json_cstr(tenon_json_get(&reply, "error"));
    if (error)
        return tenon_fail(err, TENON_ERR_USAGE, "%s", error);
    const fake_failure *kind = NULL;
    for (size_t i = 0; i < TENON_COUNT(failures); i++) {
        if (tenon_str_is(tenon_json_text(tenon_json_get(&reply, "failure")), failures[i].name))
            kind = &failures[i];
    }
    if (!kind || reply.type != TENON_JSON_OBJECT)
        return arena->failed ? tenon_fail_nomem(err)
                             : tenon_fail(err, TENON_ERR_USAGE,
                                          "the fake model's reply must be a JSON object with "
                                          "`text`, `tool_calls` or a known `failure`");
    tenon_str text = tenon_json_text(tenon_json_get(&reply, "text"));
    text = text.len > 0 ? text : tenon_str_of(kind->default_text);
    transfer->status = kind->status;
    if (kind->finish_reason) {
        write_answer(transfer, kind, text, tenon_json_get(&reply, "tool_calls"), body);
    } else if (kind->status) {
        tenon_json cause = TENON_OBJECT(arena, {"message", tenon_json_string(arena, text)});
        add_json(transfer, TENON_OBJECT(arena, {"error", cause}), false);
    }
    return tenon_arena_check(arena, err);
}

/* One piece a turn, so that a stream can be cancelled midway. */
static void send_piece(evutil_socket_t unused, short events, void *data)
{
    static const tenon_transport_failure timeout = {
        .code = "timeout", .message = "timed out waiting for " FAKE_URL, .request_sent = true};
    (void)unused;
    (void)events;
    tenon_fake_transfer *transfer = data;
    const tenon_http_handler handler = transfer->handler;
    bool timed_out = transfer->status == 0;
    if (!timed_out && transfer->sent == 0)
        handler.on_head(handler.data, &(tenon_http_head){.status = transfer->status});
    if (!timed_out &&
        handler.on_body(handler.data, transfer->pieces.items[transfer->sent++]) ==
            TENON_FLOW_MORE &&
        transfer->sent < transfer->pieces.count &&
        evtimer_add(transfer->timer, &(struct timeval){0}) == 0)
        return;
    tenon_fake_cancel(transfer);
    handler.on_done(handler.data, timed_out ? &timeout : NULL);
}

tenon_status tenon_fake_start(tenon_fake_transfer **out, struct event_base *base,
                              const tenon_fake *fake, tenon_str body,
                              const tenon_http_handler *handler, tenon_error *err)
{
    *out = NULL;
    tenon_fake_transfer *transfer = calloc(1, sizeof *transfer);
    if (!transfer)
        return tenon_fail_nomem(err);
    transfer->handler = *handler;
    transfer->timer = evtimer_new(base, send_piece, transfer);
    tenon_status status = transfer->timer && evtimer_add(transfer->timer, &(struct timeval){0}) == 0
                              ? write_response(transfer, fake, body, err)
                              : tenon_fail_nomem(err);
    if (status == TENON_OK)
        *out = transfer;
    else
        tenon_fake_cancel(transfer);
    return status;
}

void tenon_fake_cancel(tenon_fake_transfer *transfer)
{
    if (!transfer)
        return;
    if (transfer->timer)
        event_free(transfer->timer);
    tenon_arena_release(&transfer->arena);
    free(transfer);
}
