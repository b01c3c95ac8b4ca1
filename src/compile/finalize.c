#include "compile/finalize.h"

#include "compile/bounds.h"

enum {
    UNSEEN,
    ON_PATH,
    CLEARED,
    MOST_DEPTH = 400
};

static bool has_members(const tenon_form *form)
{
    return form->kind == TENON_FORM_OBJECT || form->kind == TENON_FORM_RECORD;
}

/* Make optional the last required member on each cycle. Gives the form that a cycle returns to,
 * while no such member has been found on the way back. */
static const tenon_form *relax_cycles(unsigned char *states, tenon_form *form, size_t depth)
{
    if (states[form->index] == CLEARED)
        return NULL;
    if (states[form->index] == ON_PATH || depth == MOST_DEPTH)
        return form;
    states[form->index] = ON_PATH;
    for (size_t i = 0; i < form->count; i++) {
        tenon_slot *slot = &form->slots[i];
        bool is_member = has_members(form) && i < form->named;
        for (size_t o = 0; o < slot->shape->count; o++) {
            if (is_member && slot->presence != TENON_PRESENCE_REQUIRED)
                break;
            const tenon_form *again = relax_cycles(states, slot->shape->items[o].form, depth + 1);
            if (again && !is_member) {
                states[form->index] = UNSEEN;
                return again;
            }
            if (again) {
                slot->presence = TENON_PRESENCE_RELAXED;
                form->enforced &= ~(TENON_KW(REQUIRED) | TENON_KW(MIN_ITEMS));
            }
        }
    }
    states[form->index] = CLEARED;
    return NULL;
}

static bool recurses_only_optionally(tenon_lift_plan *plan, tenon_arena *arena)
{
    unsigned char *states = tenon_arena_zalloc(arena, plan->forms.count);
    for (size_t i = 0; states && i < plan->forms.count; i++)
        if (relax_cycles(states, plan->forms.items[i], 0))
            return false;
    return true;
}

static void always_send(tenon_slot *slot)
{
    bool has_null = (tenon_shape_wire_types(slot->shape) & TENON_TYPE_NULL) != 0;
    slot->presence = has_null ? TENON_PRESENCE_MARKED : TENON_PRESENCE_NULLABLE;
}

static void choose_presence(tenon_lift_plan *plan, const tenon_dialect *dialect)
{
    size_t unions = plan->root.shape->count > 1;
    for (size_t f = 0; f < plan->forms.count; f++) {
        const tenon_form *form = plan->forms.items[f];
        for (size_t i = 0; i < form->count; i++)
            unions += form->kind != TENON_FORM_LIST && form->slots[i].shape->count > 1;
    }
    size_t optional = 0;
    for (size_t f = 0; f < plan->forms.count; f++) {
        const tenon_form *form = plan->forms.items[f];
        for (size_t i = 0; has_members(form) && i < form->named; i++) {
            tenon_slot *slot = &form->slots[i];
            if (slot->presence != TENON_PRESENCE_OPTIONAL)
                continue;
            size_t cost = slot->shape->count == 1;
            bool affordable = unions + cost <= dialect->limits[TENON_MEASURE_UNIONS];
            if (!dialect->optional_properties ||
                (optional >= dialect->preferred_optional && affordable)) {
                always_send(slot);
                unions += cost;
            } else {
                optional++;
            }
        }
    }
}

typedef bool form_test(const tenon_form *form);

static bool any_child(const tenon_form *form, const bool *marks)
{
    for (size_t i = 0; i < form->count; i++)
        for (size_t o = 0; o < form->slots[i].shape->count; o++)
            if (marks[form->slots[i].shape->items[o].form->index])
                return true;
    return false;
}

/* By index: the forms that pass `test`, and those that hold one at any depth. Children are mostly
 * made after their parents, so going backwards needs few rounds. NULL when memory runs out. */
