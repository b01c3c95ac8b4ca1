#include "answer/scope.h"

#include "schema/merge.h"
#include "schema/pattern.h"

static const tenon_scope unbound = {.most_items = SIZE_MAX, .most_characters = SIZE_MAX};

static size_t smaller(size_t a, size_t b)
{
    return a < b ? a : b;
}

bool tenon_scope_outgrows_enum(const tenon_scope *scope, size_t characters)
{
    for (size_t i = 0; i < tenon_json_count(scope->members); i++) {
        if (tenon_str_characters(tenon_json_text(&scope->members->items[i])) >= characters)
            return false;
    }
    return scope->members != NULL;
}

static void add(tenon_scope *scope, const tenon_schema_node *node)
{
    if (!node)
        return;
    if (scope->count == TENON_SCOPE_NODES) {
        scope->branches = scope->is_incomplete = true;
        return;
    }
    scope->nodes[scope->count++] = node;
    scope->branches |= node->any_of.count || node->one_of.count || node->condition ||
                       node->negated || node->dynamic_ref;
    scope->forbidden |= node->types == 0;
    scope->most_items = smaller(scope->most_items, node->item_count.max);
    scope->most_characters = smaller(scope->most_characters, node->length.max);
    scope->members = scope->members ? scope->members : node->enumeration;
    for (size_t i = 0; tenon_schema_conjunct(node, i); i++)
        add(scope, tenon_schema_conjunct(node, i));
}

static const tenon_schema_node *node_below(const tenon_schema_node *node, tenon_step step)
{
    if (!step.key)
        return tenon_schema_item(node, step.index);
    const tenon_schema_entry *property =
        tenon_schema_node_property(node, tenon_json_text(step.key));
    if (property)
        return property->schema;
    return node->pattern_properties.count == 0 ? node->additional_properties : NULL;
}

tenon_scope tenon_scope_of_root(const tenon_schema *schema)
{
    tenon_scope scope = unbound;
    add(&scope, schema->root);
    return scope;
}

tenon_scope tenon_scope_below(const tenon_scope *scope, tenon_step step)
{
    tenon_scope below = unbound;
    for (size_t i = 0; i < scope->count; i++)
        add(&below, node_below(scope->nodes[i], step));
    return below;
}

static bool admits(const tenon_schema_node *node, unsigned type)
{
    tenon_scope scope = unbound;
    add(&scope, node);
    for (size_t i = 0; i < scope.count; i++)
        type &= scope.nodes[i]->types;
    return type != 0;
}

/* Add the one member of a union that admits `type`. False if there are several. */
static bool choose_member(tenon_scope *scope, const tenon_schema_list *members, unsigned type)
{
    size_t fitting = 0;
    for (size_t i = 0; i < members->count; i++) {
        if (admits(members->items[i], type) && fitting++ == 0)
            add(scope, members->items[i]);
    }
    return members->count == 0 || fitting == 1;
}

/* Whether tenon_scope_below() then gives all that binds a child of a container of `type`. */
static bool settle(tenon_scope *scope, unsigned type)
{
    for (size_t i = 0; i < scope->count; i++) {
        const tenon_schema_node *node = scope->nodes[i];
        if (!(node->types & type) || node->condition || node->negated || node->dynamic_ref ||
            node->enumeration || node->constant || node->pattern_properties.count > 0 ||
            node->unevaluated_items || node->unevaluated_properties ||
            node->dependent_schemas.count > 0 || !choose_member(scope, &node->any_of, type) ||
            !choose_member(scope, &node->one_of, type))
            return false;
    }
    return !scope->is_incomplete;
}

bool tenon_scope_of_list(tenon_scope *out, const tenon_schema *schema, const tenon_path *path)
{
    *out = tenon_scope_of_root(schema);
    for (size_t i = 0; i < path->count; i++) {
        if (!settle(out, path->items[i].key ? TENON_TYPE_OBJECT : TENON_TYPE_ARRAY))
            return false;
        *out = tenon_scope_below(out, path->items[i]);
    }
    return settle(out, TENON_TYPE_ARRAY);
}

const tenon_json *tenon_scope_only_property(const tenon_scope *scope)
{
    const tenon_json *only = NULL;
    for (size_t i = 0; i < scope->count; i++) {
        const tenon_schema_entries *properties = &scope->nodes[i]->properties;
        for (size_t j = 0; j < properties->count; j++) {
            const tenon_json *key = properties->items[j].key;
            if (only && !tenon_str_equal(tenon_json_text(only), tenon_json_text(key)))
                return NULL;
            only = key;
        }
    }
    return scope->branches ? NULL : only;
}

typedef struct key_search {
    tenon_str key;
    size_t steps;
    tenon_key_role role;
} key_search;

static void search_key(key_search *search, const tenon_schema_node *node, size_t depth)
{
    if (!node || !(node->types & TENON_TYPE_OBJECT) || search->role == TENON_KEY_DECLARED)
        return;
    if (search->steps == 0 || depth > TENON_DEEPEST_SCHEMA_WALK ||
        tenon_schema_node_property(node, search->key)) {
        search->role = TENON_KEY_DECLARED;
        return;
    }
    search->steps--;
    const tenon_schema_node *others = node->additional_properties;
    bool in_map = others && others->types != 0 && !tenon_schema_asserts_nothing(others);
    for (size_t i = 0; !in_map && i < node->pattern_properties.count; i++) {
        if (tenon_pattern_match(&in_map, &search->steps, node->pattern_properties.items[i].pattern,
                                search->key) != TENON_OK)
            in_map = true;
    }
    if (in_map)
        search->role = TENON_KEY_OF_MAP;
    const tenon_schema_list *lists[] = {&node->all_of, &node->any_of, &node->one_of};
    for (size_t list = 0; list < TENON_COUNT(lists); list++) {
        for (size_t i = 0; i < lists[list]->count; i++)
            search_key(search, lists[list]->items[i], depth + 1);
    }
    search_key(search, node->ref, depth + 1);
    search_key(search, node->then, depth + 1);
    search_key(search, node->otherwise, depth + 1);
}

tenon_key_role tenon_scope_key_role(size_t *steps, const tenon_scope *scope, tenon_str key)
{
    key_search search = {.key = key, .steps = *steps};
    for (size_t i = 0; i < scope->count; i++)
        search_key(&search, scope->nodes[i], 0);
    *steps = search.steps;
    return search.role;
}
