/* Finds the branch of a failed union that was most likely meant, and reports its errors. Each
 * branch gets a score from the value's top level alone, so only the best one is evaluated in full
 * again. */
#include "schema/explain.h"

#define TAG_WEIGHT 100000
#define DEEPEST_SCORED 6

/* How well the value fits one branch. */
typedef struct fit {
    unsigned types; /* that the branch admits */
    int64_t score;
    const tenon_schema_node *listed; /* a subschema whose enum or const was not met */
    const tenon_json_member *tag;    /* the member that failed `listed`; NULL if the value did */
} fit;

typedef struct scorer {
    tenon_eval *run;
    const tenon_json *value;
    const tenon_json *discriminator; /* OpenAPI's, or NULL */
} scorer;

static bool is_among_values(tenon_eval *run, const tenon_schema_node *node, const tenon_json *value)
{
    tenon_notes *errors = run->errors;
    run->errors = NULL;
    bool among = tenon_check_values(run, node, value);
    if (!run->halt)
        run->errors = errors;
    return among;
}

static bool is_tag(const scorer *at, const tenon_schema_node *schema, const tenon_json *key)
{
    tenon_str named = tenon_json_text(tenon_json_get(at->discriminator, "propertyName"));
    return schema->constant || tenon_json_count(schema->enumeration) == 1 ||
           (at->discriminator && tenon_str_equal(named, tenon_json_text(key)));
}

static void fit_member(fit *out, const scorer *at, const tenon_schema_node *schema,
                       const tenon_json_member *member)
{
    out->score += schema->plan.refuses >> member->value.type & 1 ? 2 : 3;
    if (!schema->plan.has_values)
        return;
    bool tag = is_tag(at, schema, &member->key);
    if (is_among_values(at->run, schema, &member->value)) {
        out->score += tag ? TAG_WEIGHT : 3;
    } else if (tag) {
        out->score -= TAG_WEIGHT;
        if (!out->listed) {
            out->listed = schema;
            out->tag = member;
        }
    }
}

static void fit_members(fit *out, const scorer *at, const tenon_schema_node *node)
{
    bool closed = node->additional_properties && node->additional_properties->types == 0 &&
                  node->pattern_properties.count == 0;
    out->score -= (int64_t)node->plan.required_count;
    for (size_t i = 0; i < at->value->len; i++) {
        const tenon_json_member *member = &at->value->members[i];
        if (!tenon_eval_spend(at->run, 1 + member->key.len / 32))
            return;
        const tenon_schema_field *field =
            tenon_plan_field(&node->plan, tenon_json_text(&member->key));
        if (field && field->required)
            out->score++;
        if (field && field->schema)
            fit_member(out, at, field->schema, member);
        else if (closed)
            out->score--;
    }
}

static bool admits(const fit *branch, const tenon_json *value)
{
    return branch->types &
           (value->type == TENON_JSON_NUMBER ? TENON_TYPE_NUMBER : tenon_schema_type_of(value));
}

static void fit_node(fit *out, const scorer *at, const tenon_schema_node *node, unsigned depth);

static void fit_union(fit *out, const scorer *at, const tenon_schema_list *branches, unsigned depth)
{
    unsigned types = 0;
    int64_t best = INT64_MIN;
    for (size_t i = 0; i < branches->count && !at->run->halt; i++) {
        fit branch = {.types = TENON_TYPE_ANY};
        fit_node(&branch, at, branches->items[i], depth);
        types |= branch.types;
        if (admits(&branch, at->value) && branch.score > best)
            best = branch.score;
    }
    if (branches->count > 0)
        out->types &= types;
    if (best != INT64_MIN)
        out->score += best;
}

static void fit_node(fit *out, const scorer *at, const tenon_schema_node *node, unsigned depth)
{
    if (!node || depth > DEEPEST_SCORED || !tenon_eval_spend(at->run, 1))
        return;
    node = node->plan.target;
    out->types &= node->types;
    if (node->plan.has_values && !is_among_values(at->run, node, at->value)) {
        out->score--;
        out->listed = node;
        out->tag = NULL;
    }
    if (at->value->type == TENON_JSON_OBJECT)
        fit_members(out, at, node);
    if (node->items && tenon_json_count(at->value) > 0) {
        scorer first = {at->run, &at->value->items[0], NULL};
        fit item = {.types = TENON_TYPE_ANY};
        fit_node(&item, &first, node->items, depth + 1);
        out->score += admits(&item, first.value) ? item.score : -TAG_WEIGHT;
    }
    fit_node(out, at, node->ref, depth + 1);
    fit_node(out, at, node->dynamic_ref, depth + 1);
    for (size_t i = 0; i < node->all_of.count && !at->run->halt; i++)
        fit_node(out, at, node->all_of.items[i], depth + 1);
    fit_union(out, at, &node->any_of, depth + 1);
    fit_union(out, at, &node->one_of, depth + 1);
}

