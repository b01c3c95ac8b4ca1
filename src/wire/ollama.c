/* Ollama's own API. */
#include "wire/chat.h"
#include "json/writer.h"

enum {
    SMALLEST_CONTEXT = 4096,
    LARGEST_CONTEXT = 1 << 24, /* the server lowers it to the model's own length */
    TOKENS_PER_TURN = 32,      /* what a chat template adds */
    TOKENS_PER_IMAGE = 3072,
};

static void add_user(tenon_encoder *encoder, const tenon_turn *turn)
{
    tenon_arena *arena = encoder->arena;
    tenon_json images = turn->attachment_count ? tenon_json_array() : tenon_json_null();
    for (size_t i = 0; i < turn->attachment_count; i++)
        tenon_json_append(arena, &images, tenon_encoder_base64(encoder, &turn->attachments[i]));
    tenon_encoder_add(encoder,
                      TENON_OBJECT(arena, {"role", tenon_json_literal("user")},
                                   {"content", tenon_json_borrow(turn->text)}, {"images", images}));
}

static tenon_json call_item(tenon_arena *arena, const tenon_tool_call *call)
{
    tenon_json function =
        TENON_OBJECT(arena, {"name", tenon_json_literal(call->name)},
                     {"arguments", tenon_json_parse_or_null(arena, call->arguments)});
    return TENON_OBJECT(arena, {"function", function});
}

static void add_assistant(tenon_encoder *encoder, const tenon_turn_parts *parts)
{
    tenon_arena *arena = encoder->arena;
    tenon_json message = tenon_chat_message(encoder, parts);
    tenon_json calls = tenon_json_array();
    for (size_t i = 0; i < parts->count; i++) {
        if (parts->items[i].kind == TENON_BLOCK_CALL)
            tenon_json_append(arena, &calls, call_item(arena, parts->items[i].call));
    }
    if (!tenon_json_get(&message, "content"))
        tenon_json_set(arena, &message, "content", tenon_json_literal(""));
    if (calls.len > 0)
        tenon_json_set(arena, &message, "tool_calls", calls);
    tenon_encoder_add(encoder, message);
}

static void add_results(tenon_encoder *encoder, const tenon_tool_result *results, size_t count)
{
    for (size_t i = 0; i < count; i++)
        tenon_encoder_add(encoder,
                          TENON_OBJECT(encoder->arena, {"role", tenon_json_literal("tool")},
                                       {"tool_name", tenon_json_literal(results[i].name)},
                                       {"content", tenon_json_borrow(results[i].text)}));
}

/* This errs on the high side. Tokenizers give most digits and marks a token each, and words far
 * fewer. */
static int64_t estimate_tokens(tenon_str text)
{
    int64_t thirds = 0;
    for (size_t i = 0; i < text.len; i++) {
        unsigned char c = (unsigned char)text.ptr[i];
        bool in_word = (c >= 'a' && c <= 'z') || c == ' ';
        bool in_rarer_word = (c >= 'A' && c <= 'Z') || c >= 0x80;
        thirds += in_word ? 1 : 3 - in_rarer_word;
    }
    return thirds / 3 + TOKENS_PER_TURN;
}

/* The server reloads the model whenever the context size changes, so only powers of two are used.
 */
static int64_t context_size(const tenon_encoder *encoder)
{
    const tenon_conversation *conversation = encoder->conversation;
    int64_t needed = encoder->max_output_tokens + estimate_tokens(conversation->system);
    for (size_t i = 0; i < encoder->tool_count; i++)
        needed += estimate_tokens(tenon_json_dump(encoder->arena, encoder->tools[i].schema));
    for (size_t i = 0; i < conversation->tool_count; i++)
        needed += estimate_tokens(conversation->tools[i].description);
    for (size_t i = 0; i < conversation->turn_count; i++) {
        const tenon_turn *turn = &conversation->turns[i];
        needed += estimate_tokens(turn->text) + (int64_t)turn->attachment_count * TOKENS_PER_IMAGE;
        for (size_t j = 0; j < turn->call_count; j++)
            needed += estimate_tokens(turn->calls[j].arguments);
        for (size_t j = 0; j < turn->result_count; j++)
            needed += estimate_tokens(turn->results[j].text) +
                      (int64_t)turn->results[j].attachment_count * TOKENS_PER_IMAGE;
        if (tenon_wire_state_to_send(conversation, turn))
            needed += estimate_tokens(tenon_json_dump(encoder->arena, turn->reasoning.value));
        if (turn->kind == TENON_TURN_REPAIR)
            needed += estimate_tokens(turn->reply->replay_text);
    }
    int64_t size = SMALLEST_CONTEXT;
    while (size < needed && size < LARGEST_CONTEXT)
        size *= 2;
    return size;
}

