/* The keywords that apply further subschemas to the same value. */
#include <stdlib.h>

#include "schema/build.h"
#include "schema/explain.h"

/* Branches that share subschemas can visit one value exponentially often. So once an evaluation has
 * taken many steps, its costlier verdicts are cached. A new one overwrites whatever was in its
 * slot. */
#define MEMO_SLOTS 8192
#define MEMO_AFTER_STEPS 20000
#define MEMO_WORTH_STEPS 64

struct tenon_memo {
    const tenon_schema_node *node;
    const tenon_json *value;
    bool valid;
};

/* A branch records what it evaluates in a separate set, which is discarded if the branch fails. */
typedef struct evaluated_set {
    tenon_evaluated *bits;
    size_t words;
    tenon_evaluated few;
} evaluated_set;

static bool evaluated_set_open(evaluated_set *own, tenon_eval *run, const tenon_json *value)
{
    *own = (evaluated_set){.bits = &own->few, .words = ((size_t)value->len + 63) / 64};
    if (own->words <= 1)
        return true;
    if (!tenon_eval_spend(run, own->words))
        return false;
    own->bits = calloc(own->words, sizeof *own->bits);
    return own->bits || tenon_eval_halt(run, TENON_HALT_MEMORY);
}

/* Adds them to `into`, unless that is NULL. */
static void evaluated_set_close(evaluated_set *own, tenon_evaluated *into)
{
    for (size_t i = 0; into && i < own->words; i++)
        into[i] |= own->bits[i];
    if (own->words > 1)
        free(own->bits);
}

static bool try_branch(tenon_eval *run, const tenon_schema_node *branch, const tenon_json *value,
                       tenon_evaluated *evaluated)
{
    evaluated_set own;
    if (!evaluated)
        return tenon_check_quietly(run, branch, value, NULL);
    if (!evaluated_set_open(&own, run, value))
        return false;
    bool valid = tenon_check_quietly(run, branch, value, own.bits);
    evaluated_set_close(&own, valid ? evaluated : NULL);
    return valid;
}

/* It is unknown what a failed union would have evaluated. Count everything as evaluated, so that no
 * false "unexpected" errors follow. */
static bool fail_union(tenon_eval *run, const tenon_schema_node *node,
                       const tenon_schema_list *branches, const tenon_json *value,
                       tenon_evaluated *evaluated)
{
    if (!run->errors)
        return false;
    if (evaluated)
        memset(evaluated, 0xFF, ((size_t)value->len + 63) / 64 * sizeof *evaluated);
    return tenon_explain_union(run, node, branches, value);
}

static bool check_any_of(tenon_eval *run, const tenon_schema_node *node, const tenon_json *value,
                         tenon_evaluated *evaluated)
{
    bool valid = false;
    for (size_t i = 0; i < node->any_of.count && (!valid || evaluated) && !run->halt; i++)
        valid |= try_branch(run, node->any_of.items[i], value, evaluated);
    return valid || fail_union(run, node, &node->any_of, value, evaluated);
}

static bool check_one_of(tenon_eval *run, const tenon_schema_node *node, const tenon_json *value,
                         tenon_evaluated *evaluated)
{
    size_t first = SIZE_MAX;
    for (size_t i = 0; i < node->one_of.count && !run->halt; i++) {
        if (!try_branch(run, node->one_of.items[i], value, evaluated))
            continue;
        if (first != SIZE_MAX)
            return TENON_EXPLAIN(run, "ambiguous_variant",
                                 "must match exactly one alternative, but matches both %s and %s",
                                 tenon_explain_keyword(run, node->one_of.items[first]->json),
                                 tenon_explain_keyword(run, node->one_of.items[i]->json));
        first = i;
    }
    return first != SIZE_MAX || fail_union(run, node, &node->one_of, value, evaluated);
}

/* The outermost resource in scope that declares the anchor wins. */
static const tenon_schema_node *dynamic_target(tenon_eval *run, const tenon_schema_node *node)
{
    const tenon_schema_node *target = node->dynamic_ref;
    const char *name = node->plan.dynamic_anchor;
    for (const tenon_dynamic_scope *scope = run->scope; name && scope; scope = scope->outer) {
        const tenon_resource *resource = scope->resource;
        if (!tenon_eval_spend(run, 1 + resource->dynamic_anchors.count))
            break;
        for (size_t i = 0; i < resource->dynamic_anchors.count; i++)
            if (strcmp(resource->dynamic_anchors.items[i].name, name) == 0)
                target = resource->dynamic_anchors.items[i].node;
    }
    return target;
}