/* OpenAPI's discriminator names a branch through its mapping, or by the end of its $ref. */
static bool is_named(const scorer *at, const tenon_schema_node *branch)
{
    const char *property = tenon_json_cstr(tenon_json_get(at->discriminator, "propertyName"));
    const char *tag = property ? tenon_json_cstr(tenon_json_get(at->value, property)) : NULL;
    const char *ref = tenon_json_cstr(tenon_json_get(branch->json, "$ref"));
    if (!tag || !ref || !tenon_eval_spend(at->run, at->value->len))
        return false;
    const char *mapped =
        tenon_json_cstr(tenon_json_get(tenon_json_get(at->discriminator, "mapping"), tag));
    const char *name = mapped ? mapped : tag;
    const char *slash = strrchr(ref, '/');
    return strcmp(ref, name) == 0 || (slash && strcmp(slash + 1, name) == 0);
}

/* The scores of the candidates, which are the branches that admit the value's type. */
typedef struct branch_scores {
    unsigned types;
    size_t candidates;
    size_t best_branch;
    int64_t best;
    bool tied;
    size_t listing;               /* how many candidates failed an enum or const at `tag` */
    const tenon_json_member *tag; /* as in `fit` */
    tenon_json values;            /* the values that they would have accepted */
} branch_scores;

static void add_listed(branch_scores *all, tenon_eval *run, const fit *branch)
{
    const tenon_schema_node *listed = branch->listed;
    if (!listed || (all->listing > 0 && branch->tag != all->tag))
        return;
    all->tag = branch->tag;
    all->listing++;
    if (listed->constant)
        tenon_json_append(run->arena, &all->values, *listed->constant);
    else
        for (size_t i = 0; i < listed->enumeration->len && tenon_eval_spend(run, 4); i++)
            tenon_json_append(run->arena, &all->values, listed->enumeration->items[i]);
}

static branch_scores score_branches(const scorer *at, const tenon_schema_list *branches)
{
    branch_scores all = {.best = INT64_MIN, .values = tenon_json_array()};
    for (size_t i = 0; i < branches->count && !at->run->halt; i++) {
        fit branch = {.types = TENON_TYPE_ANY};
        fit_node(&branch, at, branches->items[i], 0);
        all.types |= branch.types;
        if (!admits(&branch, at->value))
            continue;
        all.candidates++;
        add_listed(&all, at->run, &branch);
        if (is_named(at, branches->items[i]))
            branch.score += TAG_WEIGHT;
        all.tied |= branch.score == all.best;
        if (branch.score > all.best) {
            all.best = branch.score;
            all.best_branch = i;
            all.tied = false;
        }
    }
    return all;
}

static bool report_listed(tenon_eval *run, const branch_scores *all, const tenon_json *value)
{
    if (!all->tag)
        return tenon_explain_enum(run, &all->values, value);
    tenon_eval_location location = {run->location, value, (size_t)(all->tag - value->members)};
    run->location = &location;
    tenon_explain_enum(run, &all->values, &all->tag->value);
    run->location = location.up;
    return false;
}

bool tenon_explain_union(tenon_eval *run, const tenon_schema_node *node,
                         const tenon_schema_list *branches, const tenon_json *value)
{
    scorer at = {run, value, tenon_json_get(node->json, "discriminator")};
    branch_scores all = score_branches(&at, branches);
    if (all.candidates == 0)
        return tenon_explain_type(run, all.types, value);
    if (all.candidates > 1 && all.listing == all.candidates)
        return report_listed(run, &all, value);
    bool told = run->tie_reported;
    if (all.tied && !told && run->errors_left > 1) {
        TENON_EXPLAIN(run, "no_matching_variant",
                      "must match one of %zu alternatives, but matches none; the errors after this "
                      "one are for alternative %zu",
                      branches->count, all.best_branch + 1);
        run->tie_reported = true;
    }
    if (run->errors)
        tenon_check_node(run, branches->items[all.best_branch], value, NULL);
    run->tie_reported = told;
    return false;
}
