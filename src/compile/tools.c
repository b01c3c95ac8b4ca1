#include "compile/tools.h"

#include "compile/keywords.h"
#include "compile/measure.h"

static bool takes_format(const tenon_model *model, bool beside_tools)
{
    return !beside_tools || (tenon_model_takes_tools(model) && model->tools_beside_schema);
}

unsigned tenon_answer_modes(const tenon_contract *contract, bool beside_tools,
                            const tenon_model *model)
{
    unsigned formats = takes_format(model, beside_tools) ? model->auto_modes : 0;
    if (contract->output == TENON_OUTPUT_TEXT)
        return TENON_MODE_PROMPT;
    /* A provider's schemas can hold an object of no fixed shape only as JSON in a string. */
    if (contract->output == TENON_OUTPUT_JSON_OBJECT)
        return (formats & TENON_MODE_JSON) | TENON_MODE_PROMPT;
    if (!beside_tools)
        return model->auto_modes;
    return (formats & TENON_MODE_SCHEMA) | (model->modes & TENON_MODE_TOOL) | TENON_MODE_PROMPT;
}

tenon_status tenon_compile_answer(const tenon_compiled **out, tenon_arena *arena,
                                  const tenon_contract *contract, bool beside_tools,
                                  const tenon_model *model, tenon_mode mode, unsigned avoided,
                                  tenon_error *err)
{
    tenon_model narrowed = *model;
    narrowed.auto_modes = tenon_answer_modes(contract, beside_tools, model);
    if (contract->output != TENON_OUTPUT_SCHEMA && !(mode & narrowed.auto_modes & model->modes))
        mode = TENON_MODE_AUTO;
    *out = NULL;
    if ((mode == TENON_MODE_SCHEMA || mode == TENON_MODE_JSON) &&
        !takes_format(model, beside_tools))
        return tenon_fail(err, TENON_ERR_USAGE,
                          "%s cannot take tools beside %s mode; use the mode auto", model->id,
                          tenon_mode_name(mode));
    return tenon_compile(out, arena, contract->schema, &narrowed, mode, avoided, err);
}

void tenon_tool_sizes_add(tenon_tool_sizes *sizes, tenon_arena *arena,
                          const tenon_compiled *compiled)
{
    if (!compiled->strict)
        return;
    sizes->strict_tools += compiled->mode == TENON_MODE_TOOL;
    tenon_measure_add(sizes->sums, arena, compiled->dialect, compiled->shown);
}

tenon_model tenon_model_with_loose_tools(const tenon_model *model)
{
    tenon_model loose = *model;
    if (model->loose_tool_dialect)
        loose.tool_dialect = model->loose_tool_dialect;
    return loose;
}

/* NULL when `compiled` fits, and has been counted; else what there would be too much of. */
static const char *count(tenon_tool_sizes *sizes, tenon_arena *arena,
                         const tenon_compiled *compiled)
{
    const tenon_dialect *dialect = compiled->dialect;
    if (!compiled->strict)
        return NULL;
    if (sizes->strict_tools >= dialect->max_strict_tools)
        return tenon_arena_printf(arena, "over %zu enforced tools", dialect->max_strict_tools);
    tenon_tool_sizes with = *sizes;
    tenon_tool_sizes_add(&with, arena, compiled);
    const char *excess = tenon_sizes_excess(arena, dialect, with.sums);
    if (!excess)
        *sizes = with;
    return excess;
}

/* A tool without arguments is usually written as an open object with no properties. A strict
 * dialect could only ask for that as JSON in a string, which would make the model invent some. */
static bool has_invented_parameter(const tenon_compiled *compiled)
{
    const tenon_schema_node *root = compiled->canonical->root;
    const tenon_json *sent = tenon_json_get(compiled->shown, "properties");
    return root->properties.count == 0 && !(tenon_keywords_of(root) & TENON_KW_RUN(REF, ELSE)) &&
           sent && sent->len > 0;
}

tenon_status tenon_compile_tool(const tenon_compiled **out, tenon_tool_sizes *sizes,
                                tenon_arena *arena, const tenon_schema *schema,
                                const tenon_model *model, tenon_error *err)
{
    if (!tenon_model_takes_tools(model)) {
        tenon_model prompted = *model;
        prompted.modes = TENON_MODE_PROMPT;
        return tenon_compile(out, arena, schema, &prompted, TENON_MODE_PROMPT, 0, err);
    }
    tenon_status status = tenon_compile(out, arena, schema, model, TENON_MODE_TOOL, 0, err);
    const tenon_model loose = tenon_model_with_loose_tools(model);
    if (status == TENON_OK && model->loose_tool_dialect && has_invented_parameter(*out))
        return tenon_compile(out, arena, schema, &loose, TENON_MODE_TOOL, 0, err);
    const char *excess = status == TENON_OK ? count(sizes, arena, *out) : NULL;
    if (!excess)
        return status;
    status = tenon_compile(out, arena, schema, &loose, TENON_MODE_TOOL, 0, err);
    tenon_compiled *relaxed = status == TENON_OK ? tenon_arena_alloc(arena, sizeof *relaxed) : NULL;
    if (!relaxed)
        return status == TENON_OK ? tenon_fail_nomem(err) : status;
    *relaxed = **out;
    relaxed->strict = false;
    relaxed->excess = excess;
    tenon_notes_add(&relaxed->warnings, arena, "schema_not_enforced", TENON_STR(""),
                    "for %s the schemas together would have %s, so the provider is not asked to "
                    "enforce this one",
                    model->id, excess);
    *out = relaxed;
    return tenon_arena_check(arena, err);
}
