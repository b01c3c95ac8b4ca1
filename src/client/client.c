#include "client/client.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/queue.h>

#include <event2/event.h>

#include "base/thread.h"
#include "client/conversion.h"
#include "client/job.h"
#include "client/limiter.h"
#include "net/flag.h"

TAILQ_HEAD(task_list, tenon_task);

struct tenon_task {
    TAILQ_ENTRY(tenon_task) unfinished;
    TAILQ_ENTRY(tenon_task) queued;
    struct task_list *queue; /* the inbox or the outbox, if it is in one */
    tenon_client *client;
    void *tag;
    bool announced;              /* it goes to the outbox when done */
    tenon_done_callback on_done; /* or NULL */
    bool has_turn;               /* see takes_turns() */
    bool started;
    bool cancelled;
    bool done;
    char *objection; /* a deferred rule's, on its way to the loop */
    pthread_cond_t became_done;
    tenon_result *result;
    tenon_error error;
    tenon_limiter *limiter; /* that counts it as running, or NULL */
    double reserved_usd;
    tenon_arena converted; /* holds a copy of its request, if that has files */

    tenon_job *job; /* the loop's alone, once the task is submitted */
};

struct tenon_client {
    tenon_config *config;
    struct event_base *base;
    struct event *inbox_watch;
    tenon_engine *engine;
    pthread_t thread;
    bool has_thread;

    pthread_mutex_t lock; /* over what follows, and over the tasks */
    struct task_list tasks;
    struct task_list inbox; /* to be started, answered or cancelled */
    struct task_list outbox;
    tenon_flag inbox_flag;
    tenon_flag outbox_flag;
    bool stopping;
};

/* With the lock held. `queue` may be NULL. */
static void move_to(tenon_task *task, struct task_list *queue)
{
    tenon_client *client = task->client;
    if (task->queue)
        TAILQ_REMOVE(task->queue, task, queued);
    if (queue)
        TAILQ_INSERT_TAIL(queue, task, queued);
    task->queue = queue;
    tenon_flag_set(&client->inbox_flag, client->stopping || !TAILQ_EMPTY(&client->inbox));
    tenon_flag_set(&client->outbox_flag, !TAILQ_EMPTY(&client->outbox));
}

/* With the lock held. A fake model's replies come in order, so the requests of a batch take turns.
 */
static bool takes_turns(const tenon_task *task)
{
    return task->limiter && task->client->config->fake.reply;
}

static void start_next_in_turn(tenon_client *client, const tenon_limiter *limiter)
{
    tenon_task *next = TAILQ_FIRST(&client->tasks);
    while (next && (next->limiter != limiter || next->done))
        next = TAILQ_NEXT(next, unfinished);
    if (next && !next->has_turn) {
        next->has_turn = true;
        if (!next->cancelled)
            move_to(next, &client->inbox);
    }
}

static void complete(void *data, tenon_result *result, const tenon_error *error)
{
    tenon_task *task = data;
    tenon_client *client = task->client;
    tenon_done_callback on_done = task->on_done;
    tenon_job_free(task->job);
    task->job = NULL;
    pthread_mutex_lock(&client->lock);
    task->result = result;
    if (!result)
        task->error = *error;
    task->done = true;
    move_to(task, task->announced ? &client->outbox : NULL);
    if (takes_turns(task))
        start_next_in_turn(client, task->limiter);
    pthread_cond_signal(&task->became_done);
    pthread_mutex_unlock(&client->lock);
    if (on_done)
        on_done(task);
}

/* One task a turn, so that a flood of submissions cannot starve the replies. */
static void on_inbox(evutil_socket_t unused, short events, void *data)
{
    (void)unused;
    (void)events;
    tenon_client *client = data;
    pthread_mutex_lock(&client->lock);
    bool stopping = client->stopping;
    tenon_task *task = stopping ? NULL : TAILQ_FIRST(&client->inbox);
    bool cancelled = task && task->cancelled;
    char *objection = task ? task->objection : NULL;
    if (task) {
        task->objection = NULL;
        move_to(task, NULL);
    }
    pthread_mutex_unlock(&client->lock);
    if (stopping) {
        event_base_loopbreak(client->base);
    } else if (cancelled) {
        complete(
            task, NULL,
            &(tenon_error){.status = TENON_ERR_CANCELLED, .message = "the request was cancelled"});
    } else if (task && task->started) {
        tenon_job_answer(task->job, objection);
    } else if (task) {
        task->started = true;
        tenon_job_start(task->job, complete, task);
    }
    free(objection);
}

