/* OpenAI's Responses API. */
#include "wire/chat.h"

enum {
    LEAST_OUTPUT_TOKENS = 16
};

static int64_t token_cap(const tenon_conversation *conversation)
{
    int64_t cap = tenon_wire_token_cap(conversation);
    return cap < LEAST_OUTPUT_TOKENS ? LEAST_OUTPUT_TOKENS : cap;
}

static tenon_json attachment_part(const tenon_encoder *encoder, const tenon_attachment *attachment)
{
    tenon_json url = tenon_encoder_data_url(encoder, attachment);
    if (tenon_attachment_is_pdf(attachment))
        return TENON_OBJECT(encoder->arena, {"type", tenon_json_literal("input_file")},
                            {"filename", tenon_encoder_file_name(attachment)}, {"file_data", url});
    bool detail = encoder->conversation->model->quirks.image_detail;
    return TENON_OBJECT(encoder->arena, {"type", tenon_json_literal("input_image")},
                        {"image_url", url},
                        {"detail", detail ? tenon_json_literal("auto") : tenon_json_null()});
}

static void add_user(tenon_encoder *encoder, const tenon_turn *turn)
{
    if (turn->attachment_count == 0)
        tenon_encoder_add_text(encoder, "user", turn->text);
    else
        tenon_encoder_add_parts(encoder, turn, attachment_part, "input_text");
}

static const char *const reasoning_keys[] = {"type",    "id", "summary", "encrypted_content",
                                             "content", NULL};

static bool is_reasoning(const tenon_json *item)
{
    return tenon_json_is_text(tenon_json_get(item, "type"), "reasoning");
}

/* With an id, a message must have the form in which the API wrote it. */
static tenon_json message_item(const tenon_encoder *encoder, tenon_str text,
                               const tenon_json *state, bool with_id)
{
    tenon_arena *arena = encoder->arena;
    tenon_json item = TENON_OBJECT(arena, {"role", tenon_json_literal("assistant")},
                                   {"content", tenon_encoder_string(text)},
                                   {"phase", tenon_json_or_null(tenon_json_get(state, "phase"))});
    if (with_id) {
        tenon_json part = tenon_encoder_text_part(encoder, "output_text", text);
        tenon_json_set(arena, &part, "annotations", tenon_json_array());
        tenon_json_set(arena, &item, "content", tenon_json_array_of_one(arena, part));
        tenon_json_set(arena, &item, "type", tenon_json_literal("message"));
        tenon_json_set(arena, &item, "status", tenon_json_literal("completed"));
    }
    return item;
}

static tenon_json item_of(const tenon_encoder *encoder, const tenon_turn_part *part, bool with_id)
{
    tenon_arena *arena = encoder->arena;
    const tenon_tool_call *call = part->call;
    tenon_json item;
    if (call)
        item = TENON_OBJECT(arena, {"type", tenon_json_literal("function_call")},
                            {"call_id", tenon_json_literal(call->id)},
                            {"name", tenon_json_literal(call->name)},
                            {"arguments", tenon_encoder_string(call->arguments)},
                            {"thought_signature",
                             tenon_json_or_null(tenon_json_get(part->state, "thought_signature"))});
    else if (part->kind == TENON_BLOCK_TEXT)
        item = message_item(encoder, part->text, part->state, with_id);
    else
        item = message_item(encoder, tenon_json_text(tenon_json_get(part->state, "commentary")),
                            part->state, with_id);
    if (with_id)
        tenon_json_set(arena, &item, "id", *tenon_json_get(part->state, "id"));
    return item;
}

/* The API refuses reasoning without the item that followed it, and that item's id without the
 * reasoning. So unless the turn is as the model wrote it, both are left out. */
static bool can_send_reasoning(const tenon_turn_parts *parts)
{
    bool any = false;
    for (size_t i = 0; i < parts->count; i++) {
        if (!is_reasoning(parts->items[i].state))
            continue;
        const char *next = tenon_json_cstr(tenon_json_get(parts->items[i].state, "next"));
        if (!next || i + 1 == parts->count ||
            !tenon_json_is_text(tenon_json_get(parts->items[i + 1].state, "id"), next))
            return false;
        any = true;
    }
    return any;
}

