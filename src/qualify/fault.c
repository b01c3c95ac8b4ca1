#include "qualify/fault.h"

#include "qualify/sample.h"
#include "json/pointer.h"

enum {
    SEEDS = 400,
    MOST_FAILED_SEEDS = 24, /* seeds in a row that give no sample, before the search ends */
    MOST_VISITS = 20000,
    LARGEST_BOUND = 100000, /* that is worth overrunning */
};

typedef struct search {
    tenon_test_outputs *found;
    tenon_arena *arena;   /* for what is kept */
    tenon_arena *scratch; /* for one sample */
    const tenon_contract *contract;
    tenon_json root; /* the sample, which a fault changes in place and then restores */
    tenon_buf path;
    size_t visits;
} search;

/* Each gives false where `node` sets no such rule; else it changes `fault->value`, which starts as
 * the part of the sample that `node` applies to, without writing to what that shares. */
typedef bool fault_maker(tenon_fault *fault, search *state, const tenon_schema_node *node);

static bool drop_field(tenon_fault *fault, search *state, const tenon_schema_node *node)
{
    const tenon_json whole = fault->value;
    const tenon_json *name = tenon_json_at(node->required, 0);
    if (whole.type != TENON_JSON_OBJECT || !name)
        return false;
    fault->value = tenon_json_object();
    for (size_t i = 0; i < whole.len; i++) {
        const tenon_json_member *member = &whole.members[i];
        if (!tenon_str_equal(tenon_json_text(&member->key), tenon_json_text(name)))
            tenon_json_add(state->scratch, &fault->value, member->key, member->value);
    }
    tenon_json_pointer_add_key(&state->path, tenon_json_text(name));
    return true;
}

static bool leave_enum(tenon_fault *fault, search *state, const tenon_schema_node *node)
{
    tenon_json unlisted = fault->value.type == TENON_JSON_NUMBER
                              ? tenon_json_integer(state->scratch, 987654)
                              : tenon_json_literal(TENON_FAULT_MEMBER);
    for (size_t i = 0; i < tenon_json_count(node->enumeration); i++) {
        if (tenon_json_equal(tenon_json_at(node->enumeration, i), &unlisted, state->scratch))
            return false;
    }
    bool same_type = fault->value.type == unlisted.type;
    fault->value = unlisted;
    return node->enumeration && same_type;
}

static bool closes_object(const tenon_schema_node *node)
{
    const tenon_schema_node *others =
        node->additional_properties ? node->additional_properties : node->unevaluated_properties;
    return others && others->types == 0;
}

static bool add_property(tenon_fault *fault, search *state, const tenon_schema_node *node)
{
    if (fault->value.type != TENON_JSON_OBJECT || !closes_object(node))
        return false;
    fault->value.capacity = 0;
    tenon_json_set(state->scratch, &fault->value, TENON_FAULT_KEY, tenon_json_literal("because"));
    return true;
}

static bool add_items(tenon_fault *fault, search *state, const tenon_schema_node *node)
{
    fault->bound = node->item_count.max;
    if (tenon_json_count(&fault->value) == 0 || fault->bound > LARGEST_BOUND)
        return false;
    tenon_json last = fault->value.items[fault->value.len - 1];
    fault->value.capacity = 0;
    while (fault->value.len <= fault->bound && !state->scratch->failed)
        tenon_json_append(state->scratch, &fault->value, last);
    return true;
}

static bool lengthen(tenon_fault *fault, search *state, const tenon_schema_node *node)
{
    fault->bound = node->length.max;
    if (fault->value.type != TENON_JSON_STRING || fault->bound > LARGEST_BOUND)
        return false;
    char *text = tenon_arena_zalloc(state->scratch, fault->bound + 2);
    if (text)
        fault->value = tenon_json_literal(memset(text, 'x', fault->bound + 1));
    return true;
}

static bool requires_field(const tenon_schema_node *node)
{
    return tenon_json_count(node->required) > 0;
}

static bool has_enum(const tenon_schema_node *node)
{
    return node->enumeration;
}

static bool bounds_items(const tenon_schema_node *node)
{
    return node->item_count.max != SIZE_MAX;
}

