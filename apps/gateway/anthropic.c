/* POST /v1/messages: Anthropic's API. */
#include "gateway/routes.h"
#include "gateway/tools.h"
#include "gateway/translation.h"
#include "request/reasoning_state.h"

#define RUNS_NO_TOOL "tenon runs no tool"

static const gw_param output_params[] = {
    {.name = "format"},
    {.name = "effort", .treatment = GW_SENT, .as = "reasoning_effort"},
    {0},
};

static const gw_param metadata_params[] = {
    {.name = "user_id", .treatment = GW_LABEL, .as = "user"},
    {0},
};

static const gw_param params[] = {
    {.name = "messages"},
    {.name = "system"},
    {.name = "max_tokens", .treatment = GW_TOKEN_CAP},
    {.name = "output_config", .treatment = GW_NESTED, .members = output_params},
    {.name = "output_format"},
    {.name = "metadata", .treatment = GW_NESTED, .members = metadata_params},
    {.name = "stop_sequences", .treatment = GW_SENT, .neutral = "[]", .as = "stop"},
    {.name = "thinking", .treatment = GW_SENT},
    {.name = "service_tier", .treatment = GW_SENT, .neutral = "\"auto\""},
    {.name = "container", .treatment = GW_REFUSED, .why = RUNS_NO_TOOL},
    {.name = "mcp_servers", .treatment = GW_REFUSED, .neutral = "[]", .why = RUNS_NO_TOOL},
    {.members = gw_common_params},
};

static bool read_tool_choice(gw_translation *t)
{
    static const tenon_json no = {.type = TENON_JSON_BOOLEAN};
    gw_request *req = t->req;
    const tenon_json *choice;
    if (!gw_read_field(&choice, req->exchange, &req->body, "tool_choice", TENON_JSON_OBJECT))
        return false;
    tenon_json *read = choice ? tenon_arena_alloc(t->arena, sizeof *read) : NULL;
    if (!read)
        return !choice;
    const tenon_json *type = tenon_json_get(choice, "type");
    *read = tenon_json_is_text(type, "any") ? GW_WORD("required") : tenon_json_or_null(type);
    if (tenon_json_is_text(type, "tool"))
        *read = TENON_OBJECT(t->arena, {"type", GW_WORD("function")}, {"function", *choice});
    req->tool_choice = read;
    if (tenon_json_is_true(tenon_json_get(choice, "disable_parallel_tool_use")))
        req->parallel_calls = &no;
    return true;
}

static bool read_body(gw_translation *t)
{
    gw_request *req = t->req;
    /* On this code, the SDK's tool runner goes on by sending whole conversations. */
    if (tenon_json_at_path(&req->body, "thread"))
        return gw_refuse_param(req->exchange, "thread_unsupported_request", "thread",
                               "tenon stores nothing between requests, so it has no threads; send "
                               "the whole conversation as `messages`");
    if (tenon_json_at_path(&req->body, "output_format"))
        req->schema_param = "output_format";
    req->user = tenon_json_cstr(tenon_json_at_path(&req->body, "metadata.user_id"));
    return gw_anthropic_read_messages(t) && read_tool_choice(t) &&
           gw_read_field(&t->format, req->exchange, &req->body, req->schema_param,
                         TENON_JSON_OBJECT) &&
           gw_read_tools(req);
}

/* The number of Anthropic's own thinking blocks that the state begins with, if it holds no more. */
static size_t leading_thoughts(const tenon_reasoning_state *state)
{
    size_t count = 0;
    for (size_t i = 0; i < tenon_json_count(state->value); i++) {
        if (tenon_json_get(tenon_json_at(state->value, i), "state") && count++ < i)
            return 0;
    }
    return tenon_str_is(tenon_str_of(state->provider), GW_ANTHROPIC) ? count : 0;
}

static bool asks_for_thinking(const gw_translation *t)
{
    const tenon_json *type = tenon_json_at_path(&t->req->body, "thinking.type");
    return type && !tenon_json_is_text(type, "disabled");
}

