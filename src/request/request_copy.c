#include "request/request_copy.h"

static void *copy_items(tenon_arena *arena, const void *items, size_t count, size_t size)
{
    void *copy = count > 0 ? tenon_arena_array(arena, count, size) : NULL;
    return copy ? memcpy(copy, items, count * size) : NULL;
}

static tenon_str copy_text(tenon_arena *arena, tenon_str text)
{
    return text.ptr ? tenon_arena_copy(arena, text) : text;
}

static const char *copy_name(tenon_arena *arena, const char *name)
{
    return name ? tenon_arena_strdup(arena, name) : NULL;
}

static const tenon_json *copy_json(tenon_arena *arena, const tenon_json *json)
{
    tenon_json *copy = json ? tenon_arena_alloc(arena, sizeof *copy) : NULL;
    if (copy)
        *copy = tenon_json_copy(arena, json);
    return copy;
}

static tenon_cache_marks copy_marks(tenon_arena *arena, tenon_cache_marks marks)
{
    tenon_cache_mark *copy = copy_items(arena, marks.items, marks.count, sizeof *copy);
    for (size_t i = 0; copy && i < marks.count; i++)
        copy[i].cache_control = copy_json(arena, copy[i].cache_control);
    return (tenon_cache_marks){copy, marks.count, marks.count};
}

static tenon_attachment *copy_files(tenon_arena *arena, const tenon_attachment *files, size_t count)
{
    tenon_attachment *copy = copy_items(arena, files, count, sizeof *copy);
    for (size_t i = 0; copy && i < count; i++)
        copy[i] = (tenon_attachment){.name = copy_name(arena, files[i].name),
                                     .media_type = copy_name(arena, files[i].media_type),
                                     .bytes = copy_text(arena, files[i].bytes),
                                     .cache_control = copy_json(arena, files[i].cache_control),
                                     .follows = copy_text(arena, files[i].follows)};
    return copy;
}

static tenon_tool_call *copy_calls(tenon_arena *arena, const tenon_tool_call *calls, size_t count)
{
    tenon_tool_call *copy = copy_items(arena, calls, count, sizeof *copy);
    for (size_t i = 0; copy && i < count; i++)
        copy[i] = (tenon_tool_call){.id = copy_name(arena, calls[i].id),
                                    .name = copy_name(arena, calls[i].name),
                                    .arguments = copy_text(arena, calls[i].arguments),
                                    .cache_control = copy_json(arena, calls[i].cache_control)};
    return copy;
}

static tenon_tool_result *copy_results(tenon_arena *arena, const tenon_tool_result *results,
                                       size_t count)
{
    tenon_tool_result *copy = copy_items(arena, results, count, sizeof *copy);
    for (size_t i = 0; copy && i < count; i++)
        copy[i] = (tenon_tool_result){
            .call_id = copy_name(arena, results[i].call_id),
            .name = copy_name(arena, results[i].name),
            .text = copy_text(arena, results[i].text),
            .attachments = copy_files(arena, results[i].attachments, results[i].attachment_count),
            .attachment_count = results[i].attachment_count,
            .is_error = results[i].is_error,
            .cache_control = copy_json(arena, results[i].cache_control),
        };
    return copy;
}

static tenon_turns copy_turns(tenon_arena *arena, tenon_turns turns)
{
    tenon_turn *copy = copy_items(arena, turns.items, turns.count, sizeof *copy);
    for (size_t i = 0; copy && i < turns.count; i++) {
        const tenon_turn *turn = &turns.items[i];
        copy[i] = (tenon_turn){
            .kind = turn->kind,
            .text = copy_text(arena, turn->text),
            .attachments = copy_files(arena, turn->attachments, turn->attachment_count),
            .attachment_count = turn->attachment_count,
            .marks = copy_marks(arena, turn->marks),
            .calls = copy_calls(arena, turn->calls, turn->call_count),
            .call_count = turn->call_count,
            .results = copy_results(arena, turn->results, turn->result_count),
            .result_count = turn->result_count,
            .reasoning = {.provider = copy_name(arena, turn->reasoning.provider),
                          .wire = copy_name(arena, turn->reasoning.wire),
                          .value = copy_json(arena, turn->reasoning.value)},
        };
    }
    return (tenon_turns){copy, turns.count, turns.count};
}

static void release_contract(void *contract)
{
    tenon_contract_release(contract);
}

static tenon_contract *hold(tenon_arena *arena, const tenon_contract *contract)
{
    tenon_contract *held = contract ? tenon_contract_retain(contract) : NULL;
    return held && tenon_arena_defer(arena, release_contract, held) ? held : NULL;
}

tenon_request tenon_request_copy_question(tenon_arena *arena, const tenon_request *request)
{
    size_t files = request->attachments.count;
    return (tenon_request){
        .contract = hold(arena, request->contract),
        .policy = tenon_policy_default,
        .system = copy_text(arena, request->system),
        .system_marks = copy_marks(arena, request->system_marks),
        .history = copy_turns(arena, request->history),
        .input = copy_text(arena, request->input),
        .input_marks = copy_marks(arena, request->input_marks),
        .after_input = copy_turns(arena, request->after_input),
        .has_messages = request->has_messages,
        .toolset = hold(arena, request->toolset),
        .tool_choice = {.kind = request->tool_choice.kind,
                        .name = copy_name(arena, request->tool_choice.name),
                        .single_call = request->tool_choice.single_call},
        .allowed_tools = copy_json(arena, request->allowed_tools),
        .vars = tenon_json_copy(arena, &request->vars),
        .params = tenon_json_copy(arena, &request->params),
        .context = copy_json(arena, request->context),
        .attachments = {copy_files(arena, request->attachments.items, files), files, files},
        .is_converted = true,
        .input_is_files = request->input_is_files,
        .with_pdfs = {.text = copy_text(arena, request->with_pdfs.text)},
        .tenant = copy_name(arena, request->tenant),
        .one_off = request->one_off,
    };
}
