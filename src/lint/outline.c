#include "lint/outline.h"

#include "lint/prover.h"
#include "json/number.h"

enum {
    MOST_WAYS = 256,
    STEPS_PER_PART = 8,
};

static tenon_outline copy_of(tenon_prover *prover, const tenon_outline *outline)
{
    tenon_outline copy = *outline;
    copy.capacity = copy.count + 1;
    copy.items = tenon_prover_spend(prover, copy.capacity * STEPS_PER_PART)
                     ? tenon_arena_array(&prover->arena, copy.capacity, sizeof *copy.items)
                     : NULL;
    if (!copy.items)
        copy.count = copy.capacity = 0;
    else if (copy.count > 0)
        memcpy(copy.items, outline->items, copy.count * sizeof *copy.items);
    return copy;
}

static void add_part(tenon_prover *prover, tenon_outline *outline, const tenon_schema_node *node,
                     const tenon_schema *schema)
{
    if (!node || !tenon_prover_spend(prover, STEPS_PER_PART + outline->count))
        return;
    for (size_t i = 0; i < outline->count; i++)
        if (outline->items[i].node == node)
            return;
    tenon_conjunct *part = TENON_PUSH(&prover->arena, outline);
    if (part)
        *part = (tenon_conjunct){.node = node, .schema = schema};
    outline->types &= node->types;
}

/* This changes the outline in place, so nothing else may share it yet. */
static void add(tenon_prover *prover, tenon_outline *outline, const tenon_schema_node *node,
                const tenon_schema *schema)
{
    size_t first = outline->count;
    add_part(prover, outline, node, schema);
    for (size_t i = first; i < outline->count; i++) {
        const tenon_schema_node *added = outline->items[i].node;
        const tenon_schema_node *conjunct;
        for (size_t k = 0; (conjunct = tenon_schema_conjunct(added, k)); k++)
            add_part(prover, outline, conjunct, schema);
    }
}

tenon_outline tenon_outline_and(tenon_prover *prover, tenon_outline outline,
                                const tenon_schema_node *node, const tenon_schema *schema)
{
    if (node) {
        outline = copy_of(prover, &outline);
        add(prover, &outline, node, schema);
    }
    return outline;
}

tenon_outline tenon_outline_only(tenon_outline outline, unsigned types)
{
    outline.types &= types;
    return outline;
}

static const tenon_schema_list *pending_union(const tenon_conjunct *part)
{
    if (part->node->any_of.count > 0 && part->any_of == TENON_BRANCH_PENDING)
        return &part->node->any_of;
    if (part->node->one_of.count > 0 && part->one_of == TENON_BRANCH_PENDING)
        return &part->node->one_of;
    return NULL;
}

const tenon_schema_list *tenon_outline_union(const tenon_outline *outline)
{
    const tenon_schema_list *branches = NULL;
    for (size_t i = 0; i < outline->count && !branches; i++)
        branches = pending_union(&outline->items[i]);
    return branches;
}

bool tenon_outline_splits_too_far(const tenon_outline *outline)
{
    const tenon_schema_list *branches = tenon_outline_union(outline);
    /* A split in two is usually just a value or null, so it does not count against splitting a wide
     * union. */
    return branches && outline->ways > 2 && branches->count > MOST_WAYS / outline->ways;
}

tenon_outline tenon_outline_take(tenon_prover *prover, const tenon_outline *outline, size_t index)
{
    tenon_outline taken = copy_of(prover, outline);
    for (size_t i = 0; i < taken.count; i++) {
        tenon_conjunct *part = &taken.items[i];
        const tenon_schema_list *branches = pending_union(part);
        if (!branches)
            continue;
        uint32_t *choice = branches == &part->node->any_of ? &part->any_of : &part->one_of;
        *choice = index < branches->count ? (uint32_t)index + 1 : TENON_BRANCH_IGNORED;
        if (index < branches->count) {
            taken.ways *= branches->count;
            add(prover, &taken, branches->items[index], part->schema);
        }
        break;
    }
    return taken;
}

bool tenon_outline_values(tenon_json *out, const tenon_outline *outline)
{
    static const tenon_json simple[] = {{.type = TENON_JSON_NULL},
                                        {.type = TENON_JSON_BOOLEAN},
                                        {.type = TENON_JSON_BOOLEAN, .len = 1}};
    bool found = !(outline->types & ~(unsigned)(TENON_TYPE_NULL | TENON_TYPE_BOOLEAN));
    *out = (tenon_json){.type = TENON_JSON_ARRAY, .len = 3, .items = (tenon_json *)simple};
    for (size_t i = 0; i < outline->count; i++) {
        const tenon_schema_node *node = outline->items[i].node;
        if (node->constant) {
            out->len = 1;
            out->items = (tenon_json *)node->constant;
            return true;
        }
        if (node->enumeration && (!found || node->enumeration->len < out->len)) {
            *out = *node->enumeration;
            found = true;
        }
    }
    return found;
}

