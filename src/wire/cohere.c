/* Cohere's Chat API, version 2. */
#include "wire/chat.h"
#include "json/number.h"

static void put_tools(tenon_encoder *encoder)
{
    tenon_encoder_offer_only_named_tool(encoder);
    tenon_encoder_put(encoder, "tools", tenon_chat_tools(encoder, false));
    if (tenon_encoder_tools_are_strict(encoder))
        tenon_encoder_put(encoder, "strict_tools", tenon_json_boolean(true));
    if (encoder->choice.kind != TENON_CHOICE_AUTO)
        tenon_encoder_put(
            encoder, "tool_choice",
            tenon_json_literal(encoder->choice.kind == TENON_CHOICE_NONE ? "NONE" : "REQUIRED"));
}

static void put_mode(tenon_encoder *encoder)
{
    const tenon_conversation *conversation = encoder->conversation;
    if (encoder->tool_count > 0)
        put_tools(encoder);
    if (conversation->mode & (TENON_MODE_SCHEMA | TENON_MODE_JSON)) {
        const tenon_json *schema =
            conversation->mode == TENON_MODE_SCHEMA ? conversation->schema : NULL;
        tenon_encoder_put(encoder, "response_format",
                          TENON_OBJECT(encoder->arena, {"type", tenon_json_literal("json_object")},
                                       {"json_schema", tenon_json_or_null(schema)}));
    }
}

/* The API takes 0.01 to 0.99. Leaving out a top_p of 1 would get its default, which is 0.75. */
static tenon_json top_p_in_range(tenon_encoder *encoder)
{
    tenon_json top_p = tenon_encoder_param(encoder, "top_p");
    double asked;
    if (!tenon_json_to_double(&asked, &top_p) || (asked >= 0.01 && asked <= 0.99))
        return top_p;
    bool high = asked > 0.99;
    const char *nearest = high ? "0.99" : "0.01";
    tenon_notes_add(encoder->warnings, encoder->arena, high ? "top_p_lowered" : "top_p_raised",
                    TENON_STR(""), "top_p was sent as %s, the nearest that %s takes", nearest,
                    encoder->conversation->model->id);
    top_p = tenon_json_number(encoder->arena, tenon_str_of(nearest));
    tenon_json_set(encoder->arena, &encoder->params, "top_p", top_p);
    return top_p;
}

static void build(tenon_encoder *encoder, tenon_http_request *request)
{
    tenon_arena *arena = encoder->arena;
    tenon_json top_p = top_p_in_range(encoder);
    request->path = "/v2/chat";
    encoder->body =
        TENON_OBJECT(arena, {"model", tenon_json_literal(encoder->conversation->model->name)},
                     {"messages", encoder->messages},
                     {"max_tokens", tenon_json_integer(arena, encoder->max_output_tokens)},
                     {"temperature", tenon_encoder_param(encoder, "temperature")}, {"p", top_p},
                     {"seed", tenon_encoder_param(encoder, "seed")},
                     {"stream", tenon_json_boolean(encoder->stream)});
    tenon_encoder_put(encoder, "logprobs", tenon_encoder_param(encoder, "logprobs"));
    if (tenon_encoder_param(encoder, "top_logprobs").type != TENON_JSON_NULL)
        tenon_encoder_leave_out(encoder, "top_logprobs", "does not take it");
    put_mode(encoder);
}

static void read_usage(tenon_decoder *decoder, const tenon_json *counts)
{
    tenon_usage *usage = &decoder->reply.usage;
    usage->has_billed_tokens =
        tenon_decoder_count(decoder, &usage->billed_input_tokens,
                            tenon_json_at_path(counts, "billed_units.input_tokens")) &&
        tenon_decoder_count(decoder, &usage->billed_output_tokens,
                            tenon_json_at_path(counts, "billed_units.output_tokens"));
    usage->input_tokens = usage->billed_input_tokens;
    usage->output_tokens = usage->billed_output_tokens;
    tenon_decoder_count(decoder, &usage->input_tokens,
                        tenon_json_at_path(counts, "tokens.input_tokens"));
    tenon_decoder_count(decoder, &usage->output_tokens,
                        tenon_json_at_path(counts, "tokens.output_tokens"));
    tenon_decoder_count(decoder, &usage->cached_input_tokens,
                        tenon_json_at_path(counts, "cached_tokens"));
}

static void read_end(tenon_decoder *decoder, const tenon_json *end)
{
    tenon_decoder_set_finish(decoder, tenon_json_get(end, "finish_reason"));
    tenon_decoder_copy_text(decoder, &decoder->detail, tenon_json_get(end, "error"));
    read_usage(decoder, tenon_json_get(end, "usage"));
    decoder->ended = decoder->closed = true;
}

