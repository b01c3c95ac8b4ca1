/* Encodes requests for Anthropic's Messages API. */
#include "wire/anthropic.h"
#include "wire/anthropic_cache.h"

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
    return TENON_OBJECT(encoder->arena, {"type", tenon_json_literal(type)}, {"source", source});
}

static tenon_json blocks_of(const tenon_encoder *encoder, const tenon_turn *turn)
{
    return tenon_encoder_parts(encoder, turn, attachment_block, "text");
}

void tenon_anthropic_add_user(tenon_encoder *encoder, const tenon_turn *turn)
{
    add_message(encoder, "user", blocks_of(encoder, turn));
}

bool tenon_anthropic_is_thinking(const tenon_json *block)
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

void tenon_anthropic_add_assistant(tenon_encoder *encoder, const tenon_turn_parts *parts)
{
    tenon_arena *arena = encoder->arena;
    tenon_json blocks = tenon_json_array();
    for (size_t i = 0; i < parts->count; i++) {
        const tenon_turn_part *part = &parts->items[i];
        if (part->kind == TENON_BLOCK_TEXT)
            tenon_encoder_add_text_parts(encoder, &blocks, "text", part->text, &part->marks);
        else if (part->kind == TENON_BLOCK_CALL)
            tenon_json_append(arena, &blocks, call_block(arena, part->call));
        else if (tenon_anthropic_is_thinking(part->state))
            tenon_json_append(arena, &blocks, *part->state);
    }
    /* The API refuses a turn that is empty, or that ends with thinking. */
    while (blocks.len > 0 && tenon_anthropic_is_thinking(&blocks.items[blocks.len - 1]))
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
    return tenon_json_borrow(is_blank_error ? TENON_STR("Error") : result->text);
}

void tenon_anthropic_add_results(tenon_encoder *encoder, const tenon_tool_result *results,
                                 size_t count)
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
    tenon_encoder_add_text_parts(encoder, &system, "text", encoder->system,
                                 &encoder->conversation->system_marks);
    tenon_anthropic_mark_prefix(encoder, &system);
    if (system.len > 0)
        tenon_encoder_put(encoder, "system", system);
}

static tenon_json true_or_null(bool value)
{
    return value ? tenon_json_boolean(true) : tenon_json_null();
}

tenon_json tenon_anthropic_tool_choice(const tenon_encoder *encoder)
{
    static const char *const types[] = {[TENON_CHOICE_AUTO] = "auto",
                                        [TENON_CHOICE_REQUIRED] = "any",
                                        [TENON_CHOICE_NONE] = "none",
                                        [TENON_CHOICE_NAMED] = "tool"};
    const tenon_tool_choice *choice = &encoder->choice;
    const char *name = choice->kind == TENON_CHOICE_NAMED ? choice->name : NULL;
    bool single = choice->single_call && choice->kind != TENON_CHOICE_NONE;
    return TENON_OBJECT(encoder->arena, {"type", tenon_json_literal(types[choice->kind])},
                        {"name", tenon_json_literal(name)},
                        {"disable_parallel_tool_use", true_or_null(single)});
}

static void put_tools(tenon_encoder *encoder)
{
    tenon_arena *arena = encoder->arena;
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
    tenon_encoder_put(encoder, "tools", tools);
    tenon_encoder_put(encoder, "tool_choice", tenon_anthropic_tool_choice(encoder));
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
    return opening &&
           !tenon_anthropic_is_thinking(tenon_json_at(tenon_json_get(opening, "content"), 0));
}

/* Thinking on a budget has conditions that adaptive thinking does not. Neither allows sampling. */
static void settle_thinking(tenon_encoder *encoder, bool lacks_thinking)
{
    static const char *const sampling[] = {"temperature", "top_p", "top_k"};
    const tenon_json *type = tenon_json_at_path(&encoder->params, "thinking.type");
    tenon_tool_choice_kind choice = encoder->tool_count ? encoder->choice.kind : TENON_CHOICE_AUTO;
    const char *why = NULL;
    if (!type || tenon_json_is_text(type, "disabled"))
        return;
    if (choice == TENON_CHOICE_REQUIRED || choice == TENON_CHOICE_NAMED)
        why = "does not take it together with a forced tool call";
    else if (lacks_thinking)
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

void tenon_anthropic_settle_params(tenon_encoder *encoder, bool lacks_thinking)
{
    settle_thinking(encoder, lacks_thinking);
    if (tenon_json_at_path(&encoder->params, "temperature") &&
        tenon_json_at_path(&encoder->params, "top_p"))
        tenon_encoder_leave_out(encoder, "top_p", "does not take it together with temperature");
}

void tenon_anthropic_build(tenon_encoder *encoder, tenon_http_request *request)
{
    tenon_arena *arena = encoder->arena;
    const tenon_conversation *conversation = encoder->conversation;
    request->path = "/v1/messages";
    tenon_header *version = TENON_PUSH(arena, &request->headers);
    if (version)
        *version = (tenon_header){"anthropic-version", TENON_ANTHROPIC_VERSION};
    encoder->body =
        TENON_OBJECT(arena, {"model", tenon_json_literal(conversation->model->name)},
                     {"max_tokens", tenon_json_integer(arena, encoder->max_output_tokens)});
    put_system(encoder);
    tenon_encoder_put(encoder, "messages", encoder->messages);
    tenon_anthropic_settle_params(encoder, continues_without_thinking(&encoder->messages));
    tenon_encoder_put(encoder, "temperature", tenon_encoder_param(encoder, "temperature"));
    tenon_encoder_put(encoder, "top_p", tenon_encoder_param(encoder, "top_p"));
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
