#include "cli/driver.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>

enum {
    MOST_CONCURRENCY = 4096,
    SPARE_DESCRIPTORS = 64,
};

static const int stop_signals[] = {SIGINT, SIGTERM, SIGHUP};
static volatile sig_atomic_t last_signal;
static volatile sig_atomic_t signal_count;

tenon_status cli_driver_set_limits(cli_driver *driver, cli_session *cli, const char *concurrency,
                                   size_t default_concurrency, const char *max_cost)
{
    long long at_once = (long long)default_concurrency;
    tenon_status status =
        concurrency ? cli_integer(&at_once, cli, "concurrency", concurrency, 1, MOST_CONCURRENCY)
                    : TENON_OK;
    driver->scheduler.limiter = TENON_LIMITER((size_t)at_once);
    if (status != TENON_OK || !max_cost)
        return status;
    return cli_amount(&driver->scheduler.limiter.limit_usd, cli, "max-cost", max_cost);
}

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
        /* Under nohup, SIGHUP stays ignored. */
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

static void handle_signals(cli_driver *driver)
{
    if (signal_count == 0)
        return;
    if (!driver->signal && driver->scheduler.running > 0)
        cli_notice("stopping: the calls in flight have %d s to finish; Ctrl-C drops them now",
                   TENON_SCHEDULER_GRACE_MS / 1000);
    if (!driver->signal)
        driver->signal = last_signal;
    tenon_scheduler_stop(&driver->scheduler, signal_count > 1 ? 0 : TENON_SCHEDULER_GRACE_MS);
}

static void observe(tenon_scheduler *scheduler, void *data)
{
    cli_driver *driver = data;
    bool limited = scheduler->rate_limited > 0;
    handle_signals(driver);
    if (limited && !driver->reported_rate_limit)
        cli_notice("a provider's rate limit was reached; waiting it out");
    driver->reported_rate_limit |= limited;
    driver->progress.cost_usd = scheduler->cost_usd;
    driver->progress.cost_unknown = scheduler->cost_unknown;
    driver->progress.state = scheduler->stopping ? "stopping" : limited ? "rate limited" : NULL;
    cli_progress_show(&driver->progress);
}

tenon_status cli_drive(cli_driver *driver, const tenon_work *work, tenon_error *err)
{
    struct sigaction saved[TENON_COUNT(stop_signals)];
    tenon_status status = allow_connections(driver->scheduler.limiter.concurrency, err);
    if (status != TENON_OK)
        return status;
    driver->scheduler.observe = observe;
    driver->scheduler.observer_data = driver;
    catch_signals(saved);
    cli_progress_start(&driver->progress);
    status = tenon_scheduler_run(&driver->scheduler, work, err);
    cli_progress_clear(&driver->progress);
    for (size_t i = 0; i < TENON_COUNT(stop_signals); i++)
        sigaction(stop_signals[i], &saved[i], NULL);
    return status;
}
