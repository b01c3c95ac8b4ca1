#include "compile/tools.h"

#include "compile/measure.h"

void tenon_tool_sizes_add(tenon_tool_sizes *sizes, tenon_arena *arena,
                          const tenon_compiled *compiled)
{
    if (compiled->strict)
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
    with.strict_tools++;
    tenon_tool_sizes_add(&with, arena, compiled);
    const char *excess = tenon_sizes_excess(arena, dialect, with.sums);
    if (!excess)
        *sizes = with;
    return excess;
}

tenon_status tenon_compile_tool(const tenon_compiled **out, tenon_tool_sizes *sizes,
                                tenon_arena *arena, const tenon_schema *schema,
                                const tenon_model *model, tenon_error *err)
{
    tenon_status status = tenon_compile(out, arena, schema, model, TENON_MODE_TOOL, 0, err);
    const char *excess = status == TENON_OK ? count(sizes, arena, *out) : NULL;
    if (!excess)
        return status;
    const tenon_model loose = tenon_model_with_loose_tools(model);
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
