#include "client/conversation_file.h"

#include "client/messages.h"
#include "json/builder.h"
#include "json/document.h"
#include "json/writer.h"

static void release_contract(void *contract)
{
    tenon_contract_release(contract);
}

static tenon_status read_tools(tenon_request *request, const tenon_json *tools, tenon_error *err)
{
    static const char name[] = "tools.json";
    tenon_arena *arena = &request->arena;
    tenon_json document = TENON_OBJECT(arena, {"tools", *tools});
    const tenon_source source = {name, tenon_json_dump(arena, &document)};
    const tenon_schema_options options = {.limits = &request->contract->schema->limits};
    tenon_contract *toolset;
    tenon_error why;
    if (arena->failed)
        return tenon_fail_nomem(err);
    tenon_status status = tenon_contract_read(&toolset, &source, &options, &why);
    if (status != TENON_OK) {
        /* The position is in a text that the user never saw. */
        tenon_str message = tenon_str_of(why.message);
        if (tenon_str_take_prefix(&message, name))
            message.ptr += strspn(message.ptr, ":0123456789 ");
        return tenon_fail(err, status, "tools: %s", message.ptr);
    }
    if (tenon_arena_defer(arena, release_contract, toolset) && toolset->tool_count > 0)
        request->toolset = toolset;
    return tenon_arena_check(arena, err);
}

static tenon_status read_options(tenon_request *request, const tenon_json *map, tenon_error *err)
{
    const tenon_json *tools = tenon_json_at_path(map, "tools");
    const tenon_json *parallel = tenon_json_at_path(map, "parallel_tool_calls");
    if (parallel && parallel->type != TENON_JSON_BOOLEAN)
        return tenon_fail(err, TENON_ERR_INPUT, "parallel_tool_calls must be true or false");
    request->tool_choice.single_call = parallel && !tenon_json_is_true(parallel);
    tenon_status status = tools ? read_tools(request, tools, err) : TENON_OK;
    return status == TENON_OK ? tenon_tool_choice_read(request, &request->arena,
                                                       tenon_json_get(map, "tool_choice"), err)
                              : status;
}

tenon_status tenon_conversation_file_read(tenon_request *request, const tenon_source *source,
                                          tenon_error *err)
{
    static const char *const keys[] = {"messages", "tools", "tool_choice", "parallel_tool_calls",
                                       NULL};
    tenon_json file;
    tenon_status status = tenon_document_read(&file, &request->arena, source,
                                              &request->contract->schema->limits, err);
    const tenon_json *listed = status == TENON_OK ? tenon_json_get(&file, "messages") : NULL;
    if (listed)
        status =
            tenon_document_check_keys(&file, keys, "a conversation", source, TENON_ERR_INPUT, err);
    if (status != TENON_OK)
        return status;
    tenon_error why;
    status =
        tenon_messages_read(request, &request->arena, "messages", listed ? listed : &file, &why);
    if (status == TENON_OK && listed)
        status = read_options(request, &file, &why);
    return status == TENON_OK ? status
                              : tenon_fail(err, status, "%s: %s", source->name, why.message);
}
