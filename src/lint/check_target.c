/* Reports the parts of a schema that one provider will not enforce. */
#include "compile/compile.h"
#include "compile/keywords.h"
#include "compile/shape.h"
#include "lint/linter.h"

#define CONDITIONS (TENON_KW(NOT) | TENON_KW(IF) | TENON_KW(DEPENDENT_SCHEMAS))
/* If a provider is not given one of these, it may still enforce the subschemas under it. */
#define TRANSPARENT (TENON_KEYWORDS_LINK | TENON_KW(PROPERTIES) | TENON_KW(ONE_OF))

/* What the provider was given of one subschema. The ledger also marks everything under a keyword
 * that the provider misses, but lint names only that keyword. */
typedef struct coverage {
    tenon_keywords missed;
    bool reached; /* through keywords that the provider was given */
    bool cut;     /* it is in a recursive part whose deeper levels are sent as text */
} coverage;

static void mark_from(coverage *coverages, tenon_arena *arena, const tenon_schema_node *node,
                      bool cut)
{
    struct {
        const tenon_schema_node **items;
        size_t count;
        size_t capacity;
    } pending = {0};
    for (; node; node = pending.count > 0 ? pending.items[--pending.count] : NULL) {
        coverage *own = &coverages[node->index];
        bool *mark = cut ? &own->cut : &own->reached;
        if (*mark)
            continue;
        *mark = true;
        tenon_keywords closed = CONDITIONS | TENON_KW(THEN) | TENON_KW(ELSE);
        if (!own->cut)
            closed |= own->missed & ~TRANSPARENT;
        tenon_keywords open = tenon_keywords_of(node) & ~closed;
        for (unsigned keyword = 0; keyword < TENON_KEYWORD_COUNT; keyword++) {
            for (size_t i = 0;
                 open & TENON_KEYWORD_BIT(keyword) && tenon_keyword_subschema(node, keyword, i);
                 i++) {
                const tenon_schema_node **top = TENON_PUSH(arena, &pending);
                if (top)
                    *top = tenon_keyword_subschema(node, keyword, i);
            }
        }
    }
}

static void check_plan(tenon_linter *linter, const tenon_lint_target *target, coverage *coverages)
{
    const tenon_lift_plan *plan = target->compiled->plan;
    size_t optional = 0;
    for (size_t i = 0; plan && i < plan->forms.count; i++) {
        const tenon_form *form = plan->forms.items[i];
        for (size_t k = 0; k < form->named; k++)
            optional += form->slots[k].presence == TENON_PRESENCE_OPTIONAL;
        if (!form->cut || !form->view || form->view->parts.count == 0)
            continue;
        const tenon_parts *parts = &form->view->parts;
        if (!coverages[parts->items[0].node->index].cut)
            tenon_lint_report(linter, TENON_LINT_RECURSION,
                              (tenon_lint_site){.node = parts->items[0].node}, target,
                              "its deeper levels go as JSON in a string, checked only locally");
        for (size_t k = 0; k < parts->count; k++)
            mark_from(coverages, linter->arena, parts->items[k].node, true);
    }
    size_t most = target->compiled->dialect->preferred_optional;
    if (optional > most)
        tenon_lint_report(linter, TENON_LINT_MANY_OPTIONAL,
                          (tenon_lint_site){.node = linter->contract->schema->root}, target,
                          "%zu fields are sent as optional; past %zu the provider may refuse",
                          optional, most);
}

