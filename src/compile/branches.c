/* Lowering can make two branches of a union look alike: a map becomes a list, an object becomes a
 * string, and null comes to mean absent. Such branches each get a key of their own. */
#include "compile/finalize.h"

enum {
    MOST_DEPTH = 6,
    WORK = 1000000, /* of comparisons; past it, branches are taken to be alike */
};

typedef struct comparing {
    tenon_arena *arena;
    size_t work;
} comparing;

static bool spend(comparing *state, size_t work)
{
    state->work -= work < state->work ? work : state->work;
    return state->work > 0;
}

static bool share_a_spelling(comparing *state, const tenon_form *a, const tenon_form *b)
{
    if (!spend(state, (size_t)a->spellings.len * b->spellings.len / 8))
        return true;
    for (size_t i = 0; i < a->spellings.len; i++)
        if (tenon_literal_index(state->arena, &b->spellings, &a->spellings.items[i]) <
            b->spellings.len)
            return true;
    return false;
}

static bool may_look_alike(comparing *state, const tenon_form *a, const tenon_form *b)
{
    if (!(tenon_form_wire_types(a) & tenon_form_wire_types(b)))
        return false;
    return a->kind != TENON_FORM_LITERALS || b->kind != TENON_FORM_LITERALS ||
           share_a_spelling(state, a, b);
}

static bool are_distinct_tags(comparing *state, const tenon_slot *a, const tenon_slot *b)
{
    return a->presence == TENON_PRESENCE_REQUIRED && b->presence == TENON_PRESENCE_REQUIRED &&
           a->shape->count == 1 && b->shape->count == 1 &&
           !may_look_alike(state, a->shape->items[0].form, b->shape->items[0].form);
}

static bool takes_any_key(const tenon_form *form)
{
    return (form->kind == TENON_FORM_FREE && (form->types & TENON_TYPE_OBJECT)) ||
           (form->kind == TENON_FORM_OBJECT && form->count > form->named && !form->spill);
}

static bool may_have_key(const tenon_form *form, tenon_str name)
{
    return takes_any_key(form) || tenon_map_get(&form->by_name, name) ||
           (form->spill && tenon_str_is(name, form->spill));
}

/* Whether every object written in `a` has something that none written in `b` has. */
static bool has_distinct_member(comparing *state, const tenon_form *a, const tenon_form *b)
{
    for (size_t i = 0; i < a->named && spend(state, 1); i++) {
        const tenon_slot *slot = &a->slots[i];
        tenon_str name = tenon_json_text(&slot->name);
        const tenon_slot *other = tenon_map_get(&b->by_name, name);
        if (other ? are_distinct_tags(state, slot, other)
                  : tenon_slot_is_always_sent(slot) && !may_have_key(b, name))
            return true;
    }
    return a->spill && !may_have_key(b, tenon_str_of(a->spill));
}

static bool forms_conflict(comparing *state, const tenon_form *a, const tenon_form *b,
                           size_t depth);

static bool shapes_conflict(comparing *state, const tenon_shape *a, const tenon_shape *b,
                            size_t depth)
{
    if (a == b || (a->plain && b->plain))
        return false;
    for (size_t i = 0; i < a->count; i++)
        for (size_t j = 0; j < b->count; j++)
            if (forms_conflict(state, a->items[i].form, b->items[j].form, depth + 1))
                return true;
    return false;
}

static bool members_conflict(comparing *state, const tenon_form *a, const tenon_form *b,
                             size_t depth)
{
    if (a->count > a->named || b->count > b->named)
        return true;
    for (size_t i = 0; i < a->named; i++) {
        const tenon_slot *slot = &a->slots[i];
        const tenon_slot *other = tenon_map_get(&b->by_name, tenon_json_text(&slot->name));
        if (!other)
            continue;
        bool null_differs = (slot->presence == TENON_PRESENCE_NULLABLE &&
                             (tenon_shape_wire_types(other->shape) & TENON_TYPE_NULL)) ||
                            (other->presence == TENON_PRESENCE_NULLABLE &&
                             (tenon_shape_wire_types(slot->shape) & TENON_TYPE_NULL));
        if (null_differs ||
            !tenon_str_equal(tenon_json_text(slot->key), tenon_json_text(other->key)) ||
            shapes_conflict(state, slot->shape, other->shape, depth))
            return true;
    }
    return false;
}

/* Whether one reply might fit both and lift differently. */
static bool forms_conflict(comparing *state, const tenon_form *a, const tenon_form *b, size_t depth)
{
    if (a == b || (a->plain && b->plain))
        return false;
    if (!spend(state, 1))
        return true;
    if (!may_look_alike(state, a, b))
        return false;
    if ((tenon_form_wire_types(a) & tenon_form_wire_types(b) & TENON_TYPE_OBJECT) &&
        (has_distinct_member(state, a, b) || has_distinct_member(state, b, a)))
        return false;
    if (a->kind != b->kind || depth == MOST_DEPTH)
        return true;
    switch (a->kind) {
    case TENON_FORM_TEXT:
        return false;
    case TENON_FORM_LIST:
    case TENON_FORM_BOX:
        return shapes_conflict(state, a->slots[0].shape, b->slots[0].shape, depth);
    case TENON_FORM_OBJECT:
    case TENON_FORM_RECORD:
        return members_conflict(state, a, b, depth);
    default:
        return true;
    }
}

