#include "request/charge.h"

#include "request/prepare_tools.h"
#include "request/token_count.h"

/* The contract's length is an estimate for its instructions, schema and examples. */
static int64_t estimate_input(const tenon_chain_setup *setup, const tenon_target *target)
{
    const tenon_prepared *prepared = target->prepared;
    size_t fixed = prepared->system.len + setup->request->system.len +
                   prepared->contract->source->text.len + tenon_prepared_tool_bytes(prepared);
    for (size_t i = 0; i < setup->nearest.count; i++)
        fixed += setup->nearest.items[i].bytes;
    return tenon_count_tokens(tenon_target_turns(setup, target), setup->turn_count, fixed).high;
}

double tenon_call_charge(const tenon_chain_setup *setup, const tenon_target *target,
                         const tenon_usage *usage, bool complete)
{
    const tenon_prepared *prepared = target->prepared;
    double cost = 0;
    if (complete && tenon_model_cost(&cost, prepared->model, usage))
        return cost;
    /* Cached tokens count at the full price, because the unknown price may be theirs. */
    tenon_usage assumed = {.reported = true,
                           .input_tokens = usage->input_tokens,
                           .output_tokens = usage->output_tokens};
    if (!complete && assumed.input_tokens == 0)
        assumed.input_tokens = estimate_input(setup, target);
    if (!complete && assumed.output_tokens < target->max_output_tokens)
        assumed.output_tokens = target->max_output_tokens;
    return tenon_model_cost(&cost, prepared->model, &assumed) ? cost : 0;
}
