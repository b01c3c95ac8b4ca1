/* POST /v1/responses. */
#include "gateway/ids.h"
#include "gateway/routes.h"
#include "gateway/translation.h"

#define STATELESS "tenon stores nothing between requests, so send the whole conversation as `input`"

static const gw_param text_params[] = {
    {.name = "format"},
    {.name = "verbosity", .treatment = GW_SENT, .neutral = "\"medium\""},
    {0},
};

/* A summary is optional in a response, so there is never one. */
static const gw_param reasoning_params[] = {
    {.name = "effort", .treatment = GW_SENT, .as = "reasoning_effort"},
    {.name = "summary", .treatment = GW_LEFT_OUT, .neutral = "\"auto\""},
    {0},
};

static const gw_param params[] = {
    {.name = "input"},
    {.name = "instructions"},
    {.name = "include"},
    {.name = "text", .treatment = GW_NESTED, .members = text_params},
    {.name = "reasoning", .treatment = GW_NESTED, .members = reasoning_params},
    {.name = "max_output_tokens", .treatment = GW_TOKEN_CAP},
    {.name = "truncation", .treatment = GW_LEFT_OUT, .neutral = "\"disabled\""},
    {.name = "background", .treatment = GW_REFUSED, .neutral = "false", .why = STATELESS},
    {.name = "previous_response_id", .treatment = GW_REFUSED, .why = STATELESS},
    {.name = "conversation", .treatment = GW_REFUSED, .why = STATELESS},
    {.name = "prompt", .treatment = GW_REFUSED, .why = STATELESS},
    {.members = gw_openai_params},
};

static bool includes(const gw_translation *t, const char *what)
{
    return tenon_json_array_has_text(tenon_json_get(&t->req->body, "include"), what);
}

static bool read_body(gw_translation *t)
{
    const tenon_json *store = tenon_json_at_path(&t->req->body, "store");
    t->sends_references &= !store || tenon_json_is_true(store);
    t->req->wants_logprobs = includes(t, "message.output_text.logprobs");
    return gw_responses_read_input(t) && gw_read_openai_request(t);
}

/* Only a client that asks for encrypted reasoning is sure to send it back. A client that will name
 * the message by its id also names the item after it, so that item's id carries the text. The
 * message's own id cannot, since a stream gives it before the text. */
static void add_state(gw_translation *t, tenon_str state)
{
    size_t call = gw_first_call(t);
    tenon_str text = call > 0 ? t->items.items[0].text : TENON_STR("");
    bool has_state = state.len > 0 && call < t->items.count;
    if (has_state && !t->sends_references && includes(t, "reasoning.encrypted_content"))
        gw_insert_item(
            t, call,
            (gw_item){.kind = GW_ITEM_STATE, .text = state, .id = gw_answer_id(t, "rs_").text});
    else if (has_state)
        t->items.items[call].id = gw_id_carrying(t->arena, t->items.items[call].id, state);
    if (t->sends_references && text.len > 0)
        gw_insert_item(
            t, 1,
            (gw_item){.kind = GW_ITEM_STATE,
                      .id = gw_id_carrying(t->arena, gw_answer_id(t, "rs_").text, text)});
}

/* The words for each kind of item that has text. */
static const struct {
    const char *id_prefix;
    const char *part_type; /* NULL if it has no parts */
    const char *key;
    const char *delta_event;
    const char *done_event;
} words[] = {
    [GW_ITEM_TEXT] = {"msg_", "output_text", "text", "response.output_text.delta",
                      "response.output_text.done"},
    [GW_ITEM_REFUSAL] = {"msg_", "refusal", "refusal", "response.refusal.delta",
                         "response.refusal.done"},
    [GW_ITEM_CALL] = {"fc_", NULL, "arguments", "response.function_call_arguments.delta",
                      "response.function_call_arguments.done"},
    [GW_ITEM_STATE] = {0},
};

static tenon_json item_id(const gw_translation *t, const gw_item *item, size_t index)
{
    tenon_json id = gw_answer_id(t, words[item->kind].id_prefix);
    return index == 0 ? id : GW_WORD(tenon_arena_printf(t->arena, "%s_%zu", id.text, index));
}

