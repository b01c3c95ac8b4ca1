/* Ends a chain: its warnings, its error and its result. */
#include "request/chain_state.h"
#include "request/message.h"
#include "request/redact.h"

#define ROOT TENON_STR("")

tenon_action tenon_chain_fail(void)
{
    return (tenon_action){.kind = TENON_ACTION_FAIL};
}

bool tenon_chain_is_out_of_memory(tenon_chain *chain)
{
    chain->arena.failed |= chain->events.failed;
    return chain->arena.failed || chain->result->arena.failed;
}

void tenon_chain_keep_error(tenon_chain *chain, const tenon_error *error)
{
    if (!chain->error)
        chain->error = tenon_arena_alloc(&chain->arena, sizeof *chain->error);
    if (chain->error)
        *chain->error = *error;
}

void tenon_chain_warn(tenon_chain *chain, const char *code, const char *message)
{
    tenon_notes_add(&chain->result->warnings, &chain->result->arena, code, ROOT, "%s", message);
}

void tenon_chain_add_warnings(tenon_chain *chain, const tenon_notes *warnings)
{
    tenon_arena *arena = &chain->result->arena;
    tenon_notes clean = tenon_redact_notes(arena, warnings, chain->secrets);
    tenon_notes_merge(&chain->result->warnings, arena, &clean);
}

static void apply_on_failure(tenon_chain *chain)
{
    tenon_result *result = chain->result;
    tenon_outcome outcome = result->answer->outcome;
    bool unusable = outcome == TENON_OUTCOME_INVALID || outcome == TENON_OUTCOME_TRUNCATED;
    bool went_down = outcome == TENON_OUTCOME_PROVIDER_ERROR && chain->saw_invalid;
    /* Nobody can put a plain text right, and there is no rawer form of it to show. */
    if (result->answer->mode == TENON_MODE_TEXT)
        return;
    result->degraded = unusable && chain->policy->on_failure == TENON_ON_FAILURE_DEGRADE;
    for (size_t i = 0; result->degraded && !result->first_text.len && i < result->attempts.count;
         i++)
        result->first_text = result->attempts.items[i].text;
    result->needs_review =
        (unusable || went_down) && chain->policy->on_failure == TENON_ON_FAILURE_REVIEW;
}

void tenon_chain_report_adaptations(tenon_chain *chain, bool accepted)
{
    if (chain->adaptations_reported)
        return;
    tenon_notes warnings = {0};
    tenon_approach_warn(&chain->approach, accepted, &warnings, &chain->arena);
    tenon_chain_add_warnings(chain, &warnings);
    chain->adaptations_reported = true;
}

tenon_action tenon_chain_finish(tenon_chain *chain)
{
    tenon_result *result = chain->result;
    chain->ends_after_votes = tenon_scoring_awaits_votes(chain->scoring);
    if (chain->ends_after_votes)
        return (tenon_action){.kind = TENON_ACTION_AWAIT_VOTES};
    tenon_share_close(&chain->share);
    tenon_chain_report_adaptations(chain, false);
    if (chain->setup.voter)
        return tenon_chain_is_out_of_memory(chain) ? tenon_chain_fail()
                                                   : (tenon_action){.kind = TENON_ACTION_DONE};
    if (tenon_chain_is_out_of_memory(chain) || result->attempts.count == 0)
        return tenon_chain_fail();
    result->answer =
        &result->attempts.items[chain->valid ? chain->valid_attempt : chain->latest.attempt];
    result->latency_ms = chain->now_ms - chain->budget->started_ms;
    if (chain->valid && chain->valid->answer.kind == TENON_ANSWER_VALUE) {
        const tenon_answer *answer = &chain->valid->answer;
        tenon_json *output = tenon_arena_alloc(&result->arena, sizeof *output);
        if (output)
            *output = tenon_json_copy(&result->arena, &answer->value);
        result->output = output;
        chain->events.held = false;
        result->evidence = tenon_json_copy(&result->arena, &answer->validation.evidence);
        if (chain->valid != chain->call)
            tenon_events_restart(&chain->events);
        tenon_events_whole(&chain->events, &answer->value);
    }
    if (chain->valid) {
        tenon_chain_add_warnings(chain, &chain->valid->answer.validation.advice);
        tenon_chain_add_warnings(chain, &chain->valid->answer.validation.silent_advice);
    }
    tenon_result_take_turn(result, chain->valid ? chain->valid : chain->latest.call);
    apply_on_failure(chain);
    return tenon_chain_is_out_of_memory(chain) ? tenon_chain_fail()
                                               : (tenon_action){.kind = TENON_ACTION_DONE};
}
