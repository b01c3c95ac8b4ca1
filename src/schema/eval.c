/* Runs one evaluation, and counts its steps against the limit. */
#include <stdlib.h>

#include "schema/explain.h"
#include "schema/pattern.h"

/* Each unit of a value's weight adds limits.steps divided by WEIGHT_PER_BUDGET: 100 steps by
 * default, and 20 past LARGE_WEIGHT. So the budget bounds how often a schema may go over a
 * document, rather than the document's size. */
#define WEIGHT_PER_BUDGET 100000
#define LARGE_WEIGHT 200000
#define LARGE_WEIGHT_DISCOUNT 5
#define BYTES_PER_WEIGHT 16
#define REPEATS_PER_ERROR 8

bool tenon_eval_halt(tenon_eval *run, tenon_halt reason)
{
    if (run->halt == TENON_HALT_NONE)
        run->halt = reason;
    run->steps = 0;
    run->errors = NULL;
    return false;
}

size_t tenon_eval_weight(const tenon_json *value)
{
    size_t weight = 1;
    if (value->type == TENON_JSON_ARRAY)
        for (size_t i = 0; i < value->len; i++)
            weight += tenon_eval_weight(&value->items[i]);
    else if (value->type == TENON_JSON_OBJECT)
        for (size_t i = 0; i < value->len; i++)
            weight += tenon_eval_weight(&value->members[i].key) +
                      tenon_eval_weight(&value->members[i].value);
    else
        weight += value->len / BYTES_PER_WEIGHT;
    return weight;
}

bool tenon_eval_extend(tenon_eval *run)
{
    if (run->allowance_given || run->halt != TENON_HALT_NONE)
        return false;
    uint64_t weight = tenon_eval_weight(run->root);
    if (weight > LARGE_WEIGHT)
        weight = LARGE_WEIGHT + (weight - LARGE_WEIGHT) / LARGE_WEIGHT_DISCOUNT;
    size_t allowance = (size_t)(weight * run->schema->limits.steps / WEIGHT_PER_BUDGET);
    run->allowance_given = true;
    run->steps += allowance;
    run->steps_given += allowance;
    return true;
}

void tenon_eval_release(tenon_eval *run, tenon_arena *scratch)
{
    if (scratch->failed)
        tenon_eval_halt(run, TENON_HALT_MEMORY);
    tenon_arena_release(scratch);
}

bool tenon_eval_matches(tenon_eval *run, const tenon_pattern *pattern, const tenon_json *string)
{
    bool matches = false;
    tenon_status status;
    do
        status = tenon_pattern_match(&matches, &run->steps, pattern, tenon_json_text(string));
    while (status == TENON_ERR_LIMIT && tenon_eval_extend(run));
    if (status != TENON_OK)
        return tenon_eval_halt(run,
                               status == TENON_ERR_NOMEM ? TENON_HALT_MEMORY : TENON_HALT_PATTERN);
    return matches;
}

tenon_verdict tenon_schema_validate_within(tenon_notes *errors, size_t *steps, tenon_arena *arena,
                                           const tenon_schema *schema,
                                           const tenon_schema_node *node, const tenon_json *value)
{
    tenon_dynamic_scope outermost = {NULL, schema->root->plan.resource};
    tenon_eval run = {.steps = *steps,
                      .steps_given = *steps,
                      .schema = schema,
                      .root = value,
                      .arena = arena,
                      .scope = &outermost};
    size_t held = errors ? errors->count : 0;
    bool valid = tenon_check_node(&run, node, value, NULL);
    /* A large value pays from its own extra steps, which leaves the shared ones to later calls. */
    if (run.steps < *steps / 2)
        tenon_eval_extend(&run);
    if (run.steps < *steps)
        *steps = run.steps;
    if (!valid && errors && run.halt == TENON_HALT_NONE) {
        run.steps = run.steps_given;
        run.errors = errors;
        run.errors_left = schema->limits.errors > 0 ? schema->limits.errors : 1;
        run.repeats_left = run.errors_left * REPEATS_PER_ERROR;
        tenon_check_node(&run, node, value, NULL);
    }
    free(run.memo);
    if (run.halt == TENON_HALT_MEMORY)
        arena->failed = true;
    if (run.halt != TENON_HALT_NONE && errors) {
        errors->count = held;
        tenon_explain_halt(errors, &run);
    }
    if (run.halt != TENON_HALT_NONE || arena->failed)
        return TENON_VERDICT_LIMIT;
    return valid ? TENON_VERDICT_VALID : TENON_VERDICT_INVALID;
}

tenon_verdict tenon_schema_validate(tenon_notes *errors, tenon_arena *arena,
                                    const tenon_schema *schema, const tenon_schema_node *node,
                                    const tenon_json *value)
{
    size_t steps = schema->limits.steps;
    return tenon_schema_validate_within(errors, &steps, arena, schema, node, value);
}
