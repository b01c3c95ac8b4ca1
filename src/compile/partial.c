#include "compile/partial.h"

#include "compile/lift.h"

static const tenon_landing unknown = {.kind = TENON_LANDS_UNKNOWN};

tenon_writing tenon_root_writing(const tenon_compiled *compiled)
{
    return (tenon_writing){.shape = compiled->plan ? compiled->plan->root.shape : NULL};
}

static tenon_landing land_as(const tenon_json *key, size_t index, const tenon_slot *slot,
                             const tenon_json *value)
{
    bool may_be_absent = slot && (value ? tenon_slot_is_absent(slot, value)
                                        : slot->presence == TENON_PRESENCE_MARKED);
    if (may_be_absent)
        return unknown;
    return (tenon_landing){
        .kind = key ? TENON_LANDS_AS_MEMBER : TENON_LANDS_AS_ITEM,
        .key = key,
        .index = index,
        .writing = {.shape = slot ? slot->shape : NULL},
        .value = value,
    };
}

static tenon_landing land_entry(size_t *steps, tenon_arena *scratch, const tenon_form *form,
                                const tenon_child *child)
{
    if (child->key || !child->value || !tenon_is_entry(child->value))
        return unknown;
    const tenon_json *key = tenon_json_get(child->value, TENON_KEY_KEY);
    return land_as(key, 0, tenon_form_class_of(steps, scratch, form, tenon_json_text(key)),
                   tenon_json_get(child->value, TENON_VALUE_KEY));
}

static tenon_landing land_member(size_t *steps, tenon_arena *scratch, const tenon_form *form,
                                 const tenon_child *child)
{
    tenon_str name = tenon_json_text(child->key);
    const tenon_slot *slot = tenon_map_get(&form->by_name, name);
    if (form->kind == TENON_FORM_RECORD)
        return slot ? land_as(NULL, (size_t)(slot - form->slots), slot, child->value) : unknown;
    if (slot)
        return land_as(slot->key, 0, slot, child->value);
    if (form->spill && tenon_str_is(name, form->spill))
        return (tenon_landing){.kind = TENON_LANDS_IN_PLACE, .writing = {.entries_of = form}};
    slot = form->spill ? NULL : tenon_form_class_of(steps, scratch, form, name);
    return land_as(child->key, 0, slot, child->value);
}

static tenon_landing land_in_form(size_t *steps, tenon_arena *scratch, const tenon_form *form,
                                  const tenon_child *child)
{
    size_t position = child->index < form->named ? child->index : form->named;
    switch (form->kind) {
    case TENON_FORM_BOX: {
        const tenon_writing inner = {.shape = form->slots->shape};
        if (!tenon_str_equal(tenon_json_text(child->key), tenon_json_text(&form->slots->name)))
            return unknown;
        return (tenon_landing){.kind = TENON_LANDS_IN_PLACE, .writing = inner};
    }
    case TENON_FORM_OBJECT:
    case TENON_FORM_RECORD:
        return land_member(steps, scratch, form, child);
    case TENON_FORM_MAP:
        return land_entry(steps, scratch, form, child);
    case TENON_FORM_LIST:
    case TENON_FORM_TUPLE:
        return land_as(NULL, child->index, position < form->count ? &form->slots[position] : NULL,
                       child->value);
    default:
        return form->plain ? land_as(child->key, child->index, NULL, child->value) : unknown;
    }
}

tenon_landing tenon_land(size_t *steps, tenon_arena *scratch, tenon_writing parent,
                         const tenon_child *child)
{
    const tenon_form *fitting = NULL;
    if (parent.entries_of)
        return land_entry(steps, scratch, parent.entries_of, child);
    if (!parent.shape || parent.shape->plain)
        return land_as(child->key, child->index, NULL, child->value);
    for (size_t i = 0; i < parent.shape->count; i++) {
        const tenon_form *form = parent.shape->items[i].form;
        if (!(tenon_form_wire_types(form) & (child->key ? TENON_TYPE_OBJECT : TENON_TYPE_ARRAY)))
            continue;
        if (fitting)
            return unknown;
        fitting = form;
    }
    return fitting ? land_in_form(steps, scratch, fitting, child) : unknown;
}

bool tenon_writing_keeps_strings(tenon_writing writing)
{
    for (size_t i = 0; writing.shape && i < writing.shape->count; i++) {
        const tenon_form *form = writing.shape->items[i].form;
        if (!form->plain &&
            (form->kind == TENON_FORM_BOX || (tenon_form_wire_types(form) & TENON_TYPE_STRING)))
            return false;
    }
    return !writing.entries_of;
}

bool tenon_lift_part(tenon_json *out, tenon_arena *arena, const tenon_compiled *compiled,
                     tenon_writing writing, const tenon_json *value)
{
    *out = *value;
    if (!writing.shape)
        return !writing.entries_of;
    return tenon_lift_shape(out, NULL, arena, compiled->canonical, writing.shape, value) ==
           TENON_VERDICT_VALID;
}
