#include "compile/lower.h"

#include "compile/bounds.h"
#include "compile/gather.h"
#include "compile/wire_names.h"
#include "json/writer.h"

/* Levels of objects and arrays that are followed; what lies deeper goes as text. */
enum {
    MOST_DEPTH = 200
};

typedef struct container_memo {
    tenon_form *form;
    size_t open; /* how many copies of it are being made */
} container_memo;

typedef struct memo {
    tenon_shape *shape;
    container_memo object;
    container_memo array;
    tenon_shape leaves; /* the forms without children */
    bool leaves_made;
} memo;

static memo *memo_of(tenon_lowering *lowering, const tenon_view *view)
{
    memo *found = tenon_map_get(&lowering->memos, TENON_MAP_KEY(view->index));
    if (!found && (found = tenon_arena_zalloc(lowering->arena, sizeof *found)))
        tenon_map_put(&lowering->memos, lowering->arena, TENON_MAP_KEY(view->index), found);
    return found;
}

static tenon_form *new_form(tenon_lowering *lowering, tenon_view *view, tenon_form_kind kind,
                            unsigned types)
{
    tenon_form *form = tenon_form_new(lowering->plan, lowering->arena, kind, types);
    if (!form)
        return NULL;
    tenon_views *views = lowering->views;
    tenon_views_spend(views, 1);
    form->view = view;
    for (size_t i = view->parts.count; i-- > 0;)
        if (!form->node || !view->parts.items[i].conditional)
            form->node = view->parts.items[i].node;
    form->enforced = kind == TENON_FORM_TEXT ? 0 : TENON_KW(TYPE);
    if (tenon_view_intended_types(views, view) != tenon_view_live_types(views, view))
        form->narrowed = TENON_KW(TYPE);
    return form;
}

void tenon_lower_freely(tenon_lowering *lowering, tenon_form *form)
{
    bool as_text = lowering->dialect->free_form == TENON_FREE_FORM_TEXT;
    form->kind = as_text ? TENON_FORM_TEXT : TENON_FORM_FREE;
    form->enforced = (as_text ? 0 : TENON_KW(TYPE)) | TENON_KW(ADDITIONAL_PROPERTIES);
}

void tenon_lower_as_spelling(tenon_lowering *lowering, tenon_form *form, tenon_map *taken,
                             const tenon_json *value)
{
    tenon_arena *arena = lowering->arena;
    tenon_str text =
        value->type == TENON_JSON_STRING ? tenon_json_text(value) : tenon_json_dump(arena, value);
    tenon_json spelling = tenon_respell_literal(arena, lowering->dialect, taken, text);
    tenon_map_put(taken, arena, tenon_json_text(&spelling), form);
    tenon_json_append(arena, &form->values, *value);
    tenon_json_append(arena, &form->spellings, spelling);
}

static bool is_allowed_string(const tenon_dialect *dialect, const tenon_json *value)
{
    return value->type == TENON_JSON_STRING &&
           tenon_literal_is_allowed(dialect, tenon_json_text(value));
}

/* The type that the provider is told `value` has. */
static tenon_json_type literal_type(const tenon_dialect *dialect, const tenon_json *value)
{
    bool native = value->type == TENON_JSON_NULL ||
                  (value->type == TENON_JSON_NUMBER && dialect->number_enums) ||
                  (value->type == TENON_JSON_BOOLEAN && dialect->boolean_enums);
    return native ? value->type : TENON_JSON_STRING;
}

/* One form for each type, since an enum is sent with its type. */
static void add_literals(tenon_lowering *lowering, tenon_shape *leaves, tenon_view *view)
{
    const tenon_dialect *dialect = lowering->dialect;
    tenon_arena *arena = lowering->arena;
    const tenon_json *values = view->values;
    tenon_map taken = {0};
    for (size_t i = 0; i < values->len; i++)
        if (is_allowed_string(dialect, &values->items[i]))
            tenon_map_put(&taken, arena, tenon_json_text(&values->items[i]), view);

    tenon_form *forms[TENON_JSON_STRING + 1] = {0};
    for (size_t i = 0; i < values->len; i++) {
        const tenon_json *value = &values->items[i];
        tenon_json_type type = literal_type(dialect, value);
        if (!forms[type]) {
            forms[type] =
                new_form(lowering, view,
                         type == TENON_JSON_NULL ? TENON_FORM_SCALAR : TENON_FORM_LITERALS, 0);
            tenon_shape_add(leaves, arena, forms[type], (tenon_place){0});
        }
        tenon_form *form = forms[type];
        if (!form)
            return;
        form->enforced = TENON_KEYWORDS_ALL; /* the view kept only the values that pass them all */
        form->types |= tenon_schema_type_of(value);
        if (type == TENON_JSON_STRING && !is_allowed_string(dialect, value)) {
            tenon_lower_as_spelling(lowering, form, &taken, value);
        } else {
            tenon_json_append(arena, &form->values, *value);
            tenon_json_append(arena, &form->spellings, *value);
        }
    }
}

static void add_scalars(tenon_lowering *lowering, tenon_shape *leaves, tenon_view *view,
                        unsigned types)
{
    static const unsigned kinds[] = {TENON_TYPE_STRING, TENON_TYPE_NUMBER, TENON_TYPE_BOOLEAN,
                                     TENON_TYPE_NULL};
    for (size_t i = 0; i < TENON_COUNT(kinds); i++) {
        unsigned own = types & kinds[i];
        if (own & TENON_TYPE_FRACTION)
            own = TENON_TYPE_NUMBER;
        tenon_form *form = own ? new_form(lowering, view, TENON_FORM_SCALAR, own) : NULL;
        if (form && own == TENON_TYPE_STRING)
            tenon_bound_string(form, lowering->arena, lowering->dialect);
        if (form && (own & TENON_TYPE_NUMBER))
            tenon_bound_number(form, lowering->arena, lowering->dialect);
        tenon_shape_add(leaves, lowering->arena, form, (tenon_place){0});
    }
}

