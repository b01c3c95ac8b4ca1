/* Anthropic's Messages API. */
#include "wire/adapter.h"
#include "wire/anthropic_cache.h"

/* The later version of the API is not used, because under it no model takes temperature or top_p.
 */
#define API_VERSION "2023-06-01"

static void add_message(tenon_encoder *encoder, const char *role, tenon_json blocks)
{
    tenon_encoder_add(encoder, TENON_OBJECT(encoder->arena, {"role", tenon_json_literal(role)},
                                            {"content", blocks}));
}

static tenon_json attachment_block(const tenon_encoder *encoder, const tenon_attachment *attachment)
{
    tenon_json source = TENON_OBJECT(encoder->arena, {"type", tenon_json_literal("base64")},
                                     {"media_type", tenon_json_literal(attachment->media_type)},
                                     {"data", tenon_encoder_base64(encoder, attachment)});
    const char *type = tenon_attachment_is_pdf(attachment) ? "document" : "image";
    return TENON_OBJECT(encoder->arena, {"type", tenon_json_literal(type)}, {"source", source},
                        {"cache_control", tenon_json_or_null(attachment->cache_control)});
}

static tenon_json blocks_of(const tenon_encoder *encoder, const tenon_turn *turn)
{
    tenon_json blocks = tenon_json_array();
    for (size_t i = 0; i < turn->attachment_count; i++)
        tenon_json_append(encoder->arena, &blocks,
                          attachment_block(encoder, &turn->attachments[i]));
    tenon_anthropic_add_text(encoder, &blocks, turn->text, &turn->marks);
    if (blocks.len == 0)
        tenon_json_append(encoder->arena, &blocks,
                          tenon_encoder_text_part(encoder, "text", turn->text));
    return blocks;
}

static void add_user(tenon_encoder *encoder, const tenon_turn *turn)
{
    add_message(encoder, "user", blocks_of(encoder, turn));
}

static bool is_thinking(const tenon_json *block)
{
    const tenon_json *type = tenon_json_get(block, "type");
    return tenon_json_is_text(type, "thinking") || tenon_json_is_text(type, "redacted_thinking");
}

static tenon_json call_block(tenon_arena *arena, const tenon_tool_call *call)
{
    return TENON_OBJECT(arena, {"type", tenon_json_literal("tool_use")},
                        {"id", tenon_json_literal(call->id)},
                        {"name", tenon_json_literal(call->name)},
                        {"input", tenon_json_parse_or_null(arena, call->arguments)},
                        {"cache_control", tenon_json_or_null(call->cache_control)});
}

static void add_assistant(tenon_encoder *encoder, const tenon_turn_parts *parts)
{
    tenon_arena *arena = encoder->arena;
    tenon_json blocks = tenon_json_array();
    for (size_t i = 0; i < parts->count; i++) {
        const tenon_turn_part *part = &parts->items[i];
        if (part->kind == TENON_BLOCK_TEXT)
            tenon_anthropic_add_text(encoder, &blocks, part->text, &part->marks);
        else if (part->kind == TENON_BLOCK_CALL)
            tenon_json_append(arena, &blocks, call_block(arena, part->call));
        else if (is_thinking(part->state))
            tenon_json_append(arena, &blocks, *part->state);
    }
    /* The API refuses a turn that is empty, or that ends with thinking. */
    while (blocks.len > 0 && is_thinking(&blocks.items[blocks.len - 1]))
        blocks.len--;
    if (blocks.len > 0)
        add_message(encoder, "assistant", blocks);
}

static tenon_json result_content(const tenon_encoder *encoder, const tenon_tool_result *result)
{
    if (result->attachment_count > 0)
        return blocks_of(encoder, &(tenon_turn){.text = result->text,
                                                .attachments = result->attachments,
                                                .attachment_count = result->attachment_count});
    /* The API refuses an error with no words. */
    bool is_blank_error = result->is_error && tenon_str_trim(result->text).len == 0;
    return tenon_encoder_string(is_blank_error ? TENON_STR("Error") : result->text);
}

