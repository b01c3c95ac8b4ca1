#include "telemetry/content.h"

#include "wire/encoder.h"
#include "json/builder.h"

static tenon_json text_parts(tenon_arena *arena, tenon_str text)
{
    if (text.len == 0)
        return tenon_json_array();
    return tenon_json_array_of_one(arena,
                                   TENON_OBJECT(arena, {"type", tenon_json_literal("text")},
                                                {"content", tenon_json_string(arena, text)}));
}

static tenon_json parts_with_calls(tenon_arena *arena, tenon_str text, const tenon_tool_call *calls,
                                   size_t count)
{
    tenon_json parts = text_parts(arena, text);
    for (size_t i = 0; i < count; i++) {
        const tenon_tool_call *call = &calls[i];
        tenon_json arguments = tenon_json_parse_or_null(arena, call->arguments);
        if (arguments.type == TENON_JSON_NULL)
            arguments = tenon_json_string(arena, call->arguments);
        tenon_json_append(arena, &parts,
                          TENON_OBJECT(arena, {"type", tenon_json_literal("tool_call")},
                                       {"id", tenon_json_literal(call->id)},
                                       {"name", tenon_json_literal(call->name)},
                                       {"arguments", arguments}));
    }
    return parts;
}

static tenon_json reply_message(tenon_arena *arena, const tenon_reply *reply)
{
    return tenon_parts_message(
        arena, "assistant",
        parts_with_calls(arena, reply->text, reply->tool_calls, reply->tool_call_count));
}

static tenon_json results_message(tenon_arena *arena, const tenon_turn *turn)
{
    tenon_json parts = tenon_json_array();
    for (size_t i = 0; i < turn->result_count; i++)
        tenon_json_append(
            arena, &parts,
            TENON_OBJECT(arena, {"type", tenon_json_literal("tool_call_response")},
                         {"id", tenon_json_literal(turn->results[i].call_id)},
                         {"response", tenon_json_string(arena, turn->results[i].text)}));
    return tenon_parts_message(arena, "tool", parts);
}

static tenon_json turn_message(tenon_arena *arena, const tenon_turn *turn)
{
    if (turn->result_count > 0)
        return results_message(arena, turn);
    tenon_json parts = parts_with_calls(arena, turn->text, turn->calls, turn->call_count);
    for (size_t i = 0; i < turn->attachment_count; i++) {
        const tenon_attachment *attachment = &turn->attachments[i];
        tenon_json_append(arena, &parts,
                          TENON_OBJECT(arena, {"type", tenon_json_literal("attachment")},
                                       {"name", tenon_json_literal(attachment->name)},
                                       {"mime_type", tenon_json_literal(attachment->media_type)}));
    }
    bool answers = turn->kind == TENON_TURN_EXAMPLE || turn->kind == TENON_TURN_ASSISTANT;
    return tenon_parts_message(arena, answers ? "assistant" : "user", parts);
}

tenon_json tenon_content_system(tenon_arena *arena, const tenon_conversation *conversation)
{
    return text_parts(arena, conversation->system);
}

tenon_json tenon_content_input(tenon_arena *arena, const tenon_conversation *conversation)
{
    tenon_json messages = tenon_json_array();
    for (size_t i = 0; i < conversation->turn_count; i++) {
        const tenon_turn *turn = &conversation->turns[i];
        if (turn->kind == TENON_TURN_REPAIR)
            tenon_json_append(arena, &messages, reply_message(arena, turn->reply));
        tenon_json_append(arena, &messages, turn_message(arena, turn));
    }
    return messages;
}

tenon_json tenon_content_output(tenon_arena *arena, const tenon_reply *reply)
{
    if (reply->text.len == 0 && reply->tool_call_count == 0)
        return tenon_json_null();
    tenon_json answer = reply_message(arena, reply);
    tenon_json_set(arena, &answer, "finish_reason",
                   tenon_json_literal(reply->finish_reason ? reply->finish_reason : "error"));
    return tenon_json_array_of_one(arena, answer);
}

static tenon_json tool_definition(tenon_arena *arena, const char *name, const tenon_json *schema)
{
    return TENON_OBJECT(arena, {"type", tenon_json_literal("function")},
                        {"name", tenon_json_literal(name)}, {"parameters", *schema});
}

tenon_json tenon_content_tools(tenon_arena *arena, const tenon_conversation *conversation)
{
    tenon_json tools = tenon_json_array();
    for (size_t i = 0; i < conversation->tool_count; i++)
        tenon_json_append(
            arena, &tools,
            tool_definition(arena, conversation->tools[i].name, conversation->tools[i].schema));
    if (conversation->mode == TENON_MODE_TOOL)
        tenon_json_append(arena, &tools,
                          tool_definition(arena, conversation->name, conversation->schema));
    return tools.len > 0 ? tools : tenon_json_null();
}
