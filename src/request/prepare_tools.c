#include "request/prepare_tools.h"

#include "compile/tools.h"

enum {
    LONGEST_STEM = 50 /* of a tool's name, which leaves room for a number */
};

static bool takes_tools(const tenon_model *model)
{
    return model->modes & TENON_MODE_TOOL;
}

/* The modes in which the answer may be asked for, when tenon chooses. */
static unsigned modes_for_answer(const tenon_prepared *prepared)
{
    const tenon_model *model = prepared->model;
    bool has_tools = prepared->toolset->tool_count > 0;
    bool takes_format = !has_tools || (takes_tools(model) && model->tools_beside_schema);
    if (prepared->contract->output == TENON_OUTPUT_TEXT)
        return TENON_MODE_PROMPT;
    /* A provider's schemas can hold an object of no fixed shape only as JSON in a string. */
    if (prepared->contract->output == TENON_OUTPUT_JSON_OBJECT)
        return TENON_MODE_PROMPT | (takes_format ? model->auto_modes & TENON_MODE_JSON : 0);
    if (!has_tools)
        return model->auto_modes;
    return TENON_MODE_PROMPT | (model->modes & TENON_MODE_TOOL) |
           (takes_format ? model->auto_modes & TENON_MODE_SCHEMA : 0);
}

static tenon_status compile_answer(tenon_prepared *prepared, tenon_arena *arena, tenon_mode mode,
                                   unsigned avoided, tenon_error *err)
{
    tenon_model model = *prepared->model;
    model.auto_modes = prepared->auto_modes = modes_for_answer(prepared);
    if (prepared->contract->output != TENON_OUTPUT_SCHEMA && !(mode & model.auto_modes))
        mode = TENON_MODE_AUTO;
    bool is_format = mode == TENON_MODE_SCHEMA || mode == TENON_MODE_JSON;
    if (is_format && prepared->toolset->tool_count > 0 &&
        !(takes_tools(&model) && model.tools_beside_schema))
        return tenon_fail(err, TENON_ERR_USAGE,
                          "%s cannot take tools beside %s mode; use the mode auto", model.id,
                          tenon_mode_name(mode));
    return tenon_compile(&prepared->compiled, arena, prepared->contract->schema, &model, mode,
                         avoided, err);
}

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
    const tenon_schema *schema = out->contract->schema;
    model.modes |= TENON_MODE_PROMPT;
    tenon_status status =
        takes_tools(&model)
            ? tenon_compile_tool(&out->compiled, sizes, arena, schema, &model, err)
            : tenon_compile(&out->compiled, arena, schema, &model, TENON_MODE_PROMPT, 0, err);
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
        .tools = tools, .count = count, .in_prompt = !takes_tools(prepared->model)};
    if (prepared->compiled->mode == TENON_MODE_TOOL) {
        sizes.strict_tools = prepared->compiled->strict;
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
    tenon_status status = compile_answer(prepared, arena, mode, avoided, err);
    if (status != TENON_OK)
        return status;
    tenon_notes_merge(&prepared->warnings, arena, &prepared->compiled->warnings);
    return prepared->toolset->tool_count > 0 ? compile_tools(prepared, arena, err) : TENON_OK;
}

size_t tenon_prepared_tool_bytes(const tenon_prepared *prepared)
{
    return prepared->toolset != prepared->contract ? prepared->toolset->source->text.len : 0;
}
