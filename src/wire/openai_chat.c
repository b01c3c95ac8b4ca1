/* OpenAI's Chat Completions, and every host that copies it. Their differences are catalog data. */
#include "wire/chat.h"
#include "json/number.h"

enum {
    LEGACY_CALL_INDEX = INT32_MAX /* apart from the indexes of tool_calls */
};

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
    if (encoder->choice.kind != TENON_CHOICE_NAMED)
        return tenon_chat_choice_word(encoder->choice.kind);
    tenon_json function = TENON_OBJECT(arena, {"name", tenon_json_literal(encoder->choice.name)});
    return TENON_OBJECT(arena, {"type", tenon_json_literal("function")}, {"function", function});
}

static void put_tools(tenon_encoder *encoder)
{
    if (strcmp(encoder->quirks->tool_choice, "required") == 0)
        tenon_encoder_offer_only_named_tool(encoder);
    tenon_encoder_put(encoder, "tools", tenon_chat_tools(encoder, true));
    tenon_encoder_put(encoder, "tool_choice", tool_choice(encoder));
    tenon_chat_put_single_call(encoder);
}

static void put_mode(tenon_encoder *encoder)
{
    const tenon_conversation *conversation = encoder->conversation;
    if (conversation->mode == TENON_MODE_SCHEMA)
        tenon_encoder_put(encoder, "response_format",
                          schema_format(encoder, *conversation->schema, conversation->strict));
    else if (conversation->mode == TENON_MODE_JSON)
        tenon_encoder_put(encoder, "response_format", json_format(encoder));
    if (encoder->tool_count > 0)
        put_tools(encoder);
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
    tenon_encoder_put(encoder, "logprobs", tenon_encoder_param(encoder, "logprobs"));
    tenon_encoder_put(encoder, "top_logprobs", tenon_encoder_param(encoder, "top_logprobs"));
    put_mode(encoder);
    if (encoder->stream)
        tenon_encoder_put(encoder, "stream", tenon_json_boolean(true));
    if (encoder->stream && quirks->stream_options &&
        !tenon_wire_omits(encoder->conversation, "stream_options"))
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
    tenon_decoder_read_cost(decoder, counts);
}

/* Azure marks each category that its filter blocked. */
static bool was_filtered(const tenon_json *choice)
{
    const tenon_json *results = tenon_json_get(choice, "content_filter_results");
    for (size_t i = 0; tenon_json_is(results, TENON_JSON_OBJECT) && i < results->len; i++) {
        if (tenon_json_is_true(tenon_json_get(&results->members[i].value, "filtered")))
            return true;
    }
    return false;
}

static void read_message(tenon_decoder *decoder, const tenon_json *message, bool whole)
{
    const tenon_json *fields = decoder->conversation->model->quirks.replay_fields;
    for (size_t i = 0; i < tenon_json_count(fields); i++) {
        const char *name = tenon_json_cstr(tenon_json_at(fields, i));
        tenon_chat_save_field(decoder, name, i, tenon_json_get(message, name));
    }
    tenon_chat_read_content(decoder, tenon_json_get(message, "content"));
    tenon_buf_add(&decoder->refusal, tenon_json_text(tenon_json_get(message, "refusal")));
    /* Some hosts send the same reasoning under both names. */
    const tenon_json *reasoning = tenon_json_get(message, "reasoning_content");
    if (tenon_json_text(reasoning).len == 0)
        reasoning = tenon_json_get(message, "reasoning");
    tenon_decoder_add_reasoning(decoder, reasoning);
    tenon_chat_read_calls(decoder, tenon_json_get(message, "tool_calls"), whole);
    /* Some hosts still answer in the form that came before tool_calls. */
    const tenon_json *function = tenon_json_at_path(message, "function_call");
    if (function && tenon_json_count(tenon_json_get(message, "tool_calls")) == 0 &&
        (tenon_json_text(tenon_json_get(function, "name")).len > 0 ||
         tenon_decoder_find(decoder, LEGACY_CALL_INDEX))) {
        tenon_json call = TENON_OBJECT(&decoder->scratch, {"function", *function});
        tenon_chat_read_call(decoder, &call, LEGACY_CALL_INDEX);
    }
}

static void read_choice(tenon_decoder *decoder, const tenon_json *choice)
{
    const tenon_json *reason = tenon_json_get(choice, "finish_reason");
    const tenon_json *delta = tenon_json_get(choice, "delta");
    const tenon_json *message = tenon_json_get(choice, "message");
    read_message(decoder, decoder->whole ? message : delta, decoder->whole);
    /* Perplexity sends both members in every reply, and can leave either one empty. */
    if (delta && decoder->blocks.count == 0 && decoder->refusal.len == 0 &&
        decoder->reasoning.len == 0 && tenon_json_text(reason).len > 0)
        read_message(decoder, decoder->whole ? delta : message, true);
    tenon_decoder_add_tokens(decoder, tenon_json_at_path(choice, "logprobs.content"));
    tenon_decoder_set_upstream_finish(decoder, tenon_json_get(choice, "native_finish_reason"));
    tenon_decoder_set_finish(decoder, reason);
    if (!decoder->reply.finish_reason && tenon_json_is_text(reason, ""))
        decoder->reply.finish_reason = "";
    if (was_filtered(choice))
        tenon_decoder_fail(decoder, TENON_FAILURE_CONTENT_FILTERED, "content_filter");
    if (tenon_json_at_path(choice, "error"))
        tenon_decoder_error(decoder, choice);
}

