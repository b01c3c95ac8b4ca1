/* Proves that no value satisfies an outline. Lint uses this to find unsatisfiable schemas, and diff
 * to show that the branches of a union cannot overlap. */
#include <math.h>

#include "compile/keywords.h"
#include "lint/prover.h"
#include "json/number.h"

static bool because(tenon_prover *prover, const char *why)
{
    prover->why_empty = why;
    return true;
}

/* This uses doubles, so it answers only where their rounding error is far below the margin. */
static bool no_multiple(const tenon_json *lower, const tenon_json *upper, double step)
{
    const double margin = 1e-4;
    double low;
    double high;
    if (!tenon_json_to_double(&low, lower) || !tenon_json_to_double(&high, upper) ||
        !isnormal(step))
        return false;
    low /= step;
    high /= step;
    return fabs(low) < 1e9 && fabs(high) < 1e9 && ceil(low - margin) > high + margin;
}

static bool no_number(tenon_prover *prover, const tenon_outline *outline)
{
    tenon_bound lower = tenon_outline_bound(prover, outline, -1);
    tenon_bound upper = tenon_outline_bound(prover, outline, 1);
    if (!lower.value || !upper.value)
        return false;
    int order = tenon_number_compare(tenon_json_text(lower.value), tenon_json_text(upper.value));
    if (order > 0 || (order == 0 && (lower.exclusive || upper.exclusive)))
        return because(prover, "no number lies between its bounds");
    if (!(outline->types & TENON_TYPE_FRACTION) && no_multiple(lower.value, upper.value, 1))
        return because(prover, "no integer lies between its bounds");
    for (size_t i = 0; i < outline->count; i++) {
        double step;
        if (tenon_json_to_double(&step, outline->items[i].node->multiple_of) &&
            no_multiple(lower.value, upper.value, step))
            return because(prover, "no number between its bounds fits its multipleOf");
    }
    return false;
}

static bool runs_out_of_values(tenon_prover *prover, const tenon_outline *outline, size_t needed)
{
    for (size_t i = 0; i < outline->count; i++) {
        if (!outline->items[i].node->unique_items)
            continue;
        tenon_outline item = tenon_outline_item(prover, outline, SIZE_MAX);
        tenon_json values;
        return tenon_outline_values(&values, &item) && values.len < needed;
    }
    return false;
}

static bool no_array(tenon_prover *prover, const tenon_outline *outline)
{
    tenon_schema_range count = tenon_outline_item_count(outline);
    if (count.min > count.max)
        return because(prover, "it needs more items than it allows");
    size_t prefix = tenon_outline_prefix_length(outline);
    for (size_t i = 0; i < count.min && i <= prefix; i++)
        if (tenon_prove_empty(prover, tenon_outline_item(prover, outline, i)))
            return because(prover, "it needs an item that can have no value");
    return count.min > prefix && runs_out_of_values(prover, outline, count.min - prefix) &&
           because(prover, "it needs more unique items than there are values");
}

static bool no_object(tenon_prover *prover, const tenon_outline *outline)
{
    for (size_t i = 0; i < outline->count; i++) {
        const tenon_json *required = outline->items[i].node->required;
        for (size_t k = 0; k < tenon_json_count(required); k++) {
            tenon_str name = tenon_json_text(&required->items[k]);
            if (!tenon_prove_empty(prover, tenon_outline_property(prover, outline, name)))
                continue;
            tenon_prover_spend(prover, 64);
            return because(prover,
                           tenon_arena_printf(&prover->arena,
                                              "it requires \"%.*s\", which it forbids or which can "
                                              "have no finite value",
                                              TENON_STR_ARG(tenon_str_clip(name, 60))));
        }
    }
    tenon_schema_range count = tenon_outline_property_count(prover, outline);
    return count.min > count.max && because(prover, "it needs more properties than it allows");
}

static bool no_type_is_left(tenon_prover *prover, const tenon_outline *outline)
{
    tenon_schema_range length = tenon_outline_length(outline);
    unsigned types = outline->types;
    if (types & (TENON_TYPE_NULL | TENON_TYPE_BOOLEAN))
        return false;
    if (types & TENON_TYPE_STRING &&
        !(length.min > length.max && because(prover, "its minLength is above its maxLength")))
        return false;
    return (!(types & TENON_TYPE_NUMBER) || no_number(prover, outline)) &&
           (!(types & TENON_TYPE_ARRAY) || no_array(prover, outline)) &&
           (!(types & TENON_TYPE_OBJECT) || no_object(prover, outline));
}

static bool must_match(tenon_prover *prover, const tenon_outline *outline,
                       const tenon_schema_node *node)
{
    for (size_t i = 0; i < outline->count; i++)
        if (tenon_prove_same(prover, outline->items[i].node, node))
            return true;
    return false;
}

static bool has_only_types_of(const tenon_outline *outline, const tenon_schema_node *node)
{
    return tenon_keywords_of(node) == TENON_KW(TYPE) && !(outline->types & ~node->types);
}

/* Whether the outline requires something that its `not`, or the chosen branch of its oneOf,
 * forbids. */
static bool excludes_itself(tenon_prover *prover, const tenon_outline *outline)
{
    for (size_t i = 0; i < outline->count; i++) {
        const tenon_conjunct *part = &outline->items[i];
        const tenon_schema_node *node = part->node;
        if (node->negated && (tenon_schema_asserts_nothing(node->negated) ||
                              has_only_types_of(outline, node->negated) ||
                              must_match(prover, outline, node->negated)))
            return because(prover, "its \"not\" rules out all that the rest admits");
        bool taken = part->one_of != TENON_BRANCH_PENDING && part->one_of != TENON_BRANCH_IGNORED;
        for (size_t k = 0; taken && k < node->one_of.count; k++)
            if (k + 1 != part->one_of && must_match(prover, outline, node->one_of.items[k]))
                return because(prover, "each value matches two branches of its oneOf");
    }
    return false;
}

static bool no_listed_value(tenon_prover *prover, const tenon_outline *outline,
                            const tenon_json *values)
{
    for (size_t i = 0; i < values->len; i++)
        if (tenon_outline_may_be(prover, outline, &values->items[i]))
            return false;
    return because(prover, "its other keywords refuse each value that it lists");
}

static bool no_branch(tenon_prover *prover, const tenon_outline *outline)
{
    const tenon_schema_list *branches = tenon_outline_union(outline);
    if (!branches || tenon_outline_splits_too_far(outline))
        return false;
    for (size_t i = 0; i < branches->count; i++)
        if (!tenon_prove_empty(prover, tenon_outline_take(prover, outline, i)))
            return false;
    return true;
}

bool tenon_prove_empty(tenon_prover *prover, tenon_outline outline)
{
    tenon_json values;
    if (outline.types == 0)
        return because(prover, "its parts have no type in common");
    if (tenon_outline_values(&values, &outline) && no_listed_value(prover, &outline, &values))
        return true;
    tenon_claim *claim = tenon_claim_find(prover, TENON_CLAIM_EMPTY, &outline, NULL, NULL);
    if (!claim || claim->state != TENON_CLAIM_UNTRIED) {
        prover->why_empty = claim ? claim->why_empty : NULL;
        return claim && claim->state == TENON_CLAIM_HOLDS;
    }
    tenon_claim_open(prover, claim);
    claim->why_empty = "it must hold itself without end";
    bool empty = no_type_is_left(prover, &outline) || excludes_itself(prover, &outline) ||
                 no_branch(prover, &outline);
    claim->why_empty = prover->why_empty;
    return tenon_claim_close(prover, claim, empty);
}
