#include "request/chain.h"

#include <math.h>

#include "base/spares.h"
#include "request/call.h"
#include "request/message.h"
#include "request/pacing.h"
#include "request/redact.h"
#include "request/scoring.h"
#include "request/spending.h"
#include "wire/progress.h"
#include "json/writer.h"

#define ROOT TENON_STR("")

enum {
    PROBE_REPLY_BYTES = 16 << 20
};

struct tenon_chain {
    tenon_arena arena;
    tenon_chain_setup setup;
    const tenon_policy *policy;
    tenon_result *result;
    tenon_error *error; /* made only when needed, since thousands of chains may be open */
    tenon_budget *budget;
    int64_t now_ms;
    tenon_events events;
    const char *const *secrets; /* of each model and each call so far */

    /* The current model. */
    size_t target;
    tenon_share share;
    tenon_approach approach;
    bool adaptations_reported;
    tenon_turns turns;
    int64_t retries;
    int64_t rate_limit_waits;
    const tenon_call *renewed_after; /* the first call whose credentials were then replaced */
    tenon_scoring *scoring;          /* NULL unless its answers are scored */
    bool ends_after_votes;

    /* The model that was left with retries unused, and could be called again soonest. */
    struct {
        enum {
            NONE_LEFT_EARLY,
            MAY_GO_BACK,
            WENT_BACK
        } state;
        size_t target;
        int64_t ready_ms;
    } left_early;

    tenon_call *call;
    tenon_vote latest; /* the call that it last recorded, or that the votes chose */
    size_t next_callback;
    bool probing; /* the request in flight asks what the model can take, and is no attempt */
    int probe_status;
    tenon_buf probe_reply;

    /* The latest valid answer. It is kept if a repair for an advisory rule does worse. */
    const tenon_call *valid;
    size_t valid_attempt;
    bool saw_invalid;
};

static tenon_action fail(void)
{
    return (tenon_action){.kind = TENON_ACTION_FAIL};
}

static bool is_out_of_memory(tenon_chain *chain)
{
    chain->arena.failed |= chain->events.failed;
    return chain->arena.failed || chain->result->arena.failed;
}

static void keep_error(tenon_chain *chain, const tenon_error *error)
{
    if (!chain->error)
        chain->error = tenon_arena_alloc(&chain->arena, sizeof *chain->error);
    if (chain->error)
        *chain->error = *error;
}

static void warn(tenon_chain *chain, const char *code, const char *message)
{
    tenon_notes_add(&chain->result->warnings, &chain->result->arena, code, ROOT, "%s", message);
}

static void add_warnings(tenon_chain *chain, const tenon_notes *warnings)
{
    tenon_arena *arena = &chain->result->arena;
    tenon_notes clean = tenon_redact_notes(arena, warnings, chain->secrets);
    tenon_notes_merge(&chain->result->warnings, arena, &clean);
}

static void add_turn(tenon_chain *chain, tenon_turn turn)
{
    tenon_turn *slot = TENON_PUSH(&chain->arena, &chain->turns);
    if (slot)
        *slot = turn;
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

static void report_adaptations(tenon_chain *chain, bool accepted)
{
    if (chain->adaptations_reported)
        return;
    tenon_notes warnings = {0};
    tenon_approach_warn(&chain->approach, accepted, &warnings, &chain->arena);
    add_warnings(chain, &warnings);
    chain->adaptations_reported = true;
}

static tenon_action finish(tenon_chain *chain)
{
    tenon_result *result = chain->result;
    chain->ends_after_votes = tenon_scoring_awaits_votes(chain->scoring);
    if (chain->ends_after_votes)
        return (tenon_action){.kind = TENON_ACTION_AWAIT_VOTES};
    tenon_share_close(&chain->share);
    report_adaptations(chain, false);
    if (chain->setup.voter)
        return is_out_of_memory(chain) ? fail() : (tenon_action){.kind = TENON_ACTION_DONE};
    if (is_out_of_memory(chain) || result->attempts.count == 0)
        return fail();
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
        add_warnings(chain, &chain->valid->answer.validation.advice);
        add_warnings(chain, &chain->valid->answer.validation.silent_advice);
    }
    tenon_result_take_turn(result, chain->valid ? chain->valid : chain->latest.call);
    apply_on_failure(chain);
    return is_out_of_memory(chain) ? fail() : (tenon_action){.kind = TENON_ACTION_DONE};
}

static tenon_action send_http(tenon_chain *chain)
{
    if (is_out_of_memory(chain))
        return fail();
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
    return !is_out_of_memory(chain);
}

