#include "call/call.h"

#include <stdlib.h>

#include "call/budget.h"
#include "call/exchange.h"
#include "call/redact.h"
#include "json/writer.h"

#define ROOT TENON_STR("")

enum {
    PROBE_REPLY_BYTES = 16 << 20
};

struct tenon_call {
    tenon_arena arena;
    tenon_call_setup setup;
    const tenon_policy *policy;
    tenon_result *result;
    tenon_error error;
    tenon_budget budget;
    int64_t started_ms;
    int64_t now_ms;
    tenon_events events;

    /* The current model. */
    size_t target;
    const tenon_prepared *prepared;
    tenon_turns turns;
    int64_t retries;
    int64_t rate_limit_waits;
    bool stepped_down;

    tenon_exchange *exchange;
    size_t next_callback;
    bool probing; /* the request in flight asks what the model can take, and is no attempt */
    int probe_status;
    tenon_buf probe_reply;

    /* The latest valid answer. It stands if a repair for advice alone does worse. */
    const tenon_exchange *valid;
    size_t valid_attempt;
    bool saw_invalid;
};

static tenon_action fail(void)
{
    return (tenon_action){.kind = TENON_ACTION_FAIL};
}

static bool is_out_of_memory(tenon_call *call)
{
    call->arena.failed |= call->events.failed;
    return tenon_arena_check(&call->arena, &call->error) != TENON_OK ||
           tenon_arena_check(&call->result->arena, &call->error) != TENON_OK;
}

static void warn(tenon_call *call, const char *code, const char *message)
{
    tenon_notes_add(&call->result->warnings, &call->result->arena, code, ROOT, "%s", message);
}

static void add_warnings(tenon_call *call, const tenon_notes *warnings)
{
    tenon_arena *arena = &call->result->arena;
    tenon_notes clean =
        tenon_redact_notes(arena, warnings, call->setup.targets[call->target].secrets);
    tenon_notes_merge(&call->result->warnings, arena, &clean);
}

static void add_turn(tenon_call *call, tenon_turn turn)
{
    tenon_turn *slot = TENON_PUSH(&call->arena, &call->turns);
    if (slot)
        *slot = turn;
}

static void apply_on_failure(tenon_call *call)
{
    tenon_result *result = call->result;
    tenon_outcome outcome = result->answer->outcome;
    bool unusable = outcome == TENON_OUTCOME_INVALID || outcome == TENON_OUTCOME_TRUNCATED;
    bool went_down = outcome == TENON_OUTCOME_PROVIDER_ERROR && call->saw_invalid;
    result->degraded = unusable && call->policy->on_failure == TENON_ON_FAILURE_DEGRADE;
    for (size_t i = 0; result->degraded && !result->first_text.len && i < result->attempts.count;
         i++)
        result->first_text = result->attempts.items[i].text;
    result->needs_review =
        (unusable || went_down) && call->policy->on_failure == TENON_ON_FAILURE_REVIEW;
}

static tenon_action finish(tenon_call *call)
{
    tenon_result *result = call->result;
    if (is_out_of_memory(call) || result->attempts.count == 0)
        return fail();
    result->answer =
        &result->attempts.items[call->valid ? call->valid_attempt : result->attempts.count - 1];
    result->latency_ms = call->now_ms - call->started_ms;
    if (call->valid) {
        const tenon_answer *answer = &call->valid->answer;
        tenon_json *output = tenon_arena_alloc(&result->arena, sizeof *output);
        if (output)
            *output = tenon_json_copy(&result->arena, &answer->value);
        result->output = output;
        if (call->valid != call->exchange)
            tenon_events_restart(&call->events);
        if (call->events.values == 0)
            tenon_events_whole(&call->events, &answer->value);
        add_warnings(call, &answer->judgement.advice);
        add_warnings(call, &answer->judgement.silent_advice);
    }
    apply_on_failure(call);
    return is_out_of_memory(call) ? fail() : (tenon_action){.kind = TENON_ACTION_DONE};
}

static tenon_action send_http(tenon_call *call)
{
    if (is_out_of_memory(call))
        return fail();
    return (tenon_action){
        .kind = TENON_ACTION_SEND,
        .ms = call->budget.model_deadline_ms - call->now_ms,
        .target = call->target,
        .http = &call->exchange->http,
    };
}

