#include "compile/lift.h"

#include "json/pointer.h"
#include "json/reader.h"
#include "json/writer.h"

enum {
    SHOWN_KEY_BYTES = 60,
    STEPS_PER_VALUE = 16, /* what each value that is lifted outside a trial adds to the budget */
};

/* How well a value matched its form, best first. */
typedef enum fit {
    FIT_EXACT,
    FIT_LOOSE,
    FIT_FAULTY, /* it has no single reading */
    FIT_NONE
} fit;

typedef struct location {
    const struct location *up;
    const tenon_json *key; /* NULL in an array */
    size_t index;
    size_t depth;
} location;

typedef struct lifting {
    tenon_arena *arena;
    const tenon_schema *schema;
    tenon_notes *errors; /* NULL during a trial */
    size_t trials;       /* how many are open */
    size_t steps;
    fit worst;
    tenon_map tried; /* without it, unions inside unions would take exponential time */
} lifting;

typedef struct reading {
    tenon_json value;
    fit fit;
} reading;

typedef struct trial {
    struct {
        const tenon_shape *shape;
        const tenon_json *value;
    } key;
    reading result;
} trial;

static location below(const location *up, const tenon_json *key, size_t index)
{
    return (location){up, key, index, up ? up->depth + 1 : 1};
}

static void write_path(tenon_buf *path, const location *at)
{
    if (!at)
        return;
    write_path(path, at->up);
    if (at->key)
        tenon_json_pointer_add_key(path, tenon_json_text(at->key));
    else
        tenon_json_pointer_add_index(path, at->index);
}

static void worsen(lifting *state, fit to)
{
    state->worst = to > state->worst ? to : state->worst;
}

static void fault(lifting *state, const location *at, const char *code, const char *message)
{
    worsen(state, FIT_FAULTY);
    if (!state->errors || state->errors->count >= state->schema->limits.errors)
        return;
    tenon_buf path = TENON_BUF_INIT;
    write_path(&path, at);
    tenon_notes_add(state->errors, state->arena, code,
                    tenon_json_pointer_finish(&path, state->arena), "%s", message);
}

static tenon_json unchanged(lifting *state, const tenon_json *value)
{
    worsen(state, FIT_LOOSE);
    return *value;
}

static bool is_spelling(tenon_arena *arena, const tenon_form *form, const tenon_json *value)
{
    return tenon_literal_index(arena, &form->spellings, value) < form->spellings.len;
}

static bool is_spill(const tenon_form *form, const tenon_json_member *member)
{
    return form->spill && tenon_json_is_text(&member->key, form->spill) &&
           member->value.type == TENON_JSON_ARRAY;
}

bool tenon_is_entry(const tenon_json *value)
{
    return tenon_json_cstr(tenon_json_get(value, TENON_KEY_KEY)) &&
           tenon_json_get(value, TENON_VALUE_KEY) && value->len == 2;
}

static fit shallow_fit_of_members(lifting *state, const tenon_form *form, const tenon_json *value)
{
    bool open = form->count > form->named && !form->spill;
    size_t wanted = form->spill != NULL;
    for (size_t i = 0; i < form->named; i++)
        wanted += tenon_slot_is_always_sent(&form->slots[i]);
    fit result = FIT_EXACT;
    for (size_t i = 0; i < value->len; i++) {
        const tenon_json_member *member = &value->members[i];
        const tenon_slot *slot = tenon_map_get(&form->by_name, tenon_json_text(&member->key));
        if (slot ? tenon_slot_is_always_sent(slot) : is_spill(form, member))
            wanted--;
        else if (!slot && !open)
            result = FIT_LOOSE;
        const tenon_form *tag = slot && slot->shape->count == 1 ? slot->shape->items[0].form : NULL;
        if (tag && tag->kind == TENON_FORM_LITERALS && tag->plain &&
            !tenon_slot_is_absent(slot, &member->value) &&
            !is_spelling(state->arena, tag, &member->value))
            result = FIT_FAULTY; /* a branch with the wrong tag is chosen last */
        if (result == FIT_FAULTY)
            return result;
    }
    return wanted ? FIT_LOOSE : result;
}

/* How well `value` matches `form` at its top level alone. */
static fit shallow_fit(lifting *state, const tenon_form *form, const tenon_json *value)
{
    if (form->kind == TENON_FORM_BOX) {
        if (tenon_json_find(value, tenon_json_text(&form->slots->name)) && value->len == 1)
            return FIT_EXACT;
        const tenon_shape *inner = form->slots->shape;
        fit bare = inner->count == 1 ? shallow_fit(state, inner->items[0].form, value) : FIT_LOOSE;
        return bare == FIT_EXACT ? FIT_LOOSE : bare;
    }
    if (!(tenon_form_wire_types(form) & tenon_schema_type_of(value)))
        return FIT_NONE;
    if (form->kind == TENON_FORM_LITERALS)
        return is_spelling(state->arena, form, value) ? FIT_EXACT : FIT_NONE;
    if (form->kind == TENON_FORM_TUPLE)
        return value->len == form->count ? FIT_EXACT : FIT_LOOSE;
    bool has_members = form->kind == TENON_FORM_OBJECT || form->kind == TENON_FORM_RECORD;
    return has_members ? shallow_fit_of_members(state, form, value) : FIT_EXACT;
}