/* A repair may follow text that has gone out, as it changes only the calls. */
static bool values_are_out(const tenon_chain *chain)
{
    return chain->events.committed && chain->events.text_sent == 0;
}

static size_t later_models(const tenon_chain *chain, size_t target)
{
    return chain->left_early.state == WENT_BACK ? 0 : chain->setup.target_count - target - 1;
}

static bool has_successor(const tenon_chain *chain)
{
    if (chain->result->repair_count < chain->policy->repair &&
        !tenon_share_limit_reached(&chain->share, chain->now_ms))
        return true;
    return (chain->policy->fallback_on & 1U << TENON_OUTCOME_INVALID) && !chain->valid &&
           later_models(chain, chain->target) > 0 && chain->budget->calls_left > 0;
}

static tenon_action give_up_for(tenon_chain *chain, const tenon_model *model, const char *limit)
{
    tenon_error error;
    tenon_error_set(&error, TENON_ERR_LIMIT, "%s was not tried, as %s is used up", model->id,
                    limit);
    keep_error(chain, &error);
    warn(chain, "budget_exhausted", error.message);
    return finish(chain);
}

static tenon_action give_up_on(tenon_chain *chain, const tenon_model *model)
{
    return give_up_for(chain, model,
                       chain->budget->calls_left < 1 ? "max_calls" : "timeout_seconds");
}

static tenon_action send_encoded(tenon_chain *chain)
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
    return is_out_of_memory(chain) ? fail() : send;
}

static tenon_action send_call(tenon_chain *chain)
{
    tenon_notes warnings = {0};
    tenon_error error;
    if (tenon_call_encode(chain->call, &warnings, &error) != TENON_OK) {
        keep_error(chain, &error);
        return fail();
    }
    chain->adaptations_reported &= chain->call->kind == TENON_ATTEMPT_REPAIR;
    add_warnings(chain, &chain->approach.prepared->warnings);
    add_warnings(chain, &warnings);
    return send_encoded(chain);
}

/* A retry reuses the encoded request. Over a long rate limit, copies would add up to gigabytes. */
static tenon_action retry(tenon_chain *chain)
{
    const tenon_call *failed = chain->call;
    if (!open_call(chain, TENON_ATTEMPT_RETRY))
        return fail();
    chain->call->http = failed->http;
    chain->call->digest = failed->digest;
    return send_encoded(chain);
}

static tenon_action attempt(tenon_chain *chain, tenon_attempt_kind kind)
{
    return open_call(chain, kind) ? send_call(chain) : fail();
}

static tenon_action start_voting(tenon_chain *chain, const tenon_voter *voter)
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
        add_turn(chain, tenon_target_turns(&chain->setup, target)[i]);
    return chain->now_ms < voter->deadline_ms ? attempt(chain, TENON_ATTEMPT_VOTE)
                                              : give_up_on(chain, target->prepared->model);
}

static tenon_action open_model(tenon_chain *chain, size_t target)
{
    if (target == chain->setup.target_count)
        return finish(chain);
    const tenon_prepared *prepared = chain->setup.targets[target].prepared;
    size_t later = chain->policy->fallback_on ? later_models(chain, target) : 0;
    if (!tenon_share_open(&chain->share, chain->now_ms, later))
        return give_up_on(chain, prepared->model);
    report_adaptations(chain, false);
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
        add_turn(chain, tenon_target_turns(&chain->setup, &chain->setup.targets[target])[i]);
    bool first = chain->result->attempts.count == 0;
    if (!open_call(chain, first ? TENON_ATTEMPT_FIRST : TENON_ATTEMPT_FALLBACK))
        return fail();
    chain->probe_status = 0;
    chain->probing = tenon_wire_probe(&chain->call->http, &chain->arena, prepared->adapter,
                                      &chain->call->conversation);
    return chain->probing ? send_http(chain) : send_call(chain);
}

/* A probe that fails is ignored, since the call itself will say what is wrong. */
static tenon_action after_probe(tenon_chain *chain, bool answered)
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
    keep_error(chain, &error);
    if (chain->result->attempts.count > 0 || chain->target + 1 < chain->setup.target_count)
        warn(chain, "model_skipped", error.message);
    return open_model(chain, chain->target + 1);
}