static void add_results(tenon_encoder *encoder, const tenon_tool_result *results, size_t count)
{
    tenon_arena *arena = encoder->arena;
    tenon_json blocks = tenon_json_array();
    for (size_t i = 0; i < count; i++)
        tenon_json_append(
            arena, &blocks,
            TENON_OBJECT(arena, {"type", tenon_json_literal("tool_result")},
                         {"tool_use_id", tenon_json_literal(results[i].call_id)},
                         {"is_error", tenon_json_boolean(results[i].is_error)},
                         {"content", result_content(encoder, &results[i])},
                         {"cache_control", tenon_json_or_null(results[i].cache_control)}));
    add_message(encoder, "user", blocks);
}

static void put_system(tenon_encoder *encoder)
{
    tenon_json system = tenon_json_array();
    tenon_anthropic_add_text(encoder, &system, encoder->system,
                             &encoder->conversation->system_marks);
    tenon_anthropic_mark_prefix(encoder, &system);
    if (system.len > 0)
        tenon_encoder_put(encoder, "system", system);
}

static tenon_json true_or_null(bool value)
{
    return value ? tenon_json_boolean(true) : tenon_json_null();
}

static void put_tools(tenon_encoder *encoder)
{
    static const char *const types[] = {[TENON_CHOICE_AUTO] = "auto",
                                        [TENON_CHOICE_REQUIRED] = "any",
                                        [TENON_CHOICE_NONE] = "none",
                                        [TENON_CHOICE_NAMED] = "tool"};
    tenon_arena *arena = encoder->arena;
    const tenon_tool_choice *choice = &encoder->choice;
    tenon_json tools = tenon_json_array();
    for (size_t i = 0; i < encoder->tool_count; i++) {
        const tenon_offered_tool *tool = &encoder->tools[i];
        tenon_json_append(arena, &tools,
                          TENON_OBJECT(arena, {"name", tenon_json_literal(tool->name)},
                                       {"description", tenon_encoder_description(tool)},
                                       {"input_schema", *tool->schema},
                                       {"strict", true_or_null(tool->strict)},
                                       {"cache_control", tenon_json_or_null(tool->cache_control)}));
    }
    const char *name = choice->kind == TENON_CHOICE_NAMED ? choice->name : NULL;
    bool single = choice->single_call && choice->kind != TENON_CHOICE_NONE;
    tenon_encoder_put(encoder, "tools", tools);
    tenon_encoder_put(encoder, "tool_choice",
                      TENON_OBJECT(arena, {"type", tenon_json_literal(types[choice->kind])},
                                   {"name", tenon_json_literal(name)},
                                   {"disable_parallel_tool_use", true_or_null(single)}));
}

static bool starts_with(const tenon_json *message, const char *type)
{
    const tenon_json *first = tenon_json_at(tenon_json_get(message, "content"), 0);
    return tenon_json_is_text(tenon_json_get(first, "type"), type);
}

/* Whether the conversation ends within a run of tool calls that did not begin with thinking. */
static bool continues_without_thinking(const tenon_json *messages)
{
    const tenon_json *opening = NULL;
    bool answered = false;
    for (size_t i = messages->len; i-- > 0;) {
        const tenon_json *message = &messages->items[i];
        if (!tenon_json_is_text(tenon_json_get(message, "role"), "assistant")) {
            answered |= starts_with(message, "tool_result");
        } else if (answered) {
            opening = message;
            answered = false;
        } else {
            break;
        }
    }
    return opening && !is_thinking(tenon_json_at(tenon_json_get(opening, "content"), 0));
}

/* Thinking on a budget has conditions that adaptive thinking does not. Neither allows sampling. */
static void settle_thinking(tenon_encoder *encoder)
{
    static const char *const sampling[] = {"temperature", "top_p", "top_k"};
    const tenon_json *type = tenon_json_at_path(&encoder->params, "thinking.type");
    tenon_tool_choice_kind choice = encoder->tool_count ? encoder->choice.kind : TENON_CHOICE_AUTO;
    const char *why = NULL;
    if (!type || tenon_json_is_text(type, "disabled"))
        return;
    if (choice == TENON_CHOICE_REQUIRED || choice == TENON_CHOICE_NAMED)
        why = "does not take it together with a forced tool call";
    else if (continues_without_thinking(&encoder->messages))
        why = "does not take it after tool calls that lack its own thinking";
    if (why && tenon_json_is_text(type, "enabled")) {
        tenon_encoder_leave_out(encoder, "thinking", why);
        return;
    }
    for (size_t i = 0; i < TENON_COUNT(sampling); i++) {
        if (tenon_json_at_path(&encoder->params, sampling[i]))
            tenon_encoder_leave_out(encoder, sampling[i], "does not take it while it thinks");
    }
}

