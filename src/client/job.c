#include "client/job.h"

#include "answer/answer.h"
#include "base/spares.h"
#include "client/adaptation_cache.h"
#include "client/drift_monitor.h"
#include "client/failover.h"
#include "client/gate.h"
#include "client/model_order.h"
#include "client/record.h"
#include "client/runner.h"
#include "client/shadow.h"
#include "net/clock.h"
#include "request/events.h"
#include "request/redact.h"
#include "request/text_stream.h"
#include "json/writer.h"

struct tenon_job {
    tenon_arena arena;
    tenon_engine *engine;
    tenon_plan plan;
    tenon_result *result; /* until it is handed over */
    tenon_gate gate;
    tenon_record record;
    tenon_runner_group runners;
    tenon_runner *runner; /* the one that fills `result`; NULL until the cache has missed */
    bool called;          /* something was sent to a model's server */
    bool awaits_verdict;  /* of a deferred rule on a cached answer */
    size_t rechecked;     /* the callbacks that have passed a cached answer */
    int64_t untimed_ms;   /* how long they took, if that does not count */
    int64_t asked_ms;
    size_t warnings_shown;
    size_t attempts_shown;
    tenon_job_defer_hook defer_reply;
    tenon_job_done done;
    void *data;
};

/* Of its errors only the codes are given, since a path or a message may quote the answer. */
static void log_attempt(const tenon_job *job, const tenon_attempt *attempt)
{
    const tenon_request *request = job->plan.setup.request;
    tenon_buf line = TENON_BUF_INIT;
    tenon_buf_printf(&line, "request %s attempt %zu (%s) to %s/%s in %s mode: %s after %lld ms",
                     job->result->request_id, job->attempts_shown,
                     tenon_attempt_kind_name(attempt->kind), attempt->provider, attempt->model,
                     tenon_mode_name(attempt->mode), tenon_outcome_name(attempt->outcome),
                     (long long)attempt->latency_ms);
    if (attempt->http_status)
        tenon_buf_printf(&line, ", HTTP %d", attempt->http_status);
    if (attempt->usage.reported)
        tenon_buf_printf(&line, ", %lld tokens in and %lld out",
                         (long long)attempt->usage.input_tokens,
                         (long long)attempt->usage.output_tokens);
    for (size_t i = 0; i < attempt->errors.count; i++)
        tenon_buf_printf(&line, "%s %s", i == 0 ? ", errors:" : "", attempt->errors.items[i].code);
    if (line.status == TENON_OK)
        request->attempt_log.tell(request->attempt_log.data, line.data);
    tenon_buf_release(&line);
}

