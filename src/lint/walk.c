/* Visits each value that an output can hold, with all that applies to it merged, so that a bound
 * in one part of an allOf counts for the others. */
#include "compile/keywords.h"
#include "lint/linter.h"

/* Each visit costs this many steps, which bounds the memory of visits and their findings. */
#define STEPS_PER_VISIT 32

typedef struct visit {
    tenon_lint_value value;
    /* Inside a branch of a union, this is the value's own subschema. A branch may contradict the
     * keywords around the union on purpose, so only a contradiction within this subschema is
     * reported. */
    const tenon_schema_node *alone;
    bool is_partial; /* a union was left out, so the outline may lack a bound that the value has */
} visit;

typedef struct walk {
    tenon_linter *linter;
    tenon_prover *prover;
    struct {
        visit *items;
        size_t count;
        size_t capacity;
    } queue;
    bool in_branch; /* the value being entered is in or under one */
} walk;

static void enqueue(walk *w, visit next)
{
    tenon_outline *outline = &next.value.outline;
    for (size_t i = 0; i < outline->count; i++) {
        const tenon_conjunct *part = &outline->items[i];
        if (tenon_json_is_true(tenon_json_get(part->node->json, "x-tenon-routing")))
            next.value.routing = part->node;
        *outline = tenon_outline_and(w->prover, *outline, part->node->dynamic_ref, part->schema);
    }
    tenon_claim *seen = outline->count == 0 ? NULL
                                            : tenon_claim_find(w->prover, TENON_CLAIM_SEEN, outline,
                                                               next.value.routing, next.value.name);
    if (!seen || seen->state != TENON_CLAIM_UNTRIED ||
        !tenon_prover_spend(w->prover, STEPS_PER_VISIT))
        return;
    seen->state = TENON_CLAIM_HOLDS;
    if (w->in_branch && !next.alone)
        next.alone = outline->items[0].node;
    visit *slot = TENON_PUSH(w->linter->arena, &w->queue);
    if (slot)
        *slot = next;
}

/* Findings go to the subschema that gives the type, since their fixes belong there. */
static tenon_lint_site site_of(const tenon_outline *outline)
{
    size_t at = 0;
    while (at + 1 < outline->count && outline->items[at].node->types == TENON_TYPE_ANY &&
           !outline->items[at].node->enumeration)
        at++;
    return (tenon_lint_site){.node = outline->items[at].node, .use = outline->items[0].node};
}

static bool is_meant_to_be_empty(const tenon_outline *outline)
{
    for (size_t i = 0; i < outline->count; i++) {
        const tenon_schema_node *node = outline->items[i].node;
        if (node->types == 0 || (node->negated && tenon_schema_asserts_nothing(node->negated)))
            return true;
    }
    return false;
}

static void enter_object(walk *w, const tenon_outline *outline)
{
    for (size_t i = 0; i < outline->count; i++) {
        const tenon_schema_node *node = outline->items[i].node;
        for (size_t k = 0; k < node->properties.count && w->prover->steps > 0; k++) {
            const tenon_schema_entry *entry = &node->properties.items[k];
            tenon_outline field =
                tenon_outline_property(w->prover, outline, tenon_json_text(entry->key));
            tenon_lint_check_field(w->linter, outline, entry, &field);
            enqueue(w, (visit){.value = {.outline = field, .name = entry->key}});
        }
        for (size_t k = 0; k < node->pattern_properties.count; k++)
            enqueue(w, (visit){.value.outline = tenon_outline_undeclared(
                                   w->prover, outline, node->pattern_properties.items[k].key)});
    }
    tenon_outline rest = tenon_outline_undeclared(w->prover, outline, NULL);
    if (rest.count > 0 && !tenon_schema_asserts_nothing(rest.items[0].node))
        enqueue(w, (visit){.value.outline = rest});
}

static void enter_array(walk *w, const tenon_lint_value *list)
{
    size_t prefix = tenon_outline_prefix_length(&list->outline);
    size_t most = tenon_outline_item_count(&list->outline).max;
    for (size_t i = 0; i <= prefix && i < most; i++)
        enqueue(w, (visit){.value = {.outline = tenon_outline_item(w->prover, &list->outline, i),
                                     .name = list->name,
                                     .routing = list->routing,
                                     .is_item = i == prefix && most > i + 1,
                                     .in_bounded_list = most != SIZE_MAX}});
}