static void add_assistant(tenon_encoder *encoder, const tenon_turn_parts *parts)
{
    bool reasons = can_send_reasoning(parts);
    for (size_t i = 0; i < parts->count; i++) {
        const tenon_turn_part *part = &parts->items[i];
        if (part->kind != TENON_BLOCK_OTHER || !is_reasoning(part->state)) {
            bool with_id = reasons && tenon_json_at_path(part->state, "id");
            tenon_encoder_add(encoder, item_of(encoder, part, with_id));
        } else if (reasons) {
            tenon_json item = tenon_json_object();
            tenon_reasoning_state_copy(encoder->arena, &item, part->state, reasoning_keys);
            tenon_encoder_add(encoder, item);
        }
    }
}

static void add_results(tenon_encoder *encoder, const tenon_tool_result *results, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const tenon_turn content = {.text = results[i].text,
                                    .attachments = results[i].attachments,
                                    .attachment_count = results[i].attachment_count};
        tenon_json output =
            content.attachment_count > 0
                ? tenon_encoder_parts(encoder, &content, attachment_part, "input_text")
                : tenon_encoder_string(content.text);
        tenon_encoder_add(
            encoder,
            TENON_OBJECT(encoder->arena, {"type", tenon_json_literal("function_call_output")},
                         {"call_id", tenon_json_literal(results[i].call_id)}, {"output", output}));
    }
}

static void put_tools(tenon_encoder *encoder)
{
    tenon_arena *arena = encoder->arena;
    tenon_json function = tenon_json_literal("function");
    tenon_json tools = tenon_json_array();
    for (size_t i = 0; i < encoder->tool_count; i++) {
        const tenon_offered_tool *tool = &encoder->tools[i];
        tenon_json_append(arena, &tools,
                          TENON_OBJECT(arena, {"type", function},
                                       {"name", tenon_json_literal(tool->name)},
                                       {"description", tenon_encoder_description(tool)},
                                       {"parameters", *tool->schema},
                                       {"strict", tenon_json_boolean(tool->strict)}));
    }
    tenon_encoder_put(encoder, "tools", tools);
    if (encoder->choice.kind == TENON_CHOICE_NAMED)
        tenon_encoder_put(encoder, "tool_choice",
                          TENON_OBJECT(arena, {"type", function},
                                       {"name", tenon_json_literal(encoder->choice.name)}));
    else if (encoder->choice.kind != TENON_CHOICE_AUTO)
        tenon_encoder_put(encoder, "tool_choice", tenon_chat_choice_word(encoder->choice.kind));
    tenon_chat_put_single_call(encoder);
}

static void put_include(tenon_encoder *encoder)
{
    const tenon_quirks *quirks = encoder->quirks;
    tenon_json names = tenon_json_array();
    if (tenon_encoder_param(encoder, "logprobs").type != TENON_JSON_NULL)
        tenon_json_append(encoder->arena, &names,
                          tenon_json_literal("message.output_text.logprobs"));
    /* A model that has no efforts does not reason, and refuses this. */
    if (encoder->conversation->tool_count > 0 && quirks->takes_output_items && quirks->efforts)
        tenon_json_append(encoder->arena, &names,
                          tenon_json_literal("reasoning.encrypted_content"));
    if (names.len > 0)
        tenon_encoder_put(encoder, "include", names);
}

static void put_mode(tenon_encoder *encoder)
{
    tenon_arena *arena = encoder->arena;
    const tenon_conversation *conversation = encoder->conversation;
    const tenon_quirks *quirks = &conversation->model->quirks;
    tenon_json name = tenon_json_literal(conversation->name);
    tenon_json strict = tenon_json_boolean(conversation->strict);
    if (encoder->tool_count > 0)
        put_tools(encoder);
    if (conversation->mode == TENON_MODE_SCHEMA &&
        tenon_str_is(tenon_str_of(quirks->schema_field), "response_format")) {
        tenon_json schema = TENON_OBJECT(arena, {"name", name}, {"schema", *conversation->schema},
                                         {"strict", strict});
        tenon_encoder_put(encoder, "response_format",
                          TENON_OBJECT(arena, {"type", tenon_json_literal("json_schema")},
                                       {"json_schema", schema}));
    } else if (conversation->mode & (TENON_MODE_SCHEMA | TENON_MODE_JSON)) {
        tenon_json format =
            conversation->mode == TENON_MODE_JSON
                ? TENON_OBJECT(arena, {"type", tenon_json_literal("json_object")})
                : TENON_OBJECT(arena, {"type", tenon_json_literal("json_schema")}, {"name", name},
                               {"schema", *conversation->schema}, {"strict", strict});
        tenon_encoder_put(encoder, "text", TENON_OBJECT(arena, {"format", format}));
    }
}

