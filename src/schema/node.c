/* Questions about a compiled node. */
#include "schema/plan.h"
#include "schema/schema.h"
#include "json/number.h"
#include "json/pointer.h"

const tenon_schema_entry *tenon_schema_node_property(const tenon_schema_node *node, tenon_str name)
{
    const tenon_schema_field *field = tenon_plan_field(&node->plan, name);
    return field && field->schema ? &node->properties.items[field - node->plan.fields] : NULL;
}

static void add_steps(tenon_buf *out, const tenon_schema_node *node, size_t room)
{
    if (node->parent && node->step.len <= room)
        add_steps(out, node->parent, room - node->step.len);
    tenon_json_pointer_add_end(out, node->step, room);
}

void tenon_schema_node_pointer(tenon_buf *out, const tenon_schema_node *node)
{
    add_steps(out, node, TENON_LONGEST_LISTED_POINTER);
}

unsigned tenon_schema_type_of(const tenon_json *value)
{
    switch (value->type) {
    case TENON_JSON_NULL:
        return TENON_TYPE_NULL;
    case TENON_JSON_BOOLEAN:
        return TENON_TYPE_BOOLEAN;
    case TENON_JSON_NUMBER:
        return tenon_number_is_integer(tenon_json_text(value)) ? TENON_TYPE_INTEGER
                                                               : TENON_TYPE_FRACTION;
    case TENON_JSON_STRING:
        return TENON_TYPE_STRING;
    case TENON_JSON_ARRAY:
        return TENON_TYPE_ARRAY;
    default:
        return TENON_TYPE_OBJECT;
    }
}

static bool asserts_by_itself(const tenon_schema_node *node)
{
    return node->types != TENON_TYPE_ANY || node->enumeration || node->constant ||
           (tenon_plan_constrained(node) & (1U << TENON_JSON_NUMBER | 1U << TENON_JSON_STRING)) ||
           node->contains || node->unique_items || !tenon_range_is_open(node->item_count) ||
           node->plan.required_count || node->dependent_required.count ||
           !tenon_range_is_open(node->property_count) || node->negated || node->one_of.count > 1 ||
           node->plan.dynamic_anchor; /* which may lead anywhere */
}

/* A schema with more subschemas than this to look through is taken to assert something. */
#define MOST_VISITED 256

typedef struct visited {
    const tenon_schema_node *nodes[MOST_VISITED];
    size_t count;
} visited;

static bool accepts_everything(visited *seen, const tenon_schema_node *node)
{
    if (!node)
        return true;
    for (size_t i = 0; i < seen->count; i++)
        if (seen->nodes[i] == node)
            return true;
    if (seen->count == MOST_VISITED || asserts_by_itself(node))
        return false;
    seen->nodes[seen->count++] = node;

    const tenon_schema_node *single[] = {node->items,
                                         node->unevaluated_items,
                                         node->additional_properties,
                                         node->unevaluated_properties,
                                         node->property_names,
                                         node->ref,
                                         node->dynamic_ref,
                                         node->then,
                                         node->otherwise};
    const tenon_schema_list lists[] = {{single, TENON_COUNT(single)},
                                       node->prefix_items,
                                       node->all_of,
                                       node->any_of,
                                       node->one_of};
    const tenon_schema_entries maps[] = {node->properties, node->pattern_properties,
                                         node->dependent_schemas};
    for (size_t list = 0; list < TENON_COUNT(lists); list++)
        for (size_t i = 0; i < lists[list].count; i++)
            if (!accepts_everything(seen, lists[list].items[i]))
                return false;
    for (size_t map = 0; map < TENON_COUNT(maps); map++)
        for (size_t i = 0; i < maps[map].count; i++)
            if (!accepts_everything(seen, maps[map].items[i].schema))
                return false;
    return true;
}

bool tenon_schema_asserts_nothing(const tenon_schema_node *node)
{
    visited seen = {0};
    return accepts_everything(&seen, node);
}