static tenon_json lift(lifting *state, const tenon_shape *shape, const tenon_json *value,
                       const location *at);

static tenon_json lift_text(lifting *state, const tenon_json *value, const location *at)
{
    tenon_limits limits = state->schema->limits;
    size_t depth = at ? at->depth : 0;
    limits.nesting -= depth < limits.nesting ? depth : limits.nesting - 1;
    tenon_error syntax;
    tenon_json out;
    tenon_status status =
        tenon_json_read(&out, state->arena, tenon_json_text(value), &limits, &syntax);
    if (status == TENON_OK)
        return out;
    state->arena->failed |= status == TENON_ERR_NOMEM;
    if (status != TENON_ERR_SYNTAX)
        state->steps = 0;
    fault(state, at, "malformed_json",
          tenon_arena_printf(state->arena, "this string must hold one JSON value: %s",
                             syntax.message));
    return *value;
}

typedef struct building {
    tenon_json object;
    tenon_map keys;
    bool may_repeat; /* keys come from more than the members' own names */
} building;

static void add_member(lifting *state, building *out, const tenon_json *key, const tenon_slot *slot,
                       const tenon_json *value, const location *at)
{
    location here = below(at, key, 0);
    if (out->may_repeat && tenon_map_get(&out->keys, tenon_json_text(key))) {
        fault(state, &here, "duplicate_key",
              tenon_arena_printf(state->arena, "the key %s is given more than once",
                                 tenon_json_excerpt(state->arena, key, SHOWN_KEY_BYTES)));
        return;
    }
    if (out->may_repeat)
        tenon_map_put(&out->keys, state->arena, tenon_json_text(key), key);
    tenon_json_add(state->arena, &out->object, *key,
                   slot ? lift(state, slot->shape, value, &here) : unchanged(state, value));
}

static const tenon_slot *class_of(lifting *state, const tenon_form *form, const tenon_json *key)
{
    return tenon_form_class_of(&state->steps, state->arena, form, tenon_json_text(key));
}

static bool are_entries(const tenon_json *list)
{
    for (size_t i = 0; i < list->len; i++)
        if (!tenon_is_entry(&list->items[i]))
            return false;
    return true;
}

static void add_entries(lifting *state, building *out, const tenon_form *form,
                        const tenon_json *list, const location *at)
{
    for (size_t i = 0; i < list->len; i++) {
        const tenon_json *key = tenon_json_get(&list->items[i], TENON_KEY_KEY);
        location here = below(at, key, 0);
        if (tenon_map_get(&form->by_key, tenon_json_text(key)))
            fault(state, &here, "duplicate_key",
                  tenon_arena_printf(state->arena, "it has a property of its own, outside %s",
                                     form->spill));
        else
            add_member(state, out, key, class_of(state, form, key),
                       tenon_json_get(&list->items[i], TENON_VALUE_KEY), at);
    }
}

static tenon_json lift_map(lifting *state, const tenon_form *form, const tenon_json *value,
                           const location *at)
{
    if (!are_entries(value))
        return unchanged(state, value);
    building out = {.object = tenon_json_object(), .may_repeat = true};
    add_entries(state, &out, form, value, at);
    return out.object;
}

static tenon_json lift_object(lifting *state, const tenon_form *form, const tenon_json *value,
                              const location *at)
{
    building out = {.object = tenon_json_object(), .may_repeat = form->spill != NULL};
    for (size_t i = 0; i < form->named; i++)
        out.may_repeat |= form->slots[i].key->text != form->slots[i].name.text;
    for (size_t i = 0; i < value->len; i++) {
        const tenon_json_member *member = &value->members[i];
        const tenon_slot *slot = tenon_map_get(&form->by_name, tenon_json_text(&member->key));
        if (slot && tenon_slot_is_absent(slot, &member->value))
            continue;
        if (slot)
            add_member(state, &out, slot->key, slot, &member->value, at);
        else if (!is_spill(form, member))
            add_member(state, &out, &member->key,
                       form->spill ? NULL : class_of(state, form, &member->key), &member->value,
                       at);
        else if (are_entries(&member->value))
            add_entries(state, &out, form, &member->value, at);
        else
            fault(state, at, "type_mismatch",
                  tenon_arena_printf(state->arena,
                                     "each item of %s must have just a key and a value",
                                     form->spill));
    }
    return out.object;
}