static tenon_json part_of(const gw_translation *t, const gw_item *item, bool done)
{
    const tenon_json none = tenon_json_null();
    bool is_text = item->kind == GW_ITEM_TEXT;
    return TENON_OBJECT(t->arena, {"type", GW_WORD(words[item->kind].part_type)},
                        {words[item->kind].key, done ? tenon_json_borrow(item->text) : GW_WORD("")},
                        {"annotations", is_text ? tenon_json_array() : none},
                        {"logprobs", is_text && done ? t->logprobs : none});
}

static tenon_json item_of(const gw_translation *t, const gw_item *item, size_t index, bool done)
{
    tenon_arena *arena = t->arena;
    bool is_cut = t->finish == GW_FINISH_LENGTH || t->finish == GW_FINISH_FILTERED;
    const char *status = is_cut ? "incomplete" : "completed";
    tenon_json shown_status = GW_WORD(done ? status : "in_progress");
    if (item->kind == GW_ITEM_STATE)
        return TENON_OBJECT(arena, {"id", GW_WORD(item->id)}, {"type", GW_WORD("reasoning")},
                            {"summary", tenon_json_array()},
                            {"encrypted_content", item->text.len > 0 ? tenon_json_borrow(item->text)
                                                                     : tenon_json_null()});
    if (item->kind == GW_ITEM_CALL)
        return TENON_OBJECT(arena, {"id", item_id(t, item, index)},
                            {"type", GW_WORD("function_call")}, {"status", shown_status},
                            {"call_id", GW_WORD(item->id)}, {"name", GW_WORD(item->name)},
                            {"arguments", done ? tenon_json_borrow(item->text) : GW_WORD("")});
    return TENON_OBJECT(arena, {"id", item_id(t, item, index)}, {"type", GW_WORD("message")},
                        {"status", shown_status}, {"role", GW_WORD("assistant")},
                        {"content", done ? tenon_json_array_of_one(arena, part_of(t, item, true))
                                         : tenon_json_array()});
}

static tenon_json echo(const gw_translation *t, const char *key, tenon_json otherwise)
{
    const tenon_json *sent = tenon_json_at_path(&t->req->body, key);
    return sent ? *sent : otherwise;
}

static tenon_json text_settings(const gw_translation *t)
{
    tenon_json text = echo(t, "text", tenon_json_object());
    if (!t->format)
        tenon_json_set(t->arena, &text, "format",
                       TENON_OBJECT(t->arena, {"type", GW_WORD("text")}));
    return text;
}

/* NULL unless the response is incomplete. */
static const char *why_incomplete(const gw_translation *t)
{
    if (t->finish == GW_FINISH_LENGTH)
        return "max_output_tokens";
    return t->finish == GW_FINISH_FILTERED ? "content_filter" : NULL;
}

static tenon_json response_of(const gw_translation *t, bool done)
{
    static const gw_usage_keys keys = {"input_tokens", "input_tokens_details", "output_tokens",
                                       "output_tokens_details"};
    const tenon_json none = tenon_json_null();
    tenon_arena *arena = t->arena;
    const char *why = done ? why_incomplete(t) : NULL;
    const char *status = done ? "completed" : "in_progress";
    tenon_json output = tenon_json_array();
    for (size_t i = 0; done && i < t->items.count; i++)
        tenon_json_append(arena, &output, item_of(t, &t->items.items[i], i, true));
    return TENON_WHOLE_OBJECT(
        arena, {"id", gw_answer_id(t, "resp_")}, {"object", GW_WORD("response")},
        {"created_at", t->created}, {"status", GW_WORD(why ? "incomplete" : status)},
        {"error", none},
        {"incomplete_details", why ? TENON_OBJECT(arena, {"reason", GW_WORD(why)}) : none},
        {"model", t->model}, {"output", output},
        {"parallel_tool_calls", echo(t, "parallel_tool_calls", tenon_json_boolean(true))},
        {"tool_choice", echo(t, "tool_choice", GW_WORD("auto"))},
        {"tools", echo(t, "tools", tenon_json_array())}, {"text", text_settings(t)},
        {"metadata", echo(t, "metadata", tenon_json_object())},
        {"usage", done ? gw_openai_usage(t, &keys) : none}, {"tenon", done ? t->details : none});
}

