/* The views of an object's members and of an array's elements. */
#include "compile/gather.h"
#include "schema/pattern.h"

static tenon_member *add_member(tenon_views *views, tenon_member_list *list, tenon_map *seen,
                                const tenon_json *key)
{
    tenon_views_spend(views, 1);
    if (tenon_map_get(seen, tenon_json_text(key)))
        return NULL;
    tenon_map_put(seen, views->arena, tenon_json_text(key), key);
    tenon_member *member = TENON_PUSH(views->arena, list);
    if (member)
        member->key = key;
    return member;
}

static void add_names(tenon_views *views, tenon_members *members, const tenon_json *names)
{
    for (size_t i = 0; i < tenon_json_count(names); i++)
        add_member(views, &members->named, &members->by_name, tenon_json_at(names, i));
}

static void add_mentioned_names(tenon_views *views, tenon_members *members,
                                const tenon_schema_node *node)
{
    add_names(views, members, node->required);
    for (size_t i = 0; i < node->dependent_required.count; i++)
        add_names(views, members, node->dependent_required.items[i].names);
}

static void list_names(tenon_views *views, tenon_members *members, const tenon_parts *parts)
{
    const tenon_part *end = parts->items + parts->count;
    for (unsigned conditional = 0; conditional < 2; conditional++) {
        for (const tenon_part *part = parts->items; part < end; part++) {
            const tenon_schema_entries *properties = &part->node->properties;
            for (size_t i = 0; part->conditional == conditional && i < properties->count; i++)
                add_member(views, &members->named, &members->by_name, properties->items[i].key);
        }
    }
    for (const tenon_part *part = parts->items; part < end; part++)
        add_mentioned_names(views, members, part->node);

    /* The list will not be reallocated again, so the table can now point into it. */
    for (size_t i = 0; i < members->named.count; i++) {
        tenon_member *member = &members->named.items[i];
        tenon_map_put(&members->by_name, views->arena, tenon_json_text(member->key), member);
    }
    for (const tenon_part *part = parts->items; part < end && !views->arena->failed; part++) {
        const tenon_json *required = part->conditional ? NULL : part->node->required;
        for (size_t i = 0; i < tenon_json_count(required); i++) {
            tenon_str name = tenon_json_text(tenon_json_at(required, i));
            ((tenon_member *)tenon_map_get(&members->by_name, name))->required = true;
        }
    }
}

static bool matches(tenon_views *views, const tenon_pattern *pattern, tenon_str name)
{
    bool matched = false;
    tenon_status status = tenon_pattern_match(&matched, &views->steps, pattern, name);
    views->arena->failed |= status == TENON_ERR_NOMEM;
    views->exhausted |= status != TENON_OK;
    tenon_views_spend(views, 1);
    return matched;
}

static tenon_place place_of_name(tenon_views *views, const tenon_view *view, tenon_str name)
{
    tenon_gathering gathering = tenon_gather_begin(views);
    tenon_views_spend(views, view->parts.count / 4);
    for (size_t i = 0; i < view->parts.count; i++) {
        const tenon_part *part = &view->parts.items[i];
        const tenon_schema_entry *entry = tenon_schema_node_property(part->node, name);
        bool covered = entry != NULL;
        tenon_gather_node(&gathering, entry ? entry->schema : NULL, part->conditional);
        for (size_t p = 0; p < part->node->pattern_properties.count; p++) {
            entry = &part->node->pattern_properties.items[p];
            if (matches(views, entry->pattern, name)) {
                tenon_gather_node(&gathering, entry->schema, part->conditional);
                covered = true;
            }
        }
        if (!covered && !part->conditional)
            tenon_gather_node(&gathering, part->node->additional_properties, false);
    }
    return tenon_gather_end(&gathering);
}

/* Whether keys that match one part's pattern also match another's is not worked out, so a part
 * that has other patterns adds nothing. */
static tenon_place place_of_pattern(tenon_views *views, const tenon_view *view, tenon_str pattern)
{
    tenon_gathering gathering = tenon_gather_begin(views);
    for (size_t i = 0; i < view->parts.count; i++) {
        const tenon_part *part = &view->parts.items[i];
        const tenon_schema_entries *patterns = &part->node->pattern_properties;
        tenon_views_spend(views, patterns->count / 4);
        for (size_t p = 0; p < patterns->count; p++)
            if (tenon_str_equal(tenon_json_text(patterns->items[p].key), pattern))
                tenon_gather_node(&gathering, patterns->items[p].schema, part->conditional);
        if (!patterns->count && !part->conditional)
            tenon_gather_node(&gathering, part->node->additional_properties, false);
    }
    return tenon_gather_end(&gathering);
}

