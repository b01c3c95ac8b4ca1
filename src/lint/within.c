/* Types, listed values and the keywords that combine subschemas. */
#include "lint/within.h"

#include "json/number.h"
#include "json/pointer.h"
#include "json/writer.h"

static void record(tenon_differ *differ, const char *code, bool certain, const char *message)
{
    tenon_changes *changes = differ->changes;
    tenon_buf end = TENON_BUF_INIT;
    tenon_json_pointer_add_end(&end, tenon_buf_str(&differ->path), TENON_LONGEST_LISTED_POINTER);
    tenon_str path = tenon_buf_finish(&end, differ->arena);
    /* The branches of a union share the keywords around it, so they often repeat a recent finding.
     */
    for (size_t i = changes->count; i > 0 && changes->count - i < 256; i--)
        if (tenon_str_equal(changes->items[i - 1].path, path) &&
            strcmp(changes->items[i - 1].message, message) == 0)
            return;
    tenon_change *change = TENON_PUSH(differ->arena, changes);
    if (change)
        *change = (tenon_change){.code = code,
                                 .path = path,
                                 .message = message,
                                 .certain = certain,
                                 .source = differ->place->source,
                                 .offset = differ->place->json->offset};
}

/* With no steps left every check fails, whatever the schemas say; the caller reports that once. */
static bool is_recording(tenon_differ *differ)
{
    size_t len = differ->path.len < TENON_LONGEST_LISTED_POINTER ? differ->path.len
                                                                 : TENON_LONGEST_LISTED_POINTER;
    return differ->quiet == 0 && tenon_prover_spend(&differ->prover, 64 + len / 8);
}

bool tenon_differ_break(tenon_differ *differ, const char *code, const char *format, ...)
{
    if (!is_recording(differ))
        return false;
    va_list args;
    va_start(args, format);
    const char *message = tenon_arena_vprintf(differ->arena, format, args);
    va_end(args);
    if (differ->doubt > 0)
        message =
            tenon_arena_printf(differ->arena, "cannot tell whether this is safe: %s", message);
    record(differ, code, differ->doubt == 0, message);
    return false;
}

bool tenon_differ_unsure(tenon_differ *differ, const char *question)
{
    if (is_recording(differ))
        record(differ, "undecided", false,
               tenon_arena_printf(differ->arena, "cannot tell whether %s", question));
    return false;
}

const char *tenon_differ_show(tenon_differ *differ, const tenon_json *value)
{
    return differ->quiet > 0 ? "" : tenon_json_excerpt(differ->arena, value, 80);
}

static tenon_subschema beside(tenon_subschema old, const tenon_schema_node *node)
{
    return (tenon_subschema){node, old.schema};
}

static bool is_disjoint(tenon_differ *differ, tenon_outline outline, tenon_subschema old)
{
    return tenon_prove_empty(&differ->prover,
                             tenon_outline_and(&differ->prover, outline, old.node, old.schema));
}

static bool check_values(tenon_differ *differ, const tenon_outline *outline,
                         const tenon_json *values, tenon_subschema old)
{
    bool holds = true;
    for (size_t i = 0; i < values->len && tenon_differ_goes_on(differ, holds); i++) {
        const tenon_json *value = &values->items[i];
        if (!tenon_outline_may_be(&differ->prover, outline, value))
            continue;
        tenon_verdict verdict = tenon_prover_validate(&differ->prover, old, value);
        if (verdict == TENON_VERDICT_LIMIT)
            return tenon_differ_unsure(differ, "the old schema admits each value that is listed");
        if (verdict == TENON_VERDICT_INVALID)
            holds = tenon_differ_break(differ, "value_added", "can now be %s",
                                       tenon_differ_show(differ, value));
    }
    return holds;
}

static bool add_type(tenon_differ *differ, unsigned types)
{
    const char *name = types == TENON_TYPE_NULL       ? "null"
                       : types == TENON_TYPE_BOOLEAN  ? "a boolean"
                       : types == TENON_TYPE_INTEGER  ? "an integer"
                       : types == TENON_TYPE_FRACTION ? "a number with a fraction"
                       : types == TENON_TYPE_STRING   ? "a string"
                       : types == TENON_TYPE_ARRAY    ? "an array"
                       : types == TENON_TYPE_OBJECT   ? "an object"
                                                      : "a number";
    return tenon_differ_break(differ, "type_added", "can now be %s", name);
}

