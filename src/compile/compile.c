/* Choosing the mode, and lowering for it. */
#include "compile/compile.h"

#include "compile/emit.h"
#include "compile/finalize.h"
#include "compile/grammar.h"
#include "compile/ledger.h"
#include "compile/lower.h"
#include "compile/measure.h"
#include "compile/own_keywords.h"
#include "compile/restate.h"
#include "compile/wire_names.h"
#include "json/writer.h"

/* How deep a recursive definition is spelt out for a provider that takes no recursion. */
enum {
    UNROLLED = 3
};

#define TOO_COMPLEX "more combinations or repeated definitions than can be written out"

typedef struct compiling {
    tenon_arena *arena;
    const tenon_model *model;
    tenon_compiled *out;
    tenon_views *views;
    bool lowered; /* the plan came from `views` */
} compiling;

static tenon_views *views_of(compiling *state)
{
    if (!state->views)
        state->views = tenon_views_new(state->arena, state->out->canonical);
    return state->views;
}

static void begin(compiling *state, tenon_mode mode, const tenon_dialect *dialect)
{
    tenon_compiled *out = state->out;
    out->mode = mode;
    out->dialect = dialect;
    out->strict = dialect && dialect->strict;
    out->plan = NULL;
    out->schema = out->shown = tenon_without_own_keywords(state->arena, out->canonical->root->json);
    state->lowered = false;
}

static void set_schema(compiling *state, tenon_json schema)
{
    tenon_json *kept = tenon_arena_alloc(state->arena, sizeof *kept);
    if (kept) {
        *kept = schema;
        state->out->schema = state->out->shown = kept;
    }
}

/* A plan whose root is one form of `kind`, in a box. */
static tenon_lift_plan *boxed_root(tenon_arena *arena, tenon_form_kind kind, tenon_place place)
{
    tenon_lift_plan *plan = tenon_arena_zalloc(arena, sizeof *plan);
    if (!plan)
        return NULL;
    tenon_slot inner = {.place = place, .shape = tenon_shape_new(plan, arena)};
    tenon_shape_add(inner.shape, arena, tenon_form_new(plan, arena, kind, TENON_TYPE_ANY),
                    (tenon_place){0});
    plan->root.shape = tenon_shape_new(plan, arena);
    tenon_shape_add(plan->root.shape, arena, tenon_box_new(plan, arena, TENON_VALUE_KEY, inner),
                    (tenon_place){0});
    return arena->failed ? NULL : plan;
}

static void show_as_written(compiling *state, tenon_mode mode)
{
    const tenon_schema *schema = state->out->canonical;
    begin(state, mode, NULL);
    /* The model cannot open the other files. */
    if (schema->document_count)
        set_schema(state, tenon_restate(state->arena, schema, NULL, NULL));
}

static unsigned names_for(const tenon_dialect *dialect, tenon_mode mode)
{
    bool stricter = mode == TENON_MODE_TOOL && dialect->tool_names > dialect->names;
    return stricter ? dialect->tool_names : dialect->names;
}

static void send_as_written(compiling *state, tenon_mode mode, const tenon_dialect *dialect)
{
    const tenon_schema_node *root = state->out->canonical->root;
    const tenon_keywords composing = TENON_KW_RUN(REF, ELSE) | TENON_KW(ENUM) | TENON_KW(CONST);
    bool fits = root->types == TENON_TYPE_OBJECT && !(tenon_keywords_of(root) & composing);
    /* Providers check the names of the arguments, and not those inside them. */
    for (size_t i = 0; i < root->properties.count; i++)
        fits &= tenon_name_is_allowed(dialect, names_for(dialect, mode),
                                      tenon_json_text(root->properties.items[i].key));
    bool wrapped = dialect->object_root && !fits;
    begin(state, mode, dialect);
    tenon_json schema = tenon_restate(state->arena, state->out->canonical,
                                      wrapped ? TENON_VALUE_KEY : NULL, dialect);
    if (fits && !root->properties.count)
        tenon_json_set(state->arena, &schema, "properties", tenon_json_object());
    set_schema(state, schema);
    if (wrapped)
        state->out->plan = boxed_root(state->arena, TENON_FORM_FREE, (tenon_place){0});
}

/* The last resort of a mode that was asked for by name: any dialect can take one string. */
static void send_as_text(compiling *state, tenon_mode mode, const tenon_dialect *dialect)
{
    tenon_arena *arena = state->arena;
    tenon_json schema = tenon_restate(arena, state->out->canonical, NULL, NULL);
    const char *remark = tenon_arena_printf(arena, "Must be valid against this JSON Schema: %s",
                                            tenon_json_dump(arena, &schema).ptr);
    begin(state, mode, dialect);
    state->out->plan =
        boxed_root(arena, TENON_FORM_TEXT, (tenon_place){.remark = tenon_str_of(remark)});
    if (state->out->plan)
        tenon_emit(&schema, arena, state->out->plan, dialect, state->out->canonical);
    set_schema(state, schema);
}

static const char *lower_once(compiling *state, tenon_mode mode, const tenon_dialect *dialect,
                              size_t unrolled)
{
    tenon_lowering lowering = {.views = state->views,
                               .dialect = dialect,
                               .names = names_for(dialect, mode),
                               .unrolled = unrolled};
    begin(state, mode, dialect);
    tenon_json schema;
    tenon_lift_plan *plan = tenon_lower(&lowering);
    if (!plan || !tenon_finalize_plan(plan, state->arena, dialect) || state->arena->failed ||
        !tenon_emit(&schema, state->arena, plan, dialect, state->out->canonical))
        return TOO_COMPLEX;
    set_schema(state, schema);
    state->out->plan = plan;
    state->lowered = true;
    const char *excess = tenon_measure_excess(state->arena, dialect, &schema);
    if (!excess && dialect->grammar_buffer)
        excess = tenon_make_room_for_grammar(&state->out->schema, state->arena);
    return excess;
}

