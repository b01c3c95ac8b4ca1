#include "batch/scheduler.h"

#include <poll.h>

#include "net/clock.h"

enum {
    TICK_MS = 100
};

/* It lives in its request's arena. */
typedef struct tenon_scheduler_task {
    LIST_ENTRY(tenon_scheduler_task) link;
    tenon_scheduler *scheduler;
    tenon_request *request;
    tenon_task *task;
    void *tag;
    bool rate_limited; /* only the client's thread uses it, until the task is finished */
} scheduler_task;

typedef struct run_state {
    tenon_scheduler *scheduler;
    const tenon_work *work;
    bool has_work;       /* `next` has not said otherwise since the last result */
    tenon_status status; /* the first failure */
    tenon_error *err;
} run_state;

void tenon_scheduler_stop(tenon_scheduler *scheduler, int64_t grace_ms)
{
    int64_t cancel_at_ms = tenon_clock_steady_ms() + grace_ms;
    if (!scheduler->stopping || cancel_at_ms < scheduler->cancel_at_ms)
        scheduler->cancel_at_ms = cancel_at_ms;
    scheduler->stopping = true;
}

static void stop_if_failed(run_state *run, tenon_status status, const tenon_error *cause)
{
    if (status == TENON_OK || run->status != TENON_OK)
        return;
    run->status = tenon_fail(run->err, status, "%s", cause->message);
    tenon_scheduler_stop(run->scheduler, TENON_SCHEDULER_GRACE_MS);
}

static void mark_rate_limited(scheduler_task *task, bool limited)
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

static tenon_status submit(tenon_scheduler *scheduler, tenon_request *request, void *tag,
                           tenon_error *err)
{
    scheduler_task *task = tenon_arena_alloc(&request->arena, sizeof *task);
    if (!task)
        return tenon_fail_nomem(err);
    *task = (scheduler_task){.scheduler = scheduler, .request = request, .tag = tag};
    tenon_request_set_limiter(request, &scheduler->limiter);
    request->waits_out_rate_limits |= scheduler->waits_out_rate_limits;
    request->observer = (tenon_observer){.on_attempt = on_attempt, .data = task};
    tenon_status status = tenon_client_submit(&task->task, scheduler->client, request, task, err);
    if (status == TENON_OK) {
        LIST_INSERT_HEAD(&scheduler->tasks, task, link);
        scheduler->running++;
    }
    return status;
}

/* With nothing in flight, `next` is asked even if the money is spent. Only its answer shows whether
 * the spending limit or the end of the work is what stops the run. */
static bool can_start(const run_state *run)
{
    tenon_scheduler *scheduler = run->scheduler;
    return run->has_work && !scheduler->stopping &&
           (scheduler->running == 0 || tenon_limiter_room(&scheduler->limiter) > 0);
}

static void start_next(run_state *run)
{
    tenon_scheduler *scheduler = run->scheduler;
    const tenon_work *work = run->work;
    tenon_request *request = NULL;
    void *tag = NULL;
    tenon_error err;
    stop_if_failed(run, work->next(&request, &tag, work->data, &err), &err);
    scheduler->out_of_money = request && tenon_limiter_room(&scheduler->limiter) == 0;
    run->has_work = request && !scheduler->out_of_money;
    if (run->has_work && !scheduler->stopping) {
        if (submit(scheduler, request, tag, &err) == TENON_OK)
            return;
        stop_if_failed(run, work->done(NULL, tag, work->data, &err), &err);
    }
    tenon_request_free(request);
}

static void finish(run_state *run, scheduler_task *task)
{
    tenon_scheduler *scheduler = run->scheduler;
    tenon_result *result;
    tenon_error err;
    tenon_status status = tenon_task_finish(&result, task->task, &err);
    LIST_REMOVE(task, link);
    scheduler->running--;
    run->has_work = true;
    mark_rate_limited(task, false);
    if (result) {
        tenon_totals totals = tenon_result_totals(result);
        scheduler->cost_usd += totals.cost_usd;
        scheduler->cost_unknown |=
            !totals.usage_complete || (totals.usage.reported && !totals.cost_known);
    }
    if (status != TENON_ERR_CANCELLED)
        stop_if_failed(run, run->work->done(result, task->tag, run->work->data, &err), &err);
    tenon_result_free(result);
    tenon_request_free(task->request);
}

tenon_status tenon_scheduler_run(tenon_scheduler *scheduler, const tenon_work *work,
                                 tenon_error *err)
{
    run_state run = {.scheduler = scheduler, .work = work, .has_work = true, .err = err};
    struct pollfd finished = {.fd = tenon_client_descriptor(scheduler->client), .events = POLLIN};
    int64_t next_tick_ms = tenon_clock_steady_ms() + TICK_MS;
    scheduler->stopping = false;
    while (scheduler->running > 0 || can_start(&run)) {
        /* Results go first, because a kill loses those that have not been handed over. */
        tenon_task *task = tenon_client_next(scheduler->client);
        if (task)
            finish(&run, tenon_task_tag(task));
        else if (can_start(&run))
            start_next(&run);
        else
            poll(&finished, 1, TICK_MS);

        int64_t now_ms = tenon_clock_steady_ms();
        if (work->tick && now_ms >= next_tick_ms && run.status == TENON_OK) {
            tenon_error cause;
            stop_if_failed(&run, work->tick(work->data, &cause), &cause);
            next_tick_ms = now_ms + TICK_MS;
        }
        if (scheduler->observe)
            scheduler->observe(scheduler, scheduler->observer_data);
        if (scheduler->stopping && tenon_clock_steady_ms() >= scheduler->cancel_at_ms) {
            for (scheduler_task *each = LIST_FIRST(&scheduler->tasks); each;
                 each = LIST_NEXT(each, link))
                tenon_task_cancel(each->task);
        }
    }
    return run.status;
}