static bool can_afford(tenon_chain *chain, const char *what, int64_t wait_ms)
{
    const char *limit = tenon_share_limit_reached(&chain->share, chain->now_ms + wait_ms);
    if (limit)
        warn(chain, "budget_exhausted",
             tenon_arena_printf(&chain->arena, "%s leaves no room for a %s on %s", limit, what,
                                chain->approach.prepared->model->id));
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
    add_turn(chain, tenon_call_repair_turn(chain->call));
    return attempt(chain, TENON_ATTEMPT_REPAIR);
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
    report_adaptations(chain, true);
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
        warn(chain, "budget_exhausted",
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
        return finish(chain);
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
        return finish(chain);
    return later_models(chain, chain->target) > 0 ? open_model(chain, chain->target + 1)
                                                  : go_back_or_finish(chain);
}

static tenon_action wait_out_rate_limit(tenon_chain *chain)
{
    int64_t delay = tenon_share_wait_out(
        &chain->share, chain->now_ms, chain->call->reply.retry_after_ms, chain->rate_limit_waits++);
    if (delay >= 0)
        return (tenon_action){.kind = TENON_ACTION_WAIT, .ms = delay};
    warn(chain, "budget_exhausted",
         tenon_arena_printf(&chain->arena, "the rate limit on %s outlasts timeout_seconds",
                            chain->approach.prepared->model->id));
    return finish(chain);
}

static tenon_action after_provider_error(tenon_chain *chain, bool has_better_model)
{
    const tenon_attempt *last = &chain->result->attempts.items[chain->result->attempts.count - 1];
    if (chain->events.committed)
        return finish(chain);
    if (chain->setup.request->waits_out_rate_limits && chain->call->reply.transient &&
        tenon_attempt_was_rate_limited(last))
        return wait_out_rate_limit(chain);
    if (chain->renewed_after == chain->call && can_afford(chain, "retry", 0))
        return attempt(chain, TENON_ATTEMPT_RETRY);
    if (adapt(chain))
        return attempt(chain, chain->approach.prepared == chain->call->prepared
                                  ? TENON_ATTEMPT_ADAPT
                                  : TENON_ATTEMPT_STEP_DOWN);
    int64_t delay = retry_delay(chain);
    if (delay < 0)
        return fall_back(chain);
    if (has_better_model && !chain->valid && !chain->setup.voter &&
        later_models(chain, chain->target) > 0) {
        note_unused_retry(chain, chain->now_ms + delay);
        return fall_back(chain);
    }
    chain->retries++;
    return (tenon_action){.kind = TENON_ACTION_WAIT, .ms = delay};
}

static tenon_action act_on_answer(tenon_chain *chain)
{
    const tenon_answer *answer = &chain->call->answer;
    if (is_out_of_memory(chain))
        return fail();
    switch (answer->outcome) {
    case TENON_OUTCOME_OK:
        chain->valid = chain->call;
        chain->valid_attempt = chain->latest.attempt;
        return answer->validation.advice.count > 0 && can_repair(chain) ? repair(chain)
                                                                        : finish(chain);
    case TENON_OUTCOME_INVALID:
        chain->saw_invalid = true;
        tenon_note_doubt(&chain->result->attempts.items[chain->latest.attempt], answer);
        if (answer->validation.sensitive)
            return finish(chain);
        return can_repair(chain) ? repair(chain) : fall_back(chain);
    case TENON_OUTCOME_TRUNCATED:
        /* Text that reached the caller's own cap is still of use, unlike half a JSON value. */
        return chain->call->conversation.plain_text && answer->kind == TENON_ANSWER_TEXT &&
                       answer->content.len > 0 && chain->call->reply.hit_token_limit
                   ? finish(chain)
                   : fall_back(chain);
    case TENON_OUTCOME_PROVIDER_ERROR:
        return fall_back(chain);
    case TENON_OUTCOME_REFUSAL:
        break;
    }
    return finish(chain);
}

static tenon_action decide(tenon_chain *chain)
{
    tenon_call_record(chain->call, chain->result, chain->budget->started_ms, chain->now_ms);
    if (is_out_of_memory(chain))
        return fail();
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
        return is_out_of_memory(chain) ? fail() : wait;
    return chain->setup.voter ? finish(chain) : act_on_answer(chain);
}

static tenon_action run_callbacks(tenon_chain *chain)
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
    return is_out_of_memory(chain) ? fail() : action;
}

tenon_chain *tenon_chain_new(const tenon_chain_setup *setup, tenon_budget *budget,
                             tenon_result *result)
{
    tenon_chain *chain = tenon_calloc(1, sizeof *chain);
    if (chain) {
        chain->setup = *setup;
        chain->policy = &setup->request->policy;
        chain->budget = budget;
        chain->secrets = setup->targets[0].secrets;
        chain->share = (tenon_share){.budget = budget, .jitter = setup->seed};
        chain->adaptations_reported = true;
        chain->result = result;
        chain->events.request = setup->request;
        chain->probe_reply = TENON_BUF(PROBE_REPLY_BYTES);
    }
    return chain;
}

