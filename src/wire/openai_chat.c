/* OpenAI's Chat Completions, and every host that copies it. Their differences are catalog data. */
#include "wire/chat.h"
#include "json/number.h"

static tenon_json schema_format(const tenon_encoder *encoder, tenon_json schema, bool strict)
{
    tenon_arena *arena = encoder->arena;
    tenon_json format =
        TENON_OBJECT(arena, {"name", tenon_json_literal(encoder->conversation->name)},
                     {"schema", schema}, {"strict", tenon_json_boolean(strict)});
    return TENON_OBJECT(arena, {"type", tenon_json_literal("json_schema")},
                        {"json_schema", format});
}

static tenon_json json_format(const tenon_encoder *encoder)
{
    tenon_arena *arena = encoder->arena;
    if (!encoder->quirks->json_mode_as_schema)
        return TENON_OBJECT(arena, {"type", tenon_json_literal("json_object")});
    return schema_format(encoder, TENON_OBJECT(arena, {"type", tenon_json_literal("object")}),
                         false);
}

static tenon_json tool_choice(const tenon_encoder *encoder)
{
    tenon_arena *arena = encoder->arena;
    if (!encoder->conversation->model->forces_tool)
        return tenon_json_literal("auto");
    if (strcmp(encoder->quirks->tool_choice, "required") == 0)
        return tenon_json_literal("required");
    tenon_json function =
        TENON_OBJECT(arena, {"name", tenon_json_literal(encoder->conversation->name)});
    return TENON_OBJECT(arena, {"type", tenon_json_literal("function")}, {"function", function});
}

static void put_mode(tenon_encoder *encoder)
{
    const tenon_conversation *conversation = encoder->conversation;
    if (conversation->mode == TENON_MODE_SCHEMA) {
        tenon_encoder_put(encoder, "response_format",
                          schema_format(encoder, *conversation->schema, conversation->strict));
    } else if (conversation->mode == TENON_MODE_JSON) {
        tenon_encoder_put(encoder, "response_format", json_format(encoder));
    } else if (conversation->mode == TENON_MODE_TOOL) {
        /* Unsaid means false here, and a host without strict tools may not know the word. */
        tenon_json strict = conversation->strict ? tenon_json_boolean(true) : tenon_json_null();
        tenon_encoder_put(encoder, "tools", tenon_chat_tools(encoder, strict));
        tenon_encoder_put(encoder, "tool_choice", tool_choice(encoder));
        if (encoder->quirks->single_tool_call &&
            !tenon_encoder_omits(encoder, "parallel_tool_calls"))
            tenon_encoder_put(encoder, "parallel_tool_calls", tenon_json_boolean(false));
    }
}

static void build(tenon_encoder *encoder, tenon_http_request *request)
{
    tenon_arena *arena = encoder->arena;
    const tenon_quirks *quirks = encoder->quirks;
    request->path = "/chat/completions";
    encoder->body =
        TENON_OBJECT(arena, {"model", tenon_json_literal(encoder->conversation->model->name)},
                     {"messages", encoder->messages},
                     {tenon_wire_token_cap_field(encoder->conversation),
                      tenon_json_integer(arena, encoder->max_output_tokens)},
                     {"temperature", tenon_encoder_param(encoder, "temperature")},
                     {"top_p", tenon_encoder_param(encoder, "top_p")},
                     {quirks->seed_field, tenon_encoder_param(encoder, "seed")},
                     {"reasoning_effort", tenon_encoder_param(encoder, "reasoning_effort")});
    put_mode(encoder);
    if (encoder->conversation->stream)
        tenon_encoder_put(encoder, "stream", tenon_json_boolean(true));
    if (encoder->conversation->stream && quirks->stream_options &&
        !tenon_encoder_omits(encoder, "stream_options"))
        tenon_encoder_put(encoder, "stream_options",
                          TENON_OBJECT(arena, {"include_usage", tenon_json_boolean(true)}));
}

static void read_usage(tenon_decoder *decoder, const tenon_json *counts)
{
    static const char *const cached[] = {
        "cached_tokens", "num_cached_tokens", "prompt_cache_hit_tokens",
        "prompt_token_details.cached_tokens", "prompt_tokens_details.cached_tokens"};
    tenon_usage *usage = &decoder->reply.usage;
    if (!counts)
        return;
    tenon_decoder_count(decoder, &usage->input_tokens, tenon_json_at_path(counts, "prompt_tokens"));
    tenon_decoder_count(decoder, &usage->output_tokens,
                        tenon_json_at_path(counts, "completion_tokens"));
    for (size_t i = 0; i < TENON_COUNT(cached); i++)
        tenon_decoder_count(decoder, &usage->cached_input_tokens,
                            tenon_json_at_path(counts, cached[i]));
    tenon_decoder_count(decoder, &usage->cache_write_tokens,
                        tenon_json_at_path(counts, "prompt_tokens_details.cache_write_tokens"));
    tenon_decoder_count(decoder, &usage->reasoning_tokens,
                        tenon_json_at_path(counts, "completion_tokens_details.reasoning_tokens"));
    /* Some hosts leave reasoning out of the completion's count, which only the total shows. */
    if (tenon_wire_index(counts, "total_tokens", -1) ==
        usage->input_tokens + usage->output_tokens + usage->reasoning_tokens)
        usage->output_tokens += usage->reasoning_tokens;
    double cost;
    if (decoder->conversation->model->quirks.reports_cost &&
        tenon_json_to_double(&cost, tenon_json_get(counts, "cost")) && cost >= 0 && cost < 1e9) {
        usage->has_cost = true;
        usage->cost_usd = cost;
    }
}

