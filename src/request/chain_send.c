/* Opens each model of a chain, and sends its calls. */
#include <math.h>

#include "request/chain_state.h"
#include "request/pacing.h"
#include "request/redact.h"
#include "request/spending.h"

void tenon_chain_add_turn(tenon_chain *chain, tenon_turn turn)
{
    tenon_turn *slot = TENON_PUSH(&chain->arena, &chain->turns);
    if (slot)
        *slot = turn;
}

static tenon_action send_http(tenon_chain *chain)
{
    if (tenon_chain_is_out_of_memory(chain))
        return tenon_chain_fail();
    return (tenon_action){
        .kind = TENON_ACTION_SEND,
        .ms = chain->share.deadline_ms - chain->now_ms,
        .attempt_ms = (int64_t)ceil(chain->policy->attempt_timeout_seconds * 1000),
        .target = chain->target,
        .http = &chain->call->http,
    };
}

static bool open_call(tenon_chain *chain, tenon_attempt_kind kind)
{
    chain->call = tenon_arena_alloc(&chain->arena, sizeof *chain->call);
    if (!chain->call)
        return false;
    *chain->call = (tenon_call){
        .arena = &chain->arena,
        .setup = &chain->setup,
        .target = chain->target,
        .prepared = chain->approach.prepared,
        .kind = kind,
        .events = &chain->events,
        .secrets = chain->secrets,
    };
    tenon_call_converse(chain->call, &chain->approach, &chain->turns);
    chain->call->conversation.logprobs |=
        tenon_scoring_wants_logprobs(chain->scoring, &chain->approach);
    return !tenon_chain_is_out_of_memory(chain);
}

size_t tenon_chain_later_models(const tenon_chain *chain, size_t target)
{
    return chain->left_early.state == WENT_BACK ? 0 : chain->setup.target_count - target - 1;
}

static bool has_successor(const tenon_chain *chain)
{
    if (chain->result->repair_count < chain->policy->repair &&
        !tenon_share_limit_reached(&chain->share, chain->now_ms))
        return true;
    return (chain->policy->fallback_on & 1U << TENON_OUTCOME_INVALID) && !chain->valid &&
           tenon_chain_later_models(chain, chain->target) > 0 && chain->budget->calls_left > 0;
}

static tenon_action give_up_for(tenon_chain *chain, const tenon_model *model, const char *limit)
{
    tenon_error error;
    tenon_error_set(&error, TENON_ERR_LIMIT, "%s was not tried, as %s is used up", model->id,
                    limit);
    tenon_chain_keep_error(chain, &error);
    tenon_chain_warn(chain, "budget_exhausted", error.message);
    return tenon_chain_finish(chain);
}

static tenon_action give_up_on(tenon_chain *chain, const tenon_model *model)
{
    return give_up_for(chain, model,
                       chain->budget->calls_left < 1 ? "max_calls" : "timeout_seconds");
}

tenon_action tenon_chain_send_encoded(tenon_chain *chain)
{
    int64_t wait_ms = tenon_call_pace(chain->call, &chain->share, chain->now_ms);
    if (wait_ms > 0)
        return (tenon_action){.kind = TENON_ACTION_WAIT, .ms = wait_ms};
    tenon_spend_verdict money =
        chain->setup.request->spending && chain->budget->calls_left > 0
            ? tenon_call_reserve(chain->call, chain->share.deadline_ms - chain->now_ms)
            : TENON_SPEND_ALLOWED;
    if (money == TENON_SPEND_WAIT)
        return (tenon_action){.kind = TENON_ACTION_WAIT, .ms = TENON_SPEND_POLL_MS};
    if (money == TENON_SPEND_REFUSED)
        return give_up_for(chain, chain->call->prepared->model, "the key's budget");
    /* Another chain may have taken the last call while this one waited. */
    if (!tenon_budget_take_call(chain->budget))
        return give_up_on(chain, chain->call->prepared->model);
    chain->call->sent_ms = chain->now_ms;
    chain->next_callback = 0;
    chain->call->has_successor = has_successor(chain);
    tenon_events_restart(&chain->events);
    chain->events.secrets = chain->secrets;
    tenon_action send = send_http(chain);
    if (chain->scoring && send.kind == TENON_ACTION_SEND)
        tenon_scoring_add_votes(chain->scoring, &chain->approach, &send);
    return tenon_chain_is_out_of_memory(chain) ? tenon_chain_fail() : send;
}

