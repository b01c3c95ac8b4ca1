/* POST /v1/responses. */
#include "gateway/messages.h"
#include "gateway/openai.h"
#include "gateway/routes.h"

#define TEXT(literal) tenon_json_literal(literal)

static bool read_target(gw_request *req)
{
    static const gw_field fields[] = {
        {"input", NULL},         {"instructions", NULL},         {"text", NULL},
        {"reasoning", NULL},     {"max_output_tokens", NULL},    {"include", "[]"},
        {"background", "false"}, {"truncation", "\"disabled\""}, {0},
    };
    static const gw_field of_text[] = {{"format", NULL}, {"verbosity", "\"medium\""}, {0}};
    /* A summary is optional in a reply, so there is never one. */
    static const gw_field of_reasoning[] = {{"effort", NULL}, {"summary", "\"auto\""}, {0}};
    gw_exchange *exchange = req->exchange;
    const tenon_json *text;
    const tenon_json *reasoning;
    return gw_check_fields(exchange, &req->body, fields, gw_openai_fields) &&
           gw_read_field(&text, exchange, &req->body, "text", TENON_JSON_OBJECT) &&
           gw_read_field(&reasoning, exchange, &req->body, "reasoning", TENON_JSON_OBJECT) &&
           gw_check_fields(exchange, text, of_text, NULL) &&
           gw_check_fields(exchange, reasoning, of_reasoning, NULL) &&
           gw_openai_read_target(req, "text.format");
}

static bool read_request(gw_request *req)
{
    const tenon_json *instructions;
    return gw_openai_read_params(req, "reasoning.effort") &&
           gw_openai_read_token_limit(req, "max_output_tokens") &&
           gw_read_field(&instructions, req->exchange, &req->body, "instructions",
                         TENON_JSON_STRING) &&
           gw_read_messages(req, "input", tenon_json_text(instructions));
}

/* The three things that the one item of a response can hold. */
typedef struct item_kind {
    const char *type;
    const char *key; /* of its text */
    const char *delta_event;
    const char *done_event;
} item_kind;

static const item_kind text_kind = {"output_text", "text", "response.output_text.delta",
                                    "response.output_text.done"};
static const item_kind refusal_kind = {"refusal", "refusal", "response.refusal.delta",
                                       "response.refusal.done"};
static const item_kind call_kind = {"function_call", "arguments",
                                    "response.function_call_arguments.delta",
                                    "response.function_call_arguments.done"};

typedef struct writing {
    gw_request *req;
    tenon_arena *arena;
    gw_answer answer;
    const item_kind *kind; /* NULL for a truncated answer, which has no item */
    tenon_json text;
    tenon_json item_id;
    int64_t events;
} writing;

static tenon_json part_of(const writing *state, tenon_json text)
{
    return TENON_OBJECT(
        state->arena, {"type", TEXT(state->kind->type)}, {state->kind->key, text},
        {"annotations", state->kind == &text_kind ? tenon_json_array() : tenon_json_null()});
}

static tenon_json item_of(const writing *state, bool done)
{
    tenon_arena *arena = state->arena;
    tenon_json status = TEXT(done ? "completed" : "in_progress");
    if (state->kind == &call_kind)
        return TENON_WHOLE_OBJECT(
            arena, {"id", state->item_id}, {"type", TEXT("function_call")}, {"status", status},
            {"call_id", gw_openai_id(state->req, "call_", &state->answer)},
            {"name", *state->req->function}, {"arguments", done ? state->text : TEXT("")});
    return TENON_WHOLE_OBJECT(
        arena, {"id", state->item_id}, {"type", TEXT("message")}, {"status", status},
        {"role", TEXT("assistant")},
        {"content",
         done ? tenon_json_array_of_one(arena, part_of(state, state->text)) : tenon_json_array()});
}

static tenon_json echo(const writing *state, const char *key, tenon_json otherwise)
{
    const tenon_json *sent = tenon_json_at_path(&state->req->body, key);
    return sent ? *sent : otherwise;
}

