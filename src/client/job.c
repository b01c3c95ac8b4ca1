#include "client/job.h"

#include <stdlib.h>

#include <event2/event.h>

#include "client/adaptation_cache.h"
#include "client/gate.h"
#include "client/model_order.h"
#include "client/record.h"
#include "client/send.h"
#include "net/clock.h"
#include "request/answer.h"
#include "request/events.h"
#include "json/writer.h"

struct tenon_job {
    tenon_arena arena;
    tenon_engine *engine;
    tenon_plan plan;
    tenon_result *result; /* until it is handed over */
    tenon_gate gate;
    tenon_record record;
    tenon_budget budget;
    tenon_chain *chain;
    bool called; /* something was sent to a model's server */
    tenon_transfer *transfer;
    struct event *timer;
    bool awaits_answer; /* of a deferred rule */
    size_t rechecked;   /* the callbacks that have passed a cached answer */
    size_t warnings_shown;
    size_t attempts_shown;
    tenon_job_set_aside set_aside;
    size_t reply_bytes;
    tenon_action judged; /* what tenon_job_resume() is to do */
    tenon_job_done done;
    void *data;
};

static void perform(tenon_job *job, tenon_action action);

static void show_progress(tenon_job *job)
{
    const tenon_observer *observer = &job->plan.setup.request->observer;
    const tenon_result *result = job->result;
    while (job->attempts_shown < result->attempts.count) {
        const tenon_attempt *attempt = &result->attempts.items[job->attempts_shown++];
        tenon_adaptation_cache_learn(job->engine->adaptations, &job->plan, attempt,
                                     tenon_clock_steady_ms());
        if (observer->on_attempt)
            observer->on_attempt(observer->data, attempt, job->attempts_shown);
    }
    for (; observer->on_warning && job->warnings_shown < result->warnings.count;
         job->warnings_shown++)
        observer->on_warning(observer->data, &result->warnings.items[job->warnings_shown]);
}

static void fail(tenon_job *job, const tenon_error *error)
{
    /* A copy, as `done` may free the job that holds it. */
    tenon_error copy = *error;
    job->called &= job->result->attempts.count > 0; /* else it got no further than a probe */
    job->done(job->data, NULL, &copy);
}

static void fail_nomem(tenon_job *job)
{
    tenon_error error;
    (void)tenon_fail_nomem(&error);
    fail(job, &error);
}

static void deliver(void *data)
{
    tenon_job *job = data;
    tenon_result *result = job->result;
    tenon_model_order_check_answer(&job->plan, result);
    show_progress(job);
    if (result->cached && result->output)
        tenon_events_whole(&(tenon_events){.request = job->plan.setup.request}, result->output);
    job->result = NULL;
    job->done(job->data, result, NULL);
}

static void on_head(void *data, const tenon_http_head *head)
{
    tenon_chain_on_head(((tenon_job *)data)->chain, head);
}

static tenon_flow on_body(void *data, tenon_str bytes)
{
    static const tenon_flow flows[] = {
        [TENON_INTAKE_MORE] = TENON_FLOW_MORE,
        [TENON_INTAKE_ENOUGH] = TENON_FLOW_ENOUGH,
        [TENON_INTAKE_ABORT] = TENON_FLOW_HANG_UP,
    };
    tenon_job *job = data;
    job->reply_bytes += bytes.len;
    return flows[tenon_chain_on_bytes(job->chain, bytes)];
}

static void on_transfer_done(void *data, const tenon_transport_failure *failure)
{
    tenon_job *job = data;
    job->transfer = NULL;
    if (failure || !job->set_aside || !job->set_aside(job->data, job->reply_bytes))
        perform(job, tenon_chain_on_end(job->chain, tenon_clock_steady_ms(), failure));
}

void tenon_job_on_reply(tenon_job *job, tenon_job_set_aside hook)
{
    job->set_aside = hook;
}

void tenon_job_judge(tenon_job *job)
{
    job->judged = tenon_chain_on_end(job->chain, tenon_clock_steady_ms(), NULL);
}

void tenon_job_resume(tenon_job *job)
{
    perform(job, job->judged);
}

static void on_timer(evutil_socket_t unused, short events, void *data)
{
    (void)unused;
    (void)events;
    tenon_job *job = data;
    perform(job, tenon_chain_on_wake(job->chain, tenon_clock_steady_ms()));
}

static void send_request(tenon_job *job, const tenon_action *action)
{
    const tenon_http_handler handler = {on_head, on_body, on_transfer_done, job};
    tenon_error error;
    job->called = true;
    job->reply_bytes = 0;
    job->record.account.target = action->target;
    if (tenon_send(&job->transfer, job->engine->http, job->plan.endpoints[action->target],
                   action->http, action->ms, &handler, &error) != TENON_OK)
        fail(job, &error);
}

static void wait_for(tenon_job *job, int64_t ms)
{
    struct timeval interval = tenon_clock_interval(ms);
    if (!job->timer)
        job->timer = evtimer_new(job->engine->base, on_timer, job);
    /* The loop's cached time may be old, and a provider's delay must not be cut short. */
    event_base_update_cache_time(job->engine->base);
    if (!job->timer || evtimer_add(job->timer, &interval) != 0)
        fail_nomem(job);
}

