/* Google's Gemini API: generateContent. */
#include "catalog/dialect.h"
#include "wire/adapter.h"

/* What the API takes in place of a signature on a call that the model did not make. */
#define NO_SIGNATURE "skip_thought_signature_validator"

static tenon_json text_part(tenon_arena *arena, tenon_str text)
{
    return TENON_OBJECT(arena, {"text", tenon_json_borrow(text)});
}

static tenon_json file_part(const tenon_encoder *encoder, const tenon_attachment *file)
{
    tenon_arena *arena = encoder->arena;
    tenon_json data = TENON_OBJECT(arena, {"mimeType", tenon_json_literal(file->media_type)},
                                   {"data", tenon_encoder_base64(encoder, file)});
    return TENON_OBJECT(arena, {"inlineData", data});
}

static void add_user(tenon_encoder *encoder, const tenon_turn *turn)
{
    tenon_json parts = tenon_encoder_parts(encoder, turn, file_part, NULL);
    tenon_encoder_add(encoder, tenon_parts_message(encoder->arena, "user", parts));
}

static const char *const signature_keys[] = {"thoughtSignature", NULL};
static const char *const thought_keys[] = {"text", "thought", "thoughtSignature", NULL};

static tenon_json call_part(tenon_arena *arena, const tenon_tool_call *call, bool is_first)
{
    tenon_json function = TENON_OBJECT(arena, {"id", tenon_json_literal(call->id)},
                                       {"name", tenon_json_literal(call->name)},
                                       {"args", tenon_json_parse_or_null(arena, call->arguments)});
    /* Only the first call of a turn must be signed. The model's own signature replaces this one. */
    return TENON_OBJECT(arena, {"functionCall", function},
                        {"thoughtSignature", tenon_json_literal(is_first ? NO_SIGNATURE : NULL)});
}

static void add_assistant(tenon_encoder *encoder, const tenon_turn_parts *given)
{
    tenon_arena *arena = encoder->arena;
    tenon_json parts = tenon_json_array();
    size_t calls = 0;
    for (size_t i = 0; i < given->count; i++) {
        const tenon_turn_part *item = &given->items[i];
        tenon_json part = tenon_json_object();
        if (item->kind == TENON_BLOCK_TEXT)
            part = text_part(arena, item->text);
        else if (item->kind == TENON_BLOCK_CALL)
            part = call_part(arena, item->call, calls++ == 0);
        tenon_reasoning_state_copy(arena, &part, item->state,
                                   item->kind == TENON_BLOCK_OTHER ? thought_keys : signature_keys);
        if (part.len > 0)
            tenon_json_append(arena, &parts, part);
    }
    if (parts.len > 0) /* the API refuses an empty turn */
        tenon_encoder_add(encoder, tenon_parts_message(arena, "model", parts));
}

static void add_results(tenon_encoder *encoder, const tenon_tool_result *results, size_t count)
{
    tenon_arena *arena = encoder->arena;
    tenon_json parts = tenon_json_array();
    for (size_t i = 0; i < count; i++) {
        tenon_json response = TENON_OBJECT(
            arena, {results[i].is_error ? "error" : "output", tenon_json_borrow(results[i].text)});
        tenon_json result =
            TENON_OBJECT(arena, {"id", tenon_json_literal(results[i].call_id)},
                         {"name", tenon_json_literal(results[i].name)}, {"response", response});
        tenon_json_append(arena, &parts, TENON_OBJECT(arena, {"functionResponse", result}));
    }
    tenon_encoder_add(encoder, tenon_parts_message(arena, "user", parts));
}

