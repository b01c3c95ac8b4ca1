#include "store/worker.h"

#include <stdlib.h>
#include <time.h>

#include "base/thread.h"
#include "net/clock.h"
#include "store/driver.h"

/* A job waits for a lock until wait_ms after it was submitted, whatever was ahead of it. Once a
 * lock has outlasted such a wait, only durable writes wait that long again, and the others wait
 * this long: a store that stays locked must not add seconds to every request. */
enum {
    SHORT_WAIT_MS = 20
};

/* For the same reason, when it was slow to find that the store is unreachable, only durable writes
 * try it for a while. */
enum {
    SLOW_FAILURE_MS = 1000,
    OUTAGE_MS = 10000,
};

/* How long jobs that nobody waits for are held, so that they share a commit. */
enum {
    GROUP_COMMIT_MS = 20
};

typedef struct job_list {
    tenon_store_job *first;
    tenon_store_job *last;
} job_list;

struct tenon_store_worker {
    tenon_store_worker_options options;
    pthread_t thread;
    tenon_store *store; /* only the thread uses this and the next three */
    bool open_failed;
    int64_t outage_ends_ms;
    tenon_error outage;

    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t submitted;
    pthread_cond_t progressed;
    job_list waiting;
    job_list finished;
    size_t outstanding;
    bool urgent; /* somebody waits for a job in `waiting` */
    bool stopping;
};

static void append(job_list *list, job_list more)
{
    if (!more.first)
        return;
    *(list->last ? &list->last->next : &list->first) = more.first;
    list->last = more.last;
}

/* How long to wait for a lock now, for work that should be over at `deadline_ms`. */
static int64_t lock_wait(const tenon_store_worker *worker, int64_t deadline_ms, bool durable)
{
    int64_t most_ms = worker->options.store.wait_ms;
    int64_t least_ms = most_ms < SHORT_WAIT_MS ? most_ms : SHORT_WAIT_MS;
    int64_t left_ms = deadline_ms - tenon_clock_steady_ms();
    bool failed_before = worker->store ? worker->store->locked : worker->open_failed;
    return (failed_before && !durable) || left_ms < least_ms ? least_ms : left_ms;
}

static tenon_status open_store(tenon_store_worker *worker, int64_t deadline_ms, bool durable,
                               tenon_error *err)
{
    tenon_store_options options = worker->options.store;
    options.wait_ms = lock_wait(worker, deadline_ms, durable);
    if (!worker->store) {
        tenon_status status = tenon_store_open(&worker->store, &options, err);
        worker->open_failed = status != TENON_OK;
        if (status != TENON_OK)
            return status;
        /* Opening may have used some of the wait. */
        options.wait_ms = lock_wait(worker, deadline_ms, durable);
    }
    worker->store->wait_ms = options.wait_ms;
    return TENON_OK;
}

static bool is_write(const tenon_store_job *job)
{
    return job->run && job->writes;
}

/* Run the writes from `first` up to `end` in one transaction, and give each its status. Gives
 * false if they should be tried again, because the connection was lost or because one of several
 * jobs may have made them all fail. */
static bool commit_together(tenon_store *store, tenon_store_job *first, const tenon_store_job *end,
                            tenon_durability durability)
{
    tenon_error error = {0};
    size_t count = 0;
    tenon_status status = tenon_store_begin(store, durability, &error);
    bool began = status == TENON_OK;
    for (tenon_store_job *job = first; job != end && status == TENON_OK; job = job->next) {
        if (is_write(job))
            status = job->run(job, store, &error);
    }
    if (began)
        status = tenon_store_end(store, status, &error);
    for (tenon_store_job *job = first; job != end; job = job->next) {
        if (is_write(job)) {
            count++;
            job->status = status;
            if (status != TENON_OK)
                job->error = error;
        }
    }
    return status == TENON_OK || !began || store->locked || (count == 1 && !store->interrupted);
}

static void run_writes(tenon_store *store, tenon_store_job *jobs, tenon_durability durability)
{
    if (commit_together(store, jobs, NULL, durability))
        return;
    if (store->interrupted) {
        commit_together(store, jobs, NULL, durability);
        return;
    }
    for (tenon_store_job *job = jobs; job; job = job->next) {
        if (is_write(job))
            commit_together(store, job, job->next, job->durability);
    }
}