/* False when the verdict will come through tenon_job_answer(). */
static bool ask_rule(const char **objection, tenon_job *job, const tenon_callback_rule *rule,
                     const char *output, const char *context)
{
    *objection = rule->callback(output, context, rule->data);
    job->awaits_answer = rule->flags & TENON_RULE_DEFERRED;
    return !job->awaits_answer;
}

static void perform(tenon_job *job, tenon_action action)
{
    while (action.kind == TENON_ACTION_CALLBACK) {
        const char *objection;
        if (!ask_rule(&objection, job, action.rule, action.output, action.context))
            return;
        action = tenon_chain_on_verdict(job->chain, tenon_clock_steady_ms(), objection);
    }
    show_progress(job);
    if (action.kind == TENON_ACTION_SEND)
        send_request(job, &action);
    else if (action.kind == TENON_ACTION_WAIT)
        wait_for(job, action.ms);
    else if (action.kind == TENON_ACTION_DONE)
        tenon_record_write(&job->record, deliver, job);
    else
        fail(job, tenon_chain_error(job->chain));
}

tenon_status tenon_job_new(tenon_job **out, tenon_engine *engine, const tenon_request *request,
                           tenon_error *err)
{
    *out = NULL;
    tenon_job *job = calloc(1, sizeof *job);
    if (!job)
        return tenon_fail_nomem(err);
    job->engine = engine;
    job->result = tenon_result_create(request->contract);
    tenon_status status = job->result ? tenon_plan_request(&job->plan, &job->arena, engine->router,
                                                           engine->config, request, err)
                                      : tenon_fail_nomem(err);
    if (status == TENON_OK)
        status = tenon_record_init(&job->record, &job->arena, engine, &job->plan, job->result, err);
    if (status != TENON_OK) {
        tenon_job_free(job);
        return status;
    }
    *out = job;
    return TENON_OK;
}

static void hear_on_cached(tenon_job *job, const char *objection)
{
    const tenon_callback_rule *rule = &job->plan.setup.request->callbacks.items[job->rechecked++];
    tenon_result *result = job->result;
    tenon_answer heard = {0};
    if (objection)
        tenon_answer_object(&heard, &result->arena, rule, objection);
    tenon_notes_merge(&result->warnings, &result->arena, &heard.judgement.advice);
    tenon_notes_merge(&result->warnings, &result->arena, &heard.judgement.silent_advice);
    if (heard.outcome != TENON_OUTCOME_OK)
        tenon_record_reject_hit(&job->record);
}

static void call_unless_cached(void *data)
{
    tenon_job *job = data;
    const tenon_request *request = job->plan.setup.request;
    /* A callback may judge otherwise today than when the answer was kept. */
    while (job->result->output && job->rechecked < request->callbacks.count) {
        const char *output = tenon_json_dump(&job->arena, job->result->output).ptr;
        const char *context = tenon_json_dump(&job->arena, request->context).ptr;
        const char *objection;
        if (job->arena.failed) {
            fail_nomem(job);
            return;
        }
        if (!ask_rule(&objection, job, &request->callbacks.items[job->rechecked], output, context))
            return;
        hear_on_cached(job, objection);
    }
    int64_t now_ms = tenon_clock_steady_ms();
    if (job->result->cached) {
        tenon_record_write(&job->record, deliver, job);
        return;
    }
    tenon_adaptation_cache_recall(job->engine->adaptations, &job->plan, &job->arena,
                                  job->engine->router, now_ms);
    tenon_budget_init(&job->budget, &request->policy, job->record.started_ms - job->gate.waited_ms);
    job->chain =
        job->arena.failed ? NULL : tenon_chain_new(&job->plan.setup, &job->budget, job->result);
    if (job->chain)
        perform(job, tenon_chain_start(job->chain, now_ms));
    else
        fail_nomem(job);
}

void tenon_job_answer(tenon_job *job, const char *objection)
{
    if (!job->awaits_answer)
        return;
    job->awaits_answer = false;
    if (job->chain) {
        perform(job, tenon_chain_on_verdict(job->chain, tenon_clock_steady_ms(), objection));
        return;
    }
    hear_on_cached(job, objection);
    call_unless_cached(job);
}

static void after_gate(void *data, const tenon_error *refusal)
{
    tenon_job *job = data;
    if (refusal) {
        fail(job, refusal);
        return;
    }
    tenon_notes_merge(&job->result->warnings, &job->result->arena, &job->plan.warnings);
    tenon_record_open(&job->record, call_unless_cached, job);
}

void tenon_job_start(tenon_job *job, tenon_job_done done, void *data)
{
    job->done = done;
    job->data = data;
    job->plan.setup.seed = (uint64_t)tenon_clock_steady_ms() + (job->engine->jobs_started << 32);
    if (job->engine->jobs_started++ == 0)
        tenon_notes_merge(&job->result->warnings, &job->result->arena,
                          &job->engine->config->telemetry.warnings);
    job->gate = (tenon_gate){.engine = job->engine,
                             .plan = &job->plan,
                             .arena = &job->arena,
                             .resume = after_gate,
                             .data = job};
    tenon_gate_enter(&job->gate);
}

void tenon_job_free(tenon_job *job)
{
    if (!job)
        return;
    if (job->transfer)
        tenon_transfer_cancel(job->transfer);
    if (job->timer)
        event_free(job->timer);
    tenon_gate_leave(&job->gate);
    tenon_record_close(&job->record, job->called);
    tenon_chain_free(job->chain);
    tenon_result_release(job->result);
    tenon_arena_release(&job->arena);
    free(job);
}