bool tenon_outline_may_be(tenon_prover *prover, const tenon_outline *outline,
                          const tenon_json *value)
{
    /* Drafts differ on whether 1.0 is an integer, so numbers are left to the validator. */
    unsigned type =
        value->type == TENON_JSON_NUMBER ? TENON_TYPE_NUMBER : tenon_schema_type_of(value);
    if (!(outline->types & type))
        return false;
    for (size_t i = 0; i < outline->count; i++) {
        tenon_subschema part = {outline->items[i].node, outline->items[i].schema};
        if (tenon_prover_validate(prover, part, value) == TENON_VERDICT_INVALID)
            return false;
    }
    return true;
}

tenon_bound tenon_outline_bound(tenon_prover *prover, const tenon_outline *outline, int side)
{
    tenon_bound bound = {0};
    for (size_t i = 0; i < outline->count; i++) {
        if (side > 0)
            tenon_bound_narrow_upper(&bound, outline->items[i].node);
        else
            tenon_bound_narrow_lower(&bound, outline->items[i].node);
    }
    int64_t whole;
    if (!bound.exclusive || outline->types & TENON_TYPE_FRACTION ||
        !tenon_json_to_int64(&whole, bound.value) || whole == INT64_MIN || whole == INT64_MAX)
        return bound;
    tenon_json next = tenon_json_integer(&prover->arena, whole - side);
    tenon_json *kept = tenon_arena_alloc(&prover->arena, sizeof *kept);
    if (!kept || prover->arena.failed)
        return bound;
    *kept = next;
    return (tenon_bound){kept, false};
}

tenon_schema_range tenon_outline_length(const tenon_outline *outline)
{
    tenon_schema_range range = TENON_RANGE_ANY;
    for (size_t i = 0; i < outline->count; i++)
        tenon_range_narrow(&range, outline->items[i].node->length);
    return range;
}

static bool is_false(const tenon_schema_node *node)
{
    return node && node->types == 0;
}

tenon_schema_range tenon_outline_item_count(const tenon_outline *outline)
{
    tenon_schema_range range = TENON_RANGE_ANY;
    for (size_t i = 0; i < outline->count; i++) {
        const tenon_schema_node *node = outline->items[i].node;
        tenon_range_narrow(&range, node->item_count);
        tenon_range_narrow(
            &range,
            (tenon_schema_range){node->contains ? node->contains_count.min : 0,
                                 is_false(node->items) ? node->prefix_items.count : SIZE_MAX});
    }
    return range;
}

tenon_schema_range tenon_outline_property_count(tenon_prover *prover, const tenon_outline *outline)
{
    tenon_schema_range range = TENON_RANGE_ANY;
    for (size_t i = 0; i < outline->count && tenon_prover_spend(prover, 1); i++) {
        const tenon_schema_node *node = outline->items[i].node;
        bool closed = is_false(node->additional_properties) && node->pattern_properties.count == 0;
        size_t required = 0;
        for (size_t k = 0; k < node->properties.count; k++)
            required += node->properties.items[k].required;
        if (required == 0 && tenon_json_count(node->required) > 0)
            required = 1;
        tenon_range_narrow(&range, node->property_count);
        tenon_range_narrow(
            &range, (tenon_schema_range){required, closed ? node->properties.count : SIZE_MAX});
    }
    return range;
}

size_t tenon_outline_prefix_length(const tenon_outline *outline)
{
    tenon_schema_range range = TENON_RANGE_ANY;
    for (size_t i = 0; i < outline->count; i++)
        tenon_range_narrow(
            &range, (tenon_schema_range){outline->items[i].node->prefix_items.count, SIZE_MAX});
    return range.min;
}

tenon_outline tenon_outline_item(tenon_prover *prover, const tenon_outline *outline, size_t index)
{
    tenon_outline item = TENON_OUTLINE_ANY;
    for (size_t i = 0; i < outline->count; i++) {
        const tenon_schema_node *node = outline->items[i].node;
        add(prover, &item, tenon_schema_item(node, index), outline->items[i].schema);
    }
    return item;
}

const tenon_schema_entry *tenon_outline_declares(const tenon_outline *outline, tenon_str name)
{
    const tenon_schema_entry *entry = NULL;
    for (size_t i = 0; i < outline->count && !entry; i++)
        entry = tenon_schema_node_property(outline->items[i].node, name);
    return entry;
}

bool tenon_outline_requires(tenon_prover *prover, const tenon_outline *outline, tenon_str name)
{
    for (size_t i = 0; i < outline->count; i++) {
        const tenon_schema_node *node = outline->items[i].node;
        const tenon_schema_entry *entry = tenon_schema_node_property(node, name);
        if (entry && entry->required)
            return true;
        size_t count = entry ? 0 : tenon_json_count(node->required);
        for (size_t k = 0; k < count && tenon_prover_spend(prover, 1); k++)
            if (tenon_str_equal(tenon_json_text(&node->required->items[k]), name))
                return true;
    }
    return false;
}

