#include "client/shadow.h"

#include <event2/event.h>
#include <stdlib.h>

#include "base/hash.h"
#include "base/memory.h"
#include "client/adaptation_cache.h"
#include "client/limiter.h"
#include "client/runner.h"
#include "net/clock.h"
#include "request/request_copy.h"
#include "store/shadow.h"
#include "telemetry/agreement.h"
#include "json/writer.h"

enum {
    MOST_AT_ONCE = 64, /* this and the next are for the whole process */
    MOST_BYTES = 64 << 20,
    MOST_CALLS = 4, /* for the first answer, an adaptation and the repairs */
    EXIT_WAIT_MS = 1000,
};

typedef struct tenon_shadow {
    tenon_arena arena;
    LIST_ENTRY(tenon_shadow) link;
    tenon_engine *engine;
    tenon_router *router;
    tenon_memory_account *account;
    const tenon_plan *awaited; /* the caller's, until it has ended; only for comparing */
    bool comparable;           /* the caller's answer is in `served` */
    bool served_value;         /* and it is a value, rather than calls of tools or text */
    tenon_json served;
    tenon_arena served_arena; /* since `arena` may be in use off the loop */
    atomic_bool cancelled;
    bool off_loop; /* the other thread has `arena`, `job` and the chain */
    struct event *ending;

    tenon_request request;
    tenon_plan plan;
    tenon_runner_group runners;
    tenon_runner *runner;
    tenon_result *result;
    tenon_shadow_row row; /* its status is NULL until the chain has ended */
    tenon_store_job job;
} tenon_shadow;

static atomic_size_t running;
static atomic_size_t bytes_in_use;

static bool charge(tenon_memory_account *self, size_t bytes, bool forced)
{
    (void)self;
    if (atomic_fetch_add(&bytes_in_use, bytes) + bytes <= MOST_BYTES || forced)
        return true;
    bytes_in_use -= bytes;
    return false;
}

static void refund(tenon_memory_account *self, size_t bytes)
{
    (void)self;
    bytes_in_use -= bytes;
}

/* It is never closed, because what a shadow adds to an engine's caches may outlive both. */
static tenon_memory_account own_account = {.charge = charge, .refund = refund};

static const char *keep(tenon_shadow *shadow, const char *text)
{
    return text ? tenon_arena_strdup(&shadow->arena, text) : NULL;
}

static void free_shadow(tenon_store_job *job)
{
    tenon_shadow *shadow = job->data;
    tenon_result_release(shadow->result);
    tenon_arena_release(&shadow->served_arena);
    tenon_arena_release(&shadow->arena);
    free(shadow);
}

static tenon_status append_row(tenon_store_job *job, tenon_store *store, tenon_error *err)
{
    return tenon_shadow_append(store, &((tenon_shadow *)job->data)->row, err);
}

static void write_row(tenon_store_job *job)
{
    tenon_shadow *shadow = job->data;
    *job = (tenon_store_job){
        .run = append_row, .done = free_shadow, .data = shadow, .writes = true, .can_wait = true};
    if (!tenon_store_worker_submit(tenon_store_writer_worker(shadow->engine->store_writer), job))
        free_shadow(job);
}

/* Planning, validating and comparing can each take long. Callers wait for the loop and for the
 * store's thread, so `work` runs on a third. `then` follows on the loop, unless this gives false.
 */
static bool offload(tenon_shadow *shadow, void (*work)(tenon_store_job *),
                    void (*then)(tenon_store_job *))
{
    tenon_engine *engine = shadow->engine;
    shadow->job = (tenon_store_job){.after = work, .done = then, .data = shadow};
    shadow->off_loop =
        (engine->shadow_thread ||
         tenon_store_writer_new_bare(&engine->shadow_thread, engine->base, NULL) == TENON_OK) &&
        tenon_store_worker_submit(tenon_store_writer_worker(engine->shadow_thread), &shadow->job);
    return shadow->off_loop;
}

/* The calls of tools agree if their names and arguments are the same, in the same order. */
static tenon_json answer_of(tenon_arena *arena, const tenon_result *result)
{
    tenon_json answer = tenon_json_array();
    for (size_t i = 0; i < tenon_json_count(result->tool_calls); i++) {
        const tenon_json *call = &result->tool_calls->items[i];
        tenon_json_append(arena, &answer, tenon_json_copy(arena, tenon_json_get(call, "name")));
        tenon_json_append(arena, &answer,
                          tenon_json_copy(arena, tenon_json_get(call, "arguments")));
    }
    return result->output ? tenon_json_copy(arena, result->output) : answer;
}