static bool *forms_holding(const tenon_lift_plan *plan, tenon_arena *arena, form_test *test)
{
    bool *marks = tenon_arena_zalloc(arena, plan->forms.count);
    for (size_t i = 0; marks && i < plan->forms.count; i++)
        marks[i] = test(plan->forms.items[i]);
    bool changed = marks != NULL;
    for (size_t round = 0; changed; round++) {
        changed = false;
        for (size_t n = 0; n < plan->forms.count; n++) {
            size_t i = round % 2 ? n : plan->forms.count - 1 - n;
            if (!marks[i] && any_child(plan->forms.items[i], marks))
                changed = marks[i] = true;
        }
    }
    return marks;
}

static bool is_list(const tenon_form *form)
{
    return form->kind == TENON_FORM_LIST || form->kind == TENON_FORM_MAP || form->spill;
}

static void add_item_counts(tenon_lift_plan *plan, tenon_arena *arena, const tenon_dialect *dialect)
{
    const bool *holds_list = dialect->flat_counts_only ? forms_holding(plan, arena, is_list) : NULL;
    for (size_t i = 0; i < plan->forms.count; i++) {
        tenon_form *form = plan->forms.items[i];
        if (form->kind == TENON_FORM_LIST && !(holds_list && any_child(form, holds_list)))
            tenon_bound_count(form, arena, dialect, form->view->item_count);
    }
}

static bool is_same_text(const tenon_json *a, const tenon_json *b)
{
    return a->type == b->type && tenon_str_equal(tenon_json_text(a), tenon_json_text(b));
}

static bool changes_value(const tenon_form *form)
{
    for (size_t i = 0; i < form->values.len; i++)
        if (!is_same_text(&form->values.items[i], &form->spellings.items[i]))
            return true;
    for (size_t i = 0; form->kind == TENON_FORM_OBJECT && i < form->named; i++) {
        const tenon_slot *slot = &form->slots[i];
        if (slot->presence >= TENON_PRESENCE_NULLABLE || !is_same_text(slot->key, &slot->name))
            return true;
    }
    return form->spill || form->kind == TENON_FORM_TEXT || form->kind == TENON_FORM_MAP ||
           form->kind == TENON_FORM_RECORD || form->kind == TENON_FORM_BOX;
}

static void mark_plain(tenon_lift_plan *plan, tenon_arena *arena)
{
    const bool *changes = forms_holding(plan, arena, changes_value);
    for (size_t i = 0; changes && i < plan->forms.count; i++)
        plan->forms.items[i]->plain = !changes[i];
    for (size_t i = 0; i < plan->shapes.count; i++) {
        tenon_shape *shape = plan->shapes.items[i];
        shape->plain = true;
        for (size_t o = 0; o < shape->count; o++)
            shape->plain &= shape->items[o].form->plain;
    }
}

static void wrap_root(tenon_lift_plan *plan, tenon_arena *arena)
{
    const tenon_shape *root = plan->root.shape;
    if (root->count == 1 && tenon_shape_wire_types(root) == TENON_TYPE_OBJECT)
        return;
    tenon_form *box = tenon_box_new(plan, arena, TENON_VALUE_KEY, plan->root);
    plan->root = (tenon_slot){.shape = tenon_shape_new(plan, arena)};
    tenon_shape_add(plan->root.shape, arena, box, (tenon_place){0});
}

bool tenon_finalize_plan(tenon_lift_plan *plan, tenon_arena *arena, const tenon_dialect *dialect)
{
    choose_presence(plan, dialect);
    if (dialect->recursion == TENON_RECURSION_OPTIONAL && !recurses_only_optionally(plan, arena))
        return false;
    add_item_counts(plan, arena, dialect);
    if (dialect->distinct_first_keys)
        tenon_separate_first_keys(plan, arena);
    mark_plain(plan, arena);
    tenon_separate_branches(plan, arena);
    if (dialect->object_root)
        wrap_root(plan, arena);
    return true;
}
