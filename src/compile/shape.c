#include "compile/shape.h"

#include "schema/pattern.h"

tenon_form *tenon_form_new(tenon_lift_plan *plan, tenon_arena *arena, tenon_form_kind kind,
                           unsigned types)
{
    tenon_form *form = tenon_arena_alloc(arena, sizeof *form);
    tenon_form **listed = form ? TENON_PUSH(arena, &plan->forms) : NULL;
    if (!listed)
        return NULL;
    *form = (tenon_form){.kind = kind,
                         .index = plan->forms.count - 1,
                         .types = types,
                         .rules = tenon_json_object(),
                         .values = tenon_json_array(),
                         .spellings = tenon_json_array()};
    *listed = form;
    return form;
}

tenon_shape *tenon_shape_new(tenon_lift_plan *plan, tenon_arena *arena)
{
    tenon_shape *shape = tenon_arena_zalloc(arena, sizeof *shape);
    tenon_shape **listed = shape ? TENON_PUSH(arena, &plan->shapes) : NULL;
    if (!listed)
        return NULL;
    *listed = shape;
    return shape;
}

void tenon_shape_add(tenon_shape *shape, tenon_arena *arena, tenon_form *form, tenon_place place)
{
    tenon_option *option = shape && form ? TENON_PUSH(arena, shape) : NULL;
    if (option)
        *option = (tenon_option){form, place};
}

tenon_form *tenon_box_new(tenon_lift_plan *plan, tenon_arena *arena, const char *key,
                          tenon_slot inner)
{
    tenon_slot *slot = inner.shape ? tenon_arena_alloc(arena, sizeof *slot) : NULL;
    tenon_form *box = slot ? tenon_form_new(plan, arena, TENON_FORM_BOX, 0) : NULL;
    if (!box)
        return NULL;
    *slot = inner;
    slot->name = tenon_json_literal(key);
    for (size_t i = 0; i < inner.shape->count; i++)
        box->types |= inner.shape->items[i].form->types;
    box->slots = slot;
    box->named = box->count = 1;
    tenon_map_put(&box->by_name, arena, tenon_str_of(key), slot);
    return box;
}

unsigned tenon_form_wire_types(const tenon_form *form)
{
    switch (form->kind) {
    case TENON_FORM_LITERALS: {
        bool spelt = tenon_json_is(tenon_json_at(&form->spellings, 0), TENON_JSON_STRING);
        return spelt ? TENON_TYPE_STRING : form->types;
    }
    case TENON_FORM_TEXT:
        return TENON_TYPE_STRING;
    case TENON_FORM_MAP:
        return TENON_TYPE_ARRAY;
    case TENON_FORM_RECORD:
    case TENON_FORM_BOX:
        return TENON_TYPE_OBJECT;
    default:
        return form->types;
    }
}

unsigned tenon_shape_wire_types(const tenon_shape *shape)
{
    unsigned types = 0;
    for (size_t i = 0; i < shape->count; i++)
        types |= tenon_form_wire_types(shape->items[i].form);
    return types;
}

bool tenon_slot_is_always_sent(const tenon_slot *slot)
{
    return slot->presence != TENON_PRESENCE_OPTIONAL && slot->presence != TENON_PRESENCE_RELAXED;
}

bool tenon_slot_is_absent(const tenon_slot *slot, const tenon_json *value)
{
    if (slot->presence == TENON_PRESENCE_NULLABLE)
        return value->type == TENON_JSON_NULL;
    return slot->presence == TENON_PRESENCE_MARKED && value->len == 1 &&
           tenon_json_is_true(tenon_json_get(value, TENON_ABSENT_KEY));
}

const tenon_slot *tenon_form_class_of(size_t *steps, tenon_arena *arena, const tenon_form *form,
                                      tenon_str key)
{
    for (size_t i = form->named; i < form->count; i++) {
        const tenon_slot *slot = &form->slots[i];
        bool matched = true;
        tenon_status status =
            slot->pattern ? tenon_pattern_match(&matched, steps, slot->pattern, key) : TENON_OK;
        if (status != TENON_OK) {
            arena->failed |= status == TENON_ERR_NOMEM;
            *steps = 0;
            return NULL;
        }
        if (matched)
            return slot;
    }
    return NULL;
}

size_t tenon_literal_index(tenon_arena *scratch, const tenon_json *list, const tenon_json *value)
{
    size_t index = 0;
    while (index < list->len && !tenon_json_equal(&list->items[index], value, scratch))
        index++;
    return index;
}

static bool differs(const tenon_json *own, const tenon_json *sent)
{
    return own && !tenon_str_equal(tenon_json_text(own), tenon_json_text(sent));
}

tenon_keywords tenon_form_misses(const tenon_form *form, const tenon_part *part)
{
    const tenon_schema_node *node = part->node;
    tenon_keywords enforced = form->enforced;
    /* Bounds merge, but of these only the first part's can be sent. */
    if (form->kind == TENON_FORM_SCALAR) {
        if (differs(node->pattern, form->view->pattern))
            enforced &= ~TENON_KW(PATTERN);
        if (differs(node->format, form->view->format))
            enforced &= ~TENON_KW(FORMAT);
        if (differs(node->multiple_of, form->view->multiple_of))
            enforced &= ~TENON_KW(MULTIPLE_OF);
    }
    return part->conditional ? 0 : part->keywords & tenon_keywords_for(form->types) & ~enforced;
}