static void *run_loop(void *data)
{
    event_base_dispatch(((tenon_client *)data)->base);
    return NULL;
}

static tenon_status open_loop(tenon_client *client, tenon_error *err)
{
    tenon_status status = tenon_flag_open(&client->inbox_flag, err);
    if (status == TENON_OK)
        status = tenon_flag_open(&client->outbox_flag, err);
    if (status != TENON_OK)
        return status;
    client->base = event_base_new();
    if (client->base)
        client->inbox_watch = event_new(client->base, client->inbox_flag.read_end,
                                        EV_READ | EV_PERSIST, on_inbox, client);
    if (!client->inbox_watch || event_add(client->inbox_watch, NULL) != 0)
        return tenon_fail(err, TENON_ERR_IO, "cannot start an event loop");
    return tenon_engine_new(&client->engine, client->base, client->config, err);
}

tenon_status tenon_client_new(tenon_client **out, const char *config_path, tenon_error *err)
{
    return tenon_client_new_fake(out, config_path, NULL, NULL, err);
}

/* Without `reply`, it is a real client. */
tenon_status tenon_client_new_fake(tenon_client **out, const char *config_path,
                                   tenon_fake_callback reply, void *data, tenon_error *err)
{
    *out = NULL;
    tenon_client *client = calloc(1, sizeof *client);
    if (!client)
        return tenon_fail_nomem(err);
    pthread_mutex_init(&client->lock, NULL);
    TAILQ_INIT(&client->tasks);
    TAILQ_INIT(&client->inbox);
    TAILQ_INIT(&client->outbox);
    client->inbox_flag = client->outbox_flag = TENON_FLAG_INIT;
    tenon_status status =
        tenon_config_load_with(&client->config, config_path, (tenon_fake){reply, data}, err);
    if (status == TENON_OK)
        status = open_loop(client, err);
    if (status == TENON_OK)
        status = tenon_thread_start(&client->thread, run_loop, client, err);
    client->has_thread = status == TENON_OK;
    if (status == TENON_OK)
        *out = client;
    else
        tenon_client_free(client);
    return status;
}

const tenon_config *tenon_client_config(const tenon_client *client)
{
    return client->config;
}

void tenon_client_on_notice(tenon_client *client, void (*tell)(void *data, const char *message),
                            void *data)
{
    client->engine->notices.tell = tell;
    client->engine->notices.data = data;
}

void tenon_client_notify(const tenon_client *client, const char *message)
{
    const tenon_notices *notices = &client->engine->notices;
    if (notices->tell)
        notices->tell(notices->data, message);
}

tenon_status tenon_client_plan(tenon_plan *out, tenon_arena *arena, tenon_client *client,
                               const tenon_request *request, tenon_error *err)
{
    tenon_router *router = client->engine->router;
    tenon_status status = tenon_request_convert_copy(&request, arena, router, err);
    return status == TENON_OK ? tenon_plan_request(out, arena, router, request, err) : status;
}

tenon_status tenon_client_convert(tenon_client *client, tenon_request *request, tenon_error *err)
{
    return tenon_request_convert(request, &request->arena, client->engine->router, err);
}

tenon_status tenon_client_plan_models(tenon_plan *out, tenon_arena *arena, tenon_client *client,
                                      const tenon_request *request, tenon_error *err)
{
    return tenon_plan_models(out, arena, client->engine->router, request, err);
}

static void leave_limiter(tenon_task *task)
{
    if (task->limiter)
        tenon_limiter_leave(task->limiter, task->reserved_usd, task->result);
    task->limiter = NULL;
}

static void free_task(tenon_task *task)
{
    leave_limiter(task);
    tenon_job_free(task->job);
    tenon_result_release(task->result);
    tenon_arena_release(&task->converted);
    pthread_cond_destroy(&task->became_done);
    free(task->objection);
    free(task);
}

static tenon_status submit(tenon_task **out, tenon_client *client, const tenon_request *request,
                           void *tag, bool announced, tenon_done_callback on_done, tenon_error *err)
{
    *out = NULL;
    tenon_task *task = calloc(1, sizeof *task);
    if (!task)
        return tenon_fail_nomem(err);
    task->client = client;
    task->tag = tag;
    task->announced = announced;
    task->on_done = on_done;
    pthread_cond_init(&task->became_done, NULL);
    tenon_status status =
        tenon_request_convert_copy(&request, &task->converted, client->engine->router, err);
    if (status == TENON_OK)
        status = tenon_job_new(&task->job, client->engine, request, err);
    if (status == TENON_OK && request->limiter)
        status = tenon_limiter_enter(&task->reserved_usd, request->limiter, client, request, err);
    if (status != TENON_OK) {
        free_task(task);
        return status;
    }
    task->limiter = request->limiter;
    *out = task;
    pthread_mutex_lock(&client->lock);
    TAILQ_INSERT_TAIL(&client->tasks, task, unfinished);
    if (takes_turns(task))
        start_next_in_turn(client, task->limiter);
    else
        move_to(task, &client->inbox);
    pthread_mutex_unlock(&client->lock);
    return TENON_OK;
}

