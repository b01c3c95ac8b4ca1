/* The store on a thread of its own, behind a bounded queue, so that an event loop never waits for
 * a disk or a lock. Jobs that arrive together share one commit. */
#ifndef TENON_STORE_WORKER_H
#define TENON_STORE_WORKER_H

#include "store/store.h"

typedef struct tenon_store_worker tenon_store_worker;

/** The caller owns it, and leaves it and what it points to alone from submission until `done`. */
typedef struct tenon_store_job {
    /* On the worker's thread, and only if the store opens; NULL asks for nothing of the store. A
     * write runs again if its commit is rolled back, so it must have no other effect. */
    tenon_status (*run)(struct tenon_store_job *job, tenon_store *store, tenon_error *err);
    /* Optional. On the worker's thread, once, when `status` is final: for other blocking work. */
    void (*after)(struct tenon_store_job *job);
    /* On the thread that collects. With TENON_OK, a write has been committed. */
    void (*done)(struct tenon_store_job *job);
    void *data;
    bool writes;
    bool can_wait; /* a few milliseconds, for others to share its commit */
    tenon_durability durability;

    tenon_status status;
    tenon_error error;
    int64_t deadline_ms; /* when it stops waiting for a lock: wait_ms after its submission */
    struct tenon_store_job *next;
} tenon_store_job;

typedef struct tenon_store_worker_options {
    tenon_store_options store; /* its location must outlive the worker */
    size_t capacity;           /* jobs submitted and not yet collected */
    /* Called on the worker's thread when there is something to collect. */
    void (*wake)(void *data);
    void *data;
} tenon_store_worker_options;

/** The thread opens the store at once, and again for later jobs while that fails. */
tenon_status tenon_store_worker_start(tenon_store_worker **out,
                                      const tenon_store_worker_options *options, tenon_error *err);

/** Never blocks. False when the queue is full: `status` and `error` say so, and no hook runs. */
bool tenon_store_worker_submit(tenon_store_worker *worker, tenon_store_job *job);

/** Call `done` for each finished job, in the order in which they finished. */
void tenon_store_worker_collect(tenon_store_worker *worker);

/** Finish and collect every job, including those that `done` submits. */
void tenon_store_worker_drain(tenon_store_worker *worker);

/** Drain, close the store and free the worker. NULL is allowed. */
void tenon_store_worker_stop(tenon_store_worker *worker);

#endif
