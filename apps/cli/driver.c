#include "cli/driver.h"

#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/queue.h>
#include <sys/resource.h>

#include "net/clock.h"

enum {
    TICK_MS = 100,
    GRACE_MS = 5000,
    SPARE_DESCRIPTORS = 64,
};

static const int stop_signals[] = {SIGINT, SIGTERM, SIGHUP};
static volatile sig_atomic_t last_signal;
static volatile sig_atomic_t signal_count;

/* It lives in its request's arena. */
typedef struct flight {
    LIST_ENTRY(flight) link;
    struct run *run;
    tenon_request *request;
    tenon_task *task;
    void *tag;
    double held_usd;
    bool rate_limited; /* the client's thread's, until the task is finished */
} flight;

typedef struct run {
    cli_driver *driver;
    LIST_HEAD(, flight) flights;
    size_t flight_count;
    atomic_size_t rate_limited; /* how many of them */
    bool told_of_rate_limit;
    bool exhausted;
    bool stopping;
    int64_t hang_up_ms;
    tenon_status status; /* the first failure */
    tenon_error *err;
} run;

static void on_signal(int number)
{
    last_signal = number;
    signal_count++;
}

static void catch_signals(struct sigaction *saved)
{
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
    sigemptyset(&action.sa_mask);
    signal_count = 0;
    for (size_t i = 0; i < TENON_COUNT(stop_signals); i++) {
        sigaction(stop_signals[i], NULL, &saved[i]);
        /* nohup's choice stands. */
        if (stop_signals[i] != SIGHUP || saved[i].sa_handler != SIG_IGN)
            sigaction(stop_signals[i], &action, NULL);
    }
}

/* A connection that is being made may take two descriptors. */
static tenon_status allow_connections(size_t count, tenon_error *err)
{
    struct rlimit limit;
    rlim_t wanted = 2 * count + SPARE_DESCRIPTORS;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0 || limit.rlim_cur >= wanted)
        return TENON_OK;
    limit.rlim_cur = wanted;
    if (setrlimit(RLIMIT_NOFILE, &limit) == 0)
        return TENON_OK;
    return tenon_fail(err, TENON_ERR_USAGE,
                      "a concurrency of %zu needs %llu open files; lower it, or raise `ulimit -n`",
                      count, (unsigned long long)wanted);
}

static void stop(run *state)
{
    if (!state->stopping)
        state->hang_up_ms = tenon_clock_steady_ms() + GRACE_MS;
    state->stopping = true;
}

static void note(run *state, tenon_status status, const tenon_error *cause)
{
    if (status == TENON_OK || state->status != TENON_OK)
        return;
    state->status = tenon_fail(state->err, status, "%s", cause->message);
    stop(state);
}

static void mark_rate_limited(flight *job, bool limited)
{
    if (limited && !job->rate_limited)
        job->run->rate_limited++;
    else if (!limited && job->rate_limited)
        job->run->rate_limited--;
    job->rate_limited = limited;
}

static void on_attempt(void *data, const tenon_attempt *attempt, size_t number)
{
    (void)number;
    mark_rate_limited(data, tenon_attempt_was_rate_limited(attempt));
}

static tenon_status take_off(run *state, tenon_request *request, void *tag, tenon_error *err)
{
    cli_driver *driver = state->driver;
    flight *job = tenon_arena_alloc(&request->arena, sizeof *job);
    if (!job)
        return tenon_fail_nomem(err);
    *job = (flight){.run = state, .request = request, .tag = tag};
    request->waits_out_rate_limits = !driver->impatient;
    request->observer = (tenon_observer){.on_attempt = on_attempt, .data = job};
    tenon_status status =
        cli_meter_hold(&job->held_usd, &driver->meter, driver->client, request, err);
    if (status != TENON_OK)
        return status;
    status = tenon_client_submit(&job->task, driver->client, request, job, err);
    if (status != TENON_OK) {
        cli_meter_settle(&driver->meter, job->held_usd, NULL);
        return status;
    }
    LIST_INSERT_HEAD(&state->flights, job, link);
    state->flight_count++;
    return TENON_OK;
}

