/* POST /v1/chat/completions. */
#include "gateway/messages.h"
#include "gateway/openai.h"
#include "gateway/routes.h"

static bool read_target(gw_request *req)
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
    return gw_check_fields(req->exchange, &req->body, fields, gw_openai_fields) &&
           gw_openai_read_target(req, "response_format");
}

static bool read_request(gw_request *req)
{
    return gw_openai_read_params(req, "reasoning_effort") &&
           gw_openai_read_token_limit(req, "max_tokens") &&
           gw_openai_read_token_limit(req, "max_completion_tokens") &&
           gw_read_messages(req, "messages", TENON_STR(""));
}

static bool calls_function(const gw_request *req, const gw_answer *answer)
{
    return req->function && answer->output.type == TENON_JSON_STRING;
}

static tenon_json message_of(gw_request *req, const gw_answer *answer)
{
    tenon_arena *arena = req->arena;
    tenon_json message =
        TENON_WHOLE_OBJECT(arena, {"role", tenon_json_literal("assistant")},
                           {"content", req->function ? tenon_json_null() : answer->output},
                           {"refusal", answer->refusal});
    if (!calls_function(req, answer))
        return message;
    tenon_json call = TENON_OBJECT(
        arena, {"index", req->stream ? tenon_json_integer(arena, 0) : tenon_json_null()},
        {"id", gw_openai_id(req, "call_", answer)}, {"type", tenon_json_literal("function")},
        {"function",
         TENON_WHOLE_OBJECT(arena, {"name", *req->function}, {"arguments", answer->output})});
    tenon_json_set(arena, &message, "tool_calls", tenon_json_array_of_one(arena, call));
    return message;
}

static tenon_json choices_of(gw_request *req, tenon_json message, const char *finish)
{
    tenon_arena *arena = req->arena;
    return tenon_json_array_of_one(
        arena, TENON_WHOLE_OBJECT(arena, {"index", tenon_json_integer(arena, 0)},
                                  {req->stream ? "delta" : "message", message},
                                  {"logprobs", tenon_json_null()},
                                  {"finish_reason", tenon_json_literal(finish)}));
}

static void write_object(gw_request *req, const gw_answer *answer, tenon_json choices,
                         tenon_json usage, tenon_json details)
{
    const char *kind = req->stream ? "chat.completion.chunk" : "chat.completion";
    tenon_json json = TENON_OBJECT(req->arena, {"id", gw_openai_id(req, "chatcmpl-", answer)},
                                   {"object", tenon_json_literal(kind)},
                                   {"created", answer->created}, {"model", answer->model},
                                   {"choices", choices}, {"usage", usage}, {"tenon", details});
    if (req->stream)
        gw_add_event(req->exchange, NULL, &json);
    else
        gw_reply_json(req->exchange, &json);
}

static void write_result(gw_request *req, const tenon_result *result)
{
    static const gw_usage_keys keys = {"prompt_tokens", "prompt_tokens_details",
                                       "completion_tokens", "completion_tokens_details"};
    const tenon_json none = tenon_json_null();
    gw_answer answer;
    if (!gw_openai_answer(&answer, req, result))
        return;
    const char *finish = calls_function(req, &answer) ? "tool_calls" : "stop";
    finish = answer.truncated ? "length" : finish;
    tenon_json message = message_of(req, &answer);
    tenon_json usage = gw_openai_usage(req, &keys, &answer);
    if (!req->stream) {
        write_object(req, &answer, choices_of(req, message, finish), usage, answer.tenon);
        return;
    }
    write_object(req, &answer, choices_of(req, message, NULL), none, none);
    write_object(req, &answer, choices_of(req, tenon_json_object(), finish), none, answer.tenon);
    if (tenon_json_is_true(tenon_json_at_path(&req->body, "stream_options.include_usage")))
        write_object(req, &answer, tenon_json_array(), usage, none);
    tenon_buf_puts(&req->exchange->output, "data: [DONE]\n\n");
}

void gw_serve_chat(gw_exchange *exchange)
{
    static const gw_format format = {
        .read_target = read_target, .read_request = read_request, .write = write_result};
    gw_request_begin(exchange, &format);
}