static bool open_exchange(tenon_call *call, tenon_attempt_kind kind)
{
    call->exchange = tenon_arena_alloc(&call->arena, sizeof *call->exchange);
    if (!call->exchange) {
        (void)tenon_fail_nomem(&call->error);
        return false;
    }
    *call->exchange = (tenon_exchange){
        .arena = &call->arena,
        .setup = &call->setup,
        .target = call->target,
        .prepared = call->prepared,
        .kind = kind,
        .events = &call->events,
    };
    tenon_exchange_converse(call->exchange, &call->turns);
    return !is_out_of_memory(call);
}

static bool has_successor(const tenon_call *call)
{
    if (call->result->repair_count < call->policy->repair &&
        !tenon_budget_obstacle(&call->budget, call->now_ms))
        return true;
    return (call->policy->fallback_on & 1U << TENON_OUTCOME_INVALID) && !call->valid &&
           call->target + 1 < call->setup.target_count && call->budget.calls_left > 0;
}

static tenon_action send_encoded(tenon_call *call)
{
    call->exchange->sent_ms = call->now_ms;
    call->next_callback = 0;
    call->budget.calls_left--;
    call->exchange->has_successor = has_successor(call);
    tenon_events_restart(&call->events);
    call->events.secrets = call->setup.targets[call->target].secrets;
    return send_http(call);
}

static tenon_action send_exchange(tenon_call *call)
{
    tenon_notes warnings = {0};
    if (tenon_exchange_encode(call->exchange, &warnings, &call->error) != TENON_OK)
        return fail();
    add_warnings(call, &call->prepared->warnings);
    add_warnings(call, &warnings);
    return send_encoded(call);
}

/* With the same bytes: a copy for each wait of a long rate limit would add up to gigabytes. */
static tenon_action retry(tenon_call *call)
{
    const tenon_exchange *failed = call->exchange;
    if (!open_exchange(call, TENON_ATTEMPT_RETRY))
        return fail();
    call->exchange->http = failed->http;
    call->exchange->digest = failed->digest;
    return send_encoded(call);
}

static tenon_action attempt(tenon_call *call, tenon_attempt_kind kind)
{
    return open_exchange(call, kind) ? send_exchange(call) : fail();
}

static tenon_action open_model(tenon_call *call, size_t target)
{
    if (target == call->setup.target_count)
        return finish(call);
    const tenon_prepared *prepared = call->setup.targets[target].prepared;
    size_t later = call->policy->fallback_on ? call->setup.target_count - target - 1 : 0;
    if (!tenon_budget_open_model(&call->budget, call->now_ms, later)) {
        tenon_error_set(&call->error, TENON_ERR_LIMIT, "%s was not tried, as %s is used up",
                        prepared->model->id,
                        call->budget.calls_left < 1 ? "max_calls" : "timeout_seconds");
        warn(call, "budget_exhausted", call->error.message);
        return finish(call);
    }
    call->target = target;
    call->prepared = prepared;
    call->retries = 0;
    call->rate_limit_waits = 0;
    call->stepped_down = false;
    call->turns.count = 0;
    for (size_t i = 0; i < call->setup.turn_count; i++)
        add_turn(call, call->setup.turns[i]);
    bool first = call->result->attempts.count == 0;
    if (!open_exchange(call, first ? TENON_ATTEMPT_FIRST : TENON_ATTEMPT_FALLBACK))
        return fail();
    call->probe_status = 0;
    call->probing = tenon_wire_probe(&call->exchange->http, &call->arena, prepared->adapter,
                                     &call->exchange->conversation);
    return call->probing ? send_http(call) : send_exchange(call);
}

/* A probe that fails settles nothing: the request itself will say what is wrong. */
static tenon_action after_probe(tenon_call *call, bool answered)
{
    const char *objection = NULL;
    call->probing = false;
    if (answered && call->probe_status == 200)
        objection = tenon_wire_probe_objection(&call->arena, call->prepared->adapter,
                                               tenon_buf_str(&call->probe_reply));
    tenon_buf_release(&call->probe_reply);
    call->exchange->http = (tenon_http_request){0};
    if (!objection)
        return send_exchange(call);
    tenon_error_set(&call->error, TENON_ERR_INPUT, "%s is skipped: %s", call->prepared->model->id,
                    objection);
    if (call->result->attempts.count > 0 || call->target + 1 < call->setup.target_count)
        warn(call, "model_skipped", call->error.message);
    return open_model(call, call->target + 1);
}

