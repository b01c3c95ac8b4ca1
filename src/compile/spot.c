#include "compile/spot.h"

#include "compile/lift.h"
#include "schema/pattern.h"
#include "json/pointer.h"

static void add_node(tenon_spot *spot, const tenon_schema_node *node)
{
    if (!node || spot->node_count == TENON_SPOT_NODES)
        return;
    spot->nodes[spot->node_count++] = node;
    add_node(spot, node->ref);
    for (size_t i = 0; i < node->all_of.count; i++)
        add_node(spot, node->all_of.items[i]);
}

static void add_member_nodes(tenon_spot *spot, const tenon_schema_node *node)
{
    const tenon_schema_entry *entry = tenon_schema_node_property(node, spot->key);
    bool covered = entry != NULL;
    size_t steps = spot->schema->limits.steps;
    add_node(spot, entry ? entry->schema : NULL);
    for (size_t i = 0; i < node->pattern_properties.count; i++) {
        entry = &node->pattern_properties.items[i];
        bool matched = false;
        if (tenon_pattern_match(&matched, &steps, entry->pattern, spot->key) != TENON_OK)
            return;
        add_node(spot, matched ? entry->schema : NULL);
        covered |= matched;
    }
    add_node(spot, covered ? NULL : node->additional_properties);
}

tenon_spot tenon_spot_root(const tenon_compiled *compiled)
{
    tenon_spot root = {.kind = TENON_SPOT_WHOLE,
                       .schema = compiled->canonical,
                       .shape = compiled->plan ? compiled->plan->root.shape : NULL};
    add_node(&root, compiled->canonical->root);
    return root;
}

static tenon_spot unknown(const tenon_spot *parent)
{
    return (tenon_spot){.kind = TENON_SPOT_UNKNOWN, .depth = parent->depth};
}

static tenon_spot child(const tenon_spot *parent, const tenon_slot *slot, const tenon_json *key,
                        size_t index)
{
    tenon_spot spot = {.kind = TENON_SPOT_CHILD,
                       .depth = parent->depth + 1,
                       .schema = parent->schema,
                       .shape = slot ? slot->shape : NULL,
                       .slot = slot,
                       .key = tenon_json_text(key),
                       .index = key ? SIZE_MAX : index};
    for (size_t i = 0; i < parent->node_count; i++) {
        const tenon_schema_node *node = parent->nodes[i];
        if (key)
            add_member_nodes(&spot, node);
        else
            add_node(&spot, index < node->prefix_items.count ? node->prefix_items.items[index]
                                                             : node->items);
    }
    return spot;
}

static tenon_spot entry(const tenon_spot *parent, const tenon_form *owner)
{
    return (tenon_spot){.kind = TENON_SPOT_CHILD,
                        .depth = parent->depth + 1,
                        .schema = parent->schema,
                        .owner = owner};
}

/* The forms in which a value of the TENON_TYPE_* bit `type` may be written here: how many, and the
 * last. Those that change nothing do not count unless another does. */
static size_t forms_of(const tenon_form **last, const tenon_spot *spot, unsigned type)
{
    size_t count = 0;
    bool plain = true;
    for (size_t i = 0; spot->shape && i < spot->shape->count; i++) {
        const tenon_form *form = spot->shape->items[i].form;
        if (tenon_form_wire_types(form) & type) {
            *last = form;
            plain &= form->plain;
            count++;
        }
    }
    return plain ? 0 : count;
}

static tenon_spot enter_object(tenon_arena *scratch, const tenon_spot *parent,
                               const tenon_form *form, const tenon_json *key)
{
    const tenon_slot *slot = tenon_table_get(&form->by_name, tenon_json_text(key));
    tenon_spot same = *parent;
    if (form->kind == TENON_FORM_BOX) {
        same.shape = form->slots->shape;
        return slot && parent->kind == TENON_SPOT_WHOLE ? same : unknown(parent);
    }
    if (slot)
        return child(parent, slot, slot->key, (size_t)(slot - form->slots));
    if (form->spill && tenon_json_is_text(key, form->spill)) {
        same.kind = TENON_SPOT_PASSAGE;
        same.owner = form;
        return same;
    }
    if (form->kind == TENON_FORM_RECORD)
        return unknown(parent);
    size_t steps = parent->schema->limits.steps;
    slot = form->spill ? NULL : tenon_form_class_of(&steps, scratch, form, tenon_json_text(key));
    return child(parent, slot, key, 0);
}