/* A box is an object, so any branch that could have its key needs a box too. */
static void box_options(tenon_lift_plan *plan, tenon_arena *arena, tenon_shape *shape,
                        const bool *ambiguous)
{
    tenon_map taken = {0};
    for (size_t i = 0; i < shape->count; i++) {
        const tenon_form *form = shape->items[i].form;
        for (size_t s = 0; s < form->named; s++)
            tenon_map_put(&taken, arena, tenon_json_text(&form->slots[s].name), form);
    }
    size_t number = 0;
    for (size_t i = 0; i < shape->count && !arena->failed; i++) {
        tenon_form *form = shape->items[i].form;
        if (!ambiguous[i] && !takes_any_key(form))
            continue;
        const char *key = form->kind == TENON_FORM_TEXT ? "json" : NULL;
        while (!arena->failed && (!key || tenon_map_get(&taken, tenon_str_of(key))))
            key = tenon_arena_printf(arena, "option_%zu", ++number);
        tenon_map_put(&taken, arena, tenon_str_of(key), form);
        tenon_shape *inner = tenon_shape_new(plan, arena);
        tenon_shape_add(inner, arena, form, (tenon_place){0});
        tenon_form *box = tenon_box_new(plan, arena, key, (tenon_slot){.shape = inner});
        if (box) {
            inner->plain = form->plain;
            shape->items[i].form = box;
        }
    }
}

/* A branch that lowering left unchanged, such as a string, stays bare, and the other is boxed. */
static bool needs_box(const tenon_form *form, const tenon_form *other)
{
    return !form->plain || (form->kind == TENON_FORM_OBJECT && other->kind == TENON_FORM_OBJECT);
}

void tenon_separate_branches(tenon_lift_plan *plan, tenon_arena *arena)
{
    comparing state = {.arena = arena, .work = WORK};
    /* Backwards, so that inner unions are mostly boxed before the unions that hold them are
     * compared. */
    for (size_t s = plan->shapes.count; s-- > 0;) {
        tenon_shape *shape = plan->shapes.items[s];
        bool *ambiguous =
            shape->plain || shape->count < 2 ? NULL : tenon_arena_zalloc(arena, shape->count);
        bool any = false;
        for (size_t i = 0; ambiguous && i < shape->count; i++) {
            const tenon_form *a = shape->items[i].form;
            for (size_t j = 0; j < i && spend(&state, 1); j++) {
                const tenon_form *b = shape->items[j].form;
                if (!forms_conflict(&state, a, b, 0))
                    continue;
                ambiguous[i] |= needs_box(a, b);
                ambiguous[j] |= needs_box(b, a);
                any = true;
            }
        }
        for (size_t i = 0; ambiguous && !state.work && i < shape->count; i++)
            any |= ambiguous[i] |= !shape->items[i].form->plain;
        if (any)
            box_options(plan, arena, shape, ambiguous);
    }
}

static bool has_first_key(const tenon_form *form)
{
    return (form->kind == TENON_FORM_OBJECT || form->kind == TENON_FORM_RECORD) && form->named > 0;
}

static bool is_tag(const tenon_slot *slot)
{
    return slot->shape->count == 1 && slot->shape->items[0].form->kind == TENON_FORM_LITERALS;
}

static bool start_alike(comparing *state, const tenon_form *a, const tenon_form *b)
{
    if (!has_first_key(a) || !has_first_key(b) ||
        !tenon_str_equal(tenon_json_text(&a->slots->name), tenon_json_text(&b->slots->name)))
        return false;
    return !is_tag(a->slots) || !is_tag(b->slots) || !are_distinct_tags(state, a->slots, b->slots);
}

/* Moving another property to the front would work too, but the model would then write the
 * properties in another order than the schema's. */
void tenon_separate_first_keys(tenon_lift_plan *plan, tenon_arena *arena)
{
    comparing state = {.arena = arena, .work = WORK};
    for (size_t s = plan->shapes.count; s-- > 0;) {
        tenon_shape *shape = plan->shapes.items[s];
        bool *alike = shape->count < 2 ? NULL : tenon_arena_zalloc(arena, shape->count);
        bool any = false;
        for (size_t i = 0; alike && i < shape->count; i++)
            for (size_t j = 0; j < i && spend(&state, 1); j++)
                if (start_alike(&state, shape->items[i].form, shape->items[j].form))
                    any = alike[i] = alike[j] = true;
        if (any)
            box_options(plan, arena, shape, alike);
    }
}
