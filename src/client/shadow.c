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
    const tenon_plan *awaited; /* the caller's, until it has ended; only for comparing */
    bool comparable;           /* the caller's answer is in `served` */
    bool served_value;         /* and it is a value, rather than calls of tools or text */
    tenon_json served;
    bool cancelled;
    struct event *step;

    tenon_request request;
    tenon_plan plan;
    tenon_runner_group runners;
    tenon_result *result;
    tenon_shadow_row row; /* its status is NULL until the chain has ended */
    tenon_store_job job;
} tenon_shadow;

/* The account is never closed, because what a shadow adds to an engine's caches may outlive both.
 */
static atomic_size_t bytes_in_use;
static atomic_size_t running;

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

static tenon_memory_account account = {.charge = charge, .refund = refund};

static const char *keep(tenon_shadow *shadow, const char *text)
{
    return text ? tenon_arena_copy(&shadow->arena, tenon_str_of(text)).ptr : NULL;
}

static void free_shadow(tenon_store_job *job)
{
    tenon_shadow *shadow = job->data;
    tenon_result_release(shadow->result);
    tenon_arena_release(&shadow->arena);
    free(shadow);
}

static void submit(tenon_shadow *shadow, tenon_store_job job)
{
    shadow->job = job;
    shadow->job.data = shadow;
    shadow->job.can_wait = true;
    if (!tenon_store_worker_submit(tenon_store_writer_worker(shadow->engine->store_writer),
                                   &shadow->job))
        free_shadow(&shadow->job);
}

static tenon_status append_row(tenon_store_job *job, tenon_store *store, tenon_error *err)
{
    return tenon_shadow_append(store, &((tenon_shadow *)job->data)->row, err);
}

static void write_row(tenon_store_job *job)
{
    submit(job->data, (tenon_store_job){.run = append_row, .done = free_shadow, .writes = true});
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

/* On the store's thread, because aligning long lists would hold up the loop. */
static void compare(tenon_store_job *job)
{
    tenon_shadow *shadow = job->data;
    tenon_memory_account *previous = tenon_memory_enter(&account);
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
    event_free(shadow->step);
    tenon_runner_group_release(&shadow->runners);
    if (!answered)
        shadow->row.status = TENON_SHADOW_UNFINISHED;
    shadow->job.data = shadow;
    if (answered && shadow->comparable && is_comparable(shadow->result))
        submit(shadow, (tenon_store_job){.after = compare, .done = write_row});
    else
        write_row(&shadow->job);
}

static void take_step_soon(tenon_shadow *shadow)
{
    evtimer_add(shadow->step, &(struct timeval){0});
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
    take_step_soon(shadow);
}

/* A model that takes no PDF has a prompt of its own. */
static size_t prompt_bytes(const tenon_plan *plan)
{
    const tenon_request *request = plan->setup.request;
    return plan->setup.turns[request->history.count].text.len + request->with_pdfs.text.len;
}

/* The plan is made outside the account, since its routes stay in the router for later requests. So
 * its prompt is charged afterwards. */
static tenon_status start(tenon_shadow *shadow)
{
    tenon_engine *engine = shadow->engine;
    tenon_plan *plan = &shadow->plan;
    tenon_error error;
    int64_t now_ms = tenon_clock_steady_ms();
    tenon_status status =
        tenon_plan_request(plan, &shadow->arena, shadow->router, &shadow->request, &error);
    if (status != TENON_OK)
        return status;
    plan->setup.seed = (uint64_t)now_ms;
    tenon_adaptation_cache_recall(engine->adaptations, plan, &shadow->arena, plan->router, now_ms);
    shadow->runners =
        (tenon_runner_group){.base = engine->base, .http = engine->http, .account = &account};
    tenon_budget_init(&shadow->runners.budget, &shadow->request.policy, now_ms);

    tenon_memory_account *previous = tenon_memory_enter(&account);
    tenon_runner *runner = NULL;
    tenon_arena_charge(&shadow->arena, prompt_bytes(plan));
    shadow->result = shadow->arena.failed ? NULL : tenon_result_create(shadow->request.contract);
    if (shadow->result)
        runner = tenon_runner_new(&shadow->runners, &plan->setup, plan->endpoints, shadow->result,
                                  &(tenon_runner_hooks){.on_done = on_chain_done, .data = shadow});
    if (runner)
        tenon_runner_start(runner);
    tenon_memory_leave(previous);
    return runner ? TENON_OK : TENON_ERR_NOMEM;
}

static void take_step(evutil_socket_t unused, short events, void *data)
{
    (void)unused;
    (void)events;
    tenon_shadow *shadow = data;
    tenon_status status =
        shadow->cancelled || shadow->result || shadow->row.status ? TENON_OK : start(shadow);
    if (status != TENON_OK)
        skip(shadow, reason_for(status));
    if (shadow->cancelled || (shadow->row.status && !shadow->awaited))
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
        shadow->step = evtimer_new(shadow->engine->base, take_step, shadow);
    if (!shadow->step) {
        skip(shadow, reason ? reason : reason_for(TENON_ERR_NOMEM));
        write_row(&shadow->job);
        return;
    }
    running++;
    shadow->awaited = plan;
    LIST_INSERT_HEAD(&shadow->engine->shadows, shadow, link);
    take_step_soon(shadow);
}

void tenon_shadow_begin(tenon_engine *engine, const tenon_plan *plan, const tenon_result *result)
{
    tenon_shadow *shadow =
        is_drawn(engine, plan, result->request_id) ? calloc(1, sizeof *shadow) : NULL;
    if (!shadow)
        return;
    shadow->engine = engine;
    tenon_memory_account *previous = tenon_memory_enter(&account);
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
    tenon_memory_account *previous = tenon_memory_enter(&account);
    shadow->served = answer_of(&shadow->arena, result);
    tenon_memory_leave(previous);
    shadow->served_value = result->output != NULL;
    shadow->comparable = !shadow->arena.failed;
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
    take_step_soon(shadow);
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
    for (tenon_shadow *shadow = LIST_FIRST(&engine->shadows), *next; shadow; shadow = next) {
        next = LIST_NEXT(shadow, link);
        end(shadow);
    }
}