static const char *path_of(tenon_arena *arena, const tenon_conversation *conversation)
{
    static const char unescaped[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-._~";
    const char *name = conversation->model->name;
    if (strncmp(name, "models/", strlen("models/")) == 0) /* as the API lists them */
        name += strlen("models/");
    tenon_buf path = TENON_BUF_INIT;
    tenon_buf_puts(&path, "/v1beta/models/");
    for (; *name; name++) {
        if (strchr(unescaped, *name))
            tenon_buf_putc(&path, *name);
        else
            tenon_buf_printf(&path, "%%%02X", (unsigned char)*name);
    }
    tenon_buf_puts(&path, tenon_wire_streams(conversation) ? ":streamGenerateContent?alt=sse"
                                                           : ":generateContent");
    return tenon_buf_finish(&path, arena).ptr;
}

static tenon_json thinking_config(const tenon_encoder *encoder)
{
    tenon_json effort = tenon_encoder_param(encoder, "reasoning_effort");
    if (effort.type != TENON_JSON_STRING)
        return tenon_json_null();
    tenon_buf level = TENON_BUF_INIT;
    for (const char *c = effort.text; *c; c++)
        tenon_buf_putc(&level, (char)(*c >= 'a' && *c <= 'z' ? *c - 'a' + 'A' : *c));
    const char *upper = tenon_buf_finish(&level, encoder->arena).ptr;
    return TENON_OBJECT(encoder->arena, {"thinkingLevel", tenon_json_literal(upper)});
}

static tenon_json generation_config(const tenon_encoder *encoder)
{
    tenon_arena *arena = encoder->arena;
    const tenon_conversation *conversation = encoder->conversation;
    tenon_json config = TENON_OBJECT(
        arena, {"maxOutputTokens", tenon_json_integer(arena, encoder->max_output_tokens)},
        {"temperature", tenon_encoder_param(encoder, "temperature")},
        {"topP", tenon_encoder_param(encoder, "top_p")},
        {"seed", tenon_encoder_param(encoder, "seed")},
        {"responseLogprobs", tenon_encoder_param(encoder, "logprobs")},
        {"logprobs", tenon_encoder_param(encoder, "top_logprobs")},
        {"thinkingConfig", thinking_config(encoder)});
    /* The API refuses a format beside a forced call, and such a reply has no text for it. */
    tenon_tool_choice_kind choice = encoder->choice.kind;
    if (encoder->tool_count > 0 &&
        (choice == TENON_CHOICE_REQUIRED || choice == TENON_CHOICE_NAMED))
        return config;
    if (conversation->mode & (TENON_MODE_SCHEMA | TENON_MODE_JSON))
        tenon_json_set(arena, &config, "responseMimeType", tenon_json_literal("application/json"));
    if (conversation->mode == TENON_MODE_SCHEMA)
        tenon_json_set(arena, &config,
                       conversation->dialect->openapi ? "responseSchema" : "responseJsonSchema",
                       *conversation->schema);
    return config;
}

/* NULL for the API's default, which is AUTO. */
static const char *calling_mode(const tenon_encoder *encoder)
{
    if (encoder->choice.kind != TENON_CHOICE_AUTO)
        return encoder->choice.kind == TENON_CHOICE_NONE ? "NONE" : "ANY";
    bool strict = encoder->conversation->tool_count > 0 && tenon_encoder_tools_are_strict(encoder);
    return strict ? "VALIDATED" : NULL;
}

static void put_tools(tenon_encoder *encoder)
{
    tenon_arena *arena = encoder->arena;
    tenon_json functions = tenon_json_array();
    for (size_t i = 0; i < encoder->tool_count; i++) {
        const tenon_offered_tool *tool = &encoder->tools[i];
        tenon_json_append(
            arena, &functions,
            TENON_OBJECT(
                arena, {"name", tenon_json_literal(tool->name)},
                {"description", tenon_json_borrow(tool->description)},
                {tool->dialect->openapi ? "parameters" : "parametersJsonSchema", *tool->schema}));
    }
    tenon_encoder_put(
        encoder, "tools",
        tenon_json_array_of_one(arena, TENON_OBJECT(arena, {"functionDeclarations", functions})));
    const char *mode = calling_mode(encoder);
    if (!mode)
        return;
    tenon_json calling = TENON_OBJECT(arena, {"mode", tenon_json_literal(mode)});
    if (encoder->choice.kind == TENON_CHOICE_NAMED)
        tenon_json_set(arena, &calling, "allowedFunctionNames",
                       tenon_json_array_of_one(arena, tenon_json_literal(encoder->choice.name)));
    tenon_encoder_put(encoder, "toolConfig",
                      TENON_OBJECT(arena, {"functionCallingConfig", calling}));
}

static void build(tenon_encoder *encoder, tenon_http_request *request)
{
    tenon_arena *arena = encoder->arena;
    const tenon_conversation *conversation = encoder->conversation;
    request->path = path_of(arena, conversation);
    if (encoder->system.len > 0) {
        tenon_json parts = tenon_json_array_of_one(arena, text_part(arena, encoder->system));
        tenon_encoder_put(encoder, "systemInstruction", tenon_parts_message(arena, NULL, parts));
    }
    tenon_encoder_put(encoder, "contents", encoder->messages);
    tenon_encoder_put(encoder, "generationConfig", generation_config(encoder));
    if (encoder->tool_count > 0)
        put_tools(encoder);
}

/* Counts are running totals that a later chunk may omit, so the latest of each is kept. */
static void read_usage(tenon_decoder *decoder, const tenon_json *counts)
{
    tenon_usage *usage = &decoder->reply.usage;
    int64_t prompt = usage->input_tokens - decoder->tool_prompt_tokens;
    int64_t visible = usage->output_tokens - usage->reasoning_tokens;
    tenon_decoder_count(decoder, &prompt, tenon_json_get(counts, "promptTokenCount"));
    tenon_decoder_count(decoder, &decoder->tool_prompt_tokens,
                        tenon_json_get(counts, "toolUsePromptTokenCount"));
    tenon_decoder_count(decoder, &usage->cached_input_tokens,
                        tenon_json_get(counts, "cachedContentTokenCount"));
    tenon_decoder_count(decoder, &visible, tenon_json_get(counts, "candidatesTokenCount"));
    tenon_decoder_count(decoder, &usage->reasoning_tokens,
                        tenon_json_get(counts, "thoughtsTokenCount"));
    usage->input_tokens = prompt + decoder->tool_prompt_tokens;
    usage->output_tokens = visible + usage->reasoning_tokens;
}

/* For the replay, a stream's pieces of text are joined again. A signed part must stay as it came.
 */
static void keep_part(tenon_decoder *decoder, const tenon_json *part, bool thought)
{
    const tenon_json *text = tenon_json_get(part, "text");
    bool plain = text && !tenon_json_get(part, "thoughtSignature");
    if (plain && text->len == 0)
        return;
    enum {
        WHOLE_PART,
        TEXT_RUN,
        THOUGHT_RUN
    } run = WHOLE_PART;
    if (plain)
        run = thought ? THOUGHT_RUN : TEXT_RUN;
    size_t count = decoder->blocks.count;
    tenon_block *block = count ? decoder->blocks.items[count - 1] : NULL;
    const tenon_json *call = tenon_json_at_path(part, "functionCall");
    if (!plain || !block || block->index != run) {
        block = tenon_decoder_open(decoder, call ? TENON_BLOCK_CALL : TENON_BLOCK_OTHER, run);
        if (!block)
            return;
        tenon_decoder_keep_original(decoder, block, part, plain && !call);
    }
    tenon_json no_arguments = tenon_json_object();
    const tenon_json *arguments = tenon_json_at_path(call, "args");
    if (call)
        tenon_decoder_add_to_call(decoder, block, tenon_json_get(call, "id"),
                                  tenon_json_get(call, "name"),
                                  arguments ? arguments : &no_arguments);
    else if (plain)
        tenon_buf_add(&block->content, tenon_json_text(text));
}

static void read_candidate(tenon_decoder *decoder, const tenon_json *candidate)
{
    const tenon_json *parts = tenon_json_at_path(candidate, "content.parts");
    for (size_t i = 0; i < tenon_json_count(parts); i++) {
        const tenon_json *part = tenon_json_at(parts, i);
        bool thought = tenon_json_is_true(tenon_json_get(part, "thought"));
        if (thought)
            tenon_decoder_add_reasoning(decoder, tenon_json_get(part, "text"));
        else
            tenon_decoder_add_text(decoder, tenon_json_get(part, "text"));
        if (part->type == TENON_JSON_OBJECT)
            keep_part(decoder, part, thought);
    }
    const tenon_json *chosen = tenon_json_at_path(candidate, "logprobsResult.chosenCandidates");
    const tenon_json *top = tenon_json_at_path(candidate, "logprobsResult.topCandidates");
    for (size_t i = 0; i < tenon_json_count(chosen); i++)
        tenon_decoder_add_token(decoder, tenon_json_at(chosen, i),
                                tenon_json_get(tenon_json_at(top, i), "candidates"));
    tenon_decoder_set_finish(decoder, tenon_json_get(candidate, "finishReason"));
    tenon_decoder_copy_text(decoder, &decoder->detail, tenon_json_get(candidate, "finishMessage"));
    const tenon_json *ratings = tenon_json_get(candidate, "safetyRatings");
    for (size_t i = 0; i < tenon_json_count(ratings); i++) {
        const tenon_json *rating = tenon_json_at(ratings, i);
        if (tenon_json_is_true(tenon_json_get(rating, "blocked")))
            tenon_decoder_fail(decoder, TENON_FAILURE_CONTENT_FILTERED,
                               tenon_json_cstr(tenon_json_get(rating, "category")));
    }
}

static void decode(tenon_decoder *decoder, const tenon_json *event)
{
    tenon_reply *reply = &decoder->reply;
    const tenon_json *candidates = tenon_json_get(event, "candidates");
    const tenon_json *counts = tenon_json_get(event, "usageMetadata");
    const tenon_json *feedback = tenon_json_get(event, "promptFeedback");
    decoder->recognised |= candidates || counts || feedback;
    tenon_decoder_copy_text(decoder, &reply->response_id, tenon_json_get(event, "responseId"));
    tenon_decoder_copy_text(decoder, &reply->response_model, tenon_json_get(event, "modelVersion"));
    read_usage(decoder, counts);
    read_candidate(decoder, tenon_json_at(candidates, 0));
    if (tenon_json_text(tenon_json_get(feedback, "blockReason")).len > 0) {
        tenon_decoder_set_finish(decoder, tenon_json_get(feedback, "blockReason"));
        const char *words = tenon_json_cstr(tenon_json_get(feedback, "blockReasonMessage"));
        tenon_decoder_fail(decoder, TENON_FAILURE_CONTENT_FILTERED,
                           words ? words : reply->finish_reason);
        decoder->closed = true;
    }
    /* There is no closing event, and counts can still follow the finish reason. */
    decoder->whole = decoder->framer.framing == TENON_FRAMING_VALUES && decoder->events == 1 &&
                     !tenon_wire_streams(decoder->conversation);
    decoder->ended = reply->finish_reason || decoder->whole;
}

static void conclude(tenon_decoder *decoder)
{
    if (!decoder->reply.finish_reason && decoder->blocks.count == 0 &&
        decoder->framer.framing == TENON_FRAMING_VALUES)
        tenon_decoder_fail(decoder, TENON_FAILURE_EMPTY_REPLY, NULL);
}

static tenon_json replay(tenon_decoder *decoder)
{
    tenon_arena *arena = decoder->arena;
    tenon_json parts = tenon_json_array();
    for (size_t i = 0; i < decoder->blocks.count; i++) {
        const tenon_block *block = decoder->blocks.items[i];
        tenon_json part = block->original;
        if (block->kind == TENON_BLOCK_OTHER && block->content.len > 0)
            tenon_json_set(arena, &part, "text", tenon_decoder_string(&block->content));
        if (block->kind != TENON_BLOCK_TEXT)
            tenon_json_append(arena, &parts, part);
    }
    return tenon_json_array_of_one(arena, tenon_parts_message(arena, "model", parts));
}

static bool is_thought(const tenon_block *block)
{
    return tenon_json_is_true(tenon_json_get(&block->original, "thought"));
}

/* The text is one block, and the parts that it came in are others. It takes their signature. */
static tenon_json state_of(tenon_decoder *decoder, const tenon_block *block)
{
    tenon_json state = tenon_json_object();
    for (size_t i = 0; block->kind == TENON_BLOCK_TEXT && i < decoder->blocks.count; i++) {
        const tenon_block *part = decoder->blocks.items[i];
        if (part->kind == TENON_BLOCK_OTHER && !is_thought(part))
            tenon_reasoning_state_copy(decoder->arena, &state, &part->original, signature_keys);
    }
    if (block->kind == TENON_BLOCK_CALL)
        tenon_reasoning_state_copy(decoder->arena, &state, &block->original, signature_keys);
    else if (is_thought(block) && tenon_json_get(&block->original, "thoughtSignature"))
        tenon_reasoning_state_copy(decoder->arena, &state, &block->original, thought_keys);
    return state;
}

/* The API reads each name in snake case too. */
static const char *const reserved[] = {
    "/contents",
    "/systemInstruction",
    "/system_instruction",
    "/toolConfig/functionCallingConfig",
    "/toolConfig/function_calling_config",
    "/tool_config",
    "/generation_config",
    "/generationConfig/candidateCount",
    "/generationConfig/candidate_count",
    "/generationConfig/maxOutputTokens",
    "/generationConfig/max_output_tokens",
    "/generationConfig/responseMimeType",
    "/generationConfig/response_mime_type",
    "/generationConfig/responseSchema",
    "/generationConfig/response_schema",
    "/generationConfig/responseJsonSchema",
    "/generationConfig/response_json_schema",
    "/generationConfig/responseFormat",
    "/generationConfig/response_format",
    NULL,
};

/* The templates of the test replies, which wire/envelope.h explains. */
#define GEMINI(part, rest)                                                                         \
    "{'candidates':[{'index':0,'content':{'role':'model','parts':[" part "]}" rest "}],"           \
    "'modelVersion':'m'}"
#define GEMINI_END ",'finishReason':'$R'"

static const tenon_envelope test_envelope = {
    .stream_type = TENON_SSE,
    .whole = GEMINI("$P", GEMINI_END),
    .text = {"{'text':$T}", TENON_SSE_DATA(GEMINI("{'text':$1}", ""))
                                TENON_SSE_DATA(GEMINI("{'text':$2}", GEMINI_END))},
    .call = {"{'functionCall':{'name':$N,'args':$V}}", TENON_SSE_DATA(GEMINI("$P", GEMINI_END))},
    .reasons = {"STOP", "MAX_TOKENS", "SAFETY"},
    .call_reason = "STOP",
};

const tenon_adapter tenon_adapter_gemini = {
    .name = "gemini",
    .version = "gemini/1",
    .operation_name = "generate_content",
    .modes = TENON_MODES_ALL,
    .reserved = reserved,
    .add_user = add_user,
    .add_assistant = add_assistant,
    .add_results = add_results,
    .build = build,
    .gives_logprobs = true,
    .call_id_rule = TENON_CALL_ID_WORD,
    .results_flag_errors = true,
    .frame = tenon_frame_text,
    .decode = decode,
    .conclude = conclude,
    .replay = replay,
    .state_of = state_of,
    .listing = {.path = "/v1beta/models?pageSize=1000",
                .list = "models",
                .name = "name",
                .name_prefix = "models/",
                .more = "nextPageToken"},
    .test_envelope = &test_envelope,
};