static bool check_in_place(tenon_eval *run, const tenon_schema_node *node, const tenon_json *value,
                           tenon_evaluated *evaluated)
{
    bool valid = tenon_check_own(run, node, value, evaluated);
    if (node->plan.refuses >> value->type & 1)
        return false;
    if (node->ref && (valid || run->errors))
        valid &= tenon_check_node(run, node->ref, value, evaluated);
    if (node->dynamic_ref && (valid || run->errors))
        valid &= tenon_check_node(run, dynamic_target(run, node), value, evaluated);
    for (size_t i = 0; i < node->all_of.count && (valid || run->errors); i++)
        valid &= tenon_check_node(run, node->all_of.items[i], value, evaluated);
    if (node->any_of.count > 0 && (valid || run->errors))
        valid &= check_any_of(run, node, value, evaluated);
    if (node->one_of.count > 0 && (valid || run->errors))
        valid &= check_one_of(run, node, value, evaluated);
    if (node->condition && (valid || run->errors)) {
        const tenon_schema_node *next =
            try_branch(run, node->condition, value, evaluated) ? node->then : node->otherwise;
        valid &= !next || tenon_check_node(run, next, value, evaluated);
    }
    if (node->dependent_schemas.count > 0 && value->type == TENON_JSON_OBJECT &&
        (valid || run->errors))
        valid &= tenon_check_dependent_schemas(run, node, value, evaluated);
    if (node->negated && (valid || run->errors) &&
        tenon_check_quietly(run, node->negated, value, NULL))
        return TENON_EXPLAIN(run, "forbidden_value", "must not match %s",
                             tenon_explain_keyword(run, node->negated->plan.target->json));
    return valid;
}

static bool check_with_unevaluated(tenon_eval *run, const tenon_schema_node *node,
                                   const tenon_schema_node *rest, const tenon_json *value,
                                   tenon_evaluated *evaluated)
{
    evaluated_set own;
    if (!tenon_eval_spend(run, value->len / 4) || !evaluated_set_open(&own, run, value))
        return false;
    bool valid = check_in_place(run, node, value, own.bits);
    for (size_t i = 0; i < value->len && (valid || run->errors); i++) {
        if (!(own.bits[i / 64] >> (i % 64) & 1))
            valid &= tenon_check_child(run, node, rest, value, i);
        tenon_set_evaluated(own.bits, i);
    }
    evaluated_set_close(&own, evaluated);
    return valid;
}

static bool check_in_scope(tenon_eval *run, const tenon_schema_node *node, const tenon_json *value,
                           tenon_evaluated *evaluated)
{
    const tenon_schema_node *rest = NULL;
    if (value->type == TENON_JSON_ARRAY)
        rest = node->unevaluated_items;
    else if (value->type == TENON_JSON_OBJECT)
        rest = node->unevaluated_properties;
    tenon_dynamic_scope scope = {run->scope, node->plan.resource};
    if (scope.resource != scope.outer->resource && scope.resource->dynamic_anchors.count > 0)
        run->scope = &scope;
    bool valid = rest ? check_with_unevaluated(run, node, rest, value, evaluated)
                      : check_in_place(run, node, value, evaluated);
    run->scope = scope.outer;
    return valid;
}

static size_t memo_slot(const tenon_schema_node *node, const tenon_json *value)
{
    return (tenon_hash_word((uintptr_t)value) + node->index) % MEMO_SLOTS;
}

static void remember(tenon_eval *run, struct tenon_memo verdict)
{
    if (!run->memo && run->steps_given - run->steps < MEMO_AFTER_STEPS)
        return;
    if (!run->memo && !(run->memo = calloc(MEMO_SLOTS, sizeof *run->memo)))
        tenon_eval_halt(run, TENON_HALT_MEMORY);
    else
        run->memo[memo_slot(verdict.node, verdict.value)] = verdict;
}

bool tenon_check_applicators(tenon_eval *run, const tenon_schema_node *node,
                             const tenon_json *value, tenon_evaluated *evaluated)
{
    bool verdict_is_all = !evaluated && !run->schema->dynamic;
    if (run->memo && verdict_is_all) {
        const struct tenon_memo *known = &run->memo[memo_slot(node, value)];
        if (known->node == node && known->value == value && (known->valid || !run->errors))
            return known->valid;
    }
    size_t spent_before = run->steps_given - run->steps;
    bool valid = check_in_scope(run, node, value, evaluated);
    if (verdict_is_all && !run->halt &&
        run->steps_given - run->steps - spent_before >= MEMO_WORTH_STEPS)
        remember(run, (struct tenon_memo){node, value, valid});
    return valid;
}