/* Whether it admits objects and arrays alike, and says nothing of what is in them. */
static bool is_free_form(const tenon_view *view, unsigned types)
{
    for (size_t i = 0; i < view->parts.count; i++)
        if (view->parts.items[i].keywords & (TENON_KEYWORDS_OBJECT | TENON_KEYWORDS_ARRAY))
            return false;
    return (types & TENON_TYPE_CONTAINER) == TENON_TYPE_CONTAINER;
}

static void add_leaves(tenon_lowering *lowering, tenon_shape *leaves, tenon_view *view,
                       unsigned types)
{
    if (view->values) {
        add_literals(lowering, leaves, view);
        return;
    }
    bool free_form = is_free_form(view, types);
    bool untyped = free_form && types == TENON_TYPE_ANY &&
                   lowering->dialect->free_form == TENON_FREE_FORM_UNTYPED;
    if (!untyped)
        add_scalars(lowering, leaves, view, types);
    tenon_form *form = free_form ? new_form(lowering, view, TENON_FORM_FREE,
                                            untyped ? types : TENON_TYPE_CONTAINER)
                                 : NULL;
    if (form)
        tenon_lower_freely(lowering, form);
    tenon_shape_add(leaves, lowering->arena, form, (tenon_place){0});
}

/* A finished form is always reused, so unrolling makes at most `unrolled` copies of each. */
static tenon_form *container(tenon_lowering *lowering, container_memo *known, tenon_view *view,
                             unsigned type)
{
    if (known->form)
        return known->form;
    bool cut =
        lowering->depth == MOST_DEPTH || (lowering->unrolled && known->open == lowering->unrolled);
    tenon_form *form = new_form(lowering, view, cut ? TENON_FORM_TEXT : TENON_FORM_FREE, type);
    if (!form)
        return NULL;
    form->cut = cut;
    if (cut)
        return form;
    if (!lowering->unrolled)
        known->form = form;
    known->open++;
    lowering->depth++;
    (type == TENON_TYPE_OBJECT ? tenon_lower_object : tenon_lower_array)(lowering, form, view);
    lowering->depth--;
    known->open--;
    if (!known->form)
        known->form = form;
    return form;
}

static bool has_null(const tenon_shape *shape)
{
    for (size_t i = 0; i < shape->count; i++)
        if (shape->items[i].form->types == TENON_TYPE_NULL)
            return true;
    return false;
}

static void add_branch(tenon_lowering *lowering, tenon_shape *shape, tenon_place branch)
{
    tenon_arena *arena = lowering->arena;
    tenon_view *view = branch.view;
    unsigned types = tenon_view_intended_types(lowering->views, view);
    memo *known = types ? memo_of(lowering, view) : NULL;
    if (!known)
        return;
    if (!view->values && !is_free_form(view, types)) {
        if (types & TENON_TYPE_OBJECT)
            tenon_shape_add(shape, arena,
                            container(lowering, &known->object, view, TENON_TYPE_OBJECT), branch);
        if (types & TENON_TYPE_ARRAY)
            tenon_shape_add(shape, arena,
                            container(lowering, &known->array, view, TENON_TYPE_ARRAY), branch);
    }
    if (!known->leaves_made)
        add_leaves(lowering, &known->leaves, view, types);
    known->leaves_made = true;
    for (size_t i = 0; i < known->leaves.count; i++) {
        tenon_form *form = known->leaves.items[i].form;
        if (form->types != TENON_TYPE_NULL || !has_null(shape))
            tenon_shape_add(shape, arena, form, branch);
    }
}

tenon_shape *tenon_lower_view(tenon_lowering *lowering, tenon_view *view)
{
    tenon_views *views = lowering->views;
    memo *known = views->exhausted ? NULL : memo_of(lowering, view);
    if (!known || known->shape)
        return known ? known->shape : NULL;
    tenon_shape *shape = tenon_shape_new(lowering->plan, lowering->arena);
    if (!shape)
        return NULL;
    if (!lowering->unrolled)
        known->shape = shape;
    const tenon_branches *branches = tenon_view_branches(views, view);
    shape->overlapping = branches->overlapping;
    tenon_views_spend(views, branches->places.count);
    for (size_t i = 0; i < branches->places.count && !views->exhausted; i++)
        add_branch(lowering, shape, branches->places.items[i]);
    /* No dialect has a schema that admits no value, so the validator refuses whatever comes. */
    if (!shape->count)
        tenon_shape_add(shape, lowering->arena,
                        new_form(lowering, view, TENON_FORM_TEXT, TENON_TYPE_ANY),
                        (tenon_place){0});
    known->shape = shape;
    return shape;
}

tenon_lift_plan *tenon_lower(tenon_lowering *lowering)
{
    tenon_views *views = lowering->views;
    lowering->arena = views->arena;
    lowering->memos = (tenon_map){0};
    tenon_lift_plan *plan = tenon_arena_zalloc(views->arena, sizeof *plan);
    if (!plan)
        return NULL;
    lowering->plan = plan;
    plan->root.place = tenon_view_of(views, views->schema->root);
    plan->root.shape = tenon_lower_view(lowering, plan->root.place.view);
    return views->exhausted || views->arena->failed ? NULL : plan;
}