/* Clients of this API return every block of a turn that has calls. Anthropic's own blocks go as
 * they are, and any other state inside a redacted block. A refusal has no block, since the SDK
 * would parse its text as the answer. */
static void add_state(gw_translation *t, tenon_str written)
{
    bool has_calls = t->finish == GW_FINISH_CALLS;
    tenon_reasoning_state state = {0};
    if (has_calls || asks_for_thinking(t))
        state = tenon_reasoning_state_read(t->arena, written);
    size_t thoughts = leading_thoughts(&state);
    for (size_t i = 0; i < thoughts; i++)
        gw_insert_item(t, t->is_live + i,
                       (gw_item){.kind = GW_ITEM_STATE,
                                 .value = tenon_json_get(tenon_json_at(state.value, i), "state")});
    if (has_calls && thoughts == 0 && written.len > 0)
        gw_insert_item(t, t->is_live, (gw_item){.kind = GW_ITEM_STATE, .text = written});
    if (t->finish == GW_FINISH_REFUSAL && t->items.count > 0)
        t->refusal = t->items.items[--t->items.count].text;
}

static bool is_thinking(const gw_item *item)
{
    return item->kind == GW_ITEM_STATE && tenon_json_get(item->value, "thinking");
}

static tenon_json block_of(const gw_translation *t, const gw_item *item, bool whole)
{
    if (is_thinking(item) && !whole)
        return TENON_OBJECT(t->arena, {"type", GW_WORD("thinking")}, {"thinking", GW_WORD("")},
                            {"signature", GW_WORD("")});
    if (item->kind == GW_ITEM_STATE && item->value)
        return *item->value;
    if (item->kind == GW_ITEM_STATE)
        return TENON_OBJECT(t->arena, {"type", GW_WORD("redacted_thinking")},
                            {"data", tenon_json_borrow(item->text)});
    if (item->kind == GW_ITEM_CALL)
        return TENON_WHOLE_OBJECT(t->arena, {"type", GW_WORD("tool_use")},
                                  {"id", GW_WORD(item->id)}, {"name", GW_WORD(item->name)},
                                  {"input", whole ? *item->value : tenon_json_object()});
    return TENON_OBJECT(t->arena, {"type", GW_WORD("text")},
                        {"text", whole ? tenon_json_borrow(item->text) : GW_WORD("")});
}

/* Here the input's count leaves out the tokens that were read from the cache or written to it. */
static tenon_json usage_of(const gw_translation *t)
{
    tenon_arena *arena = t->arena;
    const tenon_usage *usage = &t->usage;
    int64_t fresh = usage->input_tokens - usage->cached_input_tokens;
    fresh = fresh > usage->cache_write_tokens ? fresh - usage->cache_write_tokens : 0;
    return TENON_OBJECT(
        arena, {"input_tokens", tenon_json_integer(arena, fresh)},
        {"output_tokens", tenon_json_integer(arena, usage->output_tokens)},
        {"cache_read_input_tokens", tenon_json_integer(arena, usage->cached_input_tokens)},
        {"cache_creation_input_tokens", tenon_json_integer(arena, usage->cache_write_tokens)});
}

static tenon_json stop_of(const gw_translation *t)
{
    static const char *const reasons[] = {
        [GW_FINISH_STOP] = "end_turn",     [GW_FINISH_CALLS] = "tool_use",
        [GW_FINISH_LENGTH] = "max_tokens", [GW_FINISH_REFUSAL] = "refusal",
        [GW_FINISH_FILTERED] = "refusal",
    };
    const tenon_json none = tenon_json_null();
    const tenon_reply *reply = t->result->answer->reply;
    const char *sequence = t->finish == GW_FINISH_STOP && reply ? reply->stop_sequence : NULL;
    return TENON_WHOLE_OBJECT(
        t->arena, {"stop_reason", GW_WORD(sequence ? "stop_sequence" : reasons[t->finish])},
        {"stop_sequence", GW_WORD(sequence)},
        {"stop_details",
         t->refusal.len > 0
             ? TENON_WHOLE_OBJECT(t->arena, {"type", GW_WORD("refusal")}, {"category", none},
                                  {"explanation", tenon_json_borrow(t->refusal)})
             : none});
}