static void read_choice(tenon_decoder *decoder, const tenon_json *choice)
{
    const tenon_json *fields = decoder->conversation->model->quirks.replay_fields;
    const tenon_json *message = tenon_json_at_path(choice, decoder->whole ? "message" : "delta");
    tenon_chat_read_content(decoder, tenon_json_get(message, "content"));
    tenon_buf_add(&decoder->refusal, tenon_json_text(tenon_json_get(message, "refusal")));
    /* Some hosts send the same reasoning under both names. */
    const tenon_json *reasoning = tenon_json_get(message, "reasoning_content");
    tenon_decoder_add_reasoning(decoder, tenon_json_text(reasoning).len > 0
                                             ? reasoning
                                             : tenon_json_get(message, "reasoning"));
    tenon_chat_read_calls(decoder, tenon_json_get(message, "tool_calls"), decoder->whole);
    for (size_t i = 0; i < tenon_json_count(fields); i++) {
        const char *name = tenon_json_cstr(tenon_json_at(fields, i));
        tenon_chat_keep_field(decoder, name, i, tenon_json_get(message, name));
    }
    const tenon_json *reason = tenon_json_get(choice, "finish_reason");
    tenon_decoder_keep(decoder, &decoder->reply.finish_reason, reason);
    if (!decoder->reply.finish_reason && tenon_json_is_text(reason, ""))
        decoder->reply.finish_reason = "";
    if (tenon_json_at_path(choice, "error"))
        tenon_decoder_error(decoder, choice);
}

static void decode(tenon_decoder *decoder, const tenon_json *event)
{
    const tenon_json *choices = tenon_json_get(event, "choices");
    const tenon_json *choice = tenon_json_at(choices, 0);
    decoder->recognised |= choices != NULL;
    if (choices && decoder->events == 1 && !tenon_json_at_path(choice, "delta"))
        decoder->whole = decoder->closed = tenon_json_at_path(choice, "message") ||
                                           decoder->framer.framing == TENON_FRAMING_VALUES;
    tenon_decoder_keep(decoder, &decoder->reply.response_id, tenon_json_get(event, "id"));
    tenon_decoder_keep(decoder, &decoder->reply.response_model, tenon_json_get(event, "model"));
    read_usage(decoder, tenon_json_at_path(event, "x_groq.usage"));
    read_usage(decoder, tenon_json_at_path(event, "usage"));
    if (tenon_wire_index(choice, "index", 0) == 0)
        read_choice(decoder, choice);
    if (tenon_json_at_path(event, "x_groq.error"))
        tenon_decoder_error(decoder, tenon_json_get(event, "x_groq"));
}

static void conclude(tenon_decoder *decoder)
{
    const tenon_reply *reply = &decoder->reply;
    const char *reason = reply->finish_reason;
    bool needs_done = decoder->conversation->model->quirks.stream_ends_with_done;
    decoder->complete = decoder->whole || decoder->saw_done || (!needs_done && reason && *reason);
    if (!decoder->complete)
        return;
    decoder->reply.finish_unconfirmed =
        !(reason && *reason) && decoder->blocks.count > 0 &&
        reply->usage.output_tokens < tenon_wire_token_cap(decoder->conversation);
    if (!reason && decoder->blocks.count == 0)
        tenon_decoder_fail(decoder, TENON_FAILURE_EMPTY_REPLY, NULL);
    else if (!reason && decoder->whole) /* as when a local server gives up on a repeating model */
        tenon_decoder_fail(decoder, TENON_FAILURE_CUT_OFF, "it has no finish reason");
    else if (!reason)
        tenon_decoder_fail(decoder, TENON_FAILURE_INCOMPLETE_REPLY, "it has no finish reason");
    else if (!*reason && reply->usage.output_tokens >= tenon_wire_token_cap(decoder->conversation))
        tenon_decoder_fail(decoder, TENON_FAILURE_TOKEN_LIMIT, NULL);
}

static const tenon_ending endings[] = {
    {"stop", TENON_FAILURE_NONE},
    {"tool_calls", TENON_FAILURE_NONE},
    {"function_call", TENON_FAILURE_NONE},
    {"eos", TENON_FAILURE_NONE},
    {"eos_token", TENON_FAILURE_NONE},
    {"", TENON_FAILURE_NONE}, /* from a host that never gives one; the token count tells a cut */
    {"length", TENON_FAILURE_TOKEN_LIMIT},
    {"model_length", TENON_FAILURE_CUT_OFF},
    {"repetition", TENON_FAILURE_CUT_OFF},
    {"content_filter", TENON_FAILURE_CONTENT_FILTERED},
    {"error", TENON_FAILURE_SERVER},
    {"abort", TENON_FAILURE_SERVER},
    {"insufficient_system_resource", TENON_FAILURE_OVERLOADED},
    {0},
};

static const char *const reserved[] = {
    "/model",
    "/messages",
    "/stream",
    "/n",
    "/max_tokens",
    "/max_completion_tokens",
    "/response_format",
    "/tool_choice",
    "/structured_outputs",
    "/json_schema",
    "/grammar",
    NULL,
};

const tenon_adapter tenon_adapter_openai_chat = {
    .name = "openai-chat",
    .version = "openai-chat/1",
    .modes = TENON_MODES_ALL,
    .reserved = reserved,
    .add_system = tenon_chat_add_system,
    .add_user = tenon_chat_add_user,
    .add_answer = tenon_chat_add_answer,
    .add_call = tenon_chat_add_call,
    .add_results = tenon_chat_add_results,
    .build = build,
    .decode = decode,
    .conclude = conclude,
    .replay = tenon_chat_replay,
    .endings = endings,
};