static tenon_json write_whole(gw_translation *t)
{
    return response_of(t, true);
}

static tenon_json new_event(gw_translation *t, const char *type)
{
    return TENON_OBJECT(
        t->arena, {"type", GW_WORD(type)},
        {"sequence_number", tenon_json_integer(t->arena, t->req->exchange->events)});
}

static void add_response_event(gw_translation *t, const char *type, bool done)
{
    tenon_json event = new_event(t, type);
    tenon_json_set(t->arena, &event, "response", response_of(t, done));
    gw_add_event(t->req->exchange, type, &event);
}

static void add_item_event(gw_translation *t, const char *type, const gw_item *item, bool done)
{
    tenon_arena *arena = t->arena;
    tenon_json event = new_event(t, type);
    tenon_json_set(arena, &event, "output_index",
                   tenon_json_integer(arena, (int64_t)t->items_sent));
    tenon_json_set(arena, &event, "item", item_of(t, item, t->items_sent, done));
    gw_add_event(t->req->exchange, type, &event);
}

/* An event about the current item's text, or about the part that holds it. */
static void add_content_event(gw_translation *t, const char *type, const gw_item *item,
                              const char *key, tenon_json value)
{
    tenon_arena *arena = t->arena;
    const tenon_json none = tenon_json_null();
    tenon_json event = TENON_OBJECT(
        arena, {"type", GW_WORD(type)},
        {"sequence_number", tenon_json_integer(arena, t->req->exchange->events)},
        {"item_id", item_id(t, item, t->items_sent)},
        {"output_index", tenon_json_integer(arena, (int64_t)t->items_sent)},
        {"content_index", words[item->kind].part_type ? tenon_json_integer(arena, 0) : none},
        {"name", GW_WORD(item->name)}, {key, value},
        {"logprobs", item->kind == GW_ITEM_TEXT ? tenon_json_array() : none});
    gw_add_event(t->req->exchange, type, &event);
}

static void begin_stream(gw_translation *t)
{
    add_response_event(t, "response.created", false);
    add_response_event(t, "response.in_progress", false);
}

static void begin_item(gw_translation *t, const gw_item *item)
{
    add_item_event(t, "response.output_item.added", item, false);
    if (words[item->kind].part_type)
        add_content_event(t, "response.content_part.added", item, "part", part_of(t, item, false));
}

static void add_delta(gw_translation *t, const gw_item *item, tenon_str text)
{
    if (item->kind != GW_ITEM_STATE)
        add_content_event(t, words[item->kind].delta_event, item, "delta", tenon_json_borrow(text));
}

static void end_item(gw_translation *t, const gw_item *item)
{
    if (item->kind != GW_ITEM_STATE)
        add_content_event(t, words[item->kind].done_event, item, words[item->kind].key,
                          tenon_json_borrow(item->text));
    if (words[item->kind].part_type)
        add_content_event(t, "response.content_part.done", item, "part", part_of(t, item, true));
    add_item_event(t, "response.output_item.done", item, true);
}

static void end_stream(gw_translation *t)
{
    add_response_event(t, why_incomplete(t) ? "response.incomplete" : "response.completed", true);
}

void gw_serve_responses(gw_exchange *exchange)
{
    static const gw_api api = {.provider = "openai",
                               .messages_param = "input",
                               .format_param = "text.format",
                               .params = params,
                               .read = read_body,
                               .add_state = add_state,
                               .write_whole = write_whole,
                               .begin_stream = begin_stream,
                               .begin_item = begin_item,
                               .add_delta = add_delta,
                               .end_item = end_item,
                               .end_stream = end_stream};
    const char *client = gw_head_header(exchange->head, "User-Agent");
    gw_translation *t = gw_translation_new(exchange, &api);
    /* Of the clients that are tested, only the Vercel AI SDK does this, and the others are spared a
     * second copy of the text. */
    if (t)
        t->sends_references = client && strstr(client, "ai-sdk/");
    gw_translation_begin(exchange, t);
}