static void build(tenon_encoder *encoder, tenon_http_request *request)
{
    tenon_arena *arena = encoder->arena;
    const tenon_conversation *conversation = encoder->conversation;
    request->path = "/responses";
    if (encoder->max_output_tokens < LEAST_OUTPUT_TOKENS)
        tenon_notes_add(encoder->warnings, arena, "max_output_tokens_raised", TENON_STR(""),
                        "max_output_tokens was sent as %d, the least that %s takes",
                        LEAST_OUTPUT_TOKENS, conversation->model->id);
    encoder->max_output_tokens = token_cap(conversation);
    encoder->body =
        TENON_OBJECT(arena, {"model", tenon_json_literal(conversation->model->name)},
                     {"input", encoder->messages},
                     {"max_output_tokens", tenon_json_integer(arena, encoder->max_output_tokens)},
                     {"store", tenon_json_boolean(false)},
                     {"temperature", tenon_encoder_param(encoder, "temperature")},
                     {"top_p", tenon_encoder_param(encoder, "top_p")});
    tenon_json effort = tenon_encoder_param(encoder, "reasoning_effort");
    if (effort.type != TENON_JSON_NULL)
        tenon_encoder_put(encoder, "reasoning", TENON_OBJECT(arena, {"effort", effort}));
    put_include(encoder);
    tenon_encoder_put(encoder, "top_logprobs", tenon_encoder_param(encoder, "top_logprobs"));
    put_mode(encoder);
    if (encoder->stream)
        tenon_encoder_put(encoder, "stream", tenon_json_boolean(true));
}

static void add_text(tenon_decoder *decoder, tenon_block *block, const tenon_json *text)
{
    if (block->kind != TENON_BLOCK_TEXT || tenon_json_text(text).len == 0)
        return;
    tenon_decoder_choose_text(decoder, block);
    tenon_buf_add(&block->content, tenon_json_text(text));
}

static tenon_block *read_item(tenon_decoder *decoder, const tenon_json *item, int64_t index)
{
    const tenon_json *type = tenon_json_get(item, "type");
    tenon_block_kind kind = TENON_BLOCK_OTHER;
    if (tenon_json_is_text(type, "function_call"))
        kind = TENON_BLOCK_CALL;
    else if (tenon_json_is_text(type, "message") &&
             (decoder->conversation->plain_text ||
              !tenon_json_is_text(tenon_json_get(item, "phase"), "commentary")))
        kind = TENON_BLOCK_TEXT;
    tenon_block *block = tenon_decoder_open(decoder, kind, index);
    if (kind == TENON_BLOCK_CALL)
        tenon_decoder_add_to_call(decoder, block, tenon_json_get(item, "call_id"),
                                  tenon_json_get(item, "name"), tenon_json_get(item, "arguments"));
    const tenon_json *parts = tenon_json_get(item, "content");
    for (size_t i = 0; block && i < tenon_json_count(parts); i++) {
        const tenon_json *part = tenon_json_at(parts, i);
        const tenon_json *part_type = tenon_json_get(part, "type");
        if (tenon_json_is_text(part_type, "output_text"))
            add_text(decoder, block, tenon_json_get(part, "text"));
        if (tenon_json_is_text(part_type, "reasoning_text"))
            tenon_decoder_add_reasoning(decoder, tenon_json_get(part, "text"));
        if (!tenon_json_is_text(part_type, "refusal"))
            continue;
        tenon_str words = tenon_json_text(tenon_json_get(part, "refusal"));
        tenon_buf_add(&decoder->refusal, words.len ? words : TENON_STR("no reason given"));
    }
    return block;
}

