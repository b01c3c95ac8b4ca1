#include "client/keeper.h"

#include <pthread.h>
#include <stdlib.h>

#include <event2/event.h>

#include "net/flag.h"
#include "telemetry/log_file.h"

enum {
    ERRANDS_AT_ONCE = 8192
};

struct tenon_keeper {
    const tenon_config *config;
    tenon_notices *notices;
    tenon_store_worker *worker;
    struct event *watch;
    bool failing;

    pthread_mutex_t lock; /* over the flag */
    tenon_flag finished;
};

static void set_finished(tenon_keeper *keeper, bool raised)
{
    pthread_mutex_lock(&keeper->lock);
    tenon_flag_set(&keeper->finished, raised);
    pthread_mutex_unlock(&keeper->lock);
}

static void wake(void *keeper)
{
    set_finished(keeper, true);
}

static void on_finished(evutil_socket_t unused, short events, void *data)
{
    (void)unused;
    (void)events;
    tenon_keeper *keeper = data;
    set_finished(keeper, false);
    tenon_store_worker_collect(keeper->worker);
}

static tenon_status start(tenon_keeper *keeper, struct event_base *base, tenon_error *err)
{
    const tenon_store_worker_options options = {
        .store = {keeper->config->store, keeper->config->store_wait_ms},
        .capacity = ERRANDS_AT_ONCE,
        .wake = wake,
        .data = keeper,
    };
    tenon_status status = tenon_flag_open(&keeper->finished, err);
    if (status != TENON_OK)
        return status;
    keeper->watch =
        event_new(base, keeper->finished.read_end, EV_READ | EV_PERSIST, on_finished, keeper);
    if (!keeper->watch || event_add(keeper->watch, NULL) != 0)
        return tenon_fail_nomem(err);
    return tenon_store_worker_start(&keeper->worker, &options, err);
}

tenon_status tenon_keeper_new(tenon_keeper **out, struct event_base *base,
                              const tenon_config *config, tenon_notices *notices, tenon_error *err)
{
    *out = NULL;
    if (!config->store && !config->telemetry.log_path)
        return TENON_OK;
    tenon_keeper *keeper = malloc(sizeof *keeper);
    if (!keeper)
        return tenon_fail_nomem(err);
    *keeper = (tenon_keeper){.config = config,
                             .notices = notices,
                             .lock = PTHREAD_MUTEX_INITIALIZER,
                             .finished = TENON_FLAG_INIT};
    tenon_status status = start(keeper, base, err);
    if (status == TENON_OK)
        *out = keeper;
    else
        tenon_keeper_free(keeper);
    return status;
}

void tenon_keeper_free(tenon_keeper *keeper)
{
    if (!keeper)
        return;
    tenon_store_worker_stop(keeper->worker);
    if (keeper->watch)
        event_free(keeper->watch);
    tenon_flag_close(&keeper->finished);
    pthread_mutex_destroy(&keeper->lock);
    free(keeper);
}

tenon_store_worker *tenon_keeper_worker(const tenon_keeper *keeper)
{
    return keeper->worker;
}

tenon_errand *tenon_errand_new(void)
{
    return calloc(1, sizeof(tenon_errand));
}

static tenon_status look_up(tenon_store_job *job, tenon_store *store, tenon_error *err)
{
    tenon_errand *errand = job->data;
    return tenon_cache_get(&errand->entry, &errand->arena, store, errand->entry.time, err);
}

static tenon_status write_all(tenon_store_job *job, tenon_store *store, tenon_error *err)
{
    const tenon_errand *errand = job->data;
    tenon_status status = tenon_log_append(store, &errand->row, err);
    if (status == TENON_OK && errand->queued.id)
        status = tenon_queue_add(store, &errand->queued, err);
    if (status == TENON_OK && errand->entry.key)
        status = tenon_cache_put(store, &errand->entry, err);
    return status;
}

static void write_line(tenon_store_job *job)
{
    tenon_errand *errand = job->data;
    if (job->status != TENON_OK)
        errand->row.review_id = NULL;
    (void)tenon_log_file_append(errand->keeper->config->telemetry.log_path, &errand->row,
                                &errand->file_error);
}

/* A request that waits for its row says so itself, in its warnings. */
static void count_row(tenon_keeper *keeper, const tenon_errand *errand)
{
    tenon_notices *notices = keeper->notices;
    const tenon_error *cause =
        errand->job.status != TENON_OK ? &errand->job.error : &errand->file_error;
    bool dropped = cause->status != TENON_OK;
    notices->rows_dropped += dropped;
    if (dropped && !errand->done && !keeper->failing && notices->tell) {
        tenon_error notice;
        tenon_error_set(&notice, cause->status, "requests are not being logged: %s",
                        cause->message);
        notices->tell(notices->data, notice.message);
    }
    keeper->failing = dropped;
}

static void come_back(tenon_store_job *job)
{
    tenon_errand *errand = job->data;
    if (job->writes)
        count_row(errand->keeper, errand);
    if (errand->done)
        errand->done(errand->data, errand);
    tenon_arena_release(&errand->arena);
    free(errand);
}

tenon_status tenon_keeper_send(tenon_keeper *keeper, tenon_errand *errand, tenon_error *err)
{
    tenon_store_job *job = &errand->job;
    bool writes = errand->row.id != NULL;
    errand->keeper = keeper;
    *job = (tenon_store_job){
        .after = writes && keeper->config->telemetry.log_path ? write_line : NULL,
        .done = come_back,
        .data = errand,
        .writes = writes,
        .can_wait = !errand->done && !errand->entry.key,
        .durability = errand->queued.id ? TENON_SURVIVES_POWER_LOSS : TENON_SURVIVES_KILL,
    };
    if (keeper->config->store)
        job->run = writes ? write_all : look_up;
    job->status = tenon_arena_check(&errand->arena, &job->error);
    if (job->status == TENON_OK && tenon_store_worker_submit(keeper->worker, job))
        return TENON_OK;
    tenon_status status = job->status;
    tenon_error_set(err, status, "%s", job->error.message);
    errand->done = NULL;
    come_back(job);
    return status;
}
