/* Whether two subschemas are alike keyword for keyword, whatever their annotations. */
#include "lint/prover.h"
#include "schema/pattern.h"

static bool same_json(tenon_prover *prover, const tenon_json *a, const tenon_json *b)
{
    if (!a || !b)
        return a == b;
    return tenon_prover_spend(prover, tenon_json_count(a)) &&
           tenon_json_equal(a, b, &prover->arena);
}

static bool same_range(tenon_schema_range a, tenon_schema_range b)
{
    return a.min == b.min && a.max == b.max;
}

static bool same_assertions(tenon_prover *prover, const tenon_schema_node *a,
                            const tenon_schema_node *b)
{
    const tenon_json *const pairs[][2] = {
        {a->enumeration, b->enumeration},
        {a->constant, b->constant},
        {a->minimum, b->minimum},
        {a->maximum, b->maximum},
        {a->exclusive_minimum, b->exclusive_minimum},
        {a->exclusive_maximum, b->exclusive_maximum},
        {a->multiple_of, b->multiple_of},
        {a->pattern, b->pattern},
        {a->format, b->format},
        {a->required, b->required},
    };
    for (size_t i = 0; i < TENON_COUNT(pairs); i++)
        if (!same_json(prover, pairs[i][0], pairs[i][1]))
            return false;
    /* Where a dynamic reference leads depends on the way by which the node was reached. */
    return !a->dynamic_ref && !b->dynamic_ref && a->types == b->types &&
           tenon_pattern_is_unicode(tenon_pattern_of(a)) ==
               tenon_pattern_is_unicode(tenon_pattern_of(b)) &&
           a->unique_items == b->unique_items && same_range(a->length, b->length) &&
           same_range(a->contains_count, b->contains_count) &&
           same_range(a->item_count, b->item_count) &&
           same_range(a->property_count, b->property_count);
}

static bool same_entries(tenon_prover *prover, const tenon_schema_entries *a,
                         const tenon_schema_entries *b)
{
    if (a->count != b->count)
        return false;
    for (size_t i = 0; i < a->count; i++) {
        const tenon_schema_entry *other = &b->items[i];
        tenon_str key = tenon_json_text(a->items[i].key);
        if (!tenon_str_equal(key, tenon_json_text(other->key)))
            other = tenon_prover_spend(prover, b->count / 8) ? tenon_entries_find(b, key) : NULL;
        if (!other || !same_json(prover, a->items[i].names, other->names) ||
            !tenon_prove_same(prover, a->items[i].schema, other->schema))
            return false;
    }
    return true;
}

static bool same_subschemas(tenon_prover *prover, const tenon_schema_node *a,
                            const tenon_schema_node *b)
{
    return tenon_prove_same(prover, a->ref, b->ref) &&
           same_entries(prover, &a->properties, &b->properties) &&
           same_entries(prover, &a->pattern_properties, &b->pattern_properties) &&
           same_entries(prover, &a->dependent_required, &b->dependent_required) &&
           same_entries(prover, &a->dependent_schemas, &b->dependent_schemas) &&
           tenon_prove_same(prover, a->additional_properties, b->additional_properties) &&
           tenon_prove_same(prover, a->unevaluated_properties, b->unevaluated_properties) &&
           tenon_prove_same(prover, a->property_names, b->property_names) &&
           tenon_prove_same_list(prover, &a->prefix_items, &b->prefix_items) &&
           tenon_prove_same(prover, a->items, b->items) &&
           tenon_prove_same(prover, a->unevaluated_items, b->unevaluated_items) &&
           tenon_prove_same(prover, a->contains, b->contains) &&
           tenon_prove_same_list(prover, &a->all_of, &b->all_of) &&
           tenon_prove_same_list(prover, &a->any_of, &b->any_of) &&
           tenon_prove_same_list(prover, &a->one_of, &b->one_of) &&
           tenon_prove_same(prover, a->negated, b->negated) &&
           tenon_prove_same(prover, a->condition, b->condition) &&
           tenon_prove_same(prover, a->then, b->then) &&
           tenon_prove_same(prover, a->otherwise, b->otherwise);
}

bool tenon_prove_same(tenon_prover *prover, const tenon_schema_node *a, const tenon_schema_node *b)
{
    if (!a || !b)
        return a == b;
    if (!tenon_prover_spend(prover, 1) || !same_assertions(prover, a, b))
        return false;
    tenon_claim *claim = tenon_claim_find(prover, TENON_CLAIM_SAME, NULL, a, b);
    if (!claim || claim->state != TENON_CLAIM_UNTRIED)
        return claim && claim->state == TENON_CLAIM_HOLDS;
    tenon_claim_open(prover, claim);
    return tenon_claim_close(prover, claim, same_subschemas(prover, a, b));
}

bool tenon_prove_same_list(tenon_prover *prover, const tenon_schema_list *a,
                           const tenon_schema_list *b)
{
    for (size_t i = 0; i < a->count && a->count == b->count; i++)
        if (!tenon_prove_same(prover, a->items[i], b->items[i]))
            return false;
    return a->count == b->count;
}