static void compare(tenon_store_job *job)
{
    tenon_shadow *shadow = job->data;
    tenon_memory_account *previous = tenon_memory_enter(shadow->account);
    tenon_arena *arena = &shadow->arena;
    const tenon_json *output = shadow->result->output;
    tenon_json fields = tenon_json_object();
    bool agreed = false;
    if (output && shadow->served_value) {
        agreed = tenon_agreement(&fields, arena, &shadow->request, &shadow->served, output);
    } else if (!output && !shadow->served_value) {
        tenon_json calls = answer_of(arena, shadow->result);
        agreed = tenon_json_equal(&shadow->served, &calls, arena);
    }
    const char *text = tenon_json_dump(arena, &fields).ptr;
    bool both_text = !output && !shadow->served_value && agreed && shadow->served.len == 0;
    if (!arena->failed && !both_text) {
        shadow->row.agreed = agreed;
        shadow->row.fields = text;
    }
    tenon_memory_leave(previous);
}

static double cost_of(const tenon_result *result)
{
    tenon_totals totals = tenon_result_totals(result);
    return totals.cost_known ? totals.cost_usd : -1;
}

static bool is_comparable(const tenon_result *result)
{
    return result && result->answer && result->answer->outcome == TENON_OUTCOME_OK;
}

static void end(tenon_shadow *shadow)
{
    bool answered = shadow->row.status != NULL;
    LIST_REMOVE(shadow, link);
    running--;
    event_free(shadow->ending);
    tenon_runner_group_release(&shadow->runners);
    if (!answered)
        shadow->row.status = TENON_SHADOW_UNFINISHED;
    if (!answered || !shadow->comparable || !is_comparable(shadow->result) ||
        !offload(shadow, compare, write_row))
        write_row(&shadow->job);
}

static bool is_over(const tenon_shadow *shadow)
{
    return !shadow->off_loop && (shadow->cancelled || (shadow->row.status && !shadow->awaited));
}

/* On a later turn of the loop, so that neither its runner nor the caller's answer is in the way. */
static void end_soon_if_over(tenon_shadow *shadow)
{
    if (is_over(shadow))
        evtimer_add(shadow->ending, &(struct timeval){0});
}

static void skip(tenon_shadow *shadow, const char *reason)
{
    shadow->row.status = TENON_SHADOW_SKIPPED;
    shadow->row.failure_type = reason;
}

static const char *reason_for(tenon_status status)
{
    switch (status) {
    case TENON_ERR_NOMEM:
        return "too_large";
    case TENON_ERR_INPUT:
        return "unsupported_input";
    default:
        return "not_configured";
    }
}

static void on_chain_done(void *data, const tenon_error *error)
{
    tenon_shadow *shadow = data;
    const tenon_result *result = shadow->result;
    if (error) {
        skip(shadow, reason_for(error->status));
    } else {
        shadow->row.status = tenon_outcome_name(result->answer->outcome);
        shadow->row.failure_type = tenon_attempt_failure(result->answer);
        shadow->row.cost_usd = cost_of(result);
        shadow->row.latency_ms = result->latency_ms;
    }
    for (size_t i = 0; i < result->attempts.count; i++)
        tenon_adaptation_cache_learn(shadow->engine->adaptations, &shadow->plan,
                                     &result->attempts.items[i], tenon_clock_steady_ms());
    end_soon_if_over(shadow);
}

/* A model that takes no PDF has a prompt of its own. */
static size_t prompt_bytes(const tenon_plan *plan)
{
    const tenon_request *request = plan->setup.request;
    return plan->setup.turns[request->history.count].text.len + request->with_pdfs.text.len;
}

/* The plan is made outside the account, since its routes stay in the router for later requests. So
 * its prompt is charged afterwards. */
static void make_plan(tenon_store_job *job)
{
    tenon_shadow *shadow = job->data;
    tenon_plan *plan = &shadow->plan;
    if (shadow->cancelled)
        return;
    job->status =
        tenon_plan_request(plan, &shadow->arena, shadow->router, &shadow->request, &job->error);
    if (job->status != TENON_OK)
        return;
    tenon_adaptation_cache_recall(shadow->engine->adaptations, plan, &shadow->arena, plan->router,
                                  tenon_clock_steady_ms());
    tenon_memory_account *previous = tenon_memory_enter(shadow->account);
    tenon_arena_charge(&shadow->arena, prompt_bytes(plan));
    tenon_memory_leave(previous);
    job->status = tenon_arena_check(&shadow->arena, &job->error);
}

