#include "batch/scheduler.h"

#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/thread.h"
#include "client/conversion.h"
#include "net/clock.h"

enum {
    /* One runs for each core, but a few that hang must not take every place. */
    FEWEST_CONVERTERS = 4
};

typedef struct deferred_rule {
    tenon_scheduler_task *task;
    size_t index;
} deferred_rule;

void tenon_scheduler_stop(tenon_scheduler *scheduler, int64_t grace_ms)
{
    int64_t cancel_at_ms = tenon_clock_steady_ms() + grace_ms;
    if (!scheduler->stopping || cancel_at_ms < scheduler->cancel_at_ms)
        scheduler->cancel_at_ms = cancel_at_ms;
    scheduler->stopping = true;
}

static void stop_if_failed(tenon_scheduler *scheduler, tenon_status status,
                           const tenon_error *cause)
{
    if (status == TENON_OK || scheduler->failure.status != TENON_OK)
        return;
    tenon_error_set(&scheduler->failure, status, "%s", cause->message);
    tenon_scheduler_stop(scheduler, TENON_SCHEDULER_GRACE_MS);
}

static void mark_rate_limited(tenon_scheduler_task *task, bool limited)
{
    if (limited && !task->rate_limited)
        task->scheduler->rate_limited++;
    else if (!limited && task->rate_limited)
        task->scheduler->rate_limited--;
    task->rate_limited = limited;
}

static void on_attempt(void *data, const tenon_attempt *attempt, size_t number)
{
    (void)number;
    mark_rate_limited(data, tenon_attempt_was_rate_limited(attempt));
}

/* From any thread: `rule` waits for a verdict or, if it is NULL, the task's stage has ended. */
static void post(tenon_scheduler_task *task, const deferred_rule *rule, const char *output)
{
    tenon_scheduler *scheduler = task->scheduler;
    char *copy = rule ? strdup(output) : NULL;
    pthread_mutex_lock(&scheduler->lock);
    free(task->output);
    task->output = copy;
    task->rule = rule ? rule->index : 0;
    task->stage_ended = !rule;
    if (!task->is_posted)
        TAILQ_INSERT_TAIL(&scheduler->inbox, task, posted);
    task->is_posted = true;
    tenon_flag_set(&scheduler->ready, true);
    pthread_mutex_unlock(&scheduler->lock);
}

static void on_done(tenon_task *task)
{
    post(tenon_task_tag(task), NULL, NULL);
}

static const char *on_deferred_rule(const char *output, const char *context, void *data)
{
    (void)context;
    const deferred_rule *rule = data;
    post(rule->task, rule, output);
    return NULL;
}

static void take_over_deferred_rules(tenon_scheduler_task *task)
{
    tenon_request *request = task->request;
    request->rules_are_untimed = true;
    for (size_t i = 0; i < request->callbacks.count; i++) {
        tenon_callback_rule *rule = &request->callbacks.items[i];
        deferred_rule *own = rule->flags & TENON_RULE_DEFERRED
                                 ? tenon_arena_alloc(&request->arena, sizeof *own)
                                 : NULL;
        if (own) {
            *own = (deferred_rule){task, i};
            rule->callback = on_deferred_rule;
            rule->data = own;
        }
    }
}

static void drop(tenon_scheduler_task *task)
{
    tenon_scheduler *scheduler = task->scheduler;
    LIST_REMOVE(task, link);
    scheduler->running--;
    scheduler->unsubmitted -= task->stage != TENON_TASK_SUBMITTED;
    scheduler->has_work = true;
    tenon_request_free(task->request);
}

static void hand_over(tenon_scheduler_task *task, const tenon_result *result, tenon_error *err)
{
    tenon_scheduler *scheduler = task->scheduler;
    const tenon_work *work = &scheduler->work;
    stop_if_failed(scheduler, work->done(result, task->tag, work->data, err), err);
    drop(task);
}

static void submit(tenon_scheduler_task *task)
{
    tenon_scheduler *scheduler = task->scheduler;
    tenon_request *request = task->request;
    tenon_error err;
    task->stage = TENON_TASK_SUBMITTED;
    scheduler->unsubmitted--;
    tenon_request_set_limiter(request, &scheduler->limiter);
    request->waits_out_rate_limits |= scheduler->waits_out_rate_limits;
    request->observer = (tenon_observer){.on_attempt = on_attempt, .data = task};
    if (scheduler->check)
        take_over_deferred_rules(task);
    if (tenon_arena_check(&request->arena, &err) != TENON_OK ||
        tenon_client_start(&task->task, scheduler->client, request, on_done, task, &err) !=
            TENON_OK)
        hand_over(task, NULL, &err);
}

static void *convert(void *data)
{
    tenon_scheduler_task *task = data;
    task->fault->status = tenon_client_convert(task->scheduler->client, task->request, task->fault);
    post(task, NULL, NULL);
    return NULL;
}

