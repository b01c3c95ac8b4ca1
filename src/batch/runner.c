#include "batch/runner.h"

#include <poll.h>

#include "net/clock.h"

enum {
    TICK_MS = 100
};

/* It lives in its request's arena. */
typedef struct tenon_runner_task {
    LIST_ENTRY(tenon_runner_task) link;
    tenon_runner *runner;
    tenon_request *request;
    tenon_task *task;
    void *tag;
    bool rate_limited; /* only the client's thread uses it, until the task is finished */
} runner_task;

typedef struct run_state {
    tenon_runner *runner;
    const tenon_work *work;
    bool has_work;       /* `next` has not said otherwise since the last result */
    tenon_status status; /* the first failure */
    tenon_error *err;
} run_state;

void tenon_runner_stop(tenon_runner *runner, int64_t grace_ms)
{
    int64_t cancel_at_ms = tenon_clock_steady_ms() + grace_ms;
    if (!runner->stopping || cancel_at_ms < runner->cancel_at_ms)
        runner->cancel_at_ms = cancel_at_ms;
    runner->stopping = true;
}

static void stop_if_failed(run_state *run, tenon_status status, const tenon_error *cause)
{
    if (status == TENON_OK || run->status != TENON_OK)
        return;
    run->status = tenon_fail(run->err, status, "%s", cause->message);
    tenon_runner_stop(run->runner, TENON_RUNNER_GRACE_MS);
}

static void mark_rate_limited(runner_task *task, bool limited)
{
    if (limited && !task->rate_limited)
        task->runner->rate_limited++;
    else if (!limited && task->rate_limited)
        task->runner->rate_limited--;
    task->rate_limited = limited;
}

static void on_attempt(void *data, const tenon_attempt *attempt, size_t number)
{
    (void)number;
    mark_rate_limited(data, tenon_attempt_was_rate_limited(attempt));
}

static tenon_status submit(tenon_runner *runner, tenon_request *request, void *tag,
                           tenon_error *err)
{
    runner_task *task = tenon_arena_alloc(&request->arena, sizeof *task);
    if (!task)
        return tenon_fail_nomem(err);
    *task = (runner_task){.runner = runner, .request = request, .tag = tag};
    request->group = &runner->group;
    request->waits_out_rate_limits |= runner->waits_out_rate_limits;
    request->observer = (tenon_observer){.on_attempt = on_attempt, .data = task};
    tenon_status status = tenon_client_submit(&task->task, runner->client, request, task, err);
    if (status == TENON_OK) {
        LIST_INSERT_HEAD(&runner->tasks, task, link);
        runner->running++;
    }
    return status;
}

/* With nothing in flight, `next` is asked even if the money is spent. Only its answer shows whether
 * the spending limit or the end of the work is what stops the run. */
static bool can_start(const run_state *run)
{
    tenon_runner *runner = run->runner;
    return run->has_work && !runner->stopping &&
           (runner->running == 0 || tenon_group_room(&runner->group) > 0);
}

static void start_next(run_state *run)
{
    tenon_runner *runner = run->runner;
    const tenon_work *work = run->work;
    tenon_request *request = NULL;
    void *tag = NULL;
    tenon_error err;
    stop_if_failed(run, work->next(&request, &tag, work->data, &err), &err);
    runner->out_of_money = request && tenon_group_room(&runner->group) == 0;
    run->has_work = request && !runner->out_of_money;
    if (run->has_work && !runner->stopping) {
        if (submit(runner, request, tag, &err) == TENON_OK)
            return;
        stop_if_failed(run, work->done(NULL, tag, work->data, &err), &err);
    }
    tenon_request_free(request);
}

static void finish(run_state *run, runner_task *task)
{
    tenon_runner *runner = run->runner;
    tenon_result *result;
    tenon_error err;
    tenon_status status = tenon_task_finish(&result, task->task, &err);
    LIST_REMOVE(task, link);
    runner->running--;
    run->has_work = true;
    mark_rate_limited(task, false);
    if (result) {
        tenon_totals totals = tenon_result_totals(result);
        runner->cost_usd += totals.cost_usd;
        runner->cost_unknown |=
            !totals.usage_complete || (totals.usage.reported && !totals.cost_known);
    }
    if (status != TENON_ERR_CANCELLED)
        stop_if_failed(run, run->work->done(result, task->tag, run->work->data, &err), &err);
    tenon_result_free(result);
    tenon_request_free(task->request);
}

tenon_status tenon_runner_run(tenon_runner *runner, const tenon_work *work, tenon_error *err)
{
    run_state run = {.runner = runner, .work = work, .has_work = true, .err = err};
    struct pollfd finished = {.fd = tenon_client_descriptor(runner->client), .events = POLLIN};
    int64_t next_tick_ms = tenon_clock_steady_ms() + TICK_MS;
    runner->stopping = false;
    while (runner->running > 0 || can_start(&run)) {
        /* Results go first, because a kill loses those that have not been handed over. */
        tenon_task *task = tenon_client_next(runner->client);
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
        if (runner->observe)
            runner->observe(runner, runner->observer_data);
        if (runner->stopping && tenon_clock_steady_ms() >= runner->cancel_at_ms) {
            for (runner_task *each = LIST_FIRST(&runner->tasks); each; each = LIST_NEXT(each, link))
                tenon_task_cancel(each->task);
        }
    }
    return run.status;
}
