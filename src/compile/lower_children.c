/* Lowering objects and arrays. */
#include "compile/bounds.h"
#include "compile/gather.h"
#include "compile/lower.h"
#include "compile/regex.h"
#include "compile/wire_names.h"

static bool is_live(tenon_lowering *lowering, tenon_place place)
{
    return tenon_view_live_types(lowering->views, place.view) != 0;
}

static void add_slot(tenon_form *form, tenon_member member, tenon_presence presence)
{
    form->slots[form->count++] = (tenon_slot){.key = member.key,
                                              .name = tenon_json_null(),
                                              .pattern = member.pattern,
                                              .presence = presence,
                                              .place = member.place};
}

static void lower_slots(tenon_lowering *lowering, tenon_form *form)
{
    for (size_t i = 0; i < form->count; i++)
        form->slots[i].shape = tenon_lower_view(lowering, form->slots[i].place.view);
}

static void name_slot(tenon_lowering *lowering, tenon_form *form, tenon_slot *slot, tenon_json name)
{
    slot->name = name;
    tenon_map_put(&form->by_name, lowering->arena, tenon_json_text(&name), slot);
}

/* Names that the provider accepts are reserved first, so that no replacement takes one of them. */
static void name_members(tenon_lowering *lowering, tenon_form *form)
{
    tenon_slot *end = form->slots + form->named;
    for (tenon_slot *slot = form->slots; slot < end; slot++)
        if (tenon_name_is_allowed(lowering->dialect, lowering->names, tenon_json_text(slot->key)))
            name_slot(lowering, form, slot, *slot->key);
    for (tenon_slot *slot = form->slots; slot < end; slot++)
        if (slot->name.type == TENON_JSON_NULL)
            name_slot(lowering, form, slot,
                      tenon_respell_name(lowering->arena, lowering->names, &form->by_name,
                                         tenon_json_text(slot->key)));
}

static void become_literal(tenon_lowering *lowering, tenon_form *form, tenon_json value)
{
    form->kind = TENON_FORM_LITERALS;
    tenon_lower_as_spelling(lowering, form, &(tenon_map){0}, &value);
}

/* An object that lists its properties and is silent on others is meant to have just those. */
static bool wants_other_keys(const tenon_view *view, const tenon_members *members)
{
    tenon_keywords said = 0;
    for (size_t i = 0; i < view->parts.count; i++)
        said |= view->parts.items[i].keywords;
    if (said & (TENON_KW(ADDITIONAL_PROPERTIES) | TENON_KW(UNEVALUATED_PROPERTIES)))
        return true;
    return !(said & TENON_KW(PATTERN_PROPERTIES)) &&
           (!(said & TENON_KW(PROPERTIES)) || view->property_count.min > members->named.count);
}

static void add_classes(tenon_lowering *lowering, tenon_form *form, tenon_view *view,
                        const tenon_members *members)
{
    for (size_t i = 0; i < members->further.count; i++) {
        tenon_member member = members->further.items[i];
        if (!is_live(lowering, member.place))
            continue;
        if (member.pattern || wants_other_keys(view, members))
            add_slot(form, member, TENON_PRESENCE_OPTIONAL);
        else
            form->narrowed |= TENON_KW(ADDITIONAL_PROPERTIES);
    }
}

static void lower_further_keys(tenon_lowering *lowering, tenon_form *form, size_t patterns)
{
    const tenon_dialect *dialect = lowering->dialect;
    size_t classes = form->count - form->named;
    bool in_place = dialect->open_objects && (!form->named || dialect->mixed_objects);
    if (classes && !in_place && !form->named)
        form->kind = TENON_FORM_MAP;
    if (classes && !in_place && form->named) {
        tenon_json name = tenon_respell_name(lowering->arena, lowering->names, &form->by_name,
                                             TENON_STR("other_properties"));
        form->spill = tenon_json_cstr(&name);
    }
    tenon_slot *first = &form->slots[form->named];
    for (tenon_slot *slot = first; slot < first + classes && !in_place; slot++)
        if (slot->pattern && tenon_dialect_takes(dialect, TENON_KEYWORD_PATTERN))
            slot->name = tenon_regex_for(lowering->arena, dialect, tenon_json_text(slot->key),
                                         slot->pattern);

    /* With several classes of keys, the provider may pair a key with another class's value. */
    if (!classes || !patterns) {
        form->enforced |= TENON_KW(PATTERN_PROPERTIES) | TENON_KW(ADDITIONAL_PROPERTIES);
    } else if (classes == 1 && patterns == 1 && first->pattern) {
        form->enforced |= TENON_KW(PATTERN_PROPERTIES);
        if (first->name.type != TENON_JSON_NULL && (dialect->enforced & TENON_KW(PATTERN)))
            form->enforced |= TENON_KW(ADDITIONAL_PROPERTIES);
    }
}

/* The view of the one `propertyNames` that binds `view`; NULL when there are none or several. */
static tenon_view *view_of_names(tenon_lowering *lowering, const tenon_view *view)
{
    const tenon_schema_node *found = NULL;
    for (size_t i = 0; i < view->parts.count; i++) {
        const tenon_part *part = &view->parts.items[i];
        if (part->conditional || !part->node->property_names)
            continue;
        if (found)
            return NULL;
        found = part->node->property_names;
    }
    return found ? tenon_view_of(lowering->views, found).view : NULL;
}