static tenon_json message_of(const gw_translation *t, tenon_json content)
{
    return TENON_WHOLE_OBJECT(t->arena, {"id", gw_answer_id(t, "msg_")},
                              {"type", GW_WORD("message")}, {"role", GW_WORD("assistant")},
                              {"model", t->model}, {"content", content},
                              {"stop_reason", tenon_json_null()},
                              {"stop_sequence", tenon_json_null()}, {"usage", usage_of(t)});
}

static tenon_json write_whole(gw_translation *t)
{
    tenon_json content = tenon_json_array();
    for (size_t i = 0; i < t->items.count; i++)
        tenon_json_append(t->arena, &content, block_of(t, &t->items.items[i], true));
    tenon_json message = message_of(t, content);
    tenon_json stop = stop_of(t);
    tenon_json_set(t->arena, &stop, "tenon", t->details);
    return tenon_json_merge(t->arena, &message, &stop);
}

static void add_event(gw_translation *t, tenon_json event)
{
    gw_add_event(t->req->exchange, tenon_json_cstr(tenon_json_get(&event, "type")), &event);
}

/* About the current block. `value` may be null. */
static void add_block_event(gw_translation *t, const char *type, const char *key, tenon_json value)
{
    add_event(t, TENON_OBJECT(t->arena, {"type", GW_WORD(type)},
                              {"index", tenon_json_integer(t->arena, (int64_t)t->items_sent)},
                              {key, value}));
}

static void begin_stream(gw_translation *t)
{
    add_event(t, TENON_OBJECT(t->arena, {"type", GW_WORD("message_start")},
                              {"message", message_of(t, tenon_json_array())}));
}

static void begin_item(gw_translation *t, const gw_item *item)
{
    add_block_event(t, "content_block_start", "content_block", block_of(t, item, false));
}

static void add_piece(gw_translation *t, const char *type, const char *key, tenon_str text)
{
    add_block_event(
        t, "content_block_delta", "delta",
        TENON_OBJECT(t->arena, {"type", GW_WORD(type)}, {key, tenon_json_borrow(text)}));
}

static void add_delta(gw_translation *t, const gw_item *item, tenon_str text)
{
    if (item->kind == GW_ITEM_TEXT)
        add_piece(t, "text_delta", "text", text);
    if (item->kind == GW_ITEM_CALL)
        add_piece(t, "input_json_delta", "partial_json", text);
    if (!is_thinking(item))
        return;
    add_piece(t, "thinking_delta", "thinking",
              tenon_json_text(tenon_json_get(item->value, "thinking")));
    add_piece(t, "signature_delta", "signature",
              tenon_json_text(tenon_json_get(item->value, "signature")));
}

static void end_item(gw_translation *t, const gw_item *item)
{
    (void)item;
    add_block_event(t, "content_block_stop", "delta", tenon_json_null());
}

static void end_stream(gw_translation *t)
{
    add_event(t, TENON_OBJECT(t->arena, {"type", GW_WORD("message_delta")}, {"delta", stop_of(t)},
                              {"usage", usage_of(t)}, {"tenon", t->details}));
    add_event(t, TENON_OBJECT(t->arena, {"type", GW_WORD("message_stop")}));
}

void gw_serve_messages(gw_exchange *exchange)
{
    static const gw_api api = {.provider = GW_ANTHROPIC,
                               .messages_param = "messages",
                               .format_param = "output_config.format",
                               .params = params,
                               .read = read_body,
                               .add_state = add_state,
                               .write_whole = write_whole,
                               .begin_stream = begin_stream,
                               .begin_item = begin_item,
                               .add_delta = add_delta,
                               .end_item = end_item,
                               .end_stream = end_stream};
    gw_translation_begin(exchange, gw_translation_new(exchange, &api));
}
