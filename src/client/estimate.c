#include "client/estimate.h"

#include <math.h>

#include "request/scoring.h"
#include "request/token_count.h"
#include "json/builder.h"
#include "json/number.h"

enum {
    COST_DECIMALS = 9,
    /* For the size of an answer that has not been measured. */
    TOKENS_PER_KEY = 4,
    TOKENS_PER_CHOICE = 3,
    TOKENS_PER_TEXT = 20,
    TOKENS_PER_FREE_ANSWER = 300,
    ITEMS_PER_LIST = 3,
    MOST_NODES_VISITED = 500,
    SHORT_ANSWER_DIVISOR = 4,
    TOKENS_PER_REPAIR_REQUEST = 500,
};

static double guess_tokens(const tenon_schema_node *node, size_t *visits_left, size_t depth)
{
    if (!node || *visits_left == 0 || depth == 0)
        return 0;
    --*visits_left;
    double tokens = guess_tokens(node->ref, visits_left, depth - 1) +
                    ITEMS_PER_LIST * guess_tokens(node->items, visits_left, depth - 1);
    for (size_t i = 0; i < node->properties.count; i++)
        tokens +=
            TOKENS_PER_KEY + guess_tokens(node->properties.items[i].schema, visits_left, depth - 1);
    const tenon_schema_list branches[] = {node->all_of, node->any_of, node->one_of};
    for (size_t k = 0; k < TENON_COUNT(branches); k++) {
        for (size_t i = 0; i < branches[k].count; i++)
            tokens = fmax(tokens, guess_tokens(branches[k].items[i], visits_left, depth - 1));
    }
    bool is_text = node->types & TENON_TYPE_STRING && !node->enumeration && !node->constant;
    return tokens > 0 ? tokens : is_text ? TOKENS_PER_TEXT : TOKENS_PER_CHOICE;
}

static double likely_output(const tenon_estimate *estimate, const tenon_contract *contract)
{
    const size_t deepest = 8;
    size_t visits_left = MOST_NODES_VISITED;
    if (estimate->output_per_call > 0)
        return estimate->output_per_call;
    return contract->output == TENON_OUTPUT_SCHEMA
               ? guess_tokens(contract->schema->root, &visits_left, deepest)
               : TOKENS_PER_FREE_ANSWER;
}

static tenon_estimate_totals one_call(const tenon_target *target, int64_t input, double output)
{
    const tenon_usage usage = {.reported = true,
                               .input_tokens = input,
                               .output_tokens =
                                   (int64_t)fmin(ceil(output), (double)target->max_output_tokens)};
    tenon_estimate_totals call = {1, (double)input, (double)usage.output_tokens, 0};
    (void)tenon_model_cost(&call.cost_usd, target->prepared->model, &usage);
    return call;
}

static void add_calls(tenon_estimate_totals *total, tenon_estimate_totals call, double count)
{
    total->calls += count * call.calls;
    total->input_tokens += count * call.input_tokens;
    total->output_tokens += count * call.output_tokens;
    total->cost_usd += count * call.cost_usd;
}

static tenon_estimate_totals combine(double (*pick)(double, double), tenon_estimate_totals a,
                                     tenon_estimate_totals b)
{
    return (tenon_estimate_totals){pick(a.calls, b.calls), pick(a.input_tokens, b.input_tokens),
                                   pick(a.output_tokens, b.output_tokens),
                                   pick(a.cost_usd, b.cost_usd)};
}

static double calls_per_answer(const tenon_request *request, const tenon_target *target)
{
    const tenon_policy *policy = &request->policy;
    return tenon_target_votes(request, target)
               ? fmin((double)policy->votes, (double)policy->max_calls)
               : 1;
}

static void note_price(tenon_estimate *estimate, const tenon_model *model)
{
    if (!model->price.known && !tenon_json_array_has_text(&estimate->unpriced, model->id))
        tenon_json_append(&estimate->arena, &estimate->unpriced,
                          tenon_json_string(&estimate->arena, tenon_str_of(model->id)));
}

