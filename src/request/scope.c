#include "request/scope.h"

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
        scope->branches = true;
        return;
    }
    scope->nodes[scope->count++] = node;
    scope->branches |= node->any_of.count || node->one_of.count || node->condition ||
                       node->negated || node->dynamic_ref;
    scope->forbidden |= node->types == 0;
    scope->most_items = smaller(scope->most_items, node->item_count.max);
    scope->most_characters = smaller(scope->most_characters, node->length.max);
    scope->members = scope->members ? scope->members : node->enumeration;
    add(scope, node->ref);
    for (size_t i = 0; i < node->all_of.count; i++)
        add(scope, node->all_of.items[i]);
}

static const tenon_schema_node *node_below(const tenon_schema_node *node, tenon_step step)
{
    if (!step.key)
        return step.index < node->prefix_items.count ? node->prefix_items.items[step.index]
                                                     : node->items;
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