/* The outline has one kind of value. It must fit one branch, and for oneOf none of the others. */
static bool check_branches(tenon_differ *differ, const tenon_outline *outline, tenon_subschema old,
                           const tenon_schema_list *branches)
{
    tenon_prover *prover = &differ->prover;
    bool exactly_one = branches == &old.node->one_of;
    size_t typed_count = 0;
    const tenon_schema_node *only = NULL;
    for (size_t i = 0; i < branches->count; i++) {
        const tenon_schema_node *branch = branches->items[i];
        if (tenon_outline_and(prover, TENON_OUTLINE_ANY, branch, old.schema).types &
            outline->types) {
            only = branch;
            typed_count++;
        }
    }
    if (typed_count <= 1)
        return only ? tenon_within(differ, *outline, beside(old, only))
                    : add_type(differ, outline->types);

    size_t overlap_count = 0;
    for (size_t i = 0; i < branches->count; i++) {
        tenon_subschema branch = beside(old, branches->items[i]);
        if (is_disjoint(differ, *outline, branch))
            continue;
        if (!exactly_one && tenon_within_quietly(differ, *outline, branch))
            return true;
        only = branch.node;
        overlap_count++;
    }
    if (overlap_count == 0)
        return tenon_differ_break(differ, "alternative_added",
                                  "has an alternative that fits none of the old ones");
    if (overlap_count == 1)
        return tenon_within(differ, *outline, beside(old, only));
    return tenon_differ_unsure(differ, exactly_one
                                           ? "each value fits exactly one branch of the old oneOf"
                                           : "each value fits some branch of the old anyOf");
}

static bool check_union(tenon_differ *differ, const tenon_outline *outline, tenon_subschema old,
                        const tenon_schema_list *branches)
{
    for (size_t i = 0; i < outline->count && branches->count > 0; i++) {
        const tenon_schema_node *node = outline->items[i].node;
        if (tenon_prove_same_list(&differ->prover, &node->one_of, branches) ||
            (branches == &old.node->any_of &&
             tenon_prove_same_list(&differ->prover, &node->any_of, branches)))
            return true;
    }
    return branches->count == 0 || check_branches(differ, outline, old, branches);
}

static bool check_negation(tenon_differ *differ, const tenon_outline *outline, tenon_subschema old)
{
    if (!old.node->negated || is_disjoint(differ, *outline, beside(old, old.node->negated)))
        return true;
    tenon_outline refused =
        tenon_outline_and(&differ->prover, *outline, old.node->negated, old.schema);
    for (size_t i = 0; i < outline->count && !differ->negating; i++) {
        tenon_subschema now = {outline->items[i].node->negated, outline->items[i].schema};
        differ->negating = true;
        bool still_refused = now.node && tenon_within_quietly(differ, refused, now);
        differ->negating = false;
        if (still_refused)
            return true;
    }
    return tenon_differ_unsure(differ, "all that the old \"not\" refused is still refused");
}

static bool check_condition(tenon_differ *differ, const tenon_outline *outline, tenon_subschema old)
{
    tenon_prover *prover = &differ->prover;
    const tenon_schema_node *node = old.node;
    if (!node->condition)
        return true;
    tenon_outline met = tenon_outline_and(prover, *outline, node->condition, old.schema);
    tenon_outline unmet = *outline;
    bool kept = false;
    for (size_t i = 0; i < outline->count; i++) {
        const tenon_conjunct *part = &outline->items[i];
        if (!tenon_prove_same(prover, part->node->condition, node->condition))
            continue;
        met = tenon_outline_and(prover, met, part->node->then, part->schema);
        unmet = tenon_outline_and(prover, unmet, part->node->otherwise, part->schema);
        kept = true;
    }
    differ->doubt += !kept;
    bool holds = tenon_within(differ, met, beside(old, node->then));
    if (node->otherwise && tenon_differ_goes_on(differ, holds) &&
        !tenon_within_quietly(differ, *outline, beside(old, node->condition)))
        holds &= tenon_within(differ, unmet, beside(old, node->otherwise));
    differ->doubt -= !kept;
    return holds;
}

static bool has_whole_divisor(const tenon_outline *outline)
{
    for (size_t i = 0; i < outline->count; i++) {
        const tenon_json *divisor = outline->items[i].node->multiple_of;
        if (divisor && tenon_number_is_integer(tenon_json_text(divisor)))
            return true;
    }
    return false;
}

