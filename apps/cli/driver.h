/* The terminal's side of running many requests: a progress bar, Ctrl-C and the flags for limits. */
#ifndef TENON_CLI_DRIVER_H
#define TENON_CLI_DRIVER_H

#include "batch/scheduler.h"
#include "cli/cli.h"
#include "cli/progress.h"

typedef struct cli_driver {
    tenon_scheduler scheduler;
    /* The caller sets `total` and counts `passed` and `failed`; the driver does the rest. */
    cli_progress progress;
    int signal; /* SIGINT, SIGTERM or SIGHUP if one stopped the run; the exit code is 128 more */
    bool reported_rate_limit;
} cli_driver;

/** Set the scheduler's limits from the values of --concurrency and --max-cost, which may be NULL. A
 * bad value fails into cli->err. */
tenon_status cli_driver_set_limits(cli_driver *driver, cli_session *cli, const char *concurrency,
                                   size_t default_concurrency, const char *max_cost);

/** Run `work` on the scheduler. After a signal nothing new is started, and the requests in flight
 * get a few seconds to finish; a second signal cancels them at once. */
tenon_status cli_drive(cli_driver *driver, const tenon_work *work, tenon_error *err);

#endif
