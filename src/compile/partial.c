#include "compile/partial.h"

#include "compile/lift.h"

static const tenon_placement unknown = {.kind = TENON_PLACE_UNKNOWN};

tenon_layout tenon_root_layout(const tenon_compiled *compiled)
{
    return (tenon_layout){.shape = compiled->plan ? compiled->plan->root.shape : NULL};
}

static tenon_placement place_as(const tenon_json *key, size_t index, const tenon_slot *slot,
                                const tenon_child *child)
{
    const tenon_json *value = child->value;
    bool may_be_absent =
        slot && (value ? tenon_slot_is_absent(slot, value)
                       : slot->presence == TENON_PRESENCE_MARKED && !child->is_present);
    if (may_be_absent)
        return unknown;
    return (tenon_placement){
        .kind = key ? TENON_PLACE_MEMBER : TENON_PLACE_ITEM,
        .key = key,
        .index = index,
        .layout = {.shape = slot ? slot->shape : NULL},
        .value = value,
    };
}

static tenon_placement place_entry(size_t *steps, tenon_arena *scratch, const tenon_form *form,
                                   const tenon_child *child)
{
    if (child->key || !child->value || !tenon_is_entry(child->value))
        return unknown;
    const tenon_json *key = tenon_json_get(child->value, TENON_KEY_KEY);
    return place_as(key, 0, tenon_form_class_of(steps, scratch, form, tenon_json_text(key)),
                    &(tenon_child){.value = tenon_json_get(child->value, TENON_VALUE_KEY)});
}

static tenon_placement place_member(size_t *steps, tenon_arena *scratch, const tenon_form *form,
                                    const tenon_child *child)
{
    tenon_str name = tenon_json_text(child->key);
    const tenon_slot *slot = tenon_map_get(&form->by_name, name);
    if (form->kind == TENON_FORM_RECORD)
        return slot ? place_as(NULL, (size_t)(slot - form->slots), slot, child) : unknown;
    if (slot)
        return place_as(slot->key, 0, slot, child);
    if (form->spill && tenon_str_is(name, form->spill))
        return (tenon_placement){.kind = TENON_PLACE_OF_PARENT, .layout = {.entries_of = form}};
    slot = form->spill ? NULL : tenon_form_class_of(steps, scratch, form, name);
    return place_as(child->key, 0, slot, child);
}

static tenon_placement place_in_form(size_t *steps, tenon_arena *scratch, const tenon_form *form,
                                     const tenon_child *child)
{
    size_t position = child->index < form->named ? child->index : form->named;
    switch (form->kind) {
    case TENON_FORM_BOX: {
        const tenon_layout inner = {.shape = form->slots->shape};
        if (!tenon_str_equal(tenon_json_text(child->key), tenon_json_text(&form->slots->name)))
            return unknown;
        return (tenon_placement){.kind = TENON_PLACE_OF_PARENT, .layout = inner};
    }
    case TENON_FORM_OBJECT:
    case TENON_FORM_RECORD:
        return place_member(steps, scratch, form, child);
    case TENON_FORM_MAP:
        return place_entry(steps, scratch, form, child);
    case TENON_FORM_LIST:
    case TENON_FORM_TUPLE:
        return place_as(NULL, child->index, position < form->count ? &form->slots[position] : NULL,
                        child);
    default:
        return form->plain ? place_as(child->key, child->index, NULL, child) : unknown;
    }
}

tenon_placement tenon_place_child(size_t *steps, tenon_arena *scratch, tenon_layout parent,
                                  const tenon_child *child)
{
    const tenon_form *fitting = NULL;
    if (parent.entries_of)
        return place_entry(steps, scratch, parent.entries_of, child);
    if (!parent.shape || parent.shape->plain)
        return place_as(child->key, child->index, NULL, child);
    for (size_t i = 0; i < parent.shape->count; i++) {
        const tenon_form *form = parent.shape->items[i].form;
        if (!(tenon_form_wire_types(form) & (child->key ? TENON_TYPE_OBJECT : TENON_TYPE_ARRAY)))
            continue;
        if (fitting)
            return unknown;
        fitting = form;
    }
    return fitting ? place_in_form(steps, scratch, fitting, child) : unknown;
}

bool tenon_may_mark_absence(const tenon_json *first_key)
{
    return !first_key || tenon_json_is_text(first_key, TENON_ABSENT_KEY);
}

bool tenon_layout_keeps_strings(tenon_layout layout)
{
    for (size_t i = 0; layout.shape && i < layout.shape->count; i++) {
        const tenon_form *form = layout.shape->items[i].form;
        if (!form->plain &&
            (form->kind == TENON_FORM_BOX || (tenon_form_wire_types(form) & TENON_TYPE_STRING)))
            return false;
    }
    return !layout.entries_of;
}

bool tenon_lift_part(tenon_json *out, tenon_arena *arena, const tenon_compiled *compiled,
                     tenon_layout layout, const tenon_json *value)
{
    *out = *value;
    if (!layout.shape)
        return !layout.entries_of;
    return tenon_lift_shape(out, NULL, arena, compiled->canonical, layout.shape, value) ==
           TENON_VERDICT_VALID;
}