static void check_ledger(tenon_linter *linter, const tenon_lint_target *target)
{
    const tenon_compiled *compiled = target->compiled;
    const tenon_schema *schema = linter->contract->schema;
    coverage *coverages = tenon_arena_array(linter->arena, schema->node_count, sizeof *coverages);
    if (!coverages)
        return;
    for (size_t i = 0; i < compiled->constraint_count; i++) {
        const tenon_constraint *row = &compiled->constraints[i];
        coverages[row->node->index].missed |= row->by_provider ? 0 : TENON_KEYWORD_BIT(row->id);
    }
    check_plan(linter, target, coverages);
    if (compiled->dialect->best_effort)
        tenon_lint_report(linter, TENON_LINT_LOCAL_CONSTRAINT,
                          (tenon_lint_site){.node = schema->root}, target,
                          "the host is not known to enforce the schema that it is sent");
    mark_from(coverages, linter->arena, schema->root, false);
    for (size_t i = 0; i < compiled->constraint_count; i++) {
        const tenon_constraint *row = &compiled->constraints[i];
        const coverage *own = &coverages[row->node->index];
        tenon_lint_site site = {.node = row->node, .keyword = row->keyword};
        tenon_keywords keyword = TENON_KEYWORD_BIT(row->id) & own->missed &
                                 (own->cut ? CONDITIONS : TENON_KEYWORDS_ALL) &
                                 ~(TENON_KW(ALL_OF) | TENON_KW(THEN) | TENON_KW(ELSE));
        if (!own->reached || !keyword || !tenon_json_get(row->node->json, row->keyword))
            continue;
        if (keyword == TENON_KW(NOT) && tenon_schema_asserts_nothing(row->node->negated))
            continue; /* Zod's way to write `false` */
        if (keyword & (CONDITIONS | TENON_KEYWORDS_UNION))
            tenon_lint_report(linter, TENON_LINT_UNMAPPED_COMPOSITION, site, target,
                              "this \"%s\" has no exact mapping, so it is checked only locally",
                              row->keyword);
        else
            tenon_lint_report(linter, TENON_LINT_LOCAL_CONSTRAINT, site, target,
                              "\"%s\" is checked only locally", row->keyword);
    }
}

tenon_status tenon_lint_check_target(tenon_linter *linter, tenon_lint_target *target,
                                     tenon_error *err)
{
    const tenon_contract *contract = linter->contract;
    const tenon_json *policy = tenon_json_get(contract->document, "policy");
    tenon_lint_site root = {.node = contract->schema->root};
    tenon_lint_site mode = {.node = root.node,
                            .setting = linter->tool ? NULL : tenon_json_get(policy, "mode")};
    tenon_status status = linter->tool
                              ? tenon_compile_tool(&target->compiled, &target->sizes, linter->arena,
                                                   contract->schema, target->model, err)
                              : tenon_compile_answer(&target->compiled, linter->arena, contract,
                                                     contract->tool_count > 0, target->model,
                                                     contract->policy.mode, 0, err);
    if (status == TENON_ERR_USAGE) {
        tenon_lint_report(linter, TENON_LINT_UNSUPPORTED_MODE, mode, target,
                          "the model has no %s mode%s", tenon_mode_name(contract->policy.mode),
                          target->model->modes & contract->policy.mode ? " beside tools" : "");
        return TENON_OK;
    }
    if (status != TENON_OK)
        return status;
    const tenon_compiled *compiled = target->compiled;
    if (!linter->tool && contract->tool_count > 0)
        tenon_tool_sizes_add(&target->sizes, linter->arena, compiled);
    if (compiled->excess)
        tenon_lint_report(linter, TENON_LINT_PROVIDER_LIMIT, root, target, "the schema has %s",
                          compiled->excess);
    else if (!compiled->strict)
        tenon_lint_report(linter, TENON_LINT_UNENFORCED_SCHEMA, mode, target,
                          "in %s mode the whole schema is checked only locally",
                          tenon_mode_name(compiled->mode));
    else
        check_ledger(linter, target);
    if (!linter->tool && compiled->mode == TENON_MODE_TOOL && !target->model->forces_tool &&
        !compiled->excess)
        tenon_lint_report(linter, TENON_LINT_UNFORCED_TOOL, mode, target,
                          "the model cannot be made to call the tool");
    return TENON_OK;
}