static void on_progress(void *data)
{
    tenon_job *job = data;
    const tenon_observer *observer = &job->plan.setup.request->observer;
    const tenon_result *result = job->result;
    while (job->attempts_shown < result->attempts.count) {
        const tenon_attempt *attempt = &result->attempts.items[job->attempts_shown++];
        tenon_adaptation_cache_learn(job->engine->adaptations, &job->plan, attempt,
                                     tenon_clock_steady_ms());
        if (job->plan.setup.request->attempt_log.tell)
            log_attempt(job, attempt);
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
    tenon_gate_watch_lone_model(&job->gate, result);
    tenon_drift_count(job->engine, &job->plan, result);
    if (job->plan.setup.request->policy.shadow.model)
        tenon_shadow_take_result(job->engine, &job->plan, result);
    tenon_model_order_check_answer(&job->plan, result);
    on_progress(job);
    if (result->cached && result->output)
        tenon_events_whole(&(tenon_events){.request = job->plan.setup.request}, result->output);
    if (result->cached && job->plan.setup.request->contract->output == TENON_OUTPUT_TEXT)
        tenon_text_stream_finish(&(tenon_events){.request = job->plan.setup.request}, &job->arena,
                                 result->content, false);
    job->result = NULL;
    tenon_memory_account *previous = tenon_memory_enter(job->runners.account);
    job->done(job->data, result, NULL);
    tenon_memory_leave(previous);
}

static void on_send(void *data, size_t target, const tenon_credentials *credentials)
{
    tenon_job *job = data;
    tenon_summary *summary = &job->record.summary;
    if (!job->called && job->plan.setup.request->policy.shadow.model)
        tenon_shadow_begin(job->engine, &job->plan, job->result);
    job->called = true;
    summary->target = target;
    /* Not in the result's arena: a vote may be sent while another thread judges a reply. */
    summary->secrets = tenon_secrets_with(&job->arena, summary->secrets, credentials->secrets);
}

static bool defer_reply(void *data, size_t bytes)
{
    tenon_job *job = data;
    return job->defer_reply && job->defer_reply(job->data, bytes);
}

static void on_chain_done(void *data, const tenon_error *error)
{
    tenon_job *job = data;
    if (error)
        fail(job, error);
    else if (job->arena.failed) /* so a secret may be missing from those that are hidden */
        fail_nomem(job);
    else
        tenon_record_write(&job->record, deliver, job);
}

static void start_chain(tenon_job *job)
{
    tenon_engine *engine = job->engine;
    tenon_plan *plan = &job->plan;
    const tenon_runner_hooks hooks = {.on_send = on_send,
                                      .on_progress = on_progress,
                                      .defer_reply = defer_reply,
                                      .on_done = on_chain_done,
                                      .data = job};
    tenon_failover_order(plan, &job->arena, engine, job->result);
    tenon_adaptation_cache_recall(engine->adaptations, plan, &job->arena, plan->router,
                                  tenon_clock_steady_ms());
    job->runners.base = engine->base;
    job->runners.http = engine->http;
    /* The waits for the gate and the cache count against the deadline. */
    tenon_budget_init(&job->runners.budget, &plan->setup.request->policy,
                      job->record.started_ms - job->gate.waited_ms + job->untimed_ms);
    if (!job->arena.failed)
        job->runner =
            tenon_runner_new(&job->runners, &plan->setup, plan->endpoints, job->result, &hooks);
    if (job->runner)
        tenon_runner_start(job->runner);
    else
        fail_nomem(job);
}

void tenon_job_on_reply(tenon_job *job, tenon_job_defer_hook hook)
{
    job->defer_reply = hook;
}

void tenon_job_judge(tenon_job *job)
{
    tenon_runner_judge(job->runner);
}

void tenon_job_resume(tenon_job *job)
{
    tenon_runner_resume(job->runner);
}

tenon_status tenon_job_new(tenon_job **out, tenon_engine *engine, const tenon_request *request,
                           tenon_error *err)
{
    return tenon_job_new_routed(out, engine, engine->router, request, err);
}

tenon_status tenon_job_new_routed(tenon_job **out, tenon_engine *engine, tenon_router *router,
                                  const tenon_request *request, tenon_error *err)
{
    *out = NULL;
    tenon_job *job = tenon_calloc(1, sizeof *job);
    if (!job)
        return tenon_fail_nomem(err);
    job->engine = engine;
    job->runners.account = tenon_memory_current();
    job->result = tenon_result_create(request->contract);
    tenon_status status = job->result
                              ? tenon_plan_request(&job->plan, &job->arena, router, request, err)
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

const tenon_plan *tenon_job_plan(const tenon_job *job)
{
    return &job->plan;
}

const char *tenon_job_model(const tenon_job *job)
{
    return job->plan.targets[job->record.summary.target].prepared->model->id;
}

const char *tenon_job_id(const tenon_job *job)
{
    return job->record.summary.trace.span_id;
}

static void apply_verdict_to_cached(tenon_job *job, const char *objection)
{
    const tenon_callback_rule *rule = &job->plan.setup.request->callbacks.items[job->rechecked++];
    tenon_result *result = job->result;
    tenon_answer verdict = {0};
    if (objection)
        tenon_answer_object(&verdict, &result->arena, rule->name, rule->flags, objection);
    tenon_notes_merge(&result->warnings, &result->arena, &verdict.validation.advice);
    tenon_notes_merge(&result->warnings, &result->arena, &verdict.validation.silent_advice);
    if (verdict.outcome != TENON_OUTCOME_OK)
        tenon_record_reject_hit(&job->record);
}

static void fail_uncached(tenon_job *job)
{
    const char *cause = "the cache has no fresh, valid answer for this request";
    if (!job->engine->config->store)
        cause = "there is no store";
    else if (job->plan.setup.request->policy.cache_seconds <= 0)
        cause = "cache_seconds is not set, so the cache is off";
    for (size_t i = 0; i < job->result->warnings.count; i++) {
        if (strcmp(job->result->warnings.items[i].code, "cache_unavailable") == 0)
            cause = job->result->warnings.items[i].message;
    }
    tenon_error error;
    tenon_error_set(&error, TENON_ERR_NOT_CACHED, "%s, and cache \"only\" forbids a call", cause);
    fail(job, &error);
}

static void call_unless_cached(void *data)
{
    tenon_job *job = data;
    const tenon_request *request = job->plan.setup.request;
    /* A callback may judge otherwise today than when the answer was kept. */
    while ((job->result->output || job->result->tool_calls) &&
           job->rechecked < request->callbacks.count) {
        const tenon_json *calls = job->result->tool_calls;
        if (!tenon_rule_reads(&request->callbacks.items[job->rechecked],
                              calls ? TENON_ANSWER_CALLS : TENON_ANSWER_VALUE)) {
            job->rechecked++;
            continue;
        }
        const char *output = tenon_json_dump(&job->arena, calls ? calls : job->result->output).ptr;
        const char *context = tenon_json_dump(&job->arena, request->context).ptr;
        if (job->arena.failed) {
            fail_nomem(job);
            return;
        }
        const tenon_callback_rule *rule = &request->callbacks.items[job->rechecked];
        job->asked_ms = tenon_clock_steady_ms();
        const char *objection = rule->callback(output, context, rule->data);
        job->awaits_verdict = rule->flags & TENON_RULE_DEFERRED;
        if (job->awaits_verdict)
            return;
        apply_verdict_to_cached(job, objection);
    }
    if (job->result->cached)
        tenon_record_write(&job->record, deliver, job);
    else if (request->cache == TENON_CACHE_ONLY)
        fail_uncached(job);
    else
        start_chain(job);
}

void tenon_job_answer(tenon_job *job, const char *objection)
{
    if (job->runner) {
        tenon_runner_answer(job->runner, objection);
    } else if (job->awaits_verdict) {
        job->awaits_verdict = false;
        if (job->plan.setup.request->rules_are_untimed)
            job->untimed_ms += tenon_clock_steady_ms() - job->asked_ms;
        apply_verdict_to_cached(job, objection);
        call_unless_cached(job);
    }
}

static void after_lookup(void *data)
{
    tenon_memory_account *previous = tenon_memory_enter(((tenon_job *)data)->runners.account);
    call_unless_cached(data);
    tenon_memory_leave(previous);
}

static void after_gate(void *data, const tenon_error *refusal)
{
    tenon_job *job = data;
    if (refusal) {
        if (refusal->status == TENON_ERR_UNQUALIFIED)
            tenon_record_refusal(&job->record);
        fail(job, refusal);
        return;
    }
    tenon_notes_merge(&job->result->warnings, &job->result->arena, &job->plan.warnings);
    tenon_memory_account *previous = tenon_memory_enter(job->runners.account);
    tenon_record_open(&job->record, after_lookup, job);
    tenon_memory_leave(previous);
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
    if (job->engine->config->fake.reply)
        after_gate(job, NULL);
    else
        tenon_gate_enter(&job->gate);
}

void tenon_job_pause(tenon_job *job, bool paused)
{
    tenon_runner_group_pause(&job->runners, paused);
}

void tenon_job_free(tenon_job *job)
{
    if (!job)
        return;
    tenon_gate_leave(&job->gate);
    if (job->runner && job->result && job->plan.setup.request->policy.shadow.model)
        tenon_shadow_take_result(job->engine, &job->plan, NULL);
    if (job->runner && job->result)
        tenon_runner_abandon(job->runner);
    tenon_record_close(&job->record, job->called);
    tenon_runner_group_release(&job->runners); /* after the record, which reads their calls */
    tenon_result_release(job->result);
    tenon_arena_release(&job->arena);
    tenon_free(job);
}