static void add_item(lifting *state, tenon_json *out, const tenon_form *form,
                     const tenon_json *value, const location *at)
{
    size_t index = out->len < form->named ? out->len : form->named;
    location here = below(at, NULL, out->len);
    tenon_json_append(state->arena, out,
                      index < form->count ? lift(state, form->slots[index].shape, value, &here)
                                          : unchanged(state, value));
}

static tenon_json lift_items(lifting *state, tenon_json out, const tenon_form *form,
                             const tenon_json *list, const location *at)
{
    for (size_t i = 0; i < tenon_json_count(list); i++)
        add_item(state, &out, form, &list->items[i], at);
    return out;
}

static tenon_json lift_record(lifting *state, const tenon_form *form, const tenon_json *value,
                              const location *at)
{
    const tenon_json **given = tenon_arena_array(state->arena, form->named, sizeof *given);
    const tenon_json *rest = NULL;
    for (size_t i = 0; given && i < value->len; i++) {
        const tenon_json_member *member = &value->members[i];
        const tenon_slot *slot = tenon_map_get(&form->by_name, tenon_json_text(&member->key));
        if (!slot && !is_spill(form, member))
            return unchanged(state, value);
        if (!slot)
            rest = &member->value;
        else if (!tenon_slot_is_absent(slot, &member->value))
            given[slot - form->slots] = &member->value;
    }
    tenon_json out = tenon_json_array();
    bool gap = false;
    for (size_t i = 0; given && i < form->named; i++) {
        gap |= given[i] && out.len < i;
        if (given[i] && !gap)
            add_item(state, &out, form, given[i], at);
    }
    if (!gap && (out.len == form->named || !tenon_json_count(rest)))
        return lift_items(state, out, form, rest, at);
    fault(state, at, "missing_item",
          tenon_arena_printf(state->arena, "item_%u is left out, but a later item is given",
                             (unsigned)out.len));
    return *value;
}

static tenon_json lift_fitting(lifting *state, const tenon_form *form, const tenon_json *value,
                               const location *at)
{
    switch (form->kind) {
    case TENON_FORM_LITERALS: {
        size_t index = tenon_literal_index(state->arena, &form->spellings, value);
        return index < form->values.len && !form->plain ? form->values.items[index] : *value;
    }
    case TENON_FORM_TEXT:
        return lift_text(state, value, at);
    case TENON_FORM_OBJECT:
        return lift_object(state, form, value, at);
    case TENON_FORM_MAP:
        return lift_map(state, form, value, at);
    case TENON_FORM_LIST:
    case TENON_FORM_TUPLE:
        return lift_items(state, tenon_json_array(), form, value, at);
    case TENON_FORM_RECORD:
        return lift_record(state, form, value, at);
    default:
        return *value;
    }
}

static tenon_json lift_form(lifting *state, const tenon_form *form, const tenon_json *value,
                            const location *at)
{
    /* The fit matters only while the branches of a union are being tried. */
    bool fits = (tenon_form_wire_types(form) & tenon_schema_type_of(value)) != 0;
    if (state->trials && shallow_fit(state, form, value) != FIT_EXACT)
        worsen(state, FIT_LOOSE);
    if (form->kind == TENON_FORM_BOX) {
        const tenon_json *inner = tenon_json_find(value, tenon_json_text(&form->slots->name));
        return lift(state, form->slots->shape, inner && value->len == 1 ? inner : value, at);
    }
    if (!fits)
        return *value;
    tenon_json lifted = lift_fitting(state, form, value, at);
    lifted.offset = value->offset; /* by which its tokens are found */
    return lifted;
}

static reading try_form(lifting *state, const tenon_form *form, const tenon_json *value,
                        const location *at)
{
    tenon_notes *errors = state->errors;
    fit worst = state->worst;
    state->errors = NULL;
    state->worst = FIT_EXACT;
    state->trials++;
    reading result = {.value = lift_form(state, form, value, at)};
    result.fit = state->worst;
    state->trials--;
    state->errors = errors;
    state->worst = worst;
    return result;
}

static bool is_valid_as(lifting *state, const tenon_form *form, const tenon_json *value)
{
    if (form->kind == TENON_FORM_BOX)
        form = form->slots->shape->items[0].form;
    tenon_verdict verdict =
        tenon_view_validate(&state->steps, state->arena, state->schema, form->view, value);
    if (verdict == TENON_VERDICT_LIMIT)
        state->steps = 0;
    return verdict == TENON_VERDICT_VALID;
}

