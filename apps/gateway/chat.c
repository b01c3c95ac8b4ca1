/* POST /v1/chat/completions. */
#include "gateway/ids.h"
#include "gateway/routes.h"
#include "gateway/translation.h"

#define ONLY_TEXT "tenon answers only in text"
#define USE_TOOLS "send `tools` and `tool_choice`, which replaced it"

static const gw_param params[] = {
    {.name = "messages"},
    {.name = "response_format"},
    {.name = "max_tokens", .treatment = GW_TOKEN_CAP},
    {.name = "max_completion_tokens", .treatment = GW_TOKEN_CAP},
    {.name = "logprobs"},
    {.name = "reasoning_effort", .treatment = GW_SENT},
    {.name = "stop", .treatment = GW_SENT, .neutral = "[]"},
    {.name = "frequency_penalty", .treatment = GW_SENT, .neutral = "0"},
    {.name = "presence_penalty", .treatment = GW_SENT, .neutral = "0"},
    {.name = "logit_bias", .treatment = GW_SENT, .neutral = "{}"},
    {.name = "verbosity", .treatment = GW_SENT, .neutral = "\"medium\""},
    {.name = "n", .treatment = GW_REFUSED, .neutral = "1", .why = "a request has one answer"},
    {.name = "modalities", .treatment = GW_REFUSED, .neutral = "[\"text\"]", .why = ONLY_TEXT},
    {.name = "audio", .treatment = GW_REFUSED, .why = ONLY_TEXT},
    {.name = "functions", .treatment = GW_REFUSED, .neutral = "[]", .why = USE_TOOLS},
    {.name = "function_call", .treatment = GW_REFUSED, .neutral = "\"none\"", .why = USE_TOOLS},
    {.name = "web_search_options", .treatment = GW_REFUSED, .why = "tenon runs no tool"},
    {.members = gw_openai_params},
};

/* The body is the gateway's own, so its ids are cut in place. */
static void take_state_from_ids(tenon_arena *arena, tenon_json *message)
{
    const tenon_json *calls = tenon_json_get(message, "tool_calls");
    tenon_str state = TENON_STR("");
    gw_id_take_content(arena, (tenon_json *)tenon_json_get(message, "tool_call_id"));
    for (size_t i = 0; i < tenon_json_count(calls); i++) {
        tenon_str carried =
            gw_id_take_content(arena, (tenon_json *)tenon_json_get(&calls->items[i], "id"));
        state = state.len > 0 ? state : carried;
    }
    if (state.len > 0)
        tenon_json_set(arena, message, "reasoning_state", tenon_json_borrow(state));
}

static bool read_body(gw_translation *t)
{
    gw_request *req = t->req;
    const tenon_json *logprobs;
    t->messages = tenon_json_or_null(tenon_json_get(&req->body, "messages"));
    for (size_t i = 0; i < tenon_json_count(&t->messages); i++)
        take_state_from_ids(t->arena, &t->messages.items[i]);
    if (!gw_read_field(&logprobs, req->exchange, &req->body, "logprobs", TENON_JSON_BOOLEAN))
        return false;
    if (tenon_json_at_path(&req->body, "max_completion_tokens"))
        tenon_json_set(t->arena, &req->body, "max_tokens", tenon_json_null());
    req->wants_logprobs = tenon_json_is_true(logprobs);
    return gw_read_openai_request(t);
}

static void add_state(gw_translation *t, tenon_str state)
{
    size_t first = gw_first_call(t);
    if (state.len > 0 && first < t->items.count)
        t->items.items[first].id = gw_id_carrying(t->arena, t->items.items[first].id, state);
}

static const char *finish_of(const gw_translation *t)
{
    static const char *const reasons[] = {
        [GW_FINISH_STOP] = "stop",
        [GW_FINISH_CALLS] = "tool_calls",
        [GW_FINISH_LENGTH] = "length",
        [GW_FINISH_REFUSAL] = "stop",
        [GW_FINISH_FILTERED] = "content_filter",
    };
    return reasons[t->finish];
}

/* `finish` is NULL before the end. */
static tenon_json choices_of(gw_translation *t, tenon_json message, const char *finish)
{
    tenon_arena *arena = t->arena;
    tenon_json logprobs = tenon_json_null();
    if (finish && t->logprobs.type == TENON_JSON_ARRAY)
        logprobs = TENON_WHOLE_OBJECT(arena, {"content", t->logprobs}, {"refusal", logprobs});
    return tenon_json_array_of_one(
        arena, TENON_WHOLE_OBJECT(arena, {"index", tenon_json_integer(arena, 0)},
                                  {t->req->stream ? "delta" : "message", message},
                                  {"logprobs", logprobs}, {"finish_reason", GW_WORD(finish)}));
}

