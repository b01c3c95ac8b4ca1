/* Runs many requests on a client, a few at once, and hands each result back on the calling thread.
 * Batches, contract tests and code review all use it. A request's documents are converted on a
 * thread of their own, so that a slow converter holds up no other request. */
#ifndef TENON_BATCH_SCHEDULER_H
#define TENON_BATCH_SCHEDULER_H

#include <stdatomic.h>
#include <sys/queue.h>

#include "client/limiter.h"
#include "net/flag.h"

enum {
    /* After a stop, the requests in flight have this long to finish, since they are paid for. */
    TENON_SCHEDULER_GRACE_MS = 5000,
    /* The longest that a run may wait on its descriptor. */
    TENON_SCHEDULER_TICK_MS = 100,
};

/** A request from when `next` gave it until `done` has returned. It lives in the request's arena.
 * Only the first four members are for others to read. */
typedef struct tenon_scheduler_task {
    LIST_ENTRY(tenon_scheduler_task) link;
    tenon_request *request;
    tenon_task *task; /* NULL until it is submitted */
    void *tag;

    struct tenon_scheduler *scheduler;
    enum {
        TENON_TASK_UNCONVERTED,
        TENON_TASK_CONVERTING,
        TENON_TASK_CONVERTED,
        TENON_TASK_SUBMITTED,
    } stage;
    pthread_t converter;
    tenon_error *fault; /* of its conversion */
    bool rate_limited;  /* only the client's thread uses it, until the task is finished */

    /* Under the scheduler's lock. */
    TAILQ_ENTRY(tenon_scheduler_task) posted;
    bool is_posted;
    bool stage_ended;
    size_t rule; /* that waits for a verdict on `output` */
    char *output;
} tenon_scheduler_task;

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

/** The caller sets the members down to `observer_data`. A scheduler may run several times, under
 * one spending limit. */
typedef struct tenon_scheduler {
    tenon_client *client;
    tenon_limiter limiter;      /* start it with TENON_LIMITER() */
    bool waits_out_rate_limits; /* as tenon_request_wait_out_rate_limits(), for every request */
    /* Optional. Called after each event and at least ten times a second, to show progress or stop.
     */
    void (*observe)(struct tenon_scheduler *scheduler, void *data);
    /* Optional. Called on the scheduler's thread in place of each deferred rule's callback. The
     * wait for tenon_task_answer() does not count against the request's deadline. */
    void (*check)(const tenon_scheduler_task *task, size_t rule, const char *output, void *data);
    void *observer_data;

    double cost_usd;   /* of the results so far */
    bool cost_unknown; /* some call's cost is missing from `cost_usd` */
    bool out_of_money; /* the spending limit stopped the last run */
    bool stopping;
    bool has_work; /* `next` has not said otherwise since the last result; a caller may set it */
    size_t running;
    atomic_size_t rate_limited; /* how many of the running requests are waiting out a rate limit */
    LIST_HEAD(, tenon_scheduler_task) tasks;
    tenon_flag ready; /* raised while there is something to collect */

    tenon_work work;
    tenon_error failure; /* the first */
    size_t unsubmitted;
    size_t converting;
    int64_t cancel_at_ms;
    int64_t next_tick_ms;
    tenon_flag stop_converters;
    pthread_mutex_t lock; /* over `ready` and `inbox` */
    TAILQ_HEAD(, tenon_scheduler_task) inbox;
} tenon_scheduler;

/** Run until the work is done, or stopped. Gives the first failure of a hook. */
tenon_status tenon_scheduler_run(tenon_scheduler *scheduler, const tenon_work *work,
                                 tenon_error *err);

/** Start nothing more, and cancel whatever is still in flight after `grace_ms`. */
void tenon_scheduler_stop(tenon_scheduler *scheduler, int64_t grace_ms);

/* The steps of a run, for a caller with a loop of its own. Only the last one waits. */

/** If this succeeds, tenon_scheduler_end() must follow. */
tenon_status tenon_scheduler_begin(tenon_scheduler *scheduler, const tenon_work *work,
                                   tenon_error *err);

/** Ask the work for a request. False if this is not the time for one. */
bool tenon_scheduler_start(tenon_scheduler *scheduler);

/** Hand over one result or one rule's check, or go on with one converted request. False if there is
 * none. */
bool tenon_scheduler_collect(tenon_scheduler *scheduler);

/** Call it at least every TENON_SCHEDULER_TICK_MS. */
void tenon_scheduler_tick(tenon_scheduler *scheduler);

bool tenon_scheduler_is_done(tenon_scheduler *scheduler);

/** Cancel what is in flight, and give the first failure of a hook. */
tenon_status tenon_scheduler_end(tenon_scheduler *scheduler, tenon_error *err);

#endif