/* Not every host repeats in its final items the tokens that its deltas have listed. */
static void read_tokens(tenon_decoder *decoder, const tenon_json *item)
{
    const tenon_json *parts = tenon_json_get(item, "content");
    for (size_t i = 0; i < tenon_json_count(parts); i++)
        tenon_decoder_add_tokens(decoder, tenon_json_get(tenon_json_at(parts, i), "logprobs"));
}

/* The final list of items replaces what the deltas built, which is usually the same. */
static void read_output(tenon_decoder *decoder, const tenon_json *output)
{
    unsigned revision;
    tenon_str before = tenon_decoder_answer(&revision, decoder);
    bool has_tokens = decoder->tokens.count > 0;
    tenon_decoder_clear(decoder);
    for (size_t i = 0; i < tenon_json_count(output); i++) {
        const tenon_json *item = tenon_json_at(output, i);
        tenon_block *block = read_item(decoder, item, (int64_t)i);
        if (!has_tokens)
            read_tokens(decoder, item);
        /* Nothing is stored, so reasoning that came only as an id cannot be named again. */
        bool only_an_id = is_reasoning(item) && !tenon_json_at_path(item, "encrypted_content") &&
                          tenon_json_count(tenon_json_get(item, "content")) == 0;
        if (block && !only_an_id)
            block->original = tenon_json_copy(decoder->arena, item);
    }
    unsigned unused;
    tenon_str after = tenon_decoder_answer(&unused, decoder);
    bool grown = after.len >= before.len && memcmp(after.ptr, before.ptr, before.len) == 0;
    decoder->revision = grown ? revision : revision + 1;
}

static void read_usage(tenon_decoder *decoder, const tenon_json *counts)
{
    tenon_usage *usage = &decoder->reply.usage;
    tenon_decoder_count(decoder, &usage->input_tokens, tenon_json_at_path(counts, "input_tokens"));
    tenon_decoder_count(decoder, &usage->cached_input_tokens,
                        tenon_json_at_path(counts, "input_tokens_details.cached_tokens"));
    tenon_decoder_count(decoder, &usage->cache_write_tokens,
                        tenon_json_at_path(counts, "input_tokens_details.cache_write_tokens"));
    tenon_decoder_count(decoder, &usage->output_tokens,
                        tenon_json_at_path(counts, "output_tokens"));
    tenon_decoder_count(decoder, &usage->reasoning_tokens,
                        tenon_json_at_path(counts, "output_tokens_details.reasoning_tokens"));
    tenon_decoder_read_cost(decoder, counts);
}

static void read_identity(tenon_decoder *decoder, const tenon_json *response)
{
    tenon_decoder_copy_text(decoder, &decoder->reply.response_id, tenon_json_get(response, "id"));
    tenon_decoder_copy_text(decoder, &decoder->reply.response_model,
                            tenon_json_get(response, "model"));
}

static void read_response(tenon_decoder *decoder, const tenon_json *response)
{
    tenon_reply *reply = &decoder->reply;
    const tenon_json *status = tenon_json_get(response, "status");
    if (tenon_json_count(tenon_json_get(response, "output")) > 0)
        read_output(decoder, tenon_json_get(response, "output"));
    read_identity(decoder, response);
    read_usage(decoder, tenon_json_get(response, "usage"));
    const tenon_json *cause = tenon_json_at_path(response, "incomplete_details.reason");
    /* An incomplete reply stays one, even when tenon does not know the cause that is given. */
    tenon_decoder_set_upstream_finish(decoder, cause);
    tenon_decoder_set_finish(decoder, status);
    if (!tenon_json_is_text(cause, reply->finish_reason ? reply->finish_reason : ""))
        tenon_decoder_copy_text(decoder, &decoder->detail, cause);
    decoder->recognised = decoder->ended = decoder->closed = true;
    if (tenon_json_at_path(response, "error.message") || tenon_json_at_path(response, "error.code"))
        tenon_decoder_error(decoder, response);

    /* Local servers call a reply completed when it ran into the cap. */
    int64_t cap = tenon_wire_index(response, "max_output_tokens", token_cap(decoder->conversation));
    const tenon_usage *usage = &reply->usage;
    if (tenon_json_is_text(status, "completed") && cap > 0 &&
        (usage->output_tokens == cap || usage->output_tokens - usage->reasoning_tokens > cap))
        tenon_decoder_fail(decoder, TENON_FAILURE_TOKEN_LIMIT, NULL);
}