/* With `properties` and no `type` a schema admits any number, but its author means an object. */
static unsigned intended_types(walk *w, const visit *v)
{
    const tenon_outline *outline = &v->value.outline;
    tenon_json values;
    if (outline->types != TENON_TYPE_ANY || tenon_outline_values(&values, outline))
        return outline->types;
    tenon_keywords keywords = 0;
    for (size_t i = 0; i < outline->count; i++)
        keywords |= tenon_keywords_of(outline->items[i].node);
    unsigned types = tenon_keywords_types(keywords);
    if (v->is_partial)
        return types;
    if (types == 0)
        tenon_lint_report(w->linter, TENON_LINT_UNTYPED_VALUE, v->value.site, NULL,
                          "no type is given, so a value of any kind and size passes");
    else
        tenon_lint_report(w->linter, TENON_LINT_MISSING_TYPE, v->value.site, NULL,
                          "no type is given, so a value of another type passes unchecked");
    if (types == 0)
        tenon_lint_check_value(w->linter, &v->value, TENON_TYPE_ANY);
    return types;
}

static void check_kinds(walk *w, const visit *v, bool is_empty)
{
    unsigned types = intended_types(w, v);
    tenon_json values;
    bool listed = tenon_outline_values(&values, &v->value.outline);
    for (const unsigned *kind = tenon_value_kinds; *kind; kind++) {
        if (!(types & *kind))
            continue;
        if (!is_empty && !v->is_partial) {
            tenon_lint_check_traps(w->linter, &v->value, *kind);
            if (!listed)
                tenon_lint_check_value(w->linter, &v->value, *kind);
        }
        if (*kind == TENON_TYPE_OBJECT && !listed)
            enter_object(w, &v->value.outline);
        if (*kind == TENON_TYPE_ARRAY && !listed)
            enter_array(w, &v->value);
    }
}

static void split(walk *w, const visit *v, const tenon_schema_list *branches)
{
    const tenon_outline *outline = &v->value.outline;
    bool too_far = tenon_outline_splits_too_far(outline);
    if (too_far)
        tenon_lint_report(w->linter, TENON_LINT_TOO_COMPLEX,
                          (tenon_lint_site){.node = outline->items[0].node}, NULL,
                          "its unions combine in too many ways to check, so findings are missing");
    for (size_t i = 0; i < branches->count + too_far; i++) {
        visit branch = *v;
        branch.alone = branches->items[i < branches->count ? i : 0];
        branch.is_partial |= too_far;
        /* Too many combinations: look at each branch alone, and at the rest without them. */
        branch.value.outline = too_far && i < branches->count
                                   ? tenon_outline_and(w->prover, TENON_OUTLINE_ANY,
                                                       branches->items[i], outline->items[0].schema)
                                   : tenon_outline_take(w->prover, outline, i);
        enqueue(w, branch);
    }
}

/* Reports a value that nothing satisfies, unless its author meant that. Gives whether it reported.
 */
static bool check_empty(walk *w, const visit *v, bool is_root)
{
    tenon_outline outline = v->value.outline;
    if (v->alone)
        outline =
            tenon_outline_and(w->prover, TENON_OUTLINE_ANY, v->alone, outline.items[0].schema);
    if ((!is_root && is_meant_to_be_empty(&outline)) || !tenon_prove_empty(w->prover, outline))
        return false;
    const tenon_schema_node *node = outline.items[0].node;
    tenon_lint_report(w->linter, TENON_LINT_UNSATISFIABLE, (tenon_lint_site){.node = node}, NULL,
                      "nothing can satisfy this: %s",
                      node->types == 0 ? "it is false" : w->prover->why_empty);
    return true;
}

static void check(walk *w, visit v, bool is_root)
{
    const tenon_outline *outline = &v.value.outline;
    v.value.site = site_of(outline);
    w->in_branch = v.alone != NULL;
    bool is_empty = tenon_prove_empty(w->prover, *outline);
    if (is_empty && !check_empty(w, &v, is_root))
        return;
    const tenon_schema_list *branches = tenon_outline_union(outline);
    if (branches)
        split(w, &v, branches);
    else if (!is_empty || outline->types != TENON_TYPE_ANY)
        check_kinds(w, &v, is_empty);
}

void tenon_lint_walk(tenon_linter *linter)
{
    const tenon_schema *schema = linter->contract->schema;
    walk w = {.linter = linter, .prover = &linter->prover};
    enqueue(&w, (visit){.value.outline =
                            tenon_outline_and(w.prover, TENON_OUTLINE_ANY, schema->root, schema)});
    for (size_t i = 0; i < w.queue.count && w.prover->steps > 0; i++)
        check(&w, w.queue.items[i], i == 0);
}