/* What is left over in an object or array: `keyword` where a part has it, else `unevaluated`, which
 * binds only when none of `evaluating` could have taken the leftovers. */
static void gather_leftovers(tenon_gathering *gathering, const tenon_view *view,
                             tenon_keyword keyword, tenon_keyword unevaluated,
                             tenon_keywords evaluating)
{
    bool evaluated = false;
    for (size_t i = 0; i < view->parts.count; i++)
        evaluated |= (view->parts.items[i].keywords & evaluating) != 0;
    for (size_t i = 0; i < view->parts.count; i++) {
        const tenon_part *part = &view->parts.items[i];
        const tenon_schema_node *node = tenon_keyword_subschema(part->node, keyword, 0);
        if (node)
            tenon_gather_node(gathering, node, part->conditional);
        else if (!evaluated && !part->conditional)
            tenon_gather_node(gathering, tenon_keyword_subschema(part->node, unevaluated, 0),
                              false);
    }
}

static void list_further_keys(tenon_views *views, tenon_members *members, const tenon_view *view)
{
    tenon_map seen = {0};
    for (size_t i = 0; i < view->parts.count && !views->exhausted; i++) {
        const tenon_schema_entries *patterns = &view->parts.items[i].node->pattern_properties;
        for (size_t p = 0; p < patterns->count && !views->exhausted; p++) {
            const tenon_schema_entry *entry = &patterns->items[p];
            tenon_member *member = add_member(views, &members->further, &seen, entry->key);
            if (!member)
                continue;
            member->pattern = entry->pattern;
            member->place = place_of_pattern(views, view, tenon_json_text(entry->key));
        }
    }
    tenon_gathering gathering = tenon_gather_begin(views);
    gather_leftovers(&gathering, view, TENON_KEYWORD_ADDITIONAL_PROPERTIES,
                     TENON_KEYWORD_UNEVALUATED_PROPERTIES, TENON_KW(ADDITIONAL_PROPERTIES));
    tenon_member others = {.place = tenon_gather_end(&gathering)};
    tenon_member *added = TENON_PUSH(views->arena, &members->further);
    if (added)
        *added = others;
}

const tenon_members *tenon_view_members(tenon_views *views, tenon_view *view)
{
    static const tenon_members none;
    if (view->members)
        return view->members;
    tenon_members *members = tenon_arena_zalloc(views->arena, sizeof *members);
    if (!members)
        return &none;
    if (view->parts.count)
        list_names(views, members, &view->parts);
    for (size_t i = 0; i < members->named.count; i++) {
        tenon_member *member = &members->named.items[i];
        member->place = views->exhausted ? (tenon_place){.view = views->anything}
                                         : place_of_name(views, view, tenon_json_text(member->key));
    }
    list_further_keys(views, members, view);
    view->members = views->arena->failed ? &none : members;
    return view->members;
}

static tenon_place place_of_index(tenon_views *views, const tenon_view *view, size_t index)
{
    tenon_gathering gathering = tenon_gather_begin(views);
    for (size_t i = 0; i < view->parts.count && !views->exhausted; i++) {
        const tenon_schema_node *node = view->parts.items[i].node;
        tenon_gather_node(&gathering, tenon_schema_item(node, index),
                          view->parts.items[i].conditional);
    }
    return tenon_gather_end(&gathering);
}

const tenon_elements *tenon_view_elements(tenon_views *views, tenon_view *view)
{
    if (view->elements)
        return view->elements;
    tenon_elements *elements = tenon_arena_zalloc(views->arena, sizeof *elements);
    if (!elements)
        return views->anything->elements;
    size_t length = 0;
    for (size_t i = 0; i < view->parts.count; i++) {
        size_t own = view->parts.items[i].node->prefix_items.count;
        length = own > length ? own : length;
    }
    for (size_t i = 0; i < length; i++) {
        tenon_place place = place_of_index(views, view, i);
        tenon_place *added = TENON_PUSH(views->arena, &elements->prefix);
        if (added)
            *added = place;
    }
    tenon_gathering gathering = tenon_gather_begin(views);
    gather_leftovers(&gathering, view, TENON_KEYWORD_ITEMS, TENON_KEYWORD_UNEVALUATED_ITEMS,
                     TENON_KW(ITEMS) | TENON_KW(CONTAINS));
    elements->rest = tenon_gather_end(&gathering);
    view->elements = elements;
    return elements;
}
