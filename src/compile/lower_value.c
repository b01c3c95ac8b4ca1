/* Writing a canonical value the provider's way. */
#include "compile/lift.h"
#include "json/writer.h"

typedef struct encoding {
    tenon_arena *arena;
    const tenon_schema *schema;
    size_t steps;
    bool invalid; /* so a part that has no encoding stays as it is */
} encoding;

static bool encode(tenon_json *out, encoding *state, const tenon_shape *shape,
                   const tenon_json *value);

/* `value` is NULL when it is absent. */
static bool add_named(tenon_json *out, encoding *state, const tenon_slot *slot,
                      const tenon_json *value)
{
    tenon_json sent = tenon_json_null();
    if (!value && slot->presence < TENON_PRESENCE_NULLABLE)
        return slot->presence == TENON_PRESENCE_OPTIONAL || state->invalid;
    if (value && !encode(&sent, state, slot->shape, value))
        return false;
    if (!value && slot->presence == TENON_PRESENCE_MARKED) {
        sent = tenon_json_object();
        tenon_json_set(state->arena, &sent, TENON_ABSENT_KEY, tenon_json_boolean(true));
    }
    tenon_json_add(state->arena, out, slot->name, sent);
    return true;
}

static bool encode_object(tenon_json *out, encoding *state, const tenon_form *form,
                          const tenon_json *value)
{
    tenon_arena *arena = state->arena;
    tenon_map named = {0};
    *out = tenon_json_object();
    for (size_t i = 0; i < form->named; i++) {
        const tenon_slot *slot = &form->slots[i];
        tenon_map_put(&named, arena, tenon_json_text(slot->key), slot);
        if (!add_named(out, state, slot, tenon_json_find(value, tenon_json_text(slot->key))))
            return false;
    }
    tenon_json entries = tenon_json_array();
    for (size_t i = 0; i < value->len; i++) {
        const tenon_json_member *member = &value->members[i];
        tenon_str key = tenon_json_text(&member->key);
        if (tenon_map_get(&named, key))
            continue;
        const tenon_slot *slot = tenon_form_class_of(&state->steps, arena, form, key);
        tenon_json sent = member->value;
        if (slot ? !encode(&sent, state, slot->shape, &member->value) : !state->invalid)
            return false;
        if (form->kind == TENON_FORM_OBJECT && !form->spill) {
            tenon_json_add(arena, out, member->key, sent);
            continue;
        }
        tenon_json entry = tenon_json_object();
        tenon_json_set(arena, &entry, TENON_KEY_KEY, member->key);
        tenon_json_set(arena, &entry, TENON_VALUE_KEY, sent);
        tenon_json_append(arena, &entries, entry);
    }
    if (form->kind == TENON_FORM_MAP)
        *out = entries;
    else if (form->spill)
        tenon_json_set(arena, out, form->spill, entries);
    return true;
}

static bool encode_array(tenon_json *out, encoding *state, const tenon_form *form,
                         const tenon_json *value)
{
    size_t named = form->kind == TENON_FORM_RECORD ? form->named : 0;
    *out = tenon_json_object();
    for (size_t i = 0; i < named; i++)
        if (!add_named(out, state, &form->slots[i], tenon_json_at(value, i)))
            return false;
    tenon_json items = tenon_json_array();
    for (size_t i = named; i < value->len; i++) {
        size_t index = i < form->named ? i : form->named;
        tenon_json sent = value->items[i];
        if (index < form->count ? !encode(&sent, state, form->slots[index].shape, &value->items[i])
                                : !state->invalid || (named && !form->spill))
            return false;
        tenon_json_append(state->arena, &items, sent);
    }
    if (form->kind != TENON_FORM_RECORD)
        *out = items;
    else if (form->spill)
        tenon_json_set(state->arena, out, form->spill, items);
    return true;
}

static bool encode_form(tenon_json *out, encoding *state, const tenon_form *form,
                        const tenon_json *value)
{
    switch (form->kind) {
    case TENON_FORM_LITERALS: {
        const tenon_json *spelling = tenon_json_at(
            &form->spellings, tenon_literal_index(state->arena, &form->values, value));
        *out = spelling ? *spelling : *value;
        return spelling != NULL;
    }
    case TENON_FORM_TEXT:
        *out = tenon_json_string(state->arena, tenon_json_dump(state->arena, value));
        return true;
    case TENON_FORM_OBJECT:
    case TENON_FORM_MAP:
        return encode_object(out, state, form, value);
    case TENON_FORM_LIST:
    case TENON_FORM_TUPLE:
    case TENON_FORM_RECORD:
        return encode_array(out, state, form, value);
    case TENON_FORM_BOX:
        *out = tenon_json_object();
        return add_named(out, state, form->slots, value);
    default:
        *out = *value;
        return true;
    }
}

static bool belongs_to(encoding *state, const tenon_form *form, const tenon_json *value)
{
    if (form->kind == TENON_FORM_BOX)
        form = form->slots->shape->items[0].form;
    /* The branches that admit null share one null form, so there is no view to check it against. */
    return form->types == TENON_TYPE_NULL ||
           tenon_view_validate(&state->steps, state->arena, state->schema, form->view, value) ==
               TENON_VERDICT_VALID;
}

static bool encode(tenon_json *out, encoding *state, const tenon_shape *shape,
                   const tenon_json *value)
{
    for (size_t i = 0; i < shape->count && state->steps && !state->arena->failed; i++) {
        const tenon_form *form = shape->items[i].form;
        state->steps--;
        if ((form->types & tenon_schema_type_of(value)) &&
            (shape->count == 1 || belongs_to(state, form, value)) &&
            encode_form(out, state, form, value))
            return true;
    }
    *out = *value;
    return state->invalid;
}

bool tenon_lower_value(tenon_json *out, tenon_arena *arena, const tenon_compiled *compiled,
                       const tenon_json *value)
{
    *out = *value;
    if (!compiled->plan)
        return true;
    const tenon_schema *schema = compiled->canonical;
    encoding state = {.arena = arena, .schema = schema, .steps = schema->limits.steps};
    state.invalid =
        tenon_schema_validate(NULL, arena, schema, schema->root, value) == TENON_VERDICT_INVALID;
    tenon_json lifted;
    /* A value can look like one of the encodings, so check that it lifts back to itself. */
    return encode(out, &state, compiled->plan->root.shape, value) &&
           tenon_lift(&lifted, NULL, arena, compiled, out) == TENON_VERDICT_VALID &&
           tenon_json_equal(&lifted, value, arena);
}
