/* POST /v1/chat/completions. */
#include "gateway/messages.h"
#include "gateway/openai.h"
#include "gateway/routes.h"

static bool read_target(gw_ask *ask)
{
    static const gw_field fields[] = {
        {"messages", NULL},
        {"response_format", NULL},
        {"max_tokens", NULL},
        {"max_completion_tokens", NULL},
        {"reasoning_effort", NULL},
        {"n", "1"},
        {"logprobs", "false"},
        {"logit_bias", "{}"},
        {"frequency_penalty", "0"},
        {"presence_penalty", "0"},
        {"stop", "[]"},
        {"modalities", "[\"text\"]"},
        {"verbosity", "\"medium\""},
        {0},
    };
    return gw_check_fields(ask->exchange, &ask->body, fields, gw_openai_fields) &&
           gw_openai_read_target(ask, "response_format");
}

static bool read_request(gw_ask *ask)
{
    return gw_openai_read_params(ask, "reasoning_effort") &&
           gw_openai_read_token_limit(ask, "max_tokens") &&
           gw_openai_read_token_limit(ask, "max_completion_tokens") &&
           gw_read_messages(ask, "messages", TENON_STR(""));
}

static bool calls_function(const gw_ask *ask, const gw_answer *answer)
{
    return ask->function && answer->output.type == TENON_JSON_STRING;
}

static tenon_json message_of(gw_ask *ask, const gw_answer *answer)
{
    tenon_arena *arena = ask->arena;
    tenon_json message =
        TENON_WHOLE_OBJECT(arena, {"role", tenon_json_literal("assistant")},
                           {"content", ask->function ? tenon_json_null() : answer->output},
                           {"refusal", answer->refusal});
    if (!calls_function(ask, answer))
        return message;
    tenon_json call = TENON_OBJECT(
        arena, {"index", ask->stream ? tenon_json_integer(arena, 0) : tenon_json_null()},
        {"id", gw_openai_id(ask, "call_", answer)}, {"type", tenon_json_literal("function")},
        {"function",
         TENON_WHOLE_OBJECT(arena, {"name", *ask->function}, {"arguments", answer->output})});
    tenon_json_set(arena, &message, "tool_calls", tenon_json_array_of_one(arena, call));
    return message;
}

static tenon_json choices_of(gw_ask *ask, tenon_json message, const char *finish)
{
    tenon_arena *arena = ask->arena;
    return tenon_json_array_of_one(
        arena, TENON_WHOLE_OBJECT(arena, {"index", tenon_json_integer(arena, 0)},
                                  {ask->stream ? "delta" : "message", message},
                                  {"logprobs", tenon_json_null()},
                                  {"finish_reason", tenon_json_literal(finish)}));
}

static void write_object(gw_ask *ask, const gw_answer *answer, tenon_json choices, tenon_json usage,
                         tenon_json account)
{
    const char *kind = ask->stream ? "chat.completion.chunk" : "chat.completion";
    tenon_json json = TENON_OBJECT(ask->arena, {"id", gw_openai_id(ask, "chatcmpl-", answer)},
                                   {"object", tenon_json_literal(kind)},
                                   {"created", answer->created}, {"model", answer->model},
                                   {"choices", choices}, {"usage", usage}, {"tenon", account});
    if (ask->stream)
        gw_add_event(ask->exchange, NULL, &json);
    else
        gw_reply_json(ask->exchange, &json);
}

static void write_result(gw_ask *ask, const tenon_result *result)
{
    static const gw_usage_keys keys = {"prompt_tokens", "prompt_tokens_details",
                                       "completion_tokens", "completion_tokens_details"};
    const tenon_json none = tenon_json_null();
    gw_answer answer;
    if (!gw_openai_answer(&answer, ask, result))
        return;
    const char *finish = calls_function(ask, &answer) ? "tool_calls" : "stop";
    finish = answer.truncated ? "length" : finish;
    tenon_json message = message_of(ask, &answer);
    tenon_json usage = gw_openai_usage(ask, &keys, &answer);
    if (!ask->stream) {
        write_object(ask, &answer, choices_of(ask, message, finish), usage, answer.tenon);
        return;
    }
    write_object(ask, &answer, choices_of(ask, message, NULL), none, none);
    write_object(ask, &answer, choices_of(ask, tenon_json_object(), finish), none, answer.tenon);
    if (tenon_json_is_true(tenon_json_at_path(&ask->body, "stream_options.include_usage")))
        write_object(ask, &answer, tenon_json_array(), usage, none);
    tenon_buf_puts(&ask->exchange->output, "data: [DONE]\n\n");
}

void gw_serve_chat(gw_exchange *exchange)
{
    static const gw_format format = {
        .read_target = read_target, .read_request = read_request, .write = write_result};
    gw_ask_begin(exchange, &format);
}