static void judge_reply(tenon_store_job *job)
{
    tenon_shadow *shadow = job->data;
    tenon_memory_account *previous = tenon_memory_enter(shadow->account);
    if (!shadow->cancelled)
        tenon_runner_judge(shadow->runner);
    tenon_memory_leave(previous);
}

static void after_judging(tenon_store_job *job)
{
    tenon_shadow *shadow = job->data;
    shadow->off_loop = false;
    tenon_memory_account *previous = tenon_memory_enter(shadow->account);
    if (!shadow->cancelled)
        tenon_runner_resume(shadow->runner);
    tenon_memory_leave(previous);
    end_soon_if_over(shadow);
}

static bool defer_reply(void *shadow, size_t bytes)
{
    (void)bytes;
    return offload(shadow, judge_reply, after_judging);
}

static tenon_status start_chain(tenon_shadow *shadow)
{
    const tenon_runner_hooks hooks = {
        .defer_reply = defer_reply, .on_done = on_chain_done, .data = shadow};
    tenon_plan *plan = &shadow->plan;
    int64_t now_ms = tenon_clock_steady_ms();
    plan->setup.seed = (uint64_t)now_ms;
    shadow->runners = (tenon_runner_group){
        .base = shadow->engine->base, .http = shadow->engine->http, .account = shadow->account};
    tenon_budget_init(&shadow->runners.budget, &shadow->request.policy, now_ms);

    tenon_memory_account *previous = tenon_memory_enter(shadow->account);
    shadow->result = tenon_result_create(shadow->request.contract);
    if (shadow->result)
        shadow->runner = tenon_runner_new(&shadow->runners, &plan->setup, plan->endpoints,
                                          shadow->result, &hooks);
    if (shadow->runner)
        tenon_runner_start(shadow->runner);
    tenon_memory_leave(previous);
    return shadow->runner ? TENON_OK : TENON_ERR_NOMEM;
}

static void after_planning(tenon_store_job *job)
{
    tenon_shadow *shadow = job->data;
    shadow->off_loop = false;
    tenon_status status =
        job->status == TENON_OK && !shadow->cancelled ? start_chain(shadow) : job->status;
    if (status != TENON_OK)
        skip(shadow, reason_for(status));
    end_soon_if_over(shadow);
}

static void on_over(evutil_socket_t unused, short events, void *shadow)
{
    (void)unused;
    (void)events;
    if (is_over(shadow))
        end(shadow);
}

static bool is_same_provider(const char *one, const char *other)
{
    return strncmp(one, other, strcspn(one, "/") + 1) == 0;
}

/* The candidate is judged as a contract test would judge it: with the repairs, but with no retry,
 * fallback or vote. A URL or key that was given for its provider holds for it too. */
static void copy_request(tenon_shadow *shadow, const tenon_plan *plan)
{
    const tenon_request *original = plan->setup.request;
    tenon_request *request = &shadow->request;
    tenon_policy *policy = &request->policy;
    *request = tenon_request_copy_question(&shadow->arena, original);
    *policy = original->policy;
    policy->shadow = (tenon_shadow_policy){0};
    policy->on_failure = TENON_ON_FAILURE_FAIL;
    policy->retries = 0;
    policy->max_calls = policy->max_calls < MOST_CALLS ? policy->max_calls : MOST_CALLS;
    policy->confidence = TENON_CONFIDENCE_OFF;
    policy->min_confidence = 0;
    policy->min_confidence_given = true;
    request->models.items = &shadow->row.model;
    request->models.count = 1;
    if (is_same_provider(plan->targets[0].prepared->model->id, shadow->row.model)) {
        request->base_url = keep(shadow, original->base_url);
        request->api_key = keep(shadow, original->api_key);
    }
    shadow->router = plan->router;
    tenon_router_hold(plan->router, &shadow->arena);
}

/* The request's id is random. Its hash keeps this draw apart from the one for an audit. */
static bool is_drawn(const tenon_engine *engine, const tenon_plan *plan, const char *request_id)
{
    const tenon_request *request = plan->setup.request;
    const tenon_shadow_policy *wanted = &request->policy.shadow;
    return engine->config->store && !request->test && !request->scored &&
           strcmp(plan->targets[0].prepared->model->id, wanted->model) != 0 &&
           (double)(tenon_hash_bytes(tenon_str_of(request_id)) >> 11) / 0x1p53 < wanted->share;
}

static const char *why_skipped(const tenon_request *request)
{
    if (request->limiter && request->limiter->limit_usd > 0)
        return "spending_limit";
    return running >= MOST_AT_ONCE ? "busy" : NULL;
}