static void decode(tenon_decoder *decoder, const tenon_json *event)
{
    tenon_str type = tenon_json_text(tenon_json_get(event, "type"));
    bool whole = tenon_json_get(event, "finish_reason") != NULL;
    const tenon_json *message = tenon_json_at_path(event, whole ? "message" : "delta.message");
    decoder->recognised |= whole || tenon_json_get(event, "delta");
    tenon_decoder_copy_text(decoder, &decoder->reply.response_id, tenon_json_get(event, "id"));
    tenon_chat_save_field(decoder, "tool_plan", 0, tenon_json_get(message, "tool_plan"));
    if (whole) {
        tenon_chat_read_content(decoder, tenon_json_get(message, "content"));
        tenon_chat_read_calls(decoder, tenon_json_get(message, "tool_calls"), true);
        tenon_decoder_add_tokens(decoder, tenon_json_get(event, "logprobs"));
        read_end(decoder, event);
    } else if (tenon_str_is(type, "content-start") || tenon_str_is(type, "content-delta")) {
        tenon_decoder_add_text(decoder, tenon_json_at_path(message, "content.text"));
        tenon_decoder_add_reasoning(decoder, tenon_json_at_path(message, "content.thinking"));
        tenon_decoder_add_token(decoder, tenon_json_get(event, "logprobs"), NULL);
    } else if (tenon_str_is(type, "tool-call-start") || tenon_str_is(type, "tool-call-delta")) {
        tenon_chat_read_call(decoder, tenon_json_get(message, "tool_calls"),
                             tenon_wire_index(event, "index", 0));
    } else if (tenon_str_is(type, "message-end")) {
        read_end(decoder, tenon_json_get(event, "delta"));
    }
}

static const char *const reserved[] = {
    "/model",           "/messages",    "/stream",       "/max_tokens",
    "/response_format", "/tool_choice", "/strict_tools", NULL,
};

/* The templates of the test replies, which wire/envelope.h explains. */
#define FUNCTION_CALL(arguments)                                                                   \
    "'id':'call_1','type':'function','function':{'name':$N,'arguments':" arguments "}"
#define COHERE_STEP(type, members)                                                                 \
    TENON_SSE_EVENT(type, ",'index':0,'delta':{'message':{" members "}}")
#define COHERE_STREAM(kind, start, first, second)                                                  \
    TENON_SSE_EVENT("message-start", ",'id':'1','delta':{'message':{'role':'assistant'}}")         \
    COHERE_STEP(kind "-start", start)                                                              \
    COHERE_STEP(kind "-delta", first)                                                              \
    COHERE_STEP(kind "-delta", second)                                                             \
    TENON_SSE_EVENT(kind "-end", ",'index':0")                                                     \
    TENON_SSE_EVENT("message-end", ",'delta':{'finish_reason':'$R'}")

static const tenon_envelope test_envelope = {
    .stream_type = TENON_SSE,
    .whole = "{'id':'1','message':{'role':'assistant',$P},'finish_reason':'$R'}",
    .text = {"'content':[{'type':'text','text':$T}]",
             COHERE_STREAM("content", "'content':{'type':'text','text':''}",
                           "'content':{'text':$1}", "'content':{'text':$2}")},
    .call = {"'tool_calls':[{" FUNCTION_CALL("$T") "}]",
             COHERE_STREAM("tool-call", "'tool_calls':{" FUNCTION_CALL("''") "}",
                           "'tool_calls':{'function':{'arguments':$1}}",
                           "'tool_calls':{'function':{'arguments':$2}}")},
    .reasons = {"COMPLETE", "MAX_TOKENS", NULL},
    .call_reason = "TOOL_CALL",
};

const tenon_adapter tenon_adapter_cohere = {
    .name = "cohere",
    .version = "cohere/1",
    .operation_name = "chat",
    .modes = TENON_MODES_ALL,
    .reserved = reserved,
    .add_system = tenon_chat_add_system,
    .add_user = tenon_chat_add_user,
    .add_assistant = tenon_chat_add_assistant,
    .add_results = tenon_chat_add_results,
    .build = build,
    .gives_logprobs = true,
    .call_id_rule = TENON_CALL_ID_WORD,
    .reasoning_field = "tool_plan",
    .frame = tenon_frame_text,
    .decode = decode,
    .replay = tenon_chat_replay,
    .state_of = tenon_chat_state_of,
    .listing = {.path = "/v1/models?page_size=1000",
                .list = "models",
                .name = "name",
                .more = "next_page_token"},
    .test_envelope = &test_envelope,
};