static bool bounds_length(const tenon_schema_node *node)
{
    return node->length.max != SIZE_MAX;
}

static const struct {
    const char *code;
    const char *skip_reason;
    bool (*applies)(const tenon_schema_node *node);
    fault_maker *apply;
} kinds[] = {
    [TENON_FAULT_MISSING_FIELD] = {"missing_required_field", "the schema requires no field",
                                   requires_field, drop_field},
    [TENON_FAULT_ENUM] = {"invalid_enum", "the schema has no enum", has_enum, leave_enum},
    [TENON_FAULT_EXTRA_PROPERTY] = {"unexpected_property", "the schema allows extra properties",
                                    closes_object, add_property},
    [TENON_FAULT_TOO_MANY_ITEMS] = {"array_too_long", "the schema has no maxItems", bounds_items,
                                    add_items},
    [TENON_FAULT_LONG_STRING] = {"string_too_long", "the schema has no maxLength", bounds_length,
                                 lengthen},
};

static bool is_reported(search *state, const char *code)
{
    const tenon_schema *schema = state->contract->schema;
    tenon_notes errors = {0};
    tenon_schema_validate(&errors, state->scratch, schema, schema->root, &state->root);
    for (size_t i = 0; i < errors.count; i++) {
        if (strcmp(errors.items[i].code, code) == 0)
            return true;
    }
    return false;
}

/* Where a rule is `certain` to apply, the fault is kept whatever the validator thinks, or the case
 * could never show a validator at fault. In a union, another branch may take the value. */
static void try_faults(search *state, const tenon_schema_node *node, tenon_json *value,
                       bool certain)
{
    const tenon_json original = *value;
    size_t here = state->path.len;
    for (size_t kind = 0; kind < TENON_COUNT(kinds); kind++) {
        tenon_fault fault = {.code = kinds[kind].code, .value = original};
        if (!state->found->faults[kind].skip_reason || !kinds[kind].apply(&fault, state, node))
            continue;
        *value = fault.value;
        /* A pattern, or a sibling schema, may claim the extra key. */
        bool claimable = kind == TENON_FAULT_EXTRA_PROPERTY &&
                         (node->pattern_properties.count > 0 || !node->additional_properties);
        if ((certain && !claimable) || is_reported(state, fault.code)) {
            fault.value = tenon_json_copy(state->arena, &state->root);
            fault.path = tenon_arena_copy(state->arena, tenon_buf_str(&state->path)).ptr;
            state->found->faults[kind] = fault;
        }
        *value = original;
        tenon_buf_truncate(&state->path, here);
    }
}

static void visit(search *state, const tenon_schema_node *node, tenon_json *value, bool certain);

static void visit_children(search *state, const tenon_schema_node *node, tenon_json *value,
                           bool certain)
{
    size_t here = state->path.len;
    for (size_t i = 0; value->type == TENON_JSON_OBJECT && i < value->len; i++) {
        tenon_str key = tenon_json_text(&value->members[i].key);
        const tenon_schema_entry *entry = tenon_schema_node_property(node, key);
        tenon_json_pointer_add_key(&state->path, key);
        visit(state, entry ? entry->schema : node->additional_properties, &value->members[i].value,
              certain && (entry || node->pattern_properties.count == 0));
        for (size_t k = 0; k < node->pattern_properties.count; k++)
            visit(state, node->pattern_properties.items[k].schema, &value->members[i].value, false);
        tenon_buf_truncate(&state->path, here);
    }
    for (size_t i = 0; i < tenon_json_count(value); i++) {
        tenon_json_pointer_add_index(&state->path, i);
        visit(state, i < node->prefix_items.count ? node->prefix_items.items[i] : node->items,
              &value->items[i], certain);
        tenon_buf_truncate(&state->path, here);
    }
}

static void visit(search *state, const tenon_schema_node *node, tenon_json *value, bool certain)
{
    if (!node || state->visits++ > MOST_VISITS)
        return;
    try_faults(state, node, value, certain && !node->constant);
    visit_children(state, node, value, certain);
    visit(state, node->ref, value, certain);
    const tenon_schema_list *lists[] = {&node->all_of, &node->any_of, &node->one_of};
    for (size_t list = 0; list < TENON_COUNT(lists); list++) {
        for (size_t i = 0; i < lists[list]->count; i++)
            visit(state, lists[list]->items[i], value, certain && list == 0);
    }
    visit(state, node->then, value, false);
    visit(state, node->otherwise, value, false);
}