static bool can_start(const run *state)
{
    return !state->stopping && !state->exhausted &&
           state->flight_count < state->driver->concurrency &&
           (state->flight_count == 0 || cli_meter_has_room(&state->driver->meter));
}

static void start_next(run *state)
{
    cli_driver *driver = state->driver;
    tenon_request *request = NULL;
    void *tag = NULL;
    tenon_error err;
    note(state, driver->next(&request, &tag, driver->data, &err), &err);
    /* Only now is it known that the limit, and not the end of the work, is what stops the run. */
    driver->out_of_money = request && !cli_meter_has_room(&driver->meter);
    state->exhausted = !request || driver->out_of_money;
    if (!state->exhausted && !state->stopping) {
        if (take_off(state, request, tag, &err) == TENON_OK)
            return;
        note(state, driver->done(NULL, tag, driver->data, &err), &err);
    }
    tenon_request_free(request);
}

static void land(run *state, flight *job)
{
    cli_driver *driver = state->driver;
    tenon_result *result;
    tenon_error err;
    tenon_status status = tenon_task_finish(&result, job->task, &err);
    LIST_REMOVE(job, link);
    state->flight_count--;
    mark_rate_limited(job, false);
    cli_meter_settle(&driver->meter, job->held_usd, result);
    if (result) {
        tenon_totals totals = tenon_result_totals(result);
        driver->progress.cost_usd += totals.cost_usd;
        driver->progress.cost_unknown |=
            !totals.usage_complete || (totals.usage.reported && !totals.cost_known);
    }
    if (status != TENON_ERR_CANCELLED)
        note(state, driver->done(result, job->tag, driver->data, &err), &err);
    tenon_result_free(result);
    tenon_request_free(job->request);
}

static void watch_signals(run *state)
{
    if (signal_count > 0 && !state->driver->signal) {
        state->driver->signal = last_signal;
        stop(state);
        if (state->flight_count > 0)
            cli_notice("stopping: the calls in flight have %d s to finish; Ctrl-C drops them now",
                       GRACE_MS / 1000);
    }
    if (state->stopping && (signal_count > 1 || tenon_clock_steady_ms() >= state->hang_up_ms)) {
        for (flight *job = LIST_FIRST(&state->flights); job; job = LIST_NEXT(job, link))
            tenon_task_cancel(job->task);
    }
}

static void show(run *state)
{
    bool limited = state->rate_limited > 0;
    if (limited && !state->told_of_rate_limit)
        cli_notice("a provider's rate limit was reached; waiting it out");
    state->told_of_rate_limit |= limited;
    state->driver->progress.state = state->stopping ? "stopping" : limited ? "rate limited" : NULL;
    cli_progress_show(&state->driver->progress);
}

tenon_status cli_drive(cli_driver *driver, tenon_error *err)
{
    run state = {.driver = driver, .err = err};
    struct pollfd finished = {.fd = tenon_client_descriptor(driver->client), .events = POLLIN};
    struct sigaction saved[TENON_COUNT(stop_signals)];
    tenon_status status = allow_connections(driver->concurrency, err);
    if (status != TENON_OK)
        return status;
    catch_signals(saved);
    cli_progress_start(&driver->progress);
    while (state.flight_count > 0 || can_start(&state)) {
        /* Results first: each is safe only once its owner has it. */
        tenon_task *task = tenon_client_next(driver->client);
        if (task)
            land(&state, tenon_task_tag(task));
        else if (can_start(&state))
            start_next(&state);
        else
            poll(&finished, 1, TICK_MS);
        watch_signals(&state);
        show(&state);
    }
    cli_progress_clear(&driver->progress);
    for (size_t i = 0; i < TENON_COUNT(stop_signals); i++)
        sigaction(stop_signals[i], &saved[i], NULL);
    return state.status;
}
