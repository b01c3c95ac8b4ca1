/* The keywords that apply further subschemas to the same value. */
#include <stdlib.h>

#include "schema/build.h"
#include "schema/explain.h"

/* Branches that share subschemas can visit one value exponentially often. Once an evaluation has
 * proved long, its costlier verdicts are remembered, each overwriting whatever had its slot. */
#define MEMO_SLOTS 8192
#define MEMO_AFTER_STEPS 20000
#define MEMO_WORTH_STEPS 64

struct tenon_memo {
    const tenon_schema_node *node;
    const tenon_json *value;
    bool valid;
};

/* Marks of its own for one evaluation, since those of a branch that fails must not count. */
typedef struct own_marks {
    tenon_marks *bits;
    size_t words;
    tenon_marks few;
} own_marks;

static bool marks_open(own_marks *own, tenon_eval *run, const tenon_json *value)
{
    *own = (own_marks){.bits = &own->few, .words = ((size_t)value->len + 63) / 64};
    if (own->words <= 1)
        return true;
    if (!tenon_eval_spend(run, own->words))
        return false;
    own->bits = calloc(own->words, sizeof *own->bits);
    return own->bits || tenon_eval_halt(run, TENON_HALT_MEMORY);
}

/* Adds them to `into`, unless that is NULL. */
static void marks_close(own_marks *own, tenon_marks *into)
{
    for (size_t i = 0; into && i < own->words; i++)
        into[i] |= own->bits[i];
    if (own->words > 1)
        free(own->bits);
}

static bool try_branch(tenon_eval *run, const tenon_schema_node *branch, const tenon_json *value,
                       tenon_marks *marks)
{
    own_marks own;
    if (!marks)
        return tenon_check_quietly(run, branch, value, NULL);
    if (!marks_open(&own, run, value))
        return false;
    bool valid = tenon_check_quietly(run, branch, value, own.bits);
    marks_close(&own, valid ? marks : NULL);
    return valid;
}

/* What a failed union would have evaluated is unknown, so nothing is also called unexpected. */
static bool fail_union(tenon_eval *run, const tenon_schema_node *node,
                       const tenon_schema_list *branches, const tenon_json *value,
                       tenon_marks *marks)
{
    if (!run->errors)
        return false;
    if (marks)
        memset(marks, 0xFF, ((size_t)value->len + 63) / 64 * sizeof *marks);
    return tenon_explain_union(run, node, branches, value);
}

static bool check_any_of(tenon_eval *run, const tenon_schema_node *node, const tenon_json *value,
                         tenon_marks *marks)
{
    bool valid = false;
    for (size_t i = 0; i < node->any_of.count && (!valid || marks) && !run->halt; i++)
        valid |= try_branch(run, node->any_of.items[i], value, marks);
    return valid || fail_union(run, node, &node->any_of, value, marks);
}

static bool check_one_of(tenon_eval *run, const tenon_schema_node *node, const tenon_json *value,
                         tenon_marks *marks)
{
    size_t first = SIZE_MAX;
    for (size_t i = 0; i < node->one_of.count && !run->halt; i++) {
        if (!try_branch(run, node->one_of.items[i], value, marks))
            continue;
        if (first != SIZE_MAX)
            return TENON_EXPLAIN(run, "ambiguous_variant",
                                 "must match exactly one alternative, but matches both %s and %s",
                                 tenon_explain_keyword(run, node->one_of.items[first]->json),
                                 tenon_explain_keyword(run, node->one_of.items[i]->json));
        first = i;
    }
    return first != SIZE_MAX || fail_union(run, node, &node->one_of, value, marks);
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
                           tenon_marks *marks)
{
    bool valid = tenon_check_own(run, node, value, marks);
    if (node->plan.refuses >> value->type & 1)
        return false;
    if (node->ref && (valid || run->errors))
        valid &= tenon_check_node(run, node->ref, value, marks);
    if (node->dynamic_ref && (valid || run->errors))
        valid &= tenon_check_node(run, dynamic_target(run, node), value, marks);
    for (size_t i = 0; i < node->all_of.count && (valid || run->errors); i++)
        valid &= tenon_check_node(run, node->all_of.items[i], value, marks);
    if (node->any_of.count > 0 && (valid || run->errors))
        valid &= check_any_of(run, node, value, marks);
    if (node->one_of.count > 0 && (valid || run->errors))
        valid &= check_one_of(run, node, value, marks);
    if (node->condition && (valid || run->errors)) {
        const tenon_schema_node *next =
            try_branch(run, node->condition, value, marks) ? node->then : node->otherwise;
        valid &= !next || tenon_check_node(run, next, value, marks);
    }
    if (node->dependent_schemas.count > 0 && value->type == TENON_JSON_OBJECT &&
        (valid || run->errors))
        valid &= tenon_check_dependent_schemas(run, node, value, marks);
    if (node->negated && (valid || run->errors) &&
        tenon_check_quietly(run, node->negated, value, NULL))
        return TENON_EXPLAIN(run, "forbidden_value", "must not match %s",
                             tenon_explain_keyword(run, node->negated->plan.target->json));
    return valid;
}

static bool check_with_unevaluated(tenon_eval *run, const tenon_schema_node *node,
                                   const tenon_schema_node *rest, const tenon_json *value,
                                   tenon_marks *marks)
{
    own_marks own;
    if (!tenon_eval_spend(run, value->len / 4) || !marks_open(&own, run, value))
        return false;
    bool valid = check_in_place(run, node, value, own.bits);
    for (size_t i = 0; i < value->len && (valid || run->errors); i++) {
        if (!(own.bits[i / 64] >> (i % 64) & 1))
            valid &= tenon_check_child(run, node, rest, value, i);
        tenon_mark(own.bits, i);
    }
    marks_close(&own, marks);
    return valid;
}

static bool check_in_scope(tenon_eval *run, const tenon_schema_node *node, const tenon_json *value,
                           tenon_marks *marks)
{
    const tenon_schema_node *rest = NULL;
    if (value->type == TENON_JSON_ARRAY)
        rest = node->unevaluated_items;
    else if (value->type == TENON_JSON_OBJECT)
        rest = node->unevaluated_properties;
    tenon_dynamic_scope scope = {run->scope, node->plan.resource};
    if (scope.resource != scope.outer->resource && scope.resource->dynamic_anchors.count > 0)
        run->scope = &scope;
    bool valid = rest ? check_with_unevaluated(run, node, rest, value, marks)
                      : check_in_place(run, node, value, marks);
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
                             const tenon_json *value, tenon_marks *marks)
{
    bool verdict_is_all = !marks && !run->schema->dynamic;
    if (run->memo && verdict_is_all) {
        const struct tenon_memo *known = &run->memo[memo_slot(node, value)];
        if (known->node == node && known->value == value && (known->valid || !run->errors))
            return known->valid;
    }
    size_t spent_before = run->steps_given - run->steps;
    bool valid = check_in_scope(run, node, value, marks);
    if (verdict_is_all && !run->halt &&
        run->steps_given - run->steps - spent_before >= MEMO_WORTH_STEPS)
        remember(run, (struct tenon_memo){node, value, valid});
    return valid;
}
