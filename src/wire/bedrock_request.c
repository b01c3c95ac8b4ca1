/* The path, the tools and the parameters of a request to Bedrock's Converse API. */
#include "wire/anthropic.h"
#include "wire/bedrock.h"
#include "json/writer.h"

static bool history_has_calls(const tenon_json *messages)
{
    for (size_t i = 0; i < messages->len; i++) {
        if (tenon_bedrock_has_block(&messages->items[i], "toolUse"))
            return true;
    }
    return false;
}

/* Whether the conversation ends within a run of tool calls that did not begin with reasoning. */
static bool continues_without_reasoning(const tenon_json *messages)
{
    const tenon_json *opening = NULL;
    for (size_t end = messages->len;
         end >= 2 && tenon_bedrock_has_block(&messages->items[end - 1], "toolResult"); end -= 2)
        opening = &messages->items[end - 2];
    return opening && !tenon_bedrock_has_block(opening, "reasoningContent");
}

static tenon_json tool_list(tenon_encoder *encoder)
{
    tenon_arena *arena = encoder->arena;
    tenon_json tools = tenon_json_array();
    for (size_t i = 0; i < encoder->tool_count; i++) {
        const tenon_offered_tool *tool = &encoder->tools[i];
        tenon_json spec =
            TENON_OBJECT(arena, {"name", tenon_json_literal(tool->name)},
                         {"description", tenon_encoder_description(tool)},
                         {"inputSchema", TENON_OBJECT(arena, {"json", *tool->schema})},
                         {"strict", tool->strict ? tenon_json_boolean(true) : tenon_json_null()});
        tenon_json_append(arena, &tools, TENON_OBJECT(arena, {"toolSpec", spec}));
        tenon_bedrock_add_cache_point(encoder, &tools, tool->cache_control, "tools");
    }
    return tools;
}

/* Converse can neither forbid calls nor limit them to one, but Claude's own field can. `auto` is
 * never sent, because it is the default and some models refuse any choice. */
static void put_tool_choice(tenon_encoder *encoder)
{
    tenon_arena *arena = encoder->arena;
    const tenon_conversation *conversation = encoder->conversation;
    const tenon_tool_choice *choice = &encoder->choice;
    bool single = conversation->mode != TENON_MODE_TOOL &&
                  tenon_wire_switches_off_parallel_calls(conversation);
    if (encoder->quirks->anthropic_fields && (single || choice->kind == TENON_CHOICE_NONE))
        tenon_encoder_put_at(encoder, "additionalModelRequestFields.tool_choice",
                             tenon_anthropic_tool_choice(encoder));
    else if (choice->kind == TENON_CHOICE_NONE)
        tenon_wire_warn_left_out(encoder->warnings, arena, conversation, "tool_choice: none",
                                 "does not take it after earlier calls");
    else if (choice->kind == TENON_CHOICE_REQUIRED)
        tenon_encoder_put_at(encoder, "toolConfig.toolChoice.any", tenon_json_object());
    else if (choice->kind == TENON_CHOICE_NAMED)
        tenon_encoder_put_at(encoder, "toolConfig.toolChoice.tool.name",
                             tenon_json_literal(choice->name));
}

static void put_tools(tenon_encoder *encoder)
{
    /* Leaving the tools out forbids calls, but a history that holds calls needs them. */
    if (encoder->tool_count == 0 ||
        (encoder->choice.kind == TENON_CHOICE_NONE && !history_has_calls(&encoder->messages)))
        return;
    if (tenon_str_is(tenon_str_of(encoder->quirks->tool_choice), "required"))
        tenon_encoder_offer_only_named_tool(encoder);
    tenon_encoder_put_at(encoder, "toolConfig.tools", tool_list(encoder));
    put_tool_choice(encoder);
}

static void put_format(tenon_encoder *encoder)
{
    tenon_arena *arena = encoder->arena;
    const tenon_conversation *conversation = encoder->conversation;
    tenon_json schema =
        TENON_OBJECT(arena, {"name", tenon_json_literal(conversation->name)},
                     {"schema", tenon_json_borrow(tenon_json_dump(arena, conversation->schema))});
    tenon_encoder_put_at(encoder, "outputConfig.textFormat",
                         TENON_OBJECT(arena, {"type", tenon_json_literal("json_schema")},
                                      {"structure", TENON_OBJECT(arena, {"jsonSchema", schema})}));
}

static const char *path_of(const tenon_encoder *encoder)
{
    tenon_buf path = TENON_BUF_INIT;
    tenon_str name = tenon_str_of(encoder->conversation->model->name);
    tenon_buf_puts(&path, "/model/");
    tenon_buf_percent_encode(&path, name, "");
    tenon_buf_puts(&path, encoder->stream ? "/converse-stream" : "/converse");
    return tenon_buf_finish(&path, encoder->arena).ptr;
}

void tenon_bedrock_build(tenon_encoder *encoder, tenon_http_request *request)
{
    tenon_arena *arena = encoder->arena;
    request->path = path_of(encoder);
    tenon_bedrock_put_prompt(encoder);
    if (encoder->quirks->anthropic_fields)
        tenon_anthropic_settle_params(encoder, continues_without_reasoning(&encoder->messages));
    tenon_encoder_put(
        encoder, "inferenceConfig",
        TENON_OBJECT(arena, {"maxTokens", tenon_json_integer(arena, encoder->max_output_tokens)},
                     {"temperature", tenon_encoder_param(encoder, "temperature")},
                     {"topP", tenon_encoder_param(encoder, "top_p")}));
    put_tools(encoder);
    if (encoder->conversation->mode == TENON_MODE_SCHEMA)
        put_format(encoder);
    const char *effort_field = encoder->quirks->effort_field;
    tenon_encoder_put_at(encoder, effort_field ? effort_field : "outputConfig.effort",
                         tenon_encoder_param(encoder, "reasoning_effort"));
}
