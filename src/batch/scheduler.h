/* Runs many requests on a client, a few at once, and hands each result back on the calling thread.
 * Batches, contract tests and code review all use it. */
#ifndef TENON_BATCH_SCHEDULER_H
#define TENON_BATCH_SCHEDULER_H

#include <stdatomic.h>
#include <sys/queue.h>

#include "client/limiter.h"

enum {
    /* After a stop, the requests in flight have this long to finish, since they are paid for. */
    TENON_SCHEDULER_GRACE_MS = 5000
};

/** Where the requests come from, and where the results go. A failure of a hook stops the run. */
typedef struct tenon_work {
    /* Give the next request, which the scheduler will free, and a tag for `done`. What the tag
     * points to can live in the request's arena. Leave `*out` NULL if there is nothing to start; it
     * is asked again after the next result, and the run ends when no request is in flight. */
    tenon_status (*next)(tenon_request **out, void **tag, void *data, tenon_error *err);
    /* Take a result. If it is NULL there is none, and `err` says why: give that status back to stop
     * the run, or TENON_OK to go on. It is not called for a request that was cancelled, or that the
     * scheduler never started. */
    tenon_status (*done)(const tenon_result *result, void *tag, void *data, tenon_error *err);
    /* Optional. Called about ten times a second. */
    tenon_status (*tick)(void *data, tenon_error *err);
    void *data;
} tenon_work;

/** The caller sets the first five members. A scheduler may run several times, under one spending
 * limit. While it runs, nothing else may call tenon_client_next() on its client. */
typedef struct tenon_scheduler {
    tenon_client *client;
    tenon_limiter limiter;      /* start it with TENON_LIMITER() */
    bool waits_out_rate_limits; /* as tenon_request_wait_out_rate_limits(), for every request */
    /* Optional. Called after each event and at least ten times a second, to show progress or stop.
     */
    void (*observe)(struct tenon_scheduler *scheduler, void *data);
    void *observer_data;

    double cost_usd;   /* of the results so far */
    bool cost_unknown; /* some call's cost is missing from `cost_usd` */
    bool out_of_money; /* the spending limit stopped the last run */
    bool stopping;
    size_t running;
    atomic_size_t rate_limited; /* how many of the running requests are waiting out a rate limit */

    LIST_HEAD(, tenon_scheduler_task) tasks;
    int64_t cancel_at_ms;
} tenon_scheduler;

/** Run until the work is done, or stopped. Gives the first failure of a hook. */
tenon_status tenon_scheduler_run(tenon_scheduler *scheduler, const tenon_work *work,
                                 tenon_error *err);

/** From a hook: start nothing more, and cancel whatever is still in flight after `grace_ms`. */
void tenon_scheduler_stop(tenon_scheduler *scheduler, int64_t grace_ms);

#endif