/* The worst case is that of a spending limit, but a repair also sends the replies before it. */
static void add_plan(tenon_estimate *estimate, tenon_arena *arena, const tenon_chain_setup *setup)
{
    const tenon_request *request = setup->request;
    const tenon_policy *policy = &request->policy;
    double output = likely_output(estimate, request->contract);
    tenon_estimate_totals low = {INFINITY, INFINITY, INFINITY, INFINITY};
    tenon_estimate_totals high = {0};
    tenon_estimate_totals dearest = {0};
    for (size_t i = 0; i < setup->target_count; i++) {
        const tenon_target *target = &setup->targets[i];
        const tenon_conversation conversation = tenon_setup_conversation(
            arena, setup, target->prepared, tenon_target_turns(setup, target), setup->turn_count);
        tenon_token_range input = tenon_count_input(arena, target->prepared, &conversation);
        int64_t repeated = policy->repair * (target->max_output_tokens + TOKENS_PER_REPAIR_REQUEST);
        double calls = calls_per_answer(request, target);
        tenon_estimate_totals least = {0};
        note_price(estimate, target->prepared->model);
        if (i == 0)
            add_calls(&estimate->likely, one_call(target, input.likely, output), calls);
        add_calls(&least, one_call(target, input.low, output / SHORT_ANSWER_DIVISOR), calls);
        low = combine(fmin, low, least);
        add_calls(&high, one_call(target, input.high, INFINITY),
                  (double)tenon_most_calls_before_repair(request));
        dearest = combine(fmax, dearest, one_call(target, input.high + repeated, INFINITY));
    }
    tenon_estimate_totals ceiling = {0};
    add_calls(&ceiling, dearest, (double)policy->max_calls);
    add_calls(&high, dearest, (double)policy->repair);
    add_calls(&estimate->high, combine(fmin, high, ceiling), 1);
    add_calls(&estimate->low, low, 1);
    estimate->requests++;
}

tenon_status tenon_estimate_add(tenon_estimate *estimate, tenon_client *client,
                                const tenon_request *request, tenon_error *err)
{
    tenon_arena arena = TENON_ARENA_INIT;
    tenon_plan plan;
    tenon_request with_key = *request;
    with_key.api_key = "never-sent";
    if (estimate->unpriced.type != TENON_JSON_ARRAY)
        estimate->unpriced = tenon_json_array();
    tenon_status status = tenon_client_plan(&plan, &arena, client, request, err);
    /* People ask the price before they buy a key. */
    if (status == TENON_ERR_CONFIG &&
        tenon_client_plan(&plan, &arena, client, &with_key, NULL) == TENON_OK)
        status = TENON_OK;
    if (status == TENON_OK) {
        add_plan(estimate, &arena, &plan.setup);
        estimate->arena.failed |= arena.failed;
        status = tenon_arena_check(&estimate->arena, err);
    }
    tenon_arena_release(&arena);
    return status;
}

static tenon_json range_of(tenon_arena *arena, double low, double likely, double high)
{
    return TENON_OBJECT(arena, {"low", tenon_json_decimal(arena, low, COST_DECIMALS)},
                        {"likely", tenon_json_decimal(arena, likely, COST_DECIMALS)},
                        {"high", tenon_json_decimal(arena, high, COST_DECIMALS)});
}

void tenon_estimate_to_json(tenon_json *object, tenon_arena *arena, const tenon_estimate *estimate)
{
    const tenon_estimate_totals *low = &estimate->low;
    const tenon_estimate_totals *likely = &estimate->likely;
    const tenon_estimate_totals *high = &estimate->high;
    bool is_priced = tenon_json_count(&estimate->unpriced) == 0;
    tenon_json_set(arena, object, "calls", range_of(arena, low->calls, likely->calls, high->calls));
    tenon_json_set(arena, object, "input_tokens",
                   range_of(arena, low->input_tokens, likely->input_tokens, high->input_tokens));
    tenon_json_set(arena, object, "output_tokens",
                   range_of(arena, low->output_tokens, likely->output_tokens, high->output_tokens));
    tenon_json_set(arena, object, "cost_usd",
                   is_priced ? range_of(arena, low->cost_usd, likely->cost_usd, high->cost_usd)
                             : tenon_json_null());
    tenon_json_set(arena, object, "unpriced_models",
                   is_priced ? tenon_json_array() : estimate->unpriced);
}