/* Among the readings that fit `best`, the one value that they, or all the valid ones, agree on. */
static tenon_json agree(lifting *state, const tenon_shape *shape, const reading *readings, fit best,
                        const tenon_json *value, const location *at)
{
    for (int only_valid = 0; only_valid < 2; only_valid++) {
        const tenon_json *agreed = NULL;
        bool differ = false;
        for (size_t i = 0; i < shape->count && !differ; i++) {
            const tenon_json *own = &readings[i].value;
            if (readings[i].fit != best ||
                (only_valid && !is_valid_as(state, shape->items[i].form, own)))
                continue;
            differ = agreed && !tenon_json_equal(agreed, own, state->arena);
            agreed = agreed ? agreed : own;
        }
        if (!differ)
            return agreed ? *agreed : unchanged(state, value);
    }
    fault(state, at, "ambiguous_union",
          "this fits several alternatives that give it different meanings; write it exactly as "
          "one of them");
    return *value;
}

static tenon_json lift_by_trial(lifting *state, const tenon_shape *shape, fit shallow,
                                const tenon_json *value, const location *at)
{
    reading *readings = tenon_arena_array(state->arena, shape->count, sizeof *readings);
    if (!readings)
        return *value;
    size_t best = 0;
    for (size_t i = 0; i < shape->count; i++) {
        const tenon_form *form = shape->items[i].form;
        readings[i] = shallow_fit(state, form, value) == shallow ? try_form(state, form, value, at)
                                                                 : (reading){.fit = FIT_NONE};
        best = readings[i].fit < readings[best].fit ? i : best;
    }
    if (readings[best].fit == FIT_FAULTY && !state->trials) /* lift it again to get its errors */
        return lift_form(state, shape->items[best].form, value, at);
    worsen(state, readings[best].fit);
    return agree(state, shape, readings, readings[best].fit, value, at);
}

static tenon_json lift_union(lifting *state, const tenon_shape *shape, const tenon_json *value,
                             const location *at)
{
    const tenon_form *first = NULL;
    fit best = FIT_NONE;
    size_t candidates = 0;
    for (size_t i = 0; i < shape->count; i++) {
        fit own = shallow_fit(state, shape->items[i].form, value);
        if (own < best) {
            first = shape->items[i].form;
            best = own;
            candidates = 0;
        }
        candidates += own == best;
    }
    if (!first)
        return unchanged(state, value);
    if (candidates == 1)
        return lift_form(state, first, value, at);
    if (!state->trials)
        return lift_by_trial(state, shape, best, value, at);

    trial sought = {.key = {shape, value}};
    trial *known = tenon_map_get(&state->tried, TENON_MAP_KEY(sought.key));
    if (!known) {
        fit worst = state->worst;
        state->worst = FIT_EXACT;
        sought.result.value = lift_by_trial(state, shape, best, value, at);
        sought.result.fit = state->worst;
        state->worst = worst;
        if (!(known = tenon_arena_alloc(state->arena, sizeof *known)))
            return *value;
        *known = sought;
        tenon_map_put(&state->tried, state->arena, TENON_MAP_KEY(known->key), known);
    }
    worsen(state, known->result.fit);
    return known->result.value;
}

static tenon_json lift(lifting *state, const tenon_shape *shape, const tenon_json *value,
                       const location *at)
{
    if (!state->steps || state->arena->failed || (shape->plain && !state->trials))
        return *value;
    if (state->trials)
        state->steps--;
    else if (state->steps < SIZE_MAX - STEPS_PER_VALUE)
        state->steps += STEPS_PER_VALUE;
    return shape->count == 1 ? lift_form(state, shape->items[0].form, value, at)
                             : lift_union(state, shape, value, at);
}

tenon_verdict tenon_lift_shape(tenon_json *out, tenon_notes *errors, tenon_arena *arena,
                               const tenon_schema *schema, const tenon_shape *shape,
                               const tenon_json *value)
{
    size_t earlier = errors ? errors->count : 0;
    lifting state = {
        .arena = arena, .schema = schema, .errors = errors, .steps = schema->limits.steps};
    *out = lift(&state, shape, value, NULL);
    if (state.steps && !arena->failed)
        return state.worst == FIT_FAULTY ? TENON_VERDICT_INVALID : TENON_VERDICT_VALID;
    if (errors) {
        errors->count = earlier;
        tenon_notes_add(errors, arena, "limit_exceeded", TENON_STR(""),
                        "reading the reply passed limits.steps or limits.nesting");
    }
    return TENON_VERDICT_LIMIT;
}

tenon_verdict tenon_lift(tenon_json *out, tenon_notes *errors, tenon_arena *arena,
                         const tenon_compiled *compiled, const tenon_json *reply)
{
    if (compiled->plan)
        return tenon_lift_shape(out, errors, arena, compiled->canonical, compiled->plan->root.shape,
                                reply);
    *out = *reply;
    return TENON_VERDICT_VALID;
}
