#include "request/prepare_tools.h"

#include "compile/tools.h"

enum {
    LONGEST_STEM = 50 /* of a tool's name, which leaves room for a number */
};

static const char *name_answer_tool(tenon_arena *arena, const tenon_prepared *prepared)
{
    const char *name = prepared->contract->name;
    for (size_t number = 2;
         !arena->failed && tenon_contract_tool(prepared->toolset, tenon_str_of(name)); number++)
        name =
            tenon_arena_printf(arena, "%.*s_%zu", LONGEST_STEM, prepared->contract->name, number);
    return name;
}

static tenon_offered_tool offered(const char *name, tenon_str description,
                                  const tenon_compiled *compiled)
{
    return (tenon_offered_tool){.name = name,
                                .description = description,
                                .schema = compiled->schema,
                                .dialect = compiled->dialect,
                                .strict = compiled->strict};
}

static tenon_status compile_tool(tenon_compiled_tool *out, tenon_prepared *prepared,
                                 tenon_arena *arena, tenon_tool_sizes *sizes, tenon_error *err)
{
    tenon_model model =
        prepared->loose_tools ? tenon_model_with_loose_tools(prepared->model) : *prepared->model;
    tenon_status status =
        tenon_compile_tool(&out->compiled, sizes, arena, out->contract->schema, &model, err);
    for (size_t i = 0; status == TENON_OK && i < out->compiled->warnings.count; i++) {
        const tenon_note *warning = &out->compiled->warnings.items[i];
        tenon_notes_add(&prepared->warnings, arena, warning->code, warning->path, "the tool %s: %s",
                        out->contract->name, warning->message);
    }
    return status;
}

static tenon_status compile_tools(tenon_prepared *prepared, tenon_arena *arena, tenon_error *err)
{
    size_t count = prepared->toolset->tool_count;
    tenon_compiled_tool *tools = tenon_arena_array(arena, count, sizeof *tools);
    tenon_offered_tool *list = tenon_arena_array(arena, count + 1, sizeof *list);
    if (!tools || !list)
        return tenon_fail_nomem(err);
    tenon_tool_sizes sizes = {0};
    tenon_tool_sizes_add(&sizes, arena, prepared->compiled);
    prepared->offered_tools = list;
    prepared->offer = (tenon_tool_offer){
        .tools = tools, .count = count, .in_prompt = !tenon_model_takes_tools(prepared->model)};
    if (prepared->compiled->mode == TENON_MODE_TOOL) {
        prepared->offer.answer_name = name_answer_tool(arena, prepared);
        list[count] = offered(prepared->offer.answer_name,
                              TENON_STR("Give the final answer. Call this last, and alone."),
                              prepared->compiled);
    }
    for (size_t i = 0; i < count; i++) {
        const tenon_tool *tool = &prepared->toolset->tools[i];
        tools[i].contract = tool->contract;
        tenon_status status = compile_tool(&tools[i], prepared, arena, &sizes, err);
        if (status != TENON_OK)
            return status;
        list[i] = offered(tool->contract->name, tool->description, tools[i].compiled);
        list[i].cache_control = tool->cache_control;
    }
    if (prepared->offer.in_prompt)
        tenon_notes_add(&prepared->warnings, arena, "tools_in_prompt", TENON_STR(""),
                        "%s has no tools of its own, so they are described in its prompt",
                        prepared->model->id);
    return TENON_OK;
}

tenon_status tenon_prepare_answer_and_tools(tenon_prepared *prepared, tenon_arena *arena,
                                            tenon_mode mode, unsigned avoided, tenon_error *err)
{
    prepared->loose_tools = avoided & TENON_AVOID_STRICT_TOOLS;
    bool has_tools = prepared->toolset->tool_count > 0;
    prepared->auto_modes = tenon_answer_modes(prepared->contract, has_tools, prepared->model);
    tenon_status status = tenon_compile_answer(&prepared->compiled, arena, prepared->contract,
                                               has_tools, prepared->model, mode, avoided, err);
    if (status != TENON_OK)
        return status;
    tenon_notes_merge(&prepared->warnings, arena, &prepared->compiled->warnings);
    return has_tools ? compile_tools(prepared, arena, err) : TENON_OK;
}

size_t tenon_prepared_tool_bytes(const tenon_prepared *prepared)
{
    return prepared->toolset != prepared->contract ? prepared->toolset->source->text.len : 0;
}