static bool can_afford(tenon_call *call, const char *what, int64_t wait_ms)
{
    const char *obstacle = tenon_budget_obstacle(&call->budget, call->now_ms + wait_ms);
    if (obstacle)
        warn(call, "budget_exhausted",
             tenon_arena_printf(&call->arena, "%s leaves no room for a %s on %s", obstacle, what,
                                call->prepared->model->id));
    return !obstacle;
}

static bool can_repair(tenon_call *call)
{
    const tenon_exchange *exchange = call->exchange;
    /* A reply that was cut, even only in its padding, would be cut again. */
    return call->result->repair_count < call->policy->repair &&
           exchange->reply.outcome != TENON_OUTCOME_TRUNCATED &&
           exchange->answer.judgement.verdict != TENON_VERDICT_LIMIT &&
           can_afford(call, "repair", 0);
}

static tenon_action repair(tenon_call *call)
{
    call->result->repair_count++;
    add_turn(call,
             (tenon_turn){
                 .kind = TENON_TURN_REPAIR,
                 .text = tenon_repair_prompt(&call->arena, call->prepared, &call->exchange->answer),
                 .reply = &call->exchange->reply,
             });
    return attempt(call, TENON_ATTEMPT_REPAIR);
}

/* The next mode, passing over one that would send the rejected schema in another wrapping. */
static const tenon_prepared *weaker_mode(tenon_call *call)
{
    const tenon_prepared *from = call->prepared;
    const tenon_prepared *weaker = from;
    do {
        unsigned avoided = 2 * (unsigned)weaker->compiled->mode - 1;
        if (weaker->compiled->mode == TENON_MODE_PROMPT ||
            tenon_prepare(&weaker, &call->arena, from->contract, from->model, TENON_MODE_AUTO,
                          avoided, NULL) != TENON_OK)
            return NULL;
    } while (weaker->compiled->dialect && weaker->compiled->strict == from->compiled->strict);
    return weaker;
}

static bool step_down(tenon_call *call)
{
    /* After a repair turn the provider has accepted the schema, and its blocks bind the mode. */
    if (!call->exchange->reply.schema_rejected || call->policy->mode != TENON_MODE_AUTO ||
        call->policy->qualified_only || call->stepped_down ||
        call->turns.count > call->setup.turn_count)
        return false;
    const tenon_prepared *weaker = weaker_mode(call);
    if (!weaker || !can_afford(call, "weaker mode", 0))
        return false;
    warn(call, "mode_stepped_down",
         tenon_arena_printf(&call->arena, "%s rejected the request in %s mode, so %s mode is used",
                            weaker->model->id, tenon_mode_name(call->prepared->compiled->mode),
                            tenon_mode_name(weaker->compiled->mode)));
    call->prepared = weaker;
    call->stepped_down = true;
    return true;
}

/* How long to wait before a retry; negative when there is to be none. */
static int64_t retry_delay(tenon_call *call)
{
    const tenon_reply *reply = &call->exchange->reply;
    if (!reply->transient || call->retries >= call->policy->retries)
        return -1;
    int64_t delay = reply->retry_after_ms >= 0
                        ? reply->retry_after_ms
                        : tenon_budget_backoff_ms(&call->budget, call->retries);
    int64_t time_left = call->budget.deadline_ms - call->now_ms;
    return can_afford(call, "retry", delay < time_left ? delay : time_left) ? delay : -1;
}

static tenon_action fall_back(tenon_call *call)
{
    bool wanted = call->policy->fallback_on & 1U << call->exchange->answer.outcome;
    return wanted && !call->valid ? open_model(call, call->target + 1) : finish(call);
}

static tenon_action wait_out_rate_limit(tenon_call *call)
{
    int64_t delay =
        tenon_budget_wait_out(&call->budget, call->now_ms, call->exchange->reply.retry_after_ms,
                              call->rate_limit_waits++);
    if (delay >= 0)
        return (tenon_action){.kind = TENON_ACTION_WAIT, .ms = delay};
    warn(call, "budget_exhausted",
         tenon_arena_printf(&call->arena, "the rate limit on %s outlasts timeout_seconds",
                            call->prepared->model->id));
    return finish(call);
}

static tenon_action after_provider_error(tenon_call *call)
{
    const tenon_attempt *last = &call->result->attempts.items[call->result->attempts.count - 1];
    if (call->setup.request->waits_out_rate_limits && call->exchange->reply.transient &&
        tenon_attempt_was_rate_limited(last))
        return wait_out_rate_limit(call);
    if (step_down(call))
        return attempt(call, TENON_ATTEMPT_STEP_DOWN);
    int64_t delay = retry_delay(call);
    if (delay < 0)
        return fall_back(call);
    call->retries++;
    return (tenon_action){.kind = TENON_ACTION_WAIT, .ms = delay};
}