static tenon_json usage_of(const gw_translation *t)
{
    static const gw_usage_keys keys = {"prompt_tokens", "prompt_tokens_details",
                                       "completion_tokens", "completion_tokens_details"};
    return gw_openai_usage(t, &keys);
}

static tenon_json object_of(gw_translation *t, tenon_json choices, tenon_json usage,
                            tenon_json details)
{
    return TENON_OBJECT(
        t->arena, {"id", gw_answer_id(t, "chatcmpl-")},
        {"object", GW_WORD(t->req->stream ? "chat.completion.chunk" : "chat.completion")},
        {"created", t->created}, {"model", t->model}, {"choices", choices}, {"usage", usage},
        {"tenon", details});
}

/* Only the first delta of a call names it. */
static tenon_json call_of(gw_translation *t, const gw_item *item, tenon_str arguments)
{
    tenon_arena *arena = t->arena;
    bool is_first = t->deltas_sent == 0;
    return TENON_OBJECT(
        arena,
        {"index",
         t->req->stream ? tenon_json_integer(arena, (int64_t)t->calls_sent) : tenon_json_null()},
        {"id", GW_WORD(is_first ? item->id : NULL)},
        {"type", GW_WORD(is_first ? "function" : NULL)},
        {"function", TENON_OBJECT(arena, {"name", GW_WORD(is_first ? item->name : NULL)},
                                  {"arguments", tenon_json_borrow(arguments)})});
}

static tenon_json empty_message(const gw_translation *t)
{
    return TENON_WHOLE_OBJECT(t->arena, {"role", GW_WORD("assistant")},
                              {"content", tenon_json_null()}, {"refusal", tenon_json_null()});
}

static const char *const item_keys[] = {
    [GW_ITEM_TEXT] = "content", [GW_ITEM_REFUSAL] = "refusal", [GW_ITEM_CALL] = "tool_calls"};

static tenon_json write_whole(gw_translation *t)
{
    tenon_arena *arena = t->arena;
    tenon_json message = empty_message(t);
    tenon_json calls = tenon_json_array();
    for (size_t i = 0; i < t->items.count; i++) {
        const gw_item *item = &t->items.items[i];
        if (item->kind == GW_ITEM_CALL)
            tenon_json_append(arena, &calls, call_of(t, item, item->text));
        else
            tenon_json_set(arena, &message, item_keys[item->kind], tenon_json_borrow(item->text));
    }
    if (calls.len > 0)
        tenon_json_set(arena, &message, "tool_calls", calls);
    return object_of(t, choices_of(t, message, finish_of(t)), usage_of(t), t->details);
}

static void add_chunk(gw_translation *t, tenon_json choices, tenon_json usage, tenon_json details)
{
    tenon_json chunk = object_of(t, choices, usage, details);
    gw_add_event(t->req->exchange, NULL, &chunk);
}

static void add_delta(gw_translation *t, const gw_item *item, tenon_str text)
{
    const tenon_json none = tenon_json_null();
    bool is_first = t->items_sent + t->deltas_sent == 0;
    tenon_json value = item->kind == GW_ITEM_CALL
                           ? tenon_json_array_of_one(t->arena, call_of(t, item, text))
                           : tenon_json_borrow(text);
    tenon_json delta = is_first ? empty_message(t) : tenon_json_object();
    tenon_json_set(t->arena, &delta, item_keys[item->kind], value);
    add_chunk(t, choices_of(t, delta, NULL), none, none);
}

static void end_stream(gw_translation *t)
{
    const tenon_json none = tenon_json_null();
    if (t->items_sent == 0)
        add_chunk(t, choices_of(t, empty_message(t), NULL), none, none);
    add_chunk(t, choices_of(t, tenon_json_object(), finish_of(t)), none, t->details);
    if (tenon_json_is_true(tenon_json_at_path(&t->req->body, "stream_options.include_usage")))
        add_chunk(t, tenon_json_array(), usage_of(t), none);
    tenon_buf_puts(&t->req->exchange->output, "data: [DONE]\n\n");
}

void gw_serve_chat(gw_exchange *exchange)
{
    static const gw_api api = {.provider = "openai",
                               .messages_param = "messages",
                               .format_param = "response_format",
                               .params = params,
                               .read = read_body,
                               .add_state = add_state,
                               .write_whole = write_whole,
                               .add_delta = add_delta,
                               .end_stream = end_stream};
    gw_translation_begin(exchange, gw_translation_new(exchange, &api));
}
