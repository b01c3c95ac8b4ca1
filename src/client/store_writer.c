#include "client/store_writer.h"

#include <pthread.h>
#include <stdlib.h>

#include <event2/event.h>

#include "base/spares.h"
#include "net/flag.h"
#include "telemetry/log_file.h"

enum {
    OPS_AT_ONCE = 8192
};

struct tenon_store_writer {
    const tenon_config *config;
    tenon_notices *notices;
    tenon_store_worker *worker;
    struct event *watch;
    bool failing;

    pthread_mutex_t lock; /* over the flag */
    tenon_flag finished;
};

static void set_finished(tenon_store_writer *store_writer, bool raised)
{
    pthread_mutex_lock(&store_writer->lock);
    tenon_flag_set(&store_writer->finished, raised);
    pthread_mutex_unlock(&store_writer->lock);
}

static void wake(void *store_writer)
{
    set_finished(store_writer, true);
}

static void on_finished(evutil_socket_t unused, short events, void *data)
{
    (void)unused;
    (void)events;
    tenon_store_writer *store_writer = data;
    set_finished(store_writer, false);
    tenon_store_worker_collect(store_writer->worker);
}

static tenon_status start(tenon_store_writer *store_writer, struct event_base *base,
                          tenon_error *err)
{
    const tenon_store_worker_options options = {
        .store = {store_writer->config->store, store_writer->config->store_wait_ms},
        .capacity = OPS_AT_ONCE,
        .wake = wake,
        .data = store_writer,
    };
    tenon_status status = tenon_flag_open(&store_writer->finished, err);
    if (status != TENON_OK)
        return status;
    store_writer->watch = event_new(base, store_writer->finished.read_end, EV_READ | EV_PERSIST,
                                    on_finished, store_writer);
    if (!store_writer->watch || event_add(store_writer->watch, NULL) != 0)
        return tenon_fail_nomem(err);
    return tenon_store_worker_start(&store_writer->worker, &options, err);
}

static tenon_status create(tenon_store_writer **out, struct event_base *base,
                           const tenon_config *config, tenon_notices *notices, tenon_error *err)
{
    *out = NULL;
    tenon_store_writer *store_writer = malloc(sizeof *store_writer);
    if (!store_writer)
        return tenon_fail_nomem(err);
    *store_writer = (tenon_store_writer){.config = config,
                                         .notices = notices,
                                         .lock = PTHREAD_MUTEX_INITIALIZER,
                                         .finished = TENON_FLAG_INIT};
    tenon_status status = start(store_writer, base, err);
    if (status == TENON_OK)
        *out = store_writer;
    else
        tenon_store_writer_free(store_writer);
    return status;
}

tenon_status tenon_store_writer_new(tenon_store_writer **out, struct event_base *base,
                                    const tenon_config *config, tenon_notices *notices,
                                    tenon_error *err)
{
    *out = NULL;
    return config->store || config->telemetry.log_path ? create(out, base, config, notices, err)
                                                       : TENON_OK;
}

tenon_status tenon_store_writer_new_bare(tenon_store_writer **out, struct event_base *base,
                                         tenon_error *err)
{
    static const tenon_config no_store;
    return create(out, base, &no_store, NULL, err);
}

void tenon_store_writer_free(tenon_store_writer *store_writer)
{
    if (!store_writer)
        return;
    tenon_store_worker_stop(store_writer->worker);
    if (store_writer->watch)
        event_free(store_writer->watch);
    tenon_flag_close(&store_writer->finished);
    pthread_mutex_destroy(&store_writer->lock);
    free(store_writer);
}

tenon_store_worker *tenon_store_writer_worker(const tenon_store_writer *store_writer)
{
    return store_writer->worker;
}

tenon_store_op *tenon_store_op_new(void)
{
    return tenon_calloc(1, sizeof(tenon_store_op));
}

static tenon_status look_up(tenon_store_job *job, tenon_store *store, tenon_error *err)
{
    tenon_store_op *op = job->data;
    return tenon_cache_get(&op->entry, &op->arena, store, op->entry.time, err);
}

static tenon_status write_all(tenon_store_job *job, tenon_store *store, tenon_error *err)
{
    const tenon_store_op *op = job->data;
    tenon_status status = tenon_log_append(store, &op->row, err);
    if (status == TENON_OK && op->queued.id)
        status = tenon_queue_add(store, &op->queued, err);
    if (status == TENON_OK && op->entry.key)
        status = tenon_cache_put(store, &op->entry, err);
    return status;
}

static void write_line(tenon_store_job *job)
{
    tenon_store_op *op = job->data;
    if (job->status != TENON_OK)
        op->row.review_id = NULL;
    (void)tenon_log_file_append(op->store_writer->config->telemetry.log_path, &op->row,
                                &op->file_error);
}

/* A request that waits for its row says so itself, in its warnings. */
static void count_row(tenon_store_writer *store_writer, const tenon_store_op *op)
{
    tenon_notices *notices = store_writer->notices;
    const tenon_error *cause = op->job.status != TENON_OK ? &op->job.error : &op->file_error;
    bool dropped = cause->status != TENON_OK;
    notices->rows_dropped += dropped;
    notices->store_failed |= op->job.status == TENON_ERR_STORE;
    if (dropped && !op->done && !store_writer->failing && notices->tell) {
        tenon_error notice;
        tenon_error_set(&notice, cause->status, "requests are not being logged: %s",
                        cause->message);
        notices->tell(notices->data, notice.message);
    }
    store_writer->failing = dropped;
}

static void finish_op(tenon_store_job *job)
{
    tenon_store_op *op = job->data;
    if (job->writes)
        count_row(op->store_writer, op);
    if (op->done)
        op->done(op->data, op);
    tenon_arena_release(&op->arena);
    tenon_free(op);
}

tenon_status tenon_store_writer_send(tenon_store_writer *store_writer, tenon_store_op *op,
                                     tenon_error *err)
{
    tenon_store_job *job = &op->job;
    bool writes = op->row.id != NULL;
    op->store_writer = store_writer;
    *job = (tenon_store_job){
        .after = writes && store_writer->config->telemetry.log_path ? write_line : NULL,
        .done = finish_op,
        .data = op,
        .writes = writes,
        .can_wait = !op->done && !op->entry.key,
        .durability = op->queued.id ? TENON_SURVIVES_POWER_LOSS : TENON_SURVIVES_KILL,
    };
    if (store_writer->config->store)
        job->run = writes ? write_all : look_up;
    job->status = tenon_arena_check(&op->arena, &job->error);
    if (job->status == TENON_OK && tenon_store_worker_submit(store_writer->worker, job))
        return TENON_OK;
    tenon_status status = job->status;
    tenon_error_set(err, status, "%s", job->error.message);
    op->done = NULL;
    finish_op(job);
    return status;
}