static bool may_evaluate(tenon_prover *prover, const tenon_schema_node *node,
                         const tenon_outline *outline, const tenon_str *name, size_t depth);

static bool any_may_evaluate(tenon_prover *prover, const tenon_schema_list *list,
                             const tenon_outline *outline, const tenon_str *name, size_t depth)
{
    for (size_t i = 0; i < list->count; i++)
        if (may_evaluate(prover, list->items[i], outline, name, depth))
            return true;
    return false;
}

/* Whether anything under `node` could keep `name` from its unevaluatedProperties. NULL stands for
 * any name that `outline` does not declare. */
static bool may_evaluate(tenon_prover *prover, const tenon_schema_node *node,
                         const tenon_outline *outline, const tenon_str *name, size_t depth)
{
    if (!node)
        return false;
    if (depth > 64 || !tenon_prover_spend(prover, 1 + (name ? 0 : node->properties.count)) ||
        node->additional_properties || node->pattern_properties.count > 0 || node->dynamic_ref ||
        node->dependent_schemas.count > 0 || (depth > 0 && node->unevaluated_properties) ||
        (name && tenon_schema_node_property(node, *name)))
        return true;
    for (size_t i = 0; !name && i < node->properties.count; i++)
        if (!tenon_outline_declares(outline, tenon_json_text(node->properties.items[i].key)))
            return true;
    const tenon_schema_node *singles[] = {node->ref, node->condition, node->then, node->otherwise};
    const tenon_schema_list lists[] = {
        {singles, TENON_COUNT(singles)}, node->all_of, node->any_of, node->one_of};
    for (size_t i = 0; i < TENON_COUNT(lists); i++)
        if (any_may_evaluate(prover, &lists[i], outline, name, depth + 1))
            return true;
    return false;
}

tenon_outline tenon_outline_property(tenon_prover *prover, const tenon_outline *outline,
                                     tenon_str name)
{
    tenon_outline value = TENON_OUTLINE_ANY;
    for (size_t i = 0; i < outline->count && tenon_prover_spend(prover, 1); i++) {
        const tenon_schema_node *node = outline->items[i].node;
        const tenon_schema *schema = outline->items[i].schema;
        const tenon_schema_entry *entry = tenon_schema_node_property(node, name);
        bool additional = !entry;
        add(prover, &value, entry ? entry->schema : NULL, schema);
        for (size_t k = 0; k < node->pattern_properties.count; k++) {
            const tenon_schema_entry *pattern = &node->pattern_properties.items[k];
            tenon_verdict match = tenon_prover_match(prover, pattern, name);
            additional &= match == TENON_VERDICT_INVALID;
            add(prover, &value, match == TENON_VERDICT_VALID ? pattern->schema : NULL, schema);
        }
        add(prover, &value, additional ? node->additional_properties : NULL, schema);
        if (node->unevaluated_properties && !may_evaluate(prover, node, outline, &name, 0))
            add(prover, &value, node->unevaluated_properties, schema);
    }
    return value;
}

tenon_outline tenon_outline_undeclared(tenon_prover *prover, const tenon_outline *outline,
                                       const tenon_json *pattern)
{
    tenon_outline value = TENON_OUTLINE_ANY;
    for (size_t i = 0; i < outline->count; i++) {
        const tenon_schema_node *node = outline->items[i].node;
        const tenon_schema *schema = outline->items[i].schema;
        const tenon_schema_entry *entry =
            pattern ? tenon_entries_find(&node->pattern_properties, tenon_json_text(pattern))
                    : NULL;
        tenon_prover_spend(prover, 1 + node->pattern_properties.count);
        if (entry)
            add(prover, &value, entry->schema, schema);
        else if (!pattern || node->pattern_properties.count == 0)
            add(prover, &value, node->additional_properties, schema);
        if (node->unevaluated_properties && !may_evaluate(prover, node, outline, NULL, 0))
            add(prover, &value, node->unevaluated_properties, schema);
    }
    return value;
}

tenon_outline tenon_outline_names(tenon_prover *prover, const tenon_outline *outline)
{
    tenon_outline names = tenon_outline_only(TENON_OUTLINE_ANY, TENON_TYPE_STRING);
    for (size_t i = 0; i < outline->count; i++)
        add(prover, &names, outline->items[i].node->property_names, outline->items[i].schema);
    return names;
}

const tenon_schema_entry *tenon_entries_find(const tenon_schema_entries *entries, tenon_str key)
{
    for (size_t i = 0; i < entries->count; i++)
        if (tenon_str_equal(tenon_json_text(entries->items[i].key), key))
            return &entries->items[i];
    return NULL;
}