static tenon_json response_of(const writing *state, bool done)
{
    static const gw_usage_keys keys = {"input_tokens", "input_tokens_details", "output_tokens",
                                       "output_tokens_details"};
    const tenon_json none = tenon_json_null();
    const gw_answer *answer = &state->answer;
    tenon_arena *arena = state->arena;
    bool cut = done && answer->truncated;
    const char *status = done ? "completed" : "in_progress";
    return TENON_WHOLE_OBJECT(
        arena, {"id", gw_openai_id(state->req, "resp_", answer)}, {"object", TEXT("response")},
        {"created_at", answer->created}, {"status", TEXT(cut ? "incomplete" : status)},
        {"error", none},
        {"incomplete_details",
         cut ? TENON_WHOLE_OBJECT(arena, {"reason", TEXT("max_output_tokens")}) : none},
        {"model", answer->model},
        {"output", done && state->kind ? tenon_json_array_of_one(arena, item_of(state, true))
                                       : tenon_json_array()},
        {"parallel_tool_calls", tenon_json_boolean(false)},
        {"tool_choice", echo(state, "tool_choice", TEXT("auto"))},
        {"tools", echo(state, "tools", tenon_json_array())},
        {"metadata", echo(state, "metadata", tenon_json_object())},
        {"usage", done ? gw_openai_usage(state->req, &keys, answer) : none},
        {"tenon", done ? answer->tenon : none});
}

/* `place` says which item or part it is about, and may be NULL. */
static void add_event(writing *state, const char *type, const tenon_json *place, const char *key,
                      tenon_json value)
{
    tenon_json head = TENON_WHOLE_OBJECT(
        state->arena, {"type", TEXT(type)},
        {"sequence_number", tenon_json_integer(state->arena, state->events++)}, {key, value});
    tenon_json event = tenon_json_merge(state->arena, &head, place);
    gw_add_event(state->req->exchange, type, &event);
}

static void stream_item(writing *state)
{
    tenon_arena *arena = state->arena;
    const item_kind *kind = state->kind;
    const tenon_json none = tenon_json_null();
    const tenon_json zero = tenon_json_integer(arena, 0);
    bool has_part = kind != &call_kind;
    const tenon_json item = TENON_WHOLE_OBJECT(arena, {"output_index", zero});
    const tenon_json part =
        TENON_OBJECT(arena, {"item_id", state->item_id}, {"output_index", zero},
                     {"content_index", has_part ? zero : none},
                     {"name", has_part ? none : *state->req->function},
                     {"logprobs", kind == &text_kind ? tenon_json_array() : none});
    add_event(state, "response.output_item.added", &item, "item", item_of(state, false));
    if (has_part)
        add_event(state, "response.content_part.added", &part, "part", part_of(state, TEXT("")));
    add_event(state, kind->delta_event, &part, "delta", state->text);
    add_event(state, kind->done_event, &part, kind->key, state->text);
    if (has_part)
        add_event(state, "response.content_part.done", &part, "part", part_of(state, state->text));
    add_event(state, "response.output_item.done", &item, "item", item_of(state, true));
}

static void write_result(gw_request *req, const tenon_result *result)
{
    writing state = {.req = req, .arena = req->arena};
    if (!gw_openai_answer(&state.answer, req, result))
        return;
    state.text = result->output ? state.answer.output : state.answer.refusal;
    if (result->output)
        state.kind = req->function ? &call_kind : &text_kind;
    else if (!state.answer.truncated)
        state.kind = &refusal_kind;
    state.item_id = gw_openai_id(req, state.kind == &call_kind ? "fc_" : "msg_", &state.answer);
    tenon_json response = response_of(&state, true);
    if (!req->stream) {
        gw_reply_json(req->exchange, &response);
        return;
    }
    add_event(&state, "response.created", NULL, "response", response_of(&state, false));
    add_event(&state, "response.in_progress", NULL, "response", response_of(&state, false));
    if (state.kind)
        stream_item(&state);
    add_event(&state, state.kind ? "response.completed" : "response.incomplete", NULL, "response",
              response);
}

void gw_serve_responses(gw_exchange *exchange)
{
    static const gw_format format = {
        .read_target = read_target, .read_request = read_request, .write = write_result};
    gw_request_begin(exchange, &format);
}