static void try_rules(search *state, const tenon_json *context)
{
    tenon_test_outputs *found = state->found;
    tenon_fault *broken = &found->faults[TENON_FAULT_RULE];
    tenon_validation validation;
    tenon_contract_validate(&validation, state->scratch, state->contract, &state->root, context,
                            NULL);
    if (validation.verdict == TENON_VERDICT_VALID && !found->valid) {
        tenon_json *kept = tenon_arena_alloc(state->arena, sizeof *kept);
        if (kept)
            *kept = tenon_json_copy(state->arena, &state->root);
        found->valid = kept;
        found->context = context;
    }
    if (validation.verdict == TENON_VERDICT_INVALID && validation.schema_passed &&
        broken->skip_reason)
        *broken = (tenon_fault){.code = broken->code,
                                .value = tenon_json_copy(state->arena, &state->root),
                                .context = context,
                                .path = ""};
}

static const tenon_json *context_at(const tenon_contract *contract, size_t turn,
                                    const tenon_json *otherwise)
{
    const tenon_json *context =
        contract->test_count > 0 ? contract->tests[turn % contract->test_count].context : NULL;
    return context ? context : otherwise;
}

static const char not_found[] =
    "no such output could be generated; an entry in `examples` can help";

static void start_with_none(tenon_test_outputs *out, const tenon_contract *contract)
{
    *out = (tenon_test_outputs){0};
    for (size_t kind = 0; kind < TENON_COUNT(kinds); kind++) {
        out->faults[kind] =
            (tenon_fault){.code = kinds[kind].code, .skip_reason = kinds[kind].skip_reason};
        for (size_t i = 0; i < contract->schema->node_count; i++) {
            if (kinds[kind].applies(contract->schema->nodes[i]))
                out->faults[kind].skip_reason = not_found;
        }
    }
    tenon_fault *broken = &out->faults[TENON_FAULT_RULE];
    *broken = (tenon_fault){.code = "semantic_rule_failed",
                            .skip_reason = "the contract has no binding rule"};
    for (size_t i = 0; i < contract->rule_count; i++) {
        if (!contract->rules[i].advisory)
            broken->skip_reason = not_found;
    }
}

static bool is_complete(const tenon_test_outputs *found)
{
    for (size_t kind = 0; kind < TENON_FAULT_KINDS; kind++) {
        if (found->faults[kind].skip_reason == not_found)
            return false;
    }
    return found->valid;
}

tenon_status tenon_test_outputs_make(tenon_test_outputs *out, tenon_arena *arena,
                                     const tenon_contract *contract, const tenon_json *context,
                                     tenon_error *err)
{
    tenon_arena scratch = TENON_ARENA_INIT;
    search state = {.found = out,
                    .arena = arena,
                    .scratch = &scratch,
                    .contract = contract,
                    .path = TENON_BUF_INIT};
    start_with_none(out, contract);
    size_t failed_seeds = 0;
    for (size_t turn = 0; turn < contract->example_count + SEEDS &&
                          failed_seeds < MOST_FAILED_SEEDS && !is_complete(out) && !scratch.failed;
         turn++) {
        tenon_json sample;
        tenon_arena_reset(&scratch);
        if (turn < contract->example_count) {
            sample = *contract->examples[turn].output;
        } else if (!tenon_sample(&sample, &scratch, contract,
                                 (unsigned)(turn - contract->example_count))) {
            failed_seeds++;
            continue;
        }
        failed_seeds = 0;
        state.root = tenon_json_copy(&scratch, &sample);
        state.visits = 0;
        if (scratch.failed)
            break;
        try_rules(&state, context_at(contract, turn, context));
        visit(&state, contract->schema->root, &state.root, true);
    }
    arena->failed |= scratch.failed || state.path.status != TENON_OK;
    tenon_buf_release(&state.path);
    tenon_arena_release(&scratch);
    return tenon_arena_check(arena, err);
}