static void put_sampling(tenon_encoder *encoder)
{
    tenon_json temperature = tenon_encoder_param(encoder, "temperature");
    tenon_json top_p = tenon_encoder_param(encoder, "top_p");
    tenon_encoder_put(encoder, "temperature", temperature);
    if (temperature.type == TENON_JSON_NULL)
        tenon_encoder_put(encoder, "top_p", top_p);
    else if (top_p.type != TENON_JSON_NULL)
        tenon_encoder_leave_out(encoder, "top_p", "does not take it together with temperature");
}

static void build(tenon_encoder *encoder, tenon_http_request *request)
{
    tenon_arena *arena = encoder->arena;
    const tenon_conversation *conversation = encoder->conversation;
    request->path = "/v1/messages";
    tenon_header *version = TENON_PUSH(arena, &request->headers);
    if (version)
        *version = (tenon_header){"anthropic-version", API_VERSION};
    encoder->body =
        TENON_OBJECT(arena, {"model", tenon_json_literal(conversation->model->name)},
                     {"max_tokens", tenon_json_integer(arena, encoder->max_output_tokens)});
    put_system(encoder);
    tenon_encoder_put(encoder, "messages", encoder->messages);
    settle_thinking(encoder);
    put_sampling(encoder);
    if (encoder->tool_count > 0)
        put_tools(encoder);
    tenon_json effort = tenon_encoder_param(encoder, "reasoning_effort");
    tenon_json output = tenon_json_object();
    if (tenon_json_is_text(&effort, "none")) /* which is no level of effort in this API */
        tenon_encoder_put(encoder, "thinking",
                          TENON_OBJECT(arena, {"type", tenon_json_literal("disabled")}));
    else
        tenon_json_put_unless_null(arena, &output, "effort", effort);
    if (conversation->mode == TENON_MODE_SCHEMA)
        tenon_json_set(arena, &output, "format",
                       TENON_OBJECT(arena, {"type", tenon_json_literal("json_schema")},
                                    {"schema", *conversation->schema}));
    if (output.len > 0)
        tenon_encoder_put(encoder, "output_config", output);
    if (encoder->stream)
        tenon_encoder_put(encoder, "stream", tenon_json_boolean(true));
}

/* Counts are running totals, and the provider's input count leaves out what was cached. */
static void read_usage(tenon_decoder *decoder, const tenon_json *counts)
{
    tenon_usage *usage = &decoder->reply.usage;
    int64_t fresh = usage->input_tokens - usage->cached_input_tokens - usage->cache_write_tokens;
    tenon_decoder_count(decoder, &fresh, tenon_json_at_path(counts, "input_tokens"));
    tenon_decoder_count(decoder, &usage->cached_input_tokens,
                        tenon_json_at_path(counts, "cache_read_input_tokens"));
    tenon_decoder_count(decoder, &usage->cache_write_tokens,
                        tenon_json_at_path(counts, "cache_creation_input_tokens"));
    tenon_decoder_count(decoder, &usage->output_tokens,
                        tenon_json_at_path(counts, "output_tokens"));
    tenon_decoder_count(decoder, &usage->reasoning_tokens,
                        tenon_json_at_path(counts, "output_tokens_details.thinking_tokens"));
    usage->input_tokens = fresh + usage->cached_input_tokens + usage->cache_write_tokens;
}

static void read_stop(tenon_decoder *decoder, const tenon_json *stop)
{
    tenon_decoder_set_finish(decoder, tenon_json_get(stop, "stop_reason"));
    tenon_decoder_copy_text(decoder, &decoder->reply.stop_sequence,
                            tenon_json_get(stop, "stop_sequence"));
    tenon_decoder_copy_text(decoder, &decoder->detail,
                            tenon_json_at_path(stop, "stop_details.category"));
    tenon_decoder_copy_text(decoder, &decoder->detail,
                            tenon_json_at_path(stop, "stop_details.explanation"));
}

/* A block and a delta have the same members. The last text block that is not blank is the answer.
 */