static void note_outage(tenon_store_worker *worker, const tenon_store_job *jobs, int64_t started_ms)
{
    int64_t now_ms = tenon_clock_steady_ms();
    if (now_ms - started_ms < SLOW_FAILURE_MS || (worker->store && !worker->store->interrupted))
        return;
    for (const tenon_store_job *job = jobs; job; job = job->next) {
        if (job->status != TENON_OK) {
            worker->outage = job->error;
            worker->outage_ends_ms = now_ms + OUTAGE_MS;
        }
    }
}

static void run_jobs(tenon_store_worker *worker, tenon_store_job *jobs)
{
    int64_t deadline_ms = jobs->deadline_ms; /* the first job's is the earliest */
    bool writes = false;
    tenon_durability durability = TENON_SURVIVES_KILL;
    for (const tenon_store_job *job = jobs; job; job = job->next) {
        writes |= is_write(job);
        if (is_write(job) && job->durability > durability)
            durability = job->durability;
    }
    tenon_error error = {0};
    bool durable = durability == TENON_SURVIVES_POWER_LOSS;
    int64_t started_ms = tenon_clock_steady_ms();
    bool skipped = !durable && started_ms < worker->outage_ends_ms;
    tenon_status opened = skipped
                              ? tenon_fail(&error, TENON_ERR_STORE, "%s", worker->outage.message)
                              : open_store(worker, deadline_ms, durable, &error);
    if (opened == TENON_OK && writes)
        run_writes(worker->store, jobs, durability);
    for (tenon_store_job *job = jobs; job; job = job->next) {
        if (job->run && opened != TENON_OK) {
            job->status = opened;
            job->error = error;
        } else if (job->run && !job->writes) {
            job->status = job->run(job, worker->store, &job->error);
        }
    }
    if (!durable && !skipped)
        note_outage(worker, jobs, started_ms);
}

/* If the jobs failed because the first one's time ran out, the durable writes that still have time
 * go to `again`. The rest are final, and go to `finished`. */
static void split_off_retries(job_list *finished, job_list *again, tenon_store_job *jobs)
{
    int64_t now_ms = tenon_clock_steady_ms();
    bool timed_out = now_ms + SHORT_WAIT_MS >= jobs->deadline_ms;
    for (tenon_store_job *job = jobs, *next; job; job = next) {
        bool retry = timed_out && job->status != TENON_OK && is_write(job) &&
                     job->durability == TENON_SURVIVES_POWER_LOSS &&
                     now_ms + SHORT_WAIT_MS < job->deadline_ms;
        next = job->next;
        job->next = NULL;
        if (!retry && job->after)
            job->after(job);
        append(retry ? again : finished, (job_list){job, job});
    }
}

/* A timed wait on the wall clock would last as much longer as that clock was set back. Only macOS
 * offers no other. */
#ifdef __APPLE__
#define WAIT_CLOCK_MS() tenon_clock_unix_ms()
#define pthread_condattr_setclock(attributes, clock) 0
#else
#define WAIT_CLOCK_MS() tenon_clock_steady_ms()
#endif

static bool init_with_steady_clock(pthread_cond_t *condition)
{
    pthread_condattr_t attributes;
    if (pthread_condattr_init(&attributes) != 0)
        return false;
    bool done = pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC) == 0 &&
                pthread_cond_init(condition, &attributes) == 0;
    pthread_condattr_destroy(&attributes);
    return done;
}

/* Called with the lock held. One commit costs more than several rows do. */
static void wait_for_more_jobs(tenon_store_worker *worker)
{
    struct timeval until = tenon_clock_interval(WAIT_CLOCK_MS() + GROUP_COMMIT_MS);
    const struct timespec deadline = {until.tv_sec, until.tv_usec * 1000L};
    if (!worker->urgent)
        pthread_cond_timedwait(&worker->submitted, &worker->lock, &deadline);
    worker->urgent = false;
}