static void start_converter(tenon_scheduler_task *task)
{
    tenon_scheduler *scheduler = task->scheduler;
    tenon_error err;
    task->request->stop_converters = &scheduler->stop_converters.read_end;
    task->fault = tenon_arena_alloc(&task->request->arena, sizeof *task->fault);
    tenon_status status = task->fault ? tenon_thread_start(&task->converter, convert, task, &err)
                                      : tenon_fail_nomem(&err);
    if (status != TENON_OK) {
        hand_over(task, NULL, &err);
        return;
    }
    task->stage = TENON_TASK_CONVERTING;
    scheduler->converting++;
}

static bool can_convert(const tenon_scheduler *scheduler)
{
    return scheduler->converting < FEWEST_CONVERTERS ||
           (long)scheduler->converting < sysconf(_SC_NPROCESSORS_ONLN);
}

static tenon_scheduler_task *oldest_at(const tenon_scheduler *scheduler, unsigned stage)
{
    tenon_scheduler_task *oldest = NULL;
    for (tenon_scheduler_task *each = LIST_FIRST(&scheduler->tasks);
         each && scheduler->unsubmitted > 0; each = LIST_NEXT(each, link))
        oldest = each->stage == stage ? each : oldest;
    return oldest;
}

/* Go on with the requests that wait for a converter, or for room under the spending limit. */
static void move_on(tenon_scheduler *scheduler)
{
    tenon_scheduler_task *task;
    while ((task = oldest_at(scheduler, TENON_TASK_CONVERTED))) {
        bool has_room = tenon_limiter_room(&scheduler->limiter) > 0;
        if (!scheduler->stopping && !has_room && scheduler->running > scheduler->unsubmitted)
            break;
        scheduler->out_of_money |= !scheduler->stopping && !has_room;
        (has_room && !scheduler->stopping ? submit : drop)(task);
    }
    bool in_vain = scheduler->stopping || scheduler->out_of_money;
    while ((task = oldest_at(scheduler, TENON_TASK_UNCONVERTED)) &&
           (in_vain || can_convert(scheduler)))
        (in_vain ? drop : start_converter)(task);
    tenon_flag_set(&scheduler->stop_converters, in_vain);
}

/* With nothing in flight, `next` is asked even if the money is spent. Only its answer shows whether
 * the spending limit or the end of the work is what stops the run. */
static bool can_start(tenon_scheduler *scheduler)
{
    return scheduler->has_work && !scheduler->stopping && !scheduler->out_of_money &&
           (scheduler->running == 0 ||
            tenon_limiter_room(&scheduler->limiter) > scheduler->unsubmitted);
}

bool tenon_scheduler_start(tenon_scheduler *scheduler)
{
    const tenon_work *work = &scheduler->work;
    tenon_request *request = NULL;
    void *tag = NULL;
    tenon_error err;
    if (!can_start(scheduler))
        return false;
    stop_if_failed(scheduler, work->next(&request, &tag, work->data, &err), &err);
    scheduler->has_work = request;
    scheduler->out_of_money = request && tenon_limiter_room(&scheduler->limiter) == 0;
    tenon_scheduler_task *task = request ? tenon_arena_alloc(&request->arena, sizeof *task) : NULL;
    if (request && !task)
        stop_if_failed(scheduler, tenon_fail_nomem(&err), &err);
    if (!task || scheduler->out_of_money || scheduler->stopping) {
        tenon_request_free(request);
        return true;
    }
    *task = (tenon_scheduler_task){.scheduler = scheduler, .request = request, .tag = tag};
    LIST_INSERT_HEAD(&scheduler->tasks, task, link);
    scheduler->running++;
    scheduler->unsubmitted++;
    if (tenon_request_may_convert(request))
        move_on(scheduler);
    else
        submit(task);
    return true;
}

static void end_conversion(tenon_scheduler_task *task)
{
    tenon_scheduler *scheduler = task->scheduler;
    pthread_join(task->converter, NULL);
    scheduler->converting--;
    task->stage = TENON_TASK_CONVERTED;
    /* A converter that was stopped says nothing about its file. */
    if (task->fault->status != TENON_OK && !scheduler->stop_converters.raised)
        hand_over(task, NULL, task->fault);
}

static void finish(tenon_scheduler_task *task)
{
    tenon_scheduler *scheduler = task->scheduler;
    tenon_result *result;
    tenon_error err;
    tenon_status status = tenon_task_finish(&result, task->task, &err);
    mark_rate_limited(task, false);
    if (result) {
        tenon_totals totals = tenon_result_totals(result);
        scheduler->cost_usd += totals.cost_usd;
        scheduler->cost_unknown |=
            !totals.usage_complete || (totals.usage.reported && !totals.cost_known);
    }
    if (status == TENON_ERR_CANCELLED)
        drop(task);
    else
        hand_over(task, result, &err);
    tenon_result_free(result);
}