static void add_to_block(tenon_decoder *decoder, tenon_block *block, const tenon_json *more)
{
    static const char *const contents[] = {"text", "thinking", "partial_json"};
    for (size_t i = 0; i < TENON_COUNT(contents); i++)
        tenon_buf_add(&block->content, tenon_json_text(tenon_json_get(more, contents[i])));
    tenon_buf_add(&block->signature, tenon_json_text(tenon_json_get(more, "signature")));
    tenon_str text = tenon_json_text(tenon_json_get(more, "text"));
    tenon_decoder_add_reasoning(decoder, tenon_json_get(more, "thinking"));
    if (block->kind == TENON_BLOCK_TEXT && (!decoder->text || tenon_str_trim(text).len > 0))
        tenon_decoder_choose_text(decoder, block);
}

static void open_block(tenon_decoder *decoder, const tenon_json *start, int64_t index)
{
    const tenon_json *type = tenon_json_get(start, "type");
    tenon_block_kind kind = TENON_BLOCK_OTHER;
    if (tenon_json_is_text(type, "text"))
        kind = TENON_BLOCK_TEXT;
    else if (tenon_json_is_text(type, "tool_use"))
        kind = TENON_BLOCK_CALL;
    tenon_block *block = type ? tenon_decoder_open(decoder, kind, index) : NULL;
    if (!block)
        return;
    tenon_decoder_keep_original(decoder, block, start, kind == TENON_BLOCK_TEXT);
    decoder->reply.host_parsed_arguments |= kind == TENON_BLOCK_CALL;
    tenon_decoder_add_to_call(decoder, block, tenon_json_get(start, "id"),
                              tenon_json_get(start, "name"), NULL);
    add_to_block(decoder, block, start);
}

static void read_message(tenon_decoder *decoder, const tenon_json *message)
{
    const tenon_json *content = tenon_json_get(message, "content");
    decoder->recognised = true;
    tenon_decoder_copy_text(decoder, &decoder->reply.response_id, tenon_json_get(message, "id"));
    tenon_decoder_copy_text(decoder, &decoder->reply.response_model,
                            tenon_json_get(message, "model"));
    for (size_t i = 0; i < tenon_json_count(content); i++)
        open_block(decoder, tenon_json_at(content, i), (int64_t)i);
    read_stop(decoder, message);
    read_usage(decoder, tenon_json_get(message, "usage"));
}

static void close_message(tenon_decoder *decoder)
{
    decoder->ended = decoder->closed = true;
    /* A call's opening block holds its input, unless deltas brought one. */
    for (size_t i = 0; i < decoder->blocks.count; i++) {
        tenon_block *block = decoder->blocks.items[i];
        if (block->kind == TENON_BLOCK_CALL && block->content.len == 0)
            tenon_decoder_add_to_call(decoder, block, NULL, NULL,
                                      tenon_json_get(&block->original, "input"));
    }
}

static void decode(tenon_decoder *decoder, const tenon_json *event)
{
    tenon_str type = tenon_json_text(tenon_json_get(event, "type"));
    int64_t index = tenon_wire_index(event, "index", 0);
    if (tenon_str_is(type, "content_block_delta")) {
        tenon_block *block = tenon_decoder_find(decoder, index);
        if (block)
            add_to_block(decoder, block, tenon_json_get(event, "delta"));
    } else if (tenon_str_is(type, "content_block_start")) {
        open_block(decoder, tenon_json_get(event, "content_block"), index);
    } else if (tenon_str_is(type, "message_start")) {
        read_message(decoder, tenon_json_get(event, "message"));
    } else if (tenon_str_is(type, "message_delta")) {
        read_stop(decoder, tenon_json_get(event, "delta"));
        read_usage(decoder, tenon_json_get(event, "usage"));
    } else if (tenon_str_is(type, "message_stop")) {
        close_message(decoder);
    } else if (tenon_str_is(type, "message") || tenon_json_get(event, "stop_reason")) {
        read_message(decoder, event);
        close_message(decoder);
    }
}

/* A streamed block's members arrived in pieces, after its opening. */
static tenon_json whole_block(tenon_decoder *decoder, const tenon_block *block)
{
    tenon_arena *arena = decoder->arena;
    tenon_json whole = block->original;
    if (block->kind == TENON_BLOCK_TEXT) {
        tenon_json_set(arena, &whole, "text", tenon_decoder_string(&block->content));
    } else if (tenon_json_get(&whole, "thinking")) {
        tenon_json_set(arena, &whole, "thinking", tenon_decoder_string(&block->content));
        tenon_json_set(arena, &whole, "signature", tenon_decoder_string(&block->signature));
    } else if (block->content.len > 0) {
        tenon_json_put_unless_null(arena, &whole, "input",
                                   tenon_json_parse_or_null(arena, tenon_buf_str(&block->content)));
    }
    return whole;
}

