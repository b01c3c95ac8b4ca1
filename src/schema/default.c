#include "schema/default.h"

/* The mark is true for the value of `default`, or is itself an empty list or object. */
static const tenon_json *marked_default(const tenon_json *field)
{
    const tenon_json *mark = tenon_json_get(field, "x-tenon-default");
    if (tenon_json_is_true(mark))
        return tenon_json_get(field, "default");
    return mark && mark->type >= TENON_JSON_ARRAY && mark->len == 0 ? mark : NULL;
}

const tenon_json *tenon_schema_default(tenon_schema_list nodes, tenon_str name,
                                       tenon_arena *scratch)
{
    const tenon_json *agreed = NULL;
    for (size_t i = 0; i < nodes.count; i++) {
        const tenon_schema_node *node = nodes.items[i];
        if (node->properties.count == 0 &&
            (node->types == TENON_TYPE_ANY || !(node->types & TENON_TYPE_OBJECT)))
            continue;
        const tenon_schema_entry *property = tenon_schema_node_property(node, name);
        const tenon_json *given = property ? marked_default(property->schema->json) : NULL;
        if (!given || (agreed && !tenon_json_equal(agreed, given, scratch)))
            return NULL;
        agreed = given;
    }
    return agreed;
}