static tenon_json options_of(const tenon_encoder *encoder)
{
    tenon_arena *arena = encoder->arena;
    tenon_json context = tenon_encoder_param(encoder, "num_ctx");
    if (context.type == TENON_JSON_NULL)
        context = tenon_json_integer(arena, context_size(encoder));
    return TENON_OBJECT(
        arena, {"num_predict", tenon_json_integer(arena, encoder->max_output_tokens)},
        {"num_ctx", context}, {"temperature", tenon_encoder_param(encoder, "temperature")},
        {"top_p", tenon_encoder_param(encoder, "top_p")},
        {"seed", tenon_encoder_param(encoder, "seed")});
}

static void build(tenon_encoder *encoder, tenon_http_request *request)
{
    tenon_arena *arena = encoder->arena;
    const tenon_conversation *conversation = encoder->conversation;
    tenon_json effort = tenon_encoder_param(encoder, "reasoning_effort");
    request->path = "/api/chat";
    /* Unless truncate and shift are false, the server drops the start of a long prompt, before or
     * while it answers. */
    encoder->body = TENON_OBJECT(
        arena, {"model", tenon_json_literal(conversation->model->name)},
        {"messages", encoder->messages}, {"stream", tenon_json_boolean(encoder->stream)},
        {"truncate", tenon_json_boolean(false)}, {"shift", tenon_json_boolean(false)},
        {"options", options_of(encoder)},
        {"think", tenon_json_is_text(&effort, "none") ? tenon_json_boolean(false) : effort});
    tenon_encoder_put(encoder, "logprobs", tenon_encoder_param(encoder, "logprobs"));
    tenon_encoder_put(encoder, "top_logprobs", tenon_encoder_param(encoder, "top_logprobs"));
    if (conversation->mode == TENON_MODE_SCHEMA) {
        tenon_encoder_put(encoder, "format", *conversation->schema);
    } else if (conversation->mode == TENON_MODE_JSON) {
        tenon_encoder_put(encoder, "format", tenon_json_literal("json"));
    }
    /* The API has no choice of tool, so a model that must call none is offered none. */
    tenon_encoder_offer_only_named_tool(encoder);
    if (encoder->tool_count > 0 && encoder->choice.kind != TENON_CHOICE_NONE) {
        tenon_encoder_put(encoder, "tools", tenon_chat_tools(encoder, false));
        tenon_notes_add(encoder->warnings, arena, "tool_arguments_rounded", TENON_STR(""),
                        "Ollama passes tool arguments through doubles, so a long number can lose "
                        "digits and keys can change order%s",
                        conversation->mode == TENON_MODE_TOOL ? "; schema mode keeps both" : "");
    }
}

static void decode(tenon_decoder *decoder, const tenon_json *event)
{
    tenon_reply *reply = &decoder->reply;
    const tenon_json *done = tenon_json_get(event, "done");
    decoder->recognised |= done != NULL;
    tenon_decoder_copy_text(decoder, &reply->response_model, tenon_json_get(event, "model"));
    tenon_decoder_add_text(decoder, tenon_json_at_path(event, "message.content"));
    tenon_decoder_add_reasoning(decoder, tenon_json_at_path(event, "message.thinking"));
    if (decoder->conversation->tool_count > 0)
        tenon_chat_save_field(decoder, "thinking", 0,
                              tenon_json_at_path(event, "message.thinking"));
    tenon_chat_read_calls(decoder, tenon_json_at_path(event, "message.tool_calls"), true);
    tenon_decoder_add_tokens(decoder, tenon_json_get(event, "logprobs"));
    if (!tenon_json_is_true(done))
        return;
    decoder->ended = decoder->closed = true;
    tenon_decoder_set_finish(decoder, tenon_json_get(event, "done_reason"));
    tenon_decoder_count(decoder, &reply->usage.input_tokens,
                        tenon_json_get(event, "prompt_eval_count"));
    tenon_decoder_count(decoder, &reply->usage.output_tokens, tenon_json_get(event, "eval_count"));
}