static bool was_cut(const tenon_lift_plan *plan)
{
    for (size_t i = 0; i < plan->forms.count; i++)
        if (plan->forms.items[i]->cut)
            return true;
    return false;
}

/* NULL when the schema is within the dialect's limits; else what it has too much of. */
static const char *lower_for(compiling *state, tenon_mode mode, const tenon_dialect *dialect)
{
    if (dialect->as_written) {
        send_as_written(state, mode, dialect);
        return NULL;
    }
    if (!views_of(state))
        return TOO_COMPLEX;
    if (dialect->refs && dialect->recursion != TENON_RECURSION_NONE) {
        const char *excess = lower_once(state, mode, dialect, 0);
        if (state->lowered)
            return excess;
    }
    const char *excess = lower_once(state, mode, dialect, UNROLLED);
    if (excess && (!state->lowered || was_cut(state->out->plan)))
        excess = lower_once(state, mode, dialect, 1);
    return excess;
}

static void warn(compiling *state, const char *code, tenon_mode mode, const char *excess,
                 const char *consequence)
{
    tenon_notes_add(&state->out->warnings, state->arena, code, TENON_STR(""),
                    "in %s mode for %s the schema has %s, so %s", tenon_mode_name(mode),
                    state->model->id, excess, consequence);
}

/* False when the schema is past the mode's limits and the caller may step down. */
static bool compile_in(compiling *state, tenon_mode mode, bool is_last_mode)
{
    const tenon_model *model = state->model;
    if (mode == TENON_MODE_JSON || mode == TENON_MODE_PROMPT) {
        show_as_written(state, mode);
        return true;
    }
    const tenon_dialect *dialect =
        mode == TENON_MODE_TOOL ? model->tool_dialect : model->schema_dialect;
    const tenon_dialect *loose = mode == TENON_MODE_TOOL ? model->loose_tool_dialect : NULL;
    const char *excess = lower_for(state, mode, dialect);
    if (!excess)
        return true;
    if (!state->out->excess)
        state->out->excess = excess;
    if (loose && !lower_for(state, mode, loose)) {
        warn(state, "schema_not_enforced", mode, excess, "the provider is not asked to enforce it");
    } else if (!is_last_mode) {
        warn(state, "mode_stepped_down", mode, excess, "the next mode is used");
        return false;
    } else if (!loose && state->lowered && dialect->can_relax) {
        state->out->strict = false;
        warn(state, "schema_not_enforced", mode, excess, "the provider is not asked to enforce it");
    } else {
        send_as_text(state, mode, dialect);
        warn(state, "schema_not_enforced", mode, excess,
             "the answer is asked for as JSON in a string");
    }
    return true;
}

static unsigned root_types(compiling *state)
{
    const tenon_compiled *out = state->out;
    if (state->arena->failed)
        return 0;
    if (out->plan)
        return tenon_shape_wire_types(out->plan->root.shape);
    tenon_views *views = views_of(state);
    return views ? tenon_view_intended_types(views, tenon_view_of(views, out->canonical->root).view)
                 : 0;
}

static tenon_status refuse(tenon_error *err, const tenon_model *model, tenon_mode mode)
{
    tenon_buf others = TENON_BUF_INIT;
    for (unsigned other = TENON_MODE_SCHEMA; other <= TENON_MODE_PROMPT; other <<= 1)
        if (model->modes & other)
            tenon_buf_printf(&others, ", %s", tenon_mode_name(other));
    tenon_error_set(err, TENON_ERR_USAGE, "%s has no %s mode; use one of: auto%.*s", model->id,
                    mode == TENON_MODE_AUTO ? "weaker" : tenon_mode_name(mode),
                    TENON_STR_ARG(tenon_buf_str(&others)));
    tenon_buf_release(&others);
    return TENON_ERR_USAGE;
}

tenon_status tenon_compile(const tenon_compiled **out, tenon_arena *arena,
                           const tenon_schema *schema, const tenon_model *model, tenon_mode mode,
                           unsigned avoided, tenon_error *err)
{
    *out = NULL;
    unsigned modes = mode == TENON_MODE_AUTO ? model->auto_modes & ~avoided : model->modes & mode;
    if (!modes)
        return refuse(err, model, mode);
    compiling state = {
        .arena = arena, .model = model, .out = tenon_arena_zalloc(arena, sizeof *state.out)};
    if (!state.out)
        return tenon_fail_nomem(err);
    state.out->canonical = schema;
    for (unsigned next = TENON_MODE_SCHEMA; next <= modes; next <<= 1)
        if ((modes & next) && compile_in(&state, next, modes < 2 * next))
            break;
    state.out->root_types = root_types(&state);
    if (!arena->failed)
        tenon_write_ledger(state.out, arena, state.lowered ? state.views : NULL);
    tenon_status status = tenon_arena_check(arena, err);
    if (status == TENON_OK)
        *out = state.out;
    return status;
}

unsigned tenon_compiled_root_types(const tenon_compiled *compiled)
{
    return compiled->root_types;
}