static tenon_action decide(tenon_call *call)
{
    const tenon_answer *answer = &call->exchange->answer;
    tenon_exchange_record(call->exchange, call->result, call->started_ms, call->now_ms);
    if (is_out_of_memory(call))
        return fail();
    switch (answer->outcome) {
    case TENON_OUTCOME_OK:
        call->valid = call->exchange;
        call->valid_attempt = call->result->attempts.count - 1;
        return answer->judgement.advice.count > 0 && can_repair(call) ? repair(call) : finish(call);
    case TENON_OUTCOME_INVALID:
        call->saw_invalid = true;
        if (answer->judgement.sensitive)
            return finish(call);
        return can_repair(call) ? repair(call) : fall_back(call);
    case TENON_OUTCOME_TRUNCATED:
        return fall_back(call);
    case TENON_OUTCOME_PROVIDER_ERROR:
        return after_provider_error(call);
    case TENON_OUTCOME_REFUSAL:
        break;
    }
    return finish(call);
}

static tenon_action run_callbacks(tenon_call *call)
{
    const tenon_request *request = call->setup.request;
    const tenon_answer *answer = &call->exchange->answer;
    /* Once one callback has run, all do, so that one repair hears every objection. */
    bool due = answer->outcome == TENON_OUTCOME_OK || call->next_callback > 0;
    if (!due || call->next_callback == request->callbacks.count)
        return decide(call);
    tenon_action action = {
        .kind = TENON_ACTION_CALLBACK,
        .rule = &request->callbacks.items[call->next_callback++],
        .output = tenon_json_dump(&call->arena, &answer->value).ptr,
        .context = tenon_json_dump(&call->arena, request->context).ptr,
    };
    return is_out_of_memory(call) ? fail() : action;
}

tenon_call *tenon_call_new(const tenon_call_setup *setup, tenon_result *result)
{
    tenon_call *call = calloc(1, sizeof *call);
    if (call) {
        call->setup = *setup;
        call->policy = &setup->request->policy;
        call->result = result;
        call->events.request = setup->request;
        call->probe_reply = TENON_BUF(PROBE_REPLY_BYTES);
    }
    return call;
}

void tenon_call_free(tenon_call *call)
{
    if (!call)
        return;
    tenon_buf_release(&call->probe_reply);
    tenon_arena_release(&call->arena);
    free(call);
}

tenon_action tenon_call_start(tenon_call *call, int64_t now_ms)
{
    call->now_ms = now_ms;
    call->started_ms = now_ms - call->setup.spent_ms;
    call->budget = tenon_budget_new(call->policy, call->started_ms, call->setup.seed);
    return open_model(call, 0);
}

void tenon_call_on_head(tenon_call *call, const tenon_http_head *head)
{
    if (call->probing)
        call->probe_status = head->status;
    else
        tenon_exchange_on_head(call->exchange, head);
}

tenon_intake tenon_call_on_bytes(tenon_call *call, tenon_str bytes)
{
    if (!call->probing)
        return tenon_exchange_on_bytes(call->exchange, bytes);
    tenon_buf_add(&call->probe_reply, bytes);
    return call->probe_reply.status == TENON_OK ? TENON_INTAKE_MORE : TENON_INTAKE_ABORT;
}

tenon_action tenon_call_on_end(tenon_call *call, int64_t now_ms,
                               const tenon_transport_failure *failure)
{
    call->now_ms = now_ms;
    if (call->probing)
        return after_probe(call, !failure && call->probe_reply.status == TENON_OK);
    tenon_exchange_on_end(call->exchange, failure);
    return run_callbacks(call);
}

tenon_action tenon_call_on_wake(tenon_call *call, int64_t now_ms)
{
    call->now_ms = now_ms;
    return retry(call);
}

tenon_action tenon_call_on_verdict(tenon_call *call, int64_t now_ms, const char *objection)
{
    call->now_ms = now_ms;
    if (objection)
        tenon_answer_object(&call->exchange->answer, &call->arena,
                            &call->setup.request->callbacks.items[call->next_callback - 1],
                            objection);
    return run_callbacks(call);
}

const tenon_error *tenon_call_error(const tenon_call *call)
{
    return &call->error;
}
