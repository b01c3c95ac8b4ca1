/* The steps of merging subschemas that apply to one value through $ref and allOf. The compiler,
 * the linter and the sampler each keep their own set of subschemas, since they treat unions
 * differently: one lowers every branch, one proves each in turn, and one picks a branch. */
#ifndef TENON_SCHEMA_MERGE_H
#define TENON_SCHEMA_MERGE_H

#include "schema/node.h"

/** Lists the subschemas that apply to a value whenever `node` does: its $ref, then each member of
 * its allOf. NULL past the last. */
static inline const tenon_schema_node *tenon_schema_conjunct(const tenon_schema_node *node,
                                                             size_t index)
{
    if (node->ref && index-- == 0)
        return node->ref;
    return index < node->all_of.count ? node->all_of.items[index] : NULL;
}

/** The subschema that `node` gives the item at `index`, or NULL. */
static inline const tenon_schema_node *tenon_schema_item(const tenon_schema_node *node,
                                                         size_t index)
{
    return index < node->prefix_items.count ? node->prefix_items.items[index] : node->items;
}

#define TENON_RANGE_ANY ((tenon_schema_range){0, SIZE_MAX})

/** Narrow `range` to the sizes that `other` admits too. */
static inline void tenon_range_narrow(tenon_schema_range *range, tenon_schema_range other)
{
    range->min = other.min > range->min ? other.min : range->min;
    range->max = other.max < range->max ? other.max : range->max;
}

typedef struct tenon_bound {
    const tenon_json *value; /* NULL when there is none */
    bool exclusive;
} tenon_bound;

/* Narrow a bound on a number to what `node` admits too. */
void tenon_bound_narrow_lower(tenon_bound *lower, const tenon_schema_node *node);
void tenon_bound_narrow_upper(tenon_bound *upper, const tenon_schema_node *node);

#endif