static void *work(void *data)
{
    tenon_store_worker *worker = data;
    /* The store is opened while the first request is on the network. */
    open_store(worker, tenon_clock_steady_ms() + worker->options.store.wait_ms, true, NULL);
    pthread_mutex_lock(&worker->lock);
    while (worker->waiting.first || !worker->stopping) {
        if (!worker->waiting.first) {
            pthread_cond_wait(&worker->submitted, &worker->lock);
            continue;
        }
        wait_for_more_jobs(worker);
        tenon_store_job *jobs = worker->waiting.first;
        job_list finished = {0};
        job_list again = {0};
        worker->waiting = (job_list){0};
        pthread_mutex_unlock(&worker->lock);
        run_jobs(worker, jobs);
        split_off_retries(&finished, &again, jobs);

        pthread_mutex_lock(&worker->lock);
        worker->urgent |= again.first != NULL;
        append(&again, worker->waiting);
        worker->waiting = again;
        append(&worker->finished, finished);
        pthread_cond_signal(&worker->progressed);
        pthread_mutex_unlock(&worker->lock);
        worker->options.wake(worker->options.data);
        pthread_mutex_lock(&worker->lock);
    }
    pthread_mutex_unlock(&worker->lock);
    tenon_store_close(worker->store);
    return NULL;
}

tenon_status tenon_store_worker_start(tenon_store_worker **out,
                                      const tenon_store_worker_options *options, tenon_error *err)
{
    tenon_store_worker *worker = malloc(sizeof *worker);
    *out = NULL;
    if (!worker)
        return tenon_fail_nomem(err);
    *worker = (tenon_store_worker){
        .options = *options,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .progressed = PTHREAD_COND_INITIALIZER,
    };
    tenon_status status = init_with_steady_clock(&worker->submitted)
                              ? tenon_thread_start(&worker->thread, work, worker, err)
                              : tenon_fail_nomem(err);
    if (status == TENON_OK)
        *out = worker;
    else
        free(worker);
    return status;
}

bool tenon_store_worker_submit(tenon_store_worker *worker, tenon_store_job *job)
{
    job->status = TENON_OK;
    job->next = NULL;
    pthread_mutex_lock(&worker->lock);
    job->deadline_ms = tenon_clock_steady_ms() + worker->options.store.wait_ms;
    bool accepted = worker->outstanding < worker->options.capacity;
    if (accepted) {
        worker->outstanding++;
        worker->urgent |= !job->can_wait;
        if (worker->urgent || !worker->waiting.first)
            pthread_cond_signal(&worker->submitted);
        append(&worker->waiting, (job_list){job, job});
    }
    pthread_mutex_unlock(&worker->lock);
    if (!accepted)
        job->status = tenon_fail(&job->error, TENON_ERR_STORE,
                                 "the store is too slow: %zu jobs are already waiting for it",
                                 worker->options.capacity);
    return accepted;
}

void tenon_store_worker_collect(tenon_store_worker *worker)
{
    pthread_mutex_lock(&worker->lock);
    tenon_store_job *job = worker->finished.first;
    worker->finished = (job_list){0};
    for (const tenon_store_job *counted = job; counted; counted = counted->next)
        worker->outstanding--;
    pthread_mutex_unlock(&worker->lock);
    while (job) {
        tenon_store_job *next = job->next;
        job->done(job);
        job = next;
    }
}

void tenon_store_worker_drain(tenon_store_worker *worker)
{
    for (bool busy = true; busy;) {
        pthread_mutex_lock(&worker->lock);
        while (worker->outstanding > 0 && !worker->finished.first)
            pthread_cond_wait(&worker->progressed, &worker->lock);
        busy = worker->outstanding > 0;
        pthread_mutex_unlock(&worker->lock);
        tenon_store_worker_collect(worker);
    }
}

void tenon_store_worker_stop(tenon_store_worker *worker)
{
    if (!worker)
        return;
    tenon_store_worker_drain(worker);
    pthread_mutex_lock(&worker->lock);
    worker->stopping = true;
    pthread_cond_signal(&worker->submitted);
    pthread_mutex_unlock(&worker->lock);
    pthread_join(worker->thread, NULL);
    pthread_cond_destroy(&worker->submitted);
    pthread_cond_destroy(&worker->progressed);
    pthread_mutex_destroy(&worker->lock);
    free(worker);
}