static void read_delta(tenon_decoder *decoder, const tenon_json *event, tenon_block_kind kind)
{
    int64_t index = tenon_wire_index(event, "output_index", 0);
    tenon_block *block = tenon_decoder_find(decoder, index);
    if (!block)
        block = tenon_decoder_open(decoder, kind, index);
    if (!block || block->kind != kind)
        return;
    tenon_decoder_add_tokens(decoder, tenon_json_get(event, "logprobs"));
    if (kind == TENON_BLOCK_TEXT)
        add_text(decoder, block, tenon_json_get(event, "delta"));
    else
        tenon_decoder_add_to_call(decoder, block, NULL, NULL, tenon_json_get(event, "delta"));
}

static void decode(tenon_decoder *decoder, const tenon_json *event)
{
    tenon_str type = tenon_json_text(tenon_json_get(event, "type"));
    decoder->recognised |= tenon_str_starts_with(type, "response.");
    if (tenon_str_is(type, "response.output_text.delta"))
        read_delta(decoder, event, TENON_BLOCK_TEXT);
    else if (tenon_str_is(type, "response.function_call_arguments.delta"))
        read_delta(decoder, event, TENON_BLOCK_CALL);
    else if (tenon_str_is(type, "response.refusal.delta"))
        tenon_buf_add(&decoder->refusal, tenon_json_text(tenon_json_get(event, "delta")));
    else if (tenon_str_is(type, "response.output_item.added"))
        read_item(decoder, tenon_json_get(event, "item"),
                  tenon_wire_index(event, "output_index", 0));
    else if (tenon_str_is(type, "response.created"))
        read_identity(decoder, tenon_json_get(event, "response"));
    else if (tenon_str_is(type, "response.completed") ||
             tenon_str_is(type, "response.incomplete") || tenon_str_is(type, "response.failed"))
        read_response(decoder, tenon_json_get(event, "response"));
    else if (type.len == 0 && (tenon_json_get(event, "output") ||
                               tenon_json_is_text(tenon_json_get(event, "object"), "response")))
        read_response(decoder, event);
}

static tenon_json replay(tenon_decoder *decoder)
{
    tenon_json items = tenon_json_array();
    bool whole = decoder->conversation->model->quirks.takes_output_items;
    for (size_t i = 0; i < decoder->blocks.count; i++) {
        const tenon_block *block = decoder->blocks.items[i];
        if (block->original.type != TENON_JSON_OBJECT)
            continue;
        if (whole) {
            tenon_json_append(decoder->arena, &items, block->original);
        } else if (block->kind == TENON_BLOCK_CALL) {
            static const char *const keys[] = {"type", "call_id", "name", "arguments",
                                               "thought_signature"};
            tenon_json call = tenon_json_object();
            for (size_t k = 0; k < TENON_COUNT(keys); k++)
                if (tenon_json_get(&block->original, keys[k]))
                    tenon_json_set(decoder->arena, &call, keys[k],
                                   *tenon_json_get(&block->original, keys[k]));
            tenon_json_append(decoder->arena, &items, call);
        }
    }
    return items;
}

static bool has_reasoning(const tenon_decoder *decoder)
{
    for (size_t i = 0; i < decoder->blocks.count; i++) {
        if (is_reasoning(&decoder->blocks.items[i]->original))
            return true;
    }
    return false;
}