static tenon_json replay(tenon_decoder *decoder)
{
    tenon_arena *arena = decoder->arena;
    tenon_json blocks = tenon_json_array();
    for (size_t i = 0; i < decoder->blocks.count; i++) {
        const tenon_block *block = decoder->blocks.items[i];
        /* The API writes blank text blocks, but refuses to read them. */
        if (block->kind != TENON_BLOCK_TEXT || tenon_str_trim(tenon_buf_str(&block->content)).len)
            tenon_json_append(arena, &blocks, whole_block(decoder, block));
    }
    return tenon_json_array_of_one(
        arena, TENON_OBJECT(arena, {"role", tenon_json_literal("assistant")}, {"content", blocks}));
}

static tenon_json state_of(tenon_decoder *decoder, const tenon_block *block)
{
    return is_thinking(&block->original) ? whole_block(decoder, block) : tenon_json_null();
}

static const char *const reserved[] = {
    "/model",      "/system",      "/messages",      "/stream",
    "/max_tokens", "/tool_choice", "/output_format", "/output_config/format",
    NULL,
};

/* The templates of the test replies, which wire/envelope.h explains. */
#define ANTHROPIC_MESSAGE(content, reason)                                                         \
    "{'id':'msg_1','type':'message','role':'assistant','model':'m','content':[" content "],"       \
    "'stop_reason':" reason ",'usage':{'input_tokens':9,'output_tokens':0}}"
#define ANTHROPIC_CALL(input) "{'type':'tool_use','id':'toolu_1','name':$N,'input':" input "}"
#define ANTHROPIC_STREAM(empty_block, delta)                                                       \
    TENON_SSE_EVENT("message_start", ",'message':" ANTHROPIC_MESSAGE("", "null"))                  \
    TENON_SSE_EVENT("content_block_start", ",'index':0,'content_block':" empty_block)              \
    TENON_SSE_EVENT("content_block_delta", ",'index':0,'delta':{" delta ":$1}")                    \
    TENON_SSE_EVENT("content_block_delta", ",'index':0,'delta':{" delta ":$2}")                    \
    TENON_SSE_EVENT("content_block_stop", ",'index':0")                                            \
    TENON_SSE_EVENT("message_delta", ",'delta':{'stop_reason':'$R'},'usage':{'output_tokens':0}")  \
    TENON_SSE_EVENT("message_stop", "")

static const tenon_envelope test_envelope = {
    .stream_type = TENON_SSE,
    .whole = ANTHROPIC_MESSAGE("$P", "'$R'"),
    .text = {"{'type':'text','text':$T}",
             ANTHROPIC_STREAM("{'type':'text','text':''}", "'type':'text_delta','text'")},
    .call = {ANTHROPIC_CALL("$V"),
             ANTHROPIC_STREAM(ANTHROPIC_CALL("{}"), "'type':'input_json_delta','partial_json'")},
    .reasons = {"end_turn", "max_tokens", "refusal"},
    .call_reason = "tool_use",
};

const tenon_adapter tenon_adapter_anthropic = {
    .name = "anthropic",
    .version = "anthropic/1",
    .operation_name = "chat",
    .modes = TENON_MODE_SCHEMA | TENON_MODE_TOOL | TENON_MODE_PROMPT,
    .named_output_is_tool = true,
    .reserved = reserved,
    .add_user = add_user,
    .add_assistant = add_assistant,
    .add_results = add_results,
    .build = build,
    .call_id_rule = TENON_CALL_ID_WORD,
    .results_hold_files = true,
    .results_flag_errors = true,
    .takes_cache_marks = true,
    .frame = tenon_frame_text,
    .decode = decode,
    .replay = replay,
    .state_of = state_of,
    .listing = {.path = "/v1/models?limit=1000",
                .header = {"anthropic-version", API_VERSION},
                .list = "data",
                .name = "id",
                .more = "has_more"},
    .test_envelope = &test_envelope,
};
