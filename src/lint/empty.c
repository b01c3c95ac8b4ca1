/* Whether no value has a shape: for schemas that nothing satisfies, and for unions whose branches
 * cannot overlap. */
#include "lint/prover.h"
#include "json/number.h"

static bool because(tenon_prover *prover, const char *why)
{
    prover->why_empty = why;
    return true;
}

static bool no_number(tenon_prover *prover, const tenon_shape *shape)
{
    tenon_number_bound lower = tenon_shape_bound(prover, shape, -1);
    tenon_number_bound upper = tenon_shape_bound(prover, shape, 1);
    if (!lower.number || !upper.number)
        return false;
    int order = tenon_number_compare(tenon_json_text(lower.number), tenon_json_text(upper.number));
    return (order > 0 || (order == 0 && (lower.exclusive || upper.exclusive))) &&
           because(prover, "no number lies between its bounds");
}

static bool no_array(tenon_prover *prover, const tenon_shape *shape)
{
    tenon_schema_range count = tenon_shape_item_count(shape);
    if (count.min > count.max)
        return because(prover, "it needs more items than it allows");
    size_t prefix = tenon_shape_prefix_length(shape);
    for (size_t i = 0; i < count.min && i <= prefix; i++)
        if (tenon_prove_empty(prover, tenon_shape_item(prover, shape, i)))
            return because(prover, "it needs an item that can have no value");
    return false;
}

static bool no_object(tenon_prover *prover, const tenon_shape *shape)
{
    for (size_t i = 0; i < shape->count; i++) {
        const tenon_json *required = shape->items[i].node->required;
        for (size_t k = 0; k < tenon_json_count(required); k++) {
            tenon_str name = tenon_json_text(&required->items[k]);
            if (!tenon_prove_empty(prover, tenon_shape_property(prover, shape, name)))
                continue;
            tenon_prover_spend(prover, 64);
            return because(prover,
                           tenon_arena_printf(&prover->arena,
                                              "it requires \"%.*s\", which it forbids or which can "
                                              "have no finite value",
                                              TENON_STR_ARG(tenon_str_clip(name, 60))));
        }
    }
    tenon_schema_range count = tenon_shape_property_count(prover, shape);
    return count.min > count.max && because(prover, "it needs more properties than it allows");
}

static bool no_type_is_left(tenon_prover *prover, const tenon_shape *shape)
{
    tenon_schema_range length = tenon_shape_length(shape);
    unsigned types = shape->types;
    if (types & (TENON_TYPE_NULL | TENON_TYPE_BOOLEAN))
        return false;
    if (types & TENON_TYPE_STRING &&
        !(length.min > length.max && because(prover, "its minLength is above its maxLength")))
        return false;
    return (!(types & TENON_TYPE_NUMBER) || no_number(prover, shape)) &&
           (!(types & TENON_TYPE_ARRAY) || no_array(prover, shape)) &&
           (!(types & TENON_TYPE_OBJECT) || no_object(prover, shape));
}

static bool must_match(tenon_prover *prover, const tenon_shape *shape,
                       const tenon_schema_node *node)
{
    for (size_t i = 0; i < shape->count; i++)
        if (tenon_prove_same(prover, shape->items[i].node, node))
            return true;
    return false;
}

/* Whether the shape holds what its `not`, or the branch taken of its oneOf, rules out. */
static bool excludes_itself(tenon_prover *prover, const tenon_shape *shape)
{
    for (size_t i = 0; i < shape->count; i++) {
        const tenon_conjunct *part = &shape->items[i];
        const tenon_schema_node *node = part->node;
        if (node->negated && (tenon_schema_asserts_nothing(node->negated) ||
                              must_match(prover, shape, node->negated)))
            return because(prover, "its \"not\" rules out all that the rest admits");
        bool taken = part->one_of != TENON_BRANCH_PENDING && part->one_of != TENON_BRANCH_IGNORED;
        for (size_t k = 0; taken && k < node->one_of.count; k++)
            if (k + 1 != part->one_of && must_match(prover, shape, node->one_of.items[k]))
                return because(prover, "each value matches two branches of its oneOf");
    }
    return false;
}

static bool no_listed_value(tenon_prover *prover, const tenon_shape *shape,
                            const tenon_json *values)
{
    for (size_t i = 0; i < values->len; i++)
        if (tenon_shape_may_be(prover, shape, &values->items[i]))
            return false;
    return because(prover, "its other keywords refuse each value that it lists");
}

static bool no_branch(tenon_prover *prover, const tenon_shape *shape)
{
    const tenon_schema_list *branches = tenon_shape_union(shape);
    if (!branches || tenon_shape_splits_too_far(shape))
        return false;
    for (size_t i = 0; i < branches->count; i++)
        if (!tenon_prove_empty(prover, tenon_shape_take(prover, shape, i)))
            return false;
    return true;
}

bool tenon_prove_empty(tenon_prover *prover, tenon_shape shape)
{
    tenon_json values;
    if (shape.types == 0)
        return because(prover, "its parts have no type in common");
    if (tenon_shape_values(&values, &shape) && no_listed_value(prover, &shape, &values))
        return true;
    tenon_claim *claim = tenon_claim_find(prover, TENON_CLAIM_EMPTY, &shape, NULL, NULL);
    if (!claim || claim->state != TENON_CLAIM_UNTRIED) {
        prover->why_empty = claim ? claim->why_empty : NULL;
        return claim && claim->state == TENON_CLAIM_HOLDS;
    }
    tenon_claim_open(prover, claim);
    claim->why_empty = "it must hold itself without end";
    bool empty = no_type_is_left(prover, &shape) || excludes_itself(prover, &shape) ||
                 no_branch(prover, &shape);
    claim->why_empty = prover->why_empty;
    return tenon_claim_close(prover, claim, empty);
}