bool tenon_scheduler_collect(tenon_scheduler *scheduler)
{
    tenon_error err;
    pthread_mutex_lock(&scheduler->lock);
    tenon_scheduler_task *task = TAILQ_FIRST(&scheduler->inbox);
    bool stage_ended = task && task->stage_ended;
    size_t rule = task ? task->rule : 0;
    char *output = task ? task->output : NULL;
    if (task) {
        TAILQ_REMOVE(&scheduler->inbox, task, posted);
        task->is_posted = false;
        task->output = NULL;
    }
    tenon_flag_set(&scheduler->ready, !TAILQ_EMPTY(&scheduler->inbox));
    pthread_mutex_unlock(&scheduler->lock);
    if (!task)
        return false;
    if (stage_ended)
        (task->stage == TENON_TASK_CONVERTING ? end_conversion : finish)(task);
    else if (output)
        scheduler->check(task, rule, output, scheduler->observer_data);
    else
        stop_if_failed(scheduler, tenon_fail_nomem(&err), &err);
    free(output);
    move_on(scheduler);
    return true;
}

static void cancel_if_due(tenon_scheduler *scheduler)
{
    if (!scheduler->stopping)
        return;
    move_on(scheduler);
    if (tenon_clock_steady_ms() < scheduler->cancel_at_ms)
        return;
    for (tenon_scheduler_task *each = LIST_FIRST(&scheduler->tasks); each;
         each = LIST_NEXT(each, link)) {
        if (each->task)
            tenon_task_cancel(each->task);
    }
}

void tenon_scheduler_tick(tenon_scheduler *scheduler)
{
    const tenon_work *work = &scheduler->work;
    int64_t now_ms = tenon_clock_steady_ms();
    if (work->tick && now_ms >= scheduler->next_tick_ms && scheduler->failure.status == TENON_OK) {
        tenon_error cause;
        stop_if_failed(scheduler, work->tick(work->data, &cause), &cause);
        scheduler->next_tick_ms = now_ms + TENON_SCHEDULER_TICK_MS;
    }
    if (scheduler->observe)
        scheduler->observe(scheduler, scheduler->observer_data);
    cancel_if_due(scheduler);
}

bool tenon_scheduler_is_done(tenon_scheduler *scheduler)
{
    return scheduler->running == 0 && !can_start(scheduler);
}

static void wait_for_post(const tenon_scheduler *scheduler)
{
    poll(&(struct pollfd){.fd = scheduler->ready.read_end, .events = POLLIN}, 1,
         TENON_SCHEDULER_TICK_MS);
}

tenon_status tenon_scheduler_begin(tenon_scheduler *scheduler, const tenon_work *work,
                                   tenon_error *err)
{
    scheduler->work = *work;
    scheduler->failure.status = TENON_OK;
    scheduler->has_work = true;
    scheduler->stopping = scheduler->out_of_money = false;
    scheduler->next_tick_ms = tenon_clock_steady_ms() + TENON_SCHEDULER_TICK_MS;
    scheduler->ready = scheduler->stop_converters = TENON_FLAG_INIT;
    TAILQ_INIT(&scheduler->inbox);
    tenon_status status = tenon_flag_open(&scheduler->ready, err);
    if (status == TENON_OK)
        status = tenon_flag_open(&scheduler->stop_converters, err);
    if (status == TENON_OK)
        pthread_mutex_init(&scheduler->lock, NULL);
    else
        tenon_flag_close(&scheduler->ready);
    return status;
}

tenon_status tenon_scheduler_end(tenon_scheduler *scheduler, tenon_error *err)
{
    if (scheduler->running > 0)
        tenon_scheduler_stop(scheduler, 0);
    cancel_if_due(scheduler);
    while (scheduler->running > 0) {
        if (!tenon_scheduler_collect(scheduler))
            wait_for_post(scheduler);
    }
    pthread_mutex_destroy(&scheduler->lock);
    tenon_flag_close(&scheduler->ready);
    tenon_flag_close(&scheduler->stop_converters);
    const tenon_error *failure = &scheduler->failure;
    return failure->status == TENON_OK ? TENON_OK
                                       : tenon_fail(err, failure->status, "%s", failure->message);
}

tenon_status tenon_scheduler_run(tenon_scheduler *scheduler, const tenon_work *work,
                                 tenon_error *err)
{
    tenon_status status = tenon_scheduler_begin(scheduler, work, err);
    if (status != TENON_OK)
        return status;
    while (!tenon_scheduler_is_done(scheduler)) {
        /* Results go first, because a kill loses those that have not been handed over. */
        if (!tenon_scheduler_collect(scheduler) && !tenon_scheduler_start(scheduler))
            wait_for_post(scheduler);
        tenon_scheduler_tick(scheduler);
    }
    return tenon_scheduler_end(scheduler, err);
}
