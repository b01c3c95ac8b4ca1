/* Decides what follows a call: a repair, a retry, a changed request, the next model or the end. */
#include "request/chain_state.h"
#include "request/pacing.h"
#include "request/spending.h"
#include "json/writer.h"

/* A repair may follow text that has gone out, as it changes only the calls. */
static bool values_are_out(const tenon_chain *chain)
{
    return chain->events.committed && chain->events.text_sent == 0;
}

static bool can_afford(tenon_chain *chain, const char *what, int64_t wait_ms)
{
    const char *limit = tenon_share_limit_reached(&chain->share, chain->now_ms + wait_ms);
    if (limit)
        tenon_chain_warn(chain, "budget_exhausted",
                         tenon_arena_printf(&chain->arena, "%s leaves no room for a %s on %s",
                                            limit, what, chain->approach.prepared->model->id));
    return !limit;
}

static bool can_repair(tenon_chain *chain)
{
    const tenon_call *call = chain->call;
    /* A reply that was cut, even only in its padding, would be cut again. */
    return chain->result->repair_count < chain->policy->repair && !values_are_out(chain) &&
           call->reply.outcome != TENON_OUTCOME_TRUNCATED && !call->answer.validation.next_model &&
           tenon_scoring_allows_repair(chain->scoring, &call->answer) &&
           call->answer.validation.verdict != TENON_VERDICT_LIMIT && can_afford(chain, "repair", 0);
}

static tenon_action repair(tenon_chain *chain)
{
    chain->result->repair_count++;
    tenon_chain_add_turn(chain, tenon_call_repair_turn(chain->call));
    return tenon_chain_attempt(chain, TENON_ATTEMPT_REPAIR);
}

/* Whether the next call asks differently, in a way that may cure the rejection. */
static bool adapt(tenon_chain *chain)
{
    const tenon_rejected_call rejected = {
        .rejection = &chain->call->reply.rejection,
        .sent_params = &chain->call->http.params,
        .is_repair = chain->turns.count > chain->setup.turn_count,
        .calls_left = tenon_share_calls_left(&chain->share),
    };
    tenon_approach next = chain->approach;
    if (tenon_request_is_malformed(chain->setup.request) ||
        !tenon_approach_adapt(&next, &chain->arena, &rejected) ||
        !can_afford(chain,
                    next.prepared == chain->approach.prepared ? "changed request" : "weaker mode",
                    0))
        return false;
    chain->approach = next;
    return true;
}

/* The host has taken the request as it now stands, so the client may remember how. */
static void accept_adaptations(tenon_chain *chain)
{
    tenon_chain_report_adaptations(chain, true);
    tenon_adaptations *copy =
        chain->approach.changed ? tenon_arena_alloc(&chain->result->arena, sizeof *copy) : NULL;
    if (!copy)
        return;
    *copy = chain->approach.adaptations;
    chain->result->attempts.items[chain->result->attempts.count - 1].learned = copy;
    chain->approach.changed = false;
}

/* How long to wait before a retry; negative when there is to be none. */
static int64_t retry_delay(tenon_chain *chain)
{
    const tenon_reply *reply = &chain->call->reply;
    if (!reply->transient || chain->retries >= chain->policy->retries)
        return -1;
    int64_t held = chain->setup.voter ? chain->setup.voter->held_calls
                   : chain->scoring   ? tenon_scoring_held_calls(chain->scoring)
                                      : 0;
    if (held > 0 && tenon_share_calls_left(&chain->share) <= held) {
        tenon_chain_warn(
            chain, "budget_exhausted",
            "max_calls leaves no room for a retry beside the votes of the later models");
        return -1;
    }
    int64_t delay = reply->retry_after_ms >= 0
                        ? reply->retry_after_ms
                        : tenon_share_backoff_ms(&chain->share, chain->retries);
    int64_t time_left = chain->budget->deadline_ms - chain->now_ms;
    return can_afford(chain, "retry", delay < time_left ? delay : time_left) ? delay : -1;
}

static void note_unused_retry(tenon_chain *chain, int64_t ready_ms)
{
    if (chain->left_early.state == MAY_GO_BACK && chain->left_early.ready_ms <= ready_ms)
        return;
    chain->left_early.state = MAY_GO_BACK;
    chain->left_early.target = chain->target;
    chain->left_early.ready_ms = ready_ms;
}

/* Without this, a broken spare would fail a request that the first model alone would serve. */
static tenon_action go_back_or_finish(tenon_chain *chain)
{
    if (chain->left_early.state != MAY_GO_BACK ||
        chain->call->answer.outcome != TENON_OUTCOME_PROVIDER_ERROR ||
        chain->budget->calls_left < 1 || chain->now_ms >= chain->budget->deadline_ms)
        return tenon_chain_finish(chain);
    chain->left_early.state = WENT_BACK;
    int64_t delay = chain->left_early.ready_ms - chain->now_ms;
    return (tenon_action){.kind = TENON_ACTION_WAIT, .ms = delay > 0 ? delay : 0};
}

static tenon_action fall_back(tenon_chain *chain)
{
    if (tenon_scoring_awaits_votes(chain->scoring))
        return (tenon_action){.kind = TENON_ACTION_AWAIT_VOTES};
    bool wanted = chain->policy->fallback_on & 1U << chain->call->answer.outcome;
    if (!wanted || chain->valid || chain->events.committed)
        return tenon_chain_finish(chain);
    return tenon_chain_later_models(chain, chain->target) > 0
               ? tenon_chain_open_model(chain, chain->target + 1)
               : go_back_or_finish(chain);
}