static tenon_action send_call(tenon_chain *chain)
{
    tenon_notes warnings = {0};
    tenon_error error;
    if (tenon_call_encode(chain->call, &warnings, &error) != TENON_OK) {
        tenon_chain_keep_error(chain, &error);
        return tenon_chain_fail();
    }
    chain->adaptations_reported &= chain->call->kind == TENON_ATTEMPT_REPAIR;
    tenon_chain_add_warnings(chain, &chain->approach.prepared->warnings);
    tenon_chain_add_warnings(chain, &warnings);
    return tenon_chain_send_encoded(chain);
}

/* A retry reuses the encoded request. Over a long rate limit, copies would add up to gigabytes. */
tenon_action tenon_chain_retry(tenon_chain *chain)
{
    const tenon_call *failed = chain->call;
    if (!open_call(chain, TENON_ATTEMPT_RETRY))
        return tenon_chain_fail();
    chain->call->http = failed->http;
    chain->call->digest = failed->digest;
    return tenon_chain_send_encoded(chain);
}

tenon_action tenon_chain_attempt(tenon_chain *chain, tenon_attempt_kind kind)
{
    return open_call(chain, kind) ? send_call(chain) : tenon_chain_fail();
}

tenon_action tenon_chain_start_voting(tenon_chain *chain, const tenon_voter *voter)
{
    static const tenon_request no_listener = {0};
    const tenon_target *target = &chain->setup.targets[voter->target];
    chain->events.request = &no_listener;
    chain->target = voter->target;
    chain->secrets = tenon_secrets_with(&chain->arena, chain->secrets, target->secrets);
    chain->approach = voter->approach;
    chain->share.deadline_ms = voter->deadline_ms;
    chain->share.postponed_ms = chain->budget->postponed_ms;
    for (size_t i = 0; i < chain->setup.turn_count; i++)
        tenon_chain_add_turn(chain, tenon_target_turns(&chain->setup, target)[i]);
    return chain->now_ms < voter->deadline_ms ? tenon_chain_attempt(chain, TENON_ATTEMPT_VOTE)
                                              : give_up_on(chain, target->prepared->model);
}

tenon_action tenon_chain_open_model(tenon_chain *chain, size_t target)
{
    if (target == chain->setup.target_count)
        return tenon_chain_finish(chain);
    const tenon_prepared *prepared = chain->setup.targets[target].prepared;
    size_t later = chain->policy->fallback_on ? tenon_chain_later_models(chain, target) : 0;
    if (!tenon_share_open(&chain->share, chain->now_ms, later))
        return give_up_on(chain, prepared->model);
    tenon_chain_report_adaptations(chain, false);
    chain->target = target;
    chain->secrets =
        tenon_secrets_with(&chain->arena, chain->secrets, chain->setup.targets[target].secrets);
    chain->approach = tenon_approach_new(chain->setup.request, &chain->setup.targets[target]);
    chain->retries = chain->left_early.state == WENT_BACK;
    chain->rate_limit_waits = 0;
    chain->renewed_after = NULL;
    chain->scoring =
        tenon_scoring_new(&chain->arena, &chain->setup, &chain->share, chain->result, target);
    /* A score may turn down values that such a stream could not withdraw. */
    chain->events.held = chain->scoring && chain->setup.request->cannot_restart;
    chain->turns.count = 0;
    for (size_t i = 0; i < chain->setup.turn_count; i++)
        tenon_chain_add_turn(chain,
                             tenon_target_turns(&chain->setup, &chain->setup.targets[target])[i]);
    bool first = chain->result->attempts.count == 0;
    if (!open_call(chain, first ? TENON_ATTEMPT_FIRST : TENON_ATTEMPT_FALLBACK))
        return tenon_chain_fail();
    chain->probe_status = 0;
    chain->probing = tenon_wire_probe(&chain->call->http, &chain->arena, prepared->adapter,
                                      &chain->call->conversation);
    return chain->probing ? send_http(chain) : send_call(chain);
}

/* A probe that fails is ignored, since the call itself will say what is wrong. */
tenon_action tenon_chain_after_probe(tenon_chain *chain, bool answered)
{
    const char *objection = NULL;
    chain->probing = false;
    if (answered && chain->probe_status == 200)
        objection = tenon_wire_probe_objection(&chain->arena, chain->approach.prepared->adapter,
                                               tenon_buf_str(&chain->probe_reply));
    tenon_buf_release(&chain->probe_reply);
    chain->call->http = (tenon_http_request){0};
    if (!objection)
        return send_call(chain);
    tenon_error error;
    tenon_error_set(&error, TENON_ERR_INPUT, "%s is skipped: %s",
                    chain->approach.prepared->model->id, objection);
    tenon_chain_keep_error(chain, &error);
    if (chain->result->attempts.count > 0 || chain->target + 1 < chain->setup.target_count)
        tenon_chain_warn(chain, "model_skipped", error.message);
    return tenon_chain_open_model(chain, chain->target + 1);
}