static void conclude(tenon_decoder *decoder)
{
    const tenon_reply *reply = &decoder->reply;
    int64_t cap = tenon_wire_token_cap(decoder->conversation);
    bool between_lines = decoder->framer.depth == 0;
    if (!decoder->ended && between_lines)
        tenon_decoder_fail(decoder, TENON_FAILURE_CUT_OFF,
                           "the server stopped without finishing, as it does when a model "
                           "repeats itself");
    else if (reply->finish_reason && strcmp(reply->finish_reason, "length") == 0 &&
             reply->usage.output_tokens < cap)
        decoder->detail = "the context may be full, which num_ctx raises";
}

static tenon_json replay(tenon_decoder *decoder)
{
    const tenon_reply *reply = &decoder->reply;
    tenon_arena *arena = decoder->arena;
    tenon_json calls = reply->tool_call_count ? tenon_json_array() : tenon_json_null();
    for (size_t i = 0; i < reply->tool_call_count; i++)
        tenon_json_append(arena, &calls, call_item(arena, &reply->tool_calls[i]));
    return tenon_json_array_of_one(
        arena, TENON_OBJECT(arena, {"role", tenon_json_literal("assistant")},
                            {"content", tenon_json_borrow(reply->text)}, {"tool_calls", calls}));
}

/* A model without vision answers as if the images were not there. */
static bool probe(tenon_http_request *out, tenon_arena *arena,
                  const tenon_conversation *conversation)
{
    size_t images = 0;
    for (size_t i = 0; i < conversation->turn_count; i++) {
        const tenon_turn *turn = &conversation->turns[i];
        images += turn->attachment_count;
        for (size_t j = 0; j < turn->result_count; j++)
            images += turn->results[j].attachment_count;
    }
    if (images == 0)
        return false;
    tenon_json body = TENON_OBJECT(arena, {"model", tenon_json_literal(conversation->model->name)});
    *out = (tenon_http_request){.path = "/api/show", .body = tenon_json_dump(arena, &body)};
    return true;
}

static const char *read_probe(const tenon_json *answer)
{
    bool has_vision = tenon_json_array_has_text(tenon_json_get(answer, "capabilities"), "vision");
    return has_vision ? NULL
                      : "it cannot take images; choose a model that its server lists with vision";
}

/* Older servers list no capabilities, and then only the names tell an embedding model. */
static bool can_chat(const tenon_json *model)
{
    const tenon_json *capabilities = tenon_json_get(model, "capabilities");
    if (capabilities)
        return tenon_json_array_has_text(capabilities, "completion");
    return !tenon_wire_mentions(tenon_json_text(tenon_json_get(model, "name")), "embed") &&
           !tenon_wire_mentions(tenon_json_text(tenon_json_at_path(model, "details.family")),
                                "bert");
}

static const char *const reserved[] = {
    "/model", "/messages", "/stream", "/format", "/truncate", "/shift", "/options/num_predict",
    NULL,
};

/* The templates of the test replies, which wire/envelope.h explains. */
#define OLLAMA(members, done)                                                                      \
    "{'model':'m','message':{'role':'assistant'," members "},'done':" done "}\n"
#define OLLAMA_END "true,'done_reason':'$R'"

static const tenon_envelope test_envelope = {
    .stream_type = "application/x-ndjson",
    .whole = OLLAMA("$P", OLLAMA_END),
    .text = {"'content':$T", OLLAMA("'content':$1", "false") OLLAMA("'content':$2", "false")
                                 OLLAMA("'content':''", OLLAMA_END)},
    .call = {"'content':'','tool_calls':[{'function':{'name':$N,'arguments':$V}}]",
             OLLAMA("$P", "false") OLLAMA("'content':''", OLLAMA_END)},
    .reasons = {"stop", "length", NULL},
    .call_reason = "stop",
};

const tenon_adapter tenon_adapter_ollama = {
    .name = "ollama",
    .version = "ollama/1",
    .operation_name = "chat",
    .modes = TENON_MODES_ALL,
    .reserved = reserved,
    .add_system = tenon_chat_add_system,
    .add_user = add_user,
    .add_assistant = add_assistant,
    .add_results = add_results,
    .build = build,
    .gives_logprobs = true,
    .reasoning_field = "thinking",
    .frame = tenon_frame_text,
    .decode = decode,
    .conclude = conclude,
    .replay = replay,
    .state_of = tenon_chat_state_of,
    .finish_reason_is_optional = true,
    .fetch_command = "ollama pull",
    .probe = probe,
    .read_probe = read_probe,
    .listing = {.path = "/api/tags", .list = "models", .name = "name", .can_chat = can_chat},
    .test_envelope = &test_envelope,
};