static bool check_kind(tenon_differ *differ, tenon_outline outline, tenon_subschema old)
{
    const tenon_schema_node *node = old.node;
    tenon_json values;
    if (tenon_outline_values(&values, &outline))
        return check_values(differ, &outline, &values, old);
    if (has_whole_divisor(&outline))
        outline.types &= ~(unsigned)TENON_TYPE_FRACTION;
    if (outline.types == 0)
        return true;
    if (outline.types & ~node->types)
        return add_type(differ, outline.types & ~node->types);
    if (node->enumeration || node->constant)
        return tenon_differ_break(
            differ, "enum_removed", "is no longer limited to %s",
            tenon_differ_show(differ, node->constant ? node->constant : node->enumeration));

    bool holds = outline.types == TENON_TYPE_OBJECT   ? tenon_within_object(differ, &outline, old)
                 : outline.types == TENON_TYPE_ARRAY  ? tenon_within_array(differ, &outline, old)
                 : outline.types == TENON_TYPE_STRING ? tenon_within_string(differ, &outline, old)
                                                      : tenon_within_number(differ, &outline, old);
    if (tenon_differ_goes_on(differ, holds))
        holds &= tenon_within(differ, outline, beside(old, node->ref));
    for (size_t i = 0; i < node->all_of.count && tenon_differ_goes_on(differ, holds); i++)
        holds &= tenon_within(differ, outline, beside(old, node->all_of.items[i]));
    if (tenon_differ_goes_on(differ, holds))
        holds &= check_union(differ, &outline, old, &node->any_of);
    if (tenon_differ_goes_on(differ, holds))
        holds &= check_union(differ, &outline, old, &node->one_of);
    if (tenon_differ_goes_on(differ, holds))
        holds &= check_negation(differ, &outline, old);
    if (tenon_differ_goes_on(differ, holds))
        holds &= check_condition(differ, &outline, old);
    if (node->dynamic_ref)
        holds = tenon_differ_unsure(differ, "what the old $dynamicRef leads to still holds");
    return holds;
}

static bool check_kinds(tenon_differ *differ, const tenon_outline *outline, tenon_subschema old)
{
    bool holds = true;
    for (const unsigned *kind = tenon_value_kinds; *kind && tenon_differ_goes_on(differ, holds);
         kind++) {
        tenon_outline part = tenon_outline_only(*outline, *kind);
        if (!tenon_prove_empty(&differ->prover, part))
            holds &= check_kind(differ, part, old);
    }
    return holds;
}

static bool check(tenon_differ *differ, const tenon_outline *outline, tenon_subschema old)
{
    const tenon_schema_list *branches = tenon_outline_union(outline);
    if (!branches)
        return check_kinds(differ, outline, old);
    /* Splitting a union multiplies the work, so it is tried only after the other keywords have
     * failed to give a proof. */
    differ->quiet++;
    bool holds = check_kinds(differ, outline, old);
    differ->quiet--;
    if (holds)
        return true;
    if (tenon_outline_splits_too_far(outline)) {
        differ->doubt++;
        holds = tenon_within(differ, tenon_outline_take(&differ->prover, outline, SIZE_MAX), old);
        differ->doubt--;
        return holds;
    }
    const tenon_schema_node *place = differ->place;
    holds = true;
    for (size_t i = 0; i < branches->count && tenon_differ_goes_on(differ, holds); i++) {
        differ->place = branches->items[i];
        holds &= tenon_within(differ, tenon_outline_take(&differ->prover, outline, i), old);
    }
    differ->place = place;
    return holds;
}

bool tenon_within(tenon_differ *differ, tenon_outline outline, tenon_subschema old)
{
    tenon_prover *prover = &differ->prover;
    if (!old.node || outline.types == 0)
        return true;
    for (size_t i = 0; i < outline.count; i++)
        if (tenon_prove_same(prover, outline.items[i].node, old.node))
            return true;
    tenon_claim *claim = tenon_claim_find(prover, TENON_CLAIM_WITHIN, &outline, old.node, NULL);
    if (!claim || claim->state == TENON_CLAIM_HOLDS)
        return claim != NULL;
    if (claim->state == TENON_CLAIM_FAILS && (claim->reported || differ->quiet > 0))
        return false;
    claim->reported = differ->quiet == 0;
    tenon_claim_open(prover, claim);
    return tenon_claim_close(prover, claim, check(differ, &outline, old));
}

bool tenon_within_quietly(tenon_differ *differ, tenon_outline outline, tenon_subschema old)
{
    differ->quiet++;
    bool holds = tenon_within(differ, outline, old);
    differ->quiet--;
    return holds;
}

bool tenon_within_at(tenon_differ *differ, tenon_str step, tenon_outline outline,
                     tenon_subschema old)
{
    const tenon_schema_node *place = differ->place;
    size_t len = differ->path.len;
    tenon_json_pointer_add_key(&differ->path, step);
    if (outline.count > 0)
        differ->place = outline.items[0].node;
    bool holds = tenon_within(differ, outline, old);
    differ->place = place;
    tenon_buf_truncate(&differ->path, len);
    return holds;
}