static tenon_action wait_out_rate_limit(tenon_chain *chain)
{
    int64_t delay = tenon_share_wait_out(
        &chain->share, chain->now_ms, chain->call->reply.retry_after_ms, chain->rate_limit_waits++);
    if (delay >= 0)
        return (tenon_action){.kind = TENON_ACTION_WAIT, .ms = delay};
    tenon_chain_warn(chain, "budget_exhausted",
                     tenon_arena_printf(&chain->arena,
                                        "the rate limit on %s outlasts timeout_seconds",
                                        chain->approach.prepared->model->id));
    return tenon_chain_finish(chain);
}

static tenon_action after_provider_error(tenon_chain *chain, bool has_better_model)
{
    const tenon_attempt *last = &chain->result->attempts.items[chain->result->attempts.count - 1];
    if (chain->events.committed)
        return tenon_chain_finish(chain);
    if (chain->setup.request->waits_out_rate_limits && chain->call->reply.transient &&
        tenon_attempt_was_rate_limited(last))
        return wait_out_rate_limit(chain);
    if (chain->renewed_after == chain->call && can_afford(chain, "retry", 0))
        return tenon_chain_attempt(chain, TENON_ATTEMPT_RETRY);
    if (adapt(chain))
        return tenon_chain_attempt(chain, chain->approach.prepared == chain->call->prepared
                                              ? TENON_ATTEMPT_ADAPT
                                              : TENON_ATTEMPT_STEP_DOWN);
    int64_t delay = retry_delay(chain);
    if (delay < 0)
        return fall_back(chain);
    if (has_better_model && !chain->valid && !chain->setup.voter &&
        tenon_chain_later_models(chain, chain->target) > 0) {
        note_unused_retry(chain, chain->now_ms + delay);
        return fall_back(chain);
    }
    chain->retries++;
    return (tenon_action){.kind = TENON_ACTION_WAIT, .ms = delay};
}

tenon_action tenon_chain_act_on_answer(tenon_chain *chain)
{
    const tenon_answer *answer = &chain->call->answer;
    if (tenon_chain_is_out_of_memory(chain))
        return tenon_chain_fail();
    switch (answer->outcome) {
    case TENON_OUTCOME_OK:
        chain->valid = chain->call;
        chain->valid_attempt = chain->latest.attempt;
        return answer->validation.advice.count > 0 && can_repair(chain) ? repair(chain)
                                                                        : tenon_chain_finish(chain);
    case TENON_OUTCOME_INVALID:
        chain->saw_invalid = true;
        tenon_note_doubt(&chain->result->attempts.items[chain->latest.attempt], answer);
        if (answer->validation.sensitive)
            return tenon_chain_finish(chain);
        return can_repair(chain) ? repair(chain) : fall_back(chain);
    case TENON_OUTCOME_TRUNCATED:
        /* Text that reached the caller's own cap is still of use, unlike half a JSON value. */
        return chain->call->conversation.plain_text && answer->kind == TENON_ANSWER_TEXT &&
                       answer->content.len > 0 && chain->call->reply.hit_token_limit
                   ? tenon_chain_finish(chain)
                   : fall_back(chain);
    case TENON_OUTCOME_PROVIDER_ERROR:
        return fall_back(chain);
    case TENON_OUTCOME_REFUSAL:
        break;
    }
    return tenon_chain_finish(chain);
}

static tenon_action decide(tenon_chain *chain)
{
    tenon_call_record(chain->call, chain->result, chain->budget->started_ms, chain->now_ms);
    if (tenon_chain_is_out_of_memory(chain))
        return tenon_chain_fail();
    chain->latest = (tenon_vote){chain->call, &chain->approach, chain->result->attempts.count - 1};
    tenon_attempt *made = &chain->result->attempts.items[chain->latest.attempt];
    const tenon_health_hook *health = &chain->setup.health;
    bool has_better_model =
        health->after_call && health->after_call(health->data, made, chain->now_ms);
    tenon_call_settle(chain->call, made);
    tenon_call_end_pacing(chain->call, made, chain->now_ms);
    if (chain->setup.voter)
        chain->setup.voter->vote = chain->latest;
    if (chain->call->answer.outcome == TENON_OUTCOME_PROVIDER_ERROR)
        return after_provider_error(chain, has_better_model);
    if (chain->call->http_status / 100 == 2)
        accept_adaptations(chain);
    tenon_action wait;
    if (chain->scoring && tenon_scoring_judge(&wait, chain->scoring, &chain->latest))
        return tenon_chain_is_out_of_memory(chain) ? tenon_chain_fail() : wait;
    return chain->setup.voter ? tenon_chain_finish(chain) : tenon_chain_act_on_answer(chain);
}

tenon_action tenon_chain_run_callbacks(tenon_chain *chain)
{
    const tenon_request *request = chain->setup.request;
    const tenon_answer *answer = &chain->call->answer;
    /* Once one callback has run, all do, so that one repair names every failure. */
    bool due = answer->outcome == TENON_OUTCOME_OK || chain->next_callback > 0;
    while (due && chain->next_callback < request->callbacks.count &&
           !tenon_rule_reads(&request->callbacks.items[chain->next_callback], answer->kind))
        chain->next_callback++;
    if (!due || chain->next_callback == request->callbacks.count)
        return decide(chain);
    tenon_action action = {
        .kind = TENON_ACTION_CALLBACK,
        .rule = &request->callbacks.items[chain->next_callback++],
        .output = tenon_json_dump(&chain->arena, &answer->value).ptr,
        .context = tenon_json_dump(&chain->arena, request->context).ptr,
    };
    return tenon_chain_is_out_of_memory(chain) ? tenon_chain_fail() : action;
}
