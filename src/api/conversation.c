/* The public functions for a request's conversation and tools. */
#include "client/messages.h"
#include "json/builder.h"
#include "json/reader.h"

static tenon_status read_json(tenon_json *out, tenon_request *request, const tenon_source *source,
                              tenon_error *err)
{
    const tenon_limits *limits = &request->contract->schema->limits;
    if (source->text.len > limits->input_bytes)
        return tenon_fail(err, TENON_ERR_LIMIT, "%s is over %zu bytes (limits.input_bytes)",
                          source->name, limits->input_bytes);
    tenon_error syntax;
    tenon_status status = tenon_json_read(out, &request->arena, source->text, limits, &syntax);
    if (status != TENON_OK)
        return tenon_fail_at(err, status, source, syntax.offset, "%s", syntax.message);
    return TENON_OK;
}

tenon_status tenon_request_set_messages(tenon_request *request, const char *json, size_t len,
                                        tenon_error *err)
{
    if (request->has_messages || request->input.len > 0 || request->attachments.count > 0 ||
        request->documents.count > 0)
        return tenon_fail(err, TENON_ERR_USAGE,
                          "a request has one conversation, and no input or attachment beside it; "
                          "put those in the user's last message");
    tenon_json messages;
    tenon_status status =
        read_json(&messages, request, &(tenon_source){"messages", {json, len}}, err);
    return status == TENON_OK
               ? tenon_messages_read(request, &request->arena, "messages", &messages, err)
               : status;
}

static void release_contract(void *contract)
{
    tenon_contract_release(contract);
}

tenon_status tenon_request_set_tools(tenon_request *request, const tenon_contract *tools,
                                     tenon_error *err)
{
    if (tenon_arena_defer(&request->arena, release_contract, tenon_contract_retain(tools)))
        request->toolset = tools->tool_count > 0 ? tools : NULL;
    return tenon_arena_check(&request->arena, err);
}

tenon_status tenon_request_set_tool_choice(tenon_request *request, const char *choice,
                                           tenon_error *err)
{
    tenon_arena *arena = &request->arena;
    tenon_str text = tenon_str_trim(tenon_str_of(choice));
    tenon_json json = tenon_json_string(arena, text);
    tenon_status status = TENON_OK;
    if (tenon_str_starts_with(text, "{"))
        status = read_json(&json, request, &(tenon_source){"tool_choice", text}, err);
    else if (!tenon_str_is(text, "auto") && !tenon_str_is(text, "required") &&
             !tenon_str_is(text, "none"))
        json = TENON_OBJECT(arena, {"name", json});
    return status == TENON_OK ? tenon_tool_choice_read(request, arena, &json, err) : status;
}

void tenon_request_single_tool_call(tenon_request *request)
{
    request->tool_choice.single_call = true;
}