tenon_status tenon_client_submit(tenon_task **out, tenon_client *client,
                                 const tenon_request *request, void *tag, tenon_error *err)
{
    return submit(out, client, request, tag, true, NULL, err);
}

tenon_status tenon_client_start(tenon_task **out, tenon_client *client,
                                const tenon_request *request, tenon_done_callback callback,
                                void *tag, tenon_error *err)
{
    return submit(out, client, request, tag, false, callback, err);
}

tenon_status tenon_client_run(tenon_result **out, tenon_client *client,
                              const tenon_request *request, tenon_error *err)
{
    tenon_task *task;
    *out = NULL;
    for (size_t i = 0; i < request->callbacks.count; i++) {
        if (request->callbacks.items[i].flags & TENON_RULE_DEFERRED)
            return tenon_fail(err, TENON_ERR_USAGE, "rule %s is deferred, so it needs a task",
                              request->callbacks.items[i].name);
    }
    tenon_status status = submit(&task, client, request, NULL, false, NULL, err);
    return status == TENON_OK ? tenon_task_finish(out, task, err) : status;
}

int tenon_client_descriptor(const tenon_client *client)
{
    return client->outbox_flag.read_end;
}

tenon_task *tenon_client_next(tenon_client *client)
{
    pthread_mutex_lock(&client->lock);
    tenon_task *task = TAILQ_FIRST(&client->outbox);
    if (task)
        move_to(task, NULL);
    pthread_mutex_unlock(&client->lock);
    return task;
}

void *tenon_task_tag(const tenon_task *task)
{
    return task->tag;
}

tenon_status tenon_task_answer(tenon_task *task, const char *objection, tenon_error *err)
{
    char *copy = objection ? strdup(objection) : NULL;
    if (objection && !copy)
        return tenon_fail_nomem(err);
    pthread_mutex_lock(&task->client->lock);
    if (!task->done && !task->queue) {
        task->objection = copy;
        copy = NULL;
        move_to(task, &task->client->inbox);
    }
    pthread_mutex_unlock(&task->client->lock);
    free(copy);
    return TENON_OK;
}

void tenon_task_cancel(tenon_task *task)
{
    tenon_client *client = task->client;
    pthread_mutex_lock(&client->lock);
    if (!task->done && !task->cancelled) {
        task->cancelled = true;
        move_to(task, &client->inbox);
    }
    pthread_mutex_unlock(&client->lock);
}

tenon_status tenon_task_finish(tenon_result **out, tenon_task *task, tenon_error *err)
{
    tenon_client *client = task->client;
    pthread_mutex_lock(&client->lock);
    task->announced = false;
    while (!task->done)
        pthread_cond_wait(&task->became_done, &client->lock);
    move_to(task, NULL);
    TAILQ_REMOVE(&client->tasks, task, unfinished);
    pthread_mutex_unlock(&client->lock);
    leave_limiter(task);

    /* Here rather than on the loop, which has other requests to serve. */
    tenon_status status = task->result
                              ? tenon_result_seal(task->result, err)
                              : tenon_fail(err, task->error.status, "%s", task->error.message);
    *out = status == TENON_OK ? task->result : NULL;
    if (status == TENON_OK)
        task->result = NULL;
    free_task(task);
    return status;
}

void tenon_client_free(tenon_client *client)
{
    if (!client)
        return;
    if (client->has_thread) {
        pthread_mutex_lock(&client->lock);
        client->stopping = true;
        tenon_flag_set(&client->inbox_flag, true);
        pthread_mutex_unlock(&client->lock);
        pthread_join(client->thread, NULL);
    }
    for (tenon_task *task = TAILQ_FIRST(&client->tasks), *next; task; task = next) {
        next = TAILQ_NEXT(task, unfinished);
        free_task(task);
    }
    if (client->inbox_watch)
        event_free(client->inbox_watch);
    tenon_engine_free(client->engine);
    if (client->base)
        event_base_free(client->base);
    tenon_flag_close(&client->inbox_flag);
    tenon_flag_close(&client->outbox_flag);
    pthread_mutex_destroy(&client->lock);
    tenon_config_free(client->config);
    free(client);
}