tenon_spot tenon_spot_enter(tenon_arena *scratch, const tenon_spot *parent, const tenon_json *key,
                            size_t index)
{
    const tenon_form *form = parent->owner;
    if (parent->kind == TENON_SPOT_PASSAGE && !key)
        return form->kind == TENON_FORM_RECORD
                   ? child(parent, &form->slots[form->named], NULL, form->named + index)
                   : entry(parent, form);
    if (parent->kind == TENON_SPOT_UNKNOWN || parent->owner)
        return unknown(parent);
    /* It could yet prove to be the mark of an absent member. */
    if (parent->slot && parent->slot->presence == TENON_PRESENCE_MARKED &&
        tenon_json_is_text(key, TENON_ABSENT_KEY))
        return unknown(parent);
    unsigned type = key ? TENON_TYPE_OBJECT : TENON_TYPE_ARRAY;
    size_t count = forms_of(&form, parent, type);
    if (count > 1 || (parent->shape && !(tenon_shape_wire_types(parent->shape) & type)))
        return unknown(parent);
    if (!count)
        return child(parent, NULL, key, index);
    if (key)
        return enter_object(scratch, parent, form, key);
    if (form->kind == TENON_FORM_MAP)
        return entry(parent, form);
    size_t at = index < form->named ? index : form->named;
    return child(parent, at < form->count ? &form->slots[at] : NULL, NULL, index);
}

bool tenon_spot_is_verbatim(const tenon_spot *spot, tenon_json_type type)
{
    unsigned bit = tenon_schema_type_of(&(tenon_json){.type = (uint8_t)type});
    if (spot->kind == TENON_SPOT_UNKNOWN || spot->owner)
        return false;
    for (size_t i = 0; spot->shape && i < spot->shape->count; i++) {
        const tenon_form *form = spot->shape->items[i].form;
        bool is_array = form->kind == TENON_FORM_LIST || form->kind == TENON_FORM_TUPLE;
        bool may_take = form->kind == TENON_FORM_BOX || (tenon_form_wire_types(form) & bit);
        if (may_take && !form->plain && !is_array)
            return false;
    }
    return true;
}

void tenon_spot_add_step(tenon_buf *path, const tenon_spot *spot)
{
    if (spot->kind != TENON_SPOT_CHILD || spot->owner)
        return;
    if (spot->index == SIZE_MAX)
        tenon_json_pointer_add_key(path, spot->key);
    else
        tenon_json_pointer_add_index(path, spot->index);
}

bool tenon_spot_lift(tenon_json *out, tenon_buf *path, tenon_arena *arena, const tenon_spot *spot,
                     const tenon_json *sent)
{
    if (spot->kind != TENON_SPOT_CHILD || (spot->slot && tenon_slot_is_absent(spot->slot, sent)) ||
        (spot->owner && !tenon_is_entry(sent)))
        return false;
    tenon_spot own = *spot;
    if (spot->owner) {
        size_t steps = spot->schema->limits.steps;
        own.key = tenon_json_text(tenon_json_get(sent, TENON_KEY_KEY));
        own.slot = tenon_form_class_of(&steps, arena, spot->owner, own.key);
        own.shape = own.slot ? own.slot->shape : NULL;
        own.owner = NULL;
        own.index = SIZE_MAX;
        sent = tenon_json_get(sent, TENON_VALUE_KEY);
    }
    *out = *sent;
    if (own.shape &&
        tenon_lift_shape(out, NULL, arena, own.schema, own.shape, sent) != TENON_VERDICT_VALID)
        return false;
    tenon_spot_add_step(path, &own);
    return true;
}