/* Whether the first event is the whole reply. A host may stream or not, whatever was asked. */
static bool is_whole(const tenon_decoder *decoder, const tenon_json *event,
                     const tenon_json *choice)
{
    bool has_message = tenon_json_at_path(choice, "message");
    bool has_delta = tenon_json_at_path(choice, "delta");
    bool has_finish = tenon_json_text(tenon_json_get(choice, "finish_reason")).len > 0;
    if (decoder->framer.framing != TENON_FRAMING_VALUES)
        return has_message && !has_delta && has_finish;
    bool is_chunk = tenon_json_is_text(tenon_json_get(event, "object"), "chat.completion.chunk");
    return !has_delta || (has_message && (has_finish || !is_chunk));
}

static void decode(tenon_decoder *decoder, const tenon_json *event)
{
    const tenon_json *choices = tenon_json_get(event, "choices");
    const tenon_json *choice = tenon_json_at(choices, 0);
    decoder->recognised |= choices != NULL;
    if (choices && decoder->events == 1)
        decoder->whole = decoder->closed = is_whole(decoder, event, choice);
    tenon_decoder_copy_text(decoder, &decoder->reply.response_id, tenon_json_get(event, "id"));
    tenon_decoder_copy_text(decoder, &decoder->reply.response_model,
                            tenon_json_get(event, "model"));
    read_usage(decoder, tenon_json_at_path(event, "x_groq.usage"));
    read_usage(decoder, tenon_json_at_path(event, "usage"));
    if (tenon_wire_index(choice, "index", 0) == 0)
        read_choice(decoder, choice);
    if (tenon_json_at_path(event, "x_groq.error"))
        tenon_decoder_error(decoder, tenon_json_get(event, "x_groq"));
    const char *reason = decoder->reply.finish_reason;
    bool needs_done = decoder->conversation->model->quirks.stream_ends_with_done;
    decoder->ended = decoder->whole || (!needs_done && reason && *reason);
}

static void conclude(tenon_decoder *decoder)
{
    if (!decoder->ended || decoder->reply.finish_reason)
        return;
    if (decoder->blocks.count == 0)
        tenon_decoder_fail(decoder, TENON_FAILURE_EMPTY_REPLY, NULL);
    else if (decoder->whole) /* as when a local server gives up on a repeating model */
        tenon_decoder_fail(decoder, TENON_FAILURE_CUT_OFF, "it has no finish reason");
}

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

/* The templates of the test replies, which wire/envelope.h explains. */
#define FUNCTION_CALL(arguments)                                                                   \
    "'id':'call_1','type':'function','function':{'name':$N,'arguments':" arguments "}"
#define CHAT_CHUNK(delta, reason)                                                                  \
    TENON_SSE_DATA("{'id':'1','object':'chat.completion.chunk','model':'m','choices':[{'index':0," \
                   "'delta':{" delta "},'finish_reason':" reason "}]}")
#define CHAT_STREAM(first, second)                                                                 \
    CHAT_CHUNK("'role':'assistant'," first, "null")                                                \
    CHAT_CHUNK(second, "null") CHAT_CHUNK("", "'$R'") TENON_SSE_DATA("[DONE]")

static const tenon_envelope test_envelope = {
    .stream_type = TENON_SSE,
    .whole = "{'id':'1','object':'chat.completion','model':'m','choices':[{'index':0,"
             "'message':{'role':'assistant',$P},'finish_reason':'$R'}]}",
    .text = {"'content':$T", CHAT_STREAM("'content':$1", "'content':$2")},
    .call = {"'content':null,'tool_calls':[{" FUNCTION_CALL("$T") "}]",
             CHAT_STREAM("'tool_calls':[{'index':0," FUNCTION_CALL("$1") "}]",
                         "'tool_calls':[{'index':0,'function':{'arguments':$2}}]")},
    .refusal = {"'content':null,'refusal':$T", CHAT_STREAM("'refusal':$1", "'refusal':$2")},
    .reasons = {"stop", "length", "stop"},
    .call_reason = "tool_calls",
};

const tenon_adapter tenon_adapter_openai_chat = {
    .name = "openai-chat",
    .version = "openai-chat/1",
    .operation_name = "chat",
    .modes = TENON_MODES_ALL,
    .reserved = reserved,
    .add_system = tenon_chat_add_system,
    .add_user = tenon_chat_add_user,
    .add_assistant = tenon_chat_add_assistant,
    .add_results = tenon_chat_add_results,
    .build = build,
    .gives_logprobs = true,
    .call_id_rule = TENON_CALL_ID_TEXT,
    .frame = tenon_frame_text,
    .decode = decode,
    .ends_with_done = true,
    .conclude = conclude,
    .replay = tenon_chat_replay,
    .state_of = tenon_chat_state_of,
    .listing = {.path = "/models", .list = "data", .name = "id", .more = "has_more"},
    .test_envelope = &test_envelope,
};
