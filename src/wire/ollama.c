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
    tenon_encoder_add(encoder, TENON_OBJECT(arena, {"role", tenon_json_literal("user")},
                                            {"content", tenon_encoder_string(turn->text)},
                                            {"images", images}));
}

static tenon_json assistant_message(tenon_arena *arena, tenon_str text,
                                    const tenon_tool_call *calls, size_t count)
{
    tenon_json items = count ? tenon_json_array() : tenon_json_null();
    for (size_t i = 0; i < count; i++) {
        tenon_json function =
            TENON_OBJECT(arena, {"name", tenon_json_literal(calls[i].name)},
                         {"arguments", tenon_json_parse_or_null(arena, calls[i].arguments)});
        tenon_json_append(arena, &items, TENON_OBJECT(arena, {"function", function}));
    }
    return TENON_OBJECT(arena, {"role", tenon_json_literal("assistant")},
                        {"content", tenon_encoder_string(text)}, {"tool_calls", items});
}

static void add_call(tenon_encoder *encoder, const tenon_tool_call *call)
{
    tenon_encoder_add(encoder, assistant_message(encoder->arena, TENON_STR(""), call, 1));
}

static void add_results(tenon_encoder *encoder, const tenon_tool_results *results)
{
    tenon_arena *arena = encoder->arena;
    tenon_json text = tenon_json_string(arena, results->text);
    for (size_t i = 0; i < results->count; i++)
        tenon_encoder_add(encoder,
                          TENON_OBJECT(arena, {"role", tenon_json_literal("tool")},
                                       {"tool_name", tenon_json_literal(results->calls[i].name)},
                                       {"content", text}));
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
    if (conversation->mode == TENON_MODE_TOOL)
        needed += estimate_tokens(tenon_json_dump(encoder->arena, conversation->schema));
    for (size_t i = 0; i < conversation->turn_count; i++) {
        const tenon_turn *turn = &conversation->turns[i];
        needed += estimate_tokens(turn->text) + (int64_t)turn->attachment_count * TOKENS_PER_IMAGE;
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
    } else if (conversation->mode == TENON_MODE_TOOL) {
        tenon_encoder_put(encoder, "tools", tenon_chat_tools(encoder, tenon_json_null()));
        tenon_notes_add(encoder->warnings, arena, "tool_arguments_rounded", TENON_STR(""),
                        "Ollama passes tool arguments through doubles, so a long number can lose "
                        "digits and keys can change order; schema mode keeps both");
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
    return tenon_json_array_of_one(
        decoder->arena,
        assistant_message(decoder->arena, reply->text, reply->tool_calls, reply->tool_call_count));
}

/* A model without vision answers as if the images were not there. */
static bool probe(tenon_http_request *out, tenon_arena *arena,
                  const tenon_conversation *conversation)
{
    size_t images = 0;
    for (size_t i = 0; i < conversation->turn_count; i++)
        images += conversation->turns[i].attachment_count;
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
    .add_answer = tenon_chat_add_answer,
    .add_call = add_call,
    .add_results = add_results,
    .build = build,
    .frame = tenon_frame_text,
    .decode = decode,
    .conclude = conclude,
    .replay = replay,
    .finish_reason_is_optional = true,
    .fetch_command = "ollama pull",
    .probe = probe,
    .read_probe = read_probe,
    .listing = {.path = "/api/tags", .list = "models", .name = "name", .can_chat = can_chat},
    .test_envelope = &test_envelope,
};