static tenon_json state_of(tenon_decoder *decoder, const tenon_block *block)
{
    tenon_arena *arena = decoder->arena;
    const tenon_json *item = &block->original;
    tenon_json state = tenon_json_object();
    tenon_reasoning_state_copy(arena, &state, item,
                               (const char *const[]){"thought_signature", NULL});
    if (!decoder->conversation->model->quirks.takes_output_items)
        return state;
    if (is_reasoning(item)) {
        tenon_reasoning_state_copy(arena, &state, item, reasoning_keys);
        const tenon_block *next = tenon_decoder_find(decoder, block->index + 1);
        if (next)
            tenon_json_put_unless_null(arena, &state, "next",
                                       tenon_json_or_null(tenon_json_get(&next->original, "id")));
        return state;
    }
    if (block->kind == TENON_BLOCK_OTHER) {
        /* Commentary beside a structured answer never reaches the caller, so it travels here. */
        const tenon_json *part = tenon_json_at(tenon_json_get(item, "content"), 0);
        if (!tenon_json_get(item, "phase") || !tenon_json_get(part, "text"))
            return tenon_json_null();
        tenon_json_set(arena, &state, "commentary", *tenon_json_get(part, "text"));
    }
    tenon_reasoning_state_copy(
        arena, &state, item,
        (const char *const[]){"phase", has_reasoning(decoder) ? "id" : NULL, NULL});
    return state;
}

static const char *const reserved[] = {
    "/model",       "/input",       "/stream", "/background", "/max_output_tokens",
    "/text/format", "/tool_choice", NULL,
};

/* The templates of the test replies, which wire/envelope.h explains. */
#define RESPONSE                                                                                   \
    "{'id':'resp_1','object':'response','model':'m','status':'$S','incomplete_details':$R,"        \
    "'error':null,'output':[$P],'usage':{'input_tokens':9,'output_tokens':0}}"
#define RESPONSE_ITEM(rest) "{'id':'item_1','status':'$S'," rest "}"
#define RESPONSE_MESSAGE(content)                                                                  \
    RESPONSE_ITEM("'type':'message','role':'assistant','content':[" content "]")
#define RESPONSE_CALL(arguments)                                                                   \
    RESPONSE_ITEM("'type':'function_call','call_id':'call_1','name':$N,'arguments':" arguments)
#define RESPONSE_DELTA(kind, half)                                                                 \
    TENON_SSE_EVENT("response." kind ".delta",                                                     \
                    ",'item_id':'item_1','output_index':0,'content_index':0,'delta':" half)
#define RESPONSE_STREAM(empty_item, kind)                                                          \
    TENON_SSE_EVENT("response.output_item.added", ",'output_index':0,'item':" empty_item)          \
    RESPONSE_DELTA(kind, "$1")                                                                     \
    RESPONSE_DELTA(kind, "$2")                                                                     \
    TENON_SSE_EVENT("response.output_item.done", ",'output_index':0,'item':$P")                    \
    TENON_SSE_EVENT("response.$S", ",'response':" RESPONSE)

static const tenon_envelope test_envelope = {
    .stream_type = TENON_SSE,
    .whole = RESPONSE,
    .text = {RESPONSE_MESSAGE("{'type':'output_text','text':$T,'annotations':[]}"),
             RESPONSE_STREAM(RESPONSE_MESSAGE(""), "output_text")},
    .call = {RESPONSE_CALL("$T"), RESPONSE_STREAM(RESPONSE_CALL("''"), "function_call_arguments")},
    .refusal = {RESPONSE_MESSAGE("{'type':'refusal','refusal':$T}"),
                RESPONSE_STREAM(RESPONSE_MESSAGE(""), "refusal")},
    .reasons = {"null", "{'reason':'max_output_tokens'}", "null"},
    .call_reason = "null",
    .statuses = {"completed", "incomplete", "completed"},
};

const tenon_adapter tenon_adapter_openai_responses = {
    .name = "openai-responses",
    .version = "openai-responses/1",
    .operation_name = "chat",
    .modes = TENON_MODES_ALL,
    .reserved = reserved,
    /* Not `instructions`: JSON mode looks for the word JSON in `input` alone. */
    .add_system = tenon_chat_add_system,
    .add_user = add_user,
    .add_assistant = add_assistant,
    .add_results = add_results,
    .build = build,
    .gives_logprobs = true,
    .call_id_rule = TENON_CALL_ID_WORD,
    .results_hold_files = true,
    .frame = tenon_frame_text,
    .decode = decode,
    .replay = replay,
    .state_of = state_of,
    .listing = {.path = "/models", .list = "data", .name = "id", .more = "has_more"},
    .test_envelope = &test_envelope,
};