/* The further keys that a list of names allows; null when it is no list that can be sent. */
static tenon_json listed_keys(tenon_lowering *lowering, const tenon_members *members,
                              const tenon_view *names)
{
    if (!names || !names->values)
        return tenon_json_null();
    tenon_json keys = tenon_json_array();
    tenon_views_spend(lowering->views, names->values->len / 16);
    for (size_t i = 0; i < names->values->len; i++) {
        const tenon_json *key = &names->values->items[i];
        if (key->type != TENON_JSON_STRING ||
            tenon_map_get(&members->by_name, tenon_json_text(key)))
            continue;
        if (!tenon_literal_is_allowed(lowering->dialect, tenon_json_text(key)))
            return tenon_json_null();
        tenon_json_append(lowering->arena, &keys, *key);
    }
    return keys;
}

static bool keeps_to_names(tenon_lowering *lowering, const tenon_form *form,
                           const tenon_view *names)
{
    tenon_views *views = lowering->views;
    if (!(names->keywords & ~TENON_KW(TYPE)) && (names->types & TENON_TYPE_STRING))
        return true;
    for (size_t i = 0; i < form->named; i++)
        if (tenon_view_validate(&views->steps, views->arena, views->schema, names,
                                form->slots[i].key) != TENON_VERDICT_VALID)
            return false;
    return form->count == form->named || form->keys.len;
}

void tenon_lower_object(tenon_lowering *lowering, tenon_form *form, tenon_view *view)
{
    const tenon_members *members = tenon_view_members(lowering->views, view);
    form->slots = tenon_arena_array(lowering->arena, members->named.count + members->further.count,
                                    sizeof *form->slots);
    if (!form->slots || !members->further.count)
        return;
    if (!members->named.count && members->further.count == 1 &&
        !members->further.items[0].place.view->parts.count &&
        !members->further.items[0].place.remark.len) {
        tenon_lower_freely(lowering, form);
        return;
    }
    form->kind = TENON_FORM_OBJECT;
    form->enforced |= TENON_KW(PROPERTIES) | TENON_KW(REQUIRED);
    for (size_t i = 0; i < members->named.count; i++) {
        tenon_member member = members->named.items[i];
        if (member.required || is_live(lowering, member.place))
            add_slot(form, member,
                     member.required ? TENON_PRESENCE_REQUIRED : TENON_PRESENCE_OPTIONAL);
    }
    form->named = form->count;
    name_members(lowering, form);
    const tenon_view *names = view_of_names(lowering, view);
    tenon_json keys = listed_keys(lowering, members, names);
    if (keys.type == TENON_JSON_NULL || keys.len)
        add_classes(lowering, form, view, members);
    lower_further_keys(lowering, form, members->further.count - 1);
    if ((form->kind == TENON_FORM_MAP || form->spill) && members->further.count == 1)
        form->keys = keys;
    for (size_t i = 0; form->count > form->named && i < form->named; i++)
        tenon_map_put(&form->by_key, lowering->arena, tenon_json_text(form->slots[i].key), form);
    if (names && keeps_to_names(lowering, form, names))
        form->enforced |= TENON_KW(PROPERTY_NAMES);
    /* A forbidden name could come back as a further key. */
    if (form->named < members->named.count && form->count > form->named)
        form->enforced &= ~TENON_KW(PROPERTIES);
    if (!form->count && !lowering->dialect->empty_objects)
        become_literal(lowering, form, tenon_json_object());
    lower_slots(lowering, form);
}

static void lower_tuple(tenon_lowering *lowering, tenon_form *form, tenon_schema_range count)
{
    bool has_rest = form->count > form->named;
    if (!has_rest)
        form->enforced |= TENON_KW(MAX_ITEMS);
    if (count.min <= form->named)
        form->enforced |= TENON_KW(MIN_ITEMS);
    if (lowering->dialect->tuples && !has_rest && count.min == form->named) {
        form->kind = TENON_FORM_TUPLE;
        tenon_bound_count(form, lowering->arena, lowering->dialect,
                          (tenon_schema_range){form->named, form->named});
        return;
    }
    form->kind = TENON_FORM_RECORD;
    form->spill = has_rest ? "other_items" : NULL;
    for (size_t i = 0; i < form->named; i++)
        name_slot(lowering, form, &form->slots[i],
                  tenon_json_literal(tenon_arena_printf(lowering->arena, "item_%zu", i)));
}

void tenon_lower_array(tenon_lowering *lowering, tenon_form *form, tenon_view *view)
{
    const tenon_elements *elements = tenon_view_elements(lowering->views, view);
    const tenon_places *prefix = &elements->prefix;
    tenon_schema_range count = view->item_count;
    form->slots = tenon_arena_array(lowering->arena, prefix->count + 1, sizeof *form->slots);
    if (!form->slots)
        return;
    form->enforced |= TENON_KW(PREFIX_ITEMS) | TENON_KW(ITEMS);
    for (size_t i = 0; i < prefix->count && i < count.max && is_live(lowering, prefix->items[i]);
         i++)
        add_slot(form, (tenon_member){.place = prefix->items[i]},
                 i < count.min ? TENON_PRESENCE_REQUIRED : TENON_PRESENCE_OPTIONAL);
    form->named = form->count;
    if (form->named == prefix->count && count.max > form->named &&
        is_live(lowering, elements->rest)) {
        /* A tuple that is silent on further items is meant to have none. */
        if (!form->named || elements->rest.node || count.min > form->named)
            add_slot(form, (tenon_member){.place = elements->rest}, TENON_PRESENCE_OPTIONAL);
        else
            form->narrowed |= TENON_KW(ITEMS);
    }
    if (form->named) {
        lower_tuple(lowering, form, count);
    } else if (form->count) {
        form->kind = TENON_FORM_LIST;
    } else {
        form->enforced |= TENON_KW(MAX_ITEMS);
        become_literal(lowering, form, tenon_json_array());
    }
    lower_slots(lowering, form);
}