static void open_shadow(tenon_shadow *shadow, const tenon_plan *plan, const char *request_id)
{
    const tenon_request *request = plan->setup.request;
    shadow->row = (tenon_shadow_row){
        .id = keep(shadow, request_id),
        .time = tenon_clock_unix_ms(),
        .tenant = keep(shadow, request->tenant ? request->tenant : ""),
        .workflow = keep(shadow, request->contract->workflow),
        .schema_version = keep(shadow, request->contract->version),
        .model = keep(shadow, request->policy.shadow.model),
        .cost_usd = -1,
        .latency_ms = -1,
        .served_cost_usd = -1,
        .served_latency_ms = -1,
        .agreed = -1,
    };
    shadow->job.data = shadow;
    if (shadow->arena.failed) {
        free_shadow(&shadow->job);
        return;
    }
    const char *reason = why_skipped(request);
    if (!reason)
        copy_request(shadow, plan);
    if (!reason && !shadow->arena.failed)
        shadow->ending = evtimer_new(shadow->engine->base, on_over, shadow);
    if (!shadow->ending || !offload(shadow, make_plan, after_planning)) {
        if (shadow->ending)
            event_free(shadow->ending);
        skip(shadow, reason ? reason : reason_for(TENON_ERR_NOMEM));
        write_row(&shadow->job);
        return;
    }
    running++;
    shadow->awaited = plan;
    LIST_INSERT_HEAD(&shadow->engine->shadows, shadow, link);
}

void tenon_shadow_begin(tenon_engine *engine, const tenon_plan *plan, const tenon_result *result)
{
    tenon_shadow *shadow =
        is_drawn(engine, plan, result->request_id) ? calloc(1, sizeof *shadow) : NULL;
    if (!shadow)
        return;
    shadow->engine = engine;
    shadow->account = engine->shadow_account ? engine->shadow_account : &own_account;
    tenon_memory_account *previous = tenon_memory_enter(shadow->account);
    open_shadow(shadow, plan, result->request_id);
    tenon_memory_leave(previous);
}

static void keep_result(tenon_shadow *shadow, const tenon_plan *plan, const tenon_result *result)
{
    const char *model = plan->targets[result->answer->target].prepared->model->id;
    shadow->row.served_status = tenon_outcome_name(result->answer->outcome);
    shadow->row.served_cost_usd = cost_of(result);
    shadow->row.served_latency_ms = result->latency_ms;
    /* If the candidate was also the fallback that answered, it would be compared with itself. */
    if (!is_comparable(result) || strcmp(model, shadow->row.model) == 0)
        return;
    tenon_memory_account *previous = tenon_memory_enter(shadow->account);
    shadow->served = answer_of(&shadow->served_arena, result);
    tenon_memory_leave(previous);
    shadow->served_value = result->output != NULL;
    shadow->comparable = !shadow->served_arena.failed;
}

void tenon_shadow_take_result(tenon_engine *engine, const tenon_plan *plan,
                              const tenon_result *result)
{
    tenon_shadow *shadow = LIST_FIRST(&engine->shadows);
    while (shadow && shadow->awaited != plan)
        shadow = LIST_NEXT(shadow, link);
    if (!shadow)
        return;
    shadow->awaited = NULL;
    shadow->cancelled = !result;
    if (result)
        keep_result(shadow, plan, result);
    end_soon_if_over(shadow);
}

static void do_nothing(evutil_socket_t unused, short events, void *data)
{
    (void)unused;
    (void)events;
    (void)data;
}

void tenon_shadows_finish(tenon_engine *engine)
{
    struct timeval patience = tenon_clock_interval(EXIT_WAIT_MS);
    struct event *deadline =
        LIST_EMPTY(&engine->shadows) ? NULL : evtimer_new(engine->base, do_nothing, NULL);
    if (deadline) {
        evtimer_add(deadline, &patience);
        while (!LIST_EMPTY(&engine->shadows) && evtimer_pending(deadline, NULL) &&
               event_base_loop(engine->base, EVLOOP_ONCE) == 0)
            continue;
        event_free(deadline);
    }
    for (tenon_shadow *shadow = LIST_FIRST(&engine->shadows); shadow;
         shadow = LIST_NEXT(shadow, link))
        shadow->cancelled = true;
    if (engine->shadow_thread)
        tenon_store_worker_drain(tenon_store_writer_worker(engine->shadow_thread));
    for (tenon_shadow *shadow = LIST_FIRST(&engine->shadows), *next; shadow; shadow = next) {
        next = LIST_NEXT(shadow, link);
        end(shadow);
    }
    tenon_store_writer_free(engine->shadow_thread);
    engine->shadow_thread = NULL;
}
