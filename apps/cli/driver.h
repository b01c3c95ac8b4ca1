/* Runs many requests, a few at once, under a progress bar, a spending limit and Ctrl-C. */
#ifndef TENON_CLI_DRIVER_H
#define TENON_CLI_DRIVER_H

#include "cli/meter.h"
#include "cli/progress.h"

enum {
    CLI_MOST_CONCURRENCY = 4096
};

typedef struct cli_driver {
    tenon_client *client;
    size_t concurrency;
    bool impatient; /* a rate limit is retried like any other failure, and not waited out */
    cli_meter meter;
    /* The caller sets `total` and counts `passed` and `failed`; the driver does the rest. */
    cli_progress progress;

    /* Both hooks run on the calling thread, and a failure of either ends the run. */

    /* Give the next request, which the driver will free, and any tag; or leave `*out` NULL at the
     * end. What the tag needs can live in the request's arena. */
    tenon_status (*next)(tenon_request **out, void **tag, void *data, tenon_error *err);
    /* Take a result. If it is NULL there is none, and `err` says why: give that status back to end
     * the run, or TENON_OK to go on. A request that is cancelled or never started does not come. */
    tenon_status (*done)(const tenon_result *result, void *tag, void *data, tenon_error *err);
    void *data;

    /* Why it stopped early, if it did. */
    int signal; /* SIGINT, SIGTERM or SIGHUP; the usual exit code is 128 more */
    bool out_of_money;
} cli_driver;

/** Requests wait out rate limits. After a signal or a failure nothing new is started, and those in
 * flight, which are paid for, get a few seconds to finish; a second signal cuts that short. */
tenon_status cli_drive(cli_driver *driver, tenon_error *err);

#endif