void tenon_chain_free(tenon_chain *chain)
{
    if (!chain)
        return;
    tenon_share_close(&chain->share);
    tenon_call_settle(chain->call, NULL);
    tenon_call_end_pacing(chain->call, NULL, chain->now_ms);
    tenon_buf_release(&chain->probe_reply);
    tenon_arena_release(&chain->arena);
    tenon_free(chain);
}

tenon_action tenon_chain_start(tenon_chain *chain, int64_t now_ms)
{
    chain->now_ms = now_ms;
    return chain->setup.voter ? start_voting(chain, chain->setup.voter) : open_model(chain, 0);
}

void tenon_chain_on_credentials(tenon_chain *chain, const char *const *secrets, const char *origin)
{
    chain->secrets = tenon_secrets_with(&chain->arena, chain->secrets, secrets);
    chain->call->secrets = chain->events.secrets = chain->secrets;
    chain->call->got_credentials = true;
    chain->call->key_origin =
        origin ? tenon_arena_copy(&chain->arena, tenon_str_of(origin)).ptr : NULL;
}

void tenon_chain_on_credentials_renewed(tenon_chain *chain)
{
    if (!chain->renewed_after && !chain->probing)
        chain->renewed_after = chain->call;
}

void tenon_chain_on_head(tenon_chain *chain, const tenon_http_head *head)
{
    if (chain->probing)
        chain->probe_status = head->status;
    else
        tenon_call_on_head(chain->call, head);
}

tenon_flow tenon_chain_on_bytes(tenon_chain *chain, tenon_str bytes)
{
    if (!chain->probing)
        return tenon_call_on_bytes(chain->call, bytes);
    tenon_buf_add(&chain->probe_reply, bytes);
    return chain->probe_reply.status == TENON_OK ? TENON_FLOW_MORE : TENON_FLOW_HANG_UP;
}

size_t tenon_chain_progress(const tenon_chain *chain)
{
    return chain->call->decoder ? tenon_decoder_progress(chain->call->decoder) : 0;
}

tenon_action tenon_chain_on_end(tenon_chain *chain, int64_t now_ms,
                                const tenon_transport_failure *failure)
{
    chain->now_ms = now_ms;
    if (chain->probing)
        return after_probe(chain, !failure && chain->probe_reply.status == TENON_OK);
    tenon_call_on_end(chain->call, failure);
    return run_callbacks(chain);
}

tenon_action tenon_chain_on_wake(tenon_chain *chain, int64_t now_ms)
{
    chain->now_ms = now_ms;
    if (chain->left_early.state == WENT_BACK && chain->target != chain->left_early.target)
        return open_model(chain, chain->left_early.target);
    bool awaits_turn = chain->call->ticket.state == TENON_TICKET_WAITING;
    return awaits_turn || chain->call->awaits_money ? send_encoded(chain) : retry(chain);
}

tenon_action tenon_chain_on_verdict(tenon_chain *chain, int64_t now_ms, const char *objection)
{
    chain->now_ms = now_ms;
    const tenon_callback_rule *rule =
        &chain->setup.request->callbacks.items[chain->next_callback - 1];
    if (objection)
        tenon_answer_object(&chain->call->answer, &chain->arena, rule->name, rule->flags,
                            objection);
    return run_callbacks(chain);
}

tenon_action tenon_chain_on_votes(tenon_chain *chain, int64_t now_ms)
{
    chain->now_ms = now_ms;
    tenon_share_postpone(&chain->share, chain->budget->postponed_ms - chain->share.postponed_ms);
    const tenon_vote vote = tenon_scoring_count_votes(chain->scoring, &chain->latest);
    chain->latest = vote;
    chain->call = vote.call;
    if (vote.approach != &chain->approach)
        chain->approach = *vote.approach;
    return chain->ends_after_votes && vote.call->answer.outcome != TENON_OUTCOME_OK
               ? finish(chain)
               : act_on_answer(chain);
}

void tenon_chain_abandon(tenon_chain *chain)
{
    tenon_scoring_collect_attempts(chain->scoring);
}

const tenon_error *tenon_chain_error(const tenon_chain *chain)
{
    static const tenon_error no_memory = {.status = TENON_ERR_NOMEM, .message = "out of memory"};
    bool has_memory = !chain->arena.failed && !chain->result->arena.failed;
    return chain->error && has_memory ? chain->error : &no_memory;
}
