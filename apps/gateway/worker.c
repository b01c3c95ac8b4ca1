#include "gateway/worker.h"

#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include <event2/event.h>

#include "base/spares.h"
#include "base/thread.h"
#include "gateway/admission.h"
#include "gateway/notice.h"
#include "gateway/rejection.h"
#include "gateway/routes.h"
#include "net/clock.h"

enum {
    FINAL_WRITE_MS = 500, /* for clients to take their refusals */
    TICK_MS = 1000,
    /* The workers' spare blocks come to one such part of the budget, and count as waste. */
    SPARE_PARTS = 64,
    MOST_SPARE_BYTES = 2 << 20, /* for one worker */
};

void gw_worker_check_end(gw_worker *worker)
{
    if (!worker->server || !LIST_EMPTY(&worker->exchanges))
        return;
    struct timeval final_write = tenon_clock_interval(FINAL_WRITE_MS);
    if (gw_server_is_drained(worker->server))
        event_base_loopexit(worker->base, NULL);
    else if (worker->past_deadline)
        event_base_loopexit(worker->base, &final_write);
}

static void on_drained(void *worker)
{
    gw_worker_check_end(worker);
}

static void on_deadline(evutil_socket_t unused, short events, void *data)
{
    (void)unused;
    (void)events;
    gw_worker *worker = data;
    worker->past_deadline = true;
    for (gw_exchange *open = LIST_FIRST(&worker->exchanges), *next; open; open = next) {
        next = LIST_NEXT(open, link);
        gw_exchange_abort(open);
    }
    gw_worker_check_end(worker);
}

static void on_drain_delay(evutil_socket_t unused, short events, void *data)
{
    (void)unused;
    (void)events;
    gw_worker *worker = data;
    gw_server_drain(worker->server);
    gw_worker_check_end(worker);
}

static void apply_command(gw_worker *worker, gw_command command)
{
    const gw_gateway *gateway = worker->gateway;
    if (command == GW_SERVE || worker->past_deadline)
        return;
    if (command == GW_STOP) {
        gw_server_drain(worker->server);
        event_active(worker->deadline, EV_TIMEOUT, 0);
    } else if (!evtimer_pending(worker->deadline, NULL)) {
        int64_t delay_ms = gateway->drain_delay_seconds * 1000;
        struct timeval delay = tenon_clock_interval(delay_ms);
        struct timeval deadline = tenon_clock_interval(delay_ms + gateway->drain_seconds * 1000);
        evtimer_add(worker->deadline, &deadline);
        if (delay_ms == 0 || evtimer_add(worker->drain_delay, &delay) != 0)
            gw_server_drain(worker->server);
    }
    gw_worker_check_end(worker);
}

static void on_message(evutil_socket_t unused, short events, void *data)
{
    (void)unused;
    (void)events;
    gw_worker *worker = data;
    gw_tasks finished = TAILQ_HEAD_INITIALIZER(finished);
    pthread_mutex_lock(&worker->lock);
    tenon_flag_set(&worker->has_message, false);
    TAILQ_CONCAT(&finished, &worker->finished, link);
    gw_command command = worker->command;
    pthread_mutex_unlock(&worker->lock);
    for (gw_task *task = TAILQ_FIRST(&finished), *next; task; task = next) {
        next = TAILQ_NEXT(task, link);
        gw_exchange_resume(task->data);
    }
    apply_command(worker, command);
}

void gw_worker_trim_caches(gw_worker *worker)
{
    gw_gateway *gateway = worker->gateway;
    size_t bytes = gw_budget_cache_bytes(gateway->budget);
    if (bytes == SIZE_MAX)
        return;
    tenon_lru_trim(&gateway->schemas.lru, bytes);
    tenon_memory_account *previous = tenon_memory_enter(NULL);
    tenon_arena holder = TENON_ARENA_INIT;
    const gw_contracts *contracts = gw_slot_hold(&gateway->contracts, &holder);
    if (contracts)
        tenon_router_trim(contracts->routers[worker->index], bytes / gateway->worker_count);
    tenon_arena_release(&holder);
    tenon_memory_leave(previous);
}

static void on_admission_timer(evutil_socket_t unused, short events, void *worker)
{
    (void)unused;
    (void)events;
    gw_admit_waiting(worker);
}

/* Starting afresh at each tick frees the blocks of sizes that are no longer asked for. */
static void renew_spare_blocks(const gw_worker *worker)
{
    const gw_gateway *gateway = worker->gateway;
    size_t bytes = gw_budget_limit(gateway->budget) / SPARE_PARTS / gateway->worker_count;
    tenon_spares_keep(bytes < MOST_SPARE_BYTES ? bytes : MOST_SPARE_BYTES);
}

static void on_tick(evutil_socket_t unused, short events, void *data)
{
    (void)unused;
    (void)events;
    gw_worker *worker = data;
    gw_worker_trim_caches(worker);
    renew_spare_blocks(worker);
    /* Else each idle worker would send one more request to a model that has begun to drift. */
    tenon_engine_refresh_matrix(worker->engine);
    gw_budget_release_freed(worker->gateway->budget);
    tenon_notices *notices = &worker->engine->notices;
    worker->gateway->rows_dropped += notices->rows_dropped;
    worker->gateway->spans_dropped += notices->spans_dropped;
    notices->rows_dropped = notices->spans_dropped = 0;
    if (notices->store_failed)
        worker->gateway->write_failed_ms = tenon_clock_steady_ms();
    notices->store_failed = false;
    worker->rejections_in_tick = 0;
}

static void on_head(void *worker, gw_connection *connection)
{
    gw_route(worker, connection);
}

/* Every request ends here, whoever answered it. */
static void on_response(void *data, const gw_access *access)
{
    gw_worker *worker = data;
    if (access->status != GW_CLIENT_LEFT)
        gw_metrics_count_response(worker->gateway->metrics, access->tenant, access->status);
    if (access->uncounted)
        gw_record_rejection(worker, access);
    if (worker->gateway->access_log)
        gw_access_log_add(worker->gateway->access_log, access);
}

static void close_loop(gw_worker *worker)
{
    gw_server *server = worker->server;
    struct event *const events[] = {worker->message, worker->deadline, worker->tick,
                                    worker->admission_timer, worker->drain_delay};
    worker->server = NULL;
    gw_server_free(server);
    for (size_t i = 0; i < TENON_COUNT(events); i++) {
        if (events[i])
            event_free(events[i]);
    }
    tenon_engine_free(worker->engine);
    gw_account_close(worker->account);
    gw_account_close(worker->shadow_account);
    if (worker->base)
        event_base_free(worker->base);
}

static void *work(void *data)
{
    gw_worker *worker = data;
    renew_spare_blocks(worker);
    event_base_dispatch(worker->base);
    close_loop(worker);
    tenon_spares_keep(0);
    worker->ended = true;
    kill(getpid(), SIGUSR1);
    return NULL;
}

static struct event_base *new_base(void)
{
    struct event_config *config = event_config_new();
    if (!config)
        return NULL;
    /* A socket changes hands several times in one turn of the loop; only the last change is made.
     */
    event_config_require_features(config, EV_FEATURE_ET);
    event_config_set_flag(config, EVENT_BASE_FLAG_EPOLL_USE_CHANGELIST);
    struct event_base *base = event_base_new_with_config(config);
    event_config_free(config);
    return base;
}

static tenon_status open_loop(gw_worker *worker, tenon_error *err)
{
    struct timeval tick = tenon_clock_interval(TICK_MS);
    tenon_status status = tenon_flag_open(&worker->has_message, err);
    if (status != TENON_OK)
        return status;
    struct event_base *base = worker->base = new_base();
    if (!base)
        return tenon_fail_nomem(err);
    worker->message =
        event_new(base, worker->has_message.read_end, EV_READ | EV_PERSIST, on_message, worker);
    worker->deadline = evtimer_new(base, on_deadline, worker);
    worker->drain_delay = evtimer_new(base, on_drain_delay, worker);
    worker->tick = event_new(base, -1, EV_PERSIST, on_tick, worker);
    worker->admission_timer = evtimer_new(base, on_admission_timer, worker);
    worker->account = gw_account_open(gw_budget_share(worker->gateway->budget, NULL), 0, 0, true);
    worker->shadow_account =
        gw_account_open(gw_budget_shadows(worker->gateway->budget), 0, 0, true);
    if (!worker->admission_timer || !worker->account || !worker->shadow_account ||
        !worker->message || !worker->deadline || !worker->drain_delay || !worker->tick ||
        event_add(worker->message, NULL) != 0 || event_add(worker->tick, &tick) != 0)
        return tenon_fail_nomem(err);
    status = tenon_engine_new(&worker->engine, base, worker->gateway->first_config, err);
    if (status != TENON_OK)
        return status;
    worker->engine->notices.tell = gw_notice_callback;
    worker->engine->breakers = worker->gateway->breakers;
    worker->engine->adaptations = &worker->gateway->adaptations;
    worker->engine->shadow_account = gw_account_memory(worker->shadow_account);
    return TENON_OK;
}

tenon_status gw_worker_start(gw_worker **out, gw_gateway *gateway, size_t index, int listening,
                             tenon_error *err)
{
    gw_worker *worker = *out = malloc(sizeof *worker);
    if (worker) {
        *worker = (gw_worker){.gateway = gateway,
                              .index = index,
                              .lock = PTHREAD_MUTEX_INITIALIZER,
                              .has_message = TENON_FLAG_INIT};
        TAILQ_INIT(&worker->finished);
        TAILQ_INIT(&worker->waiting);
    }
    tenon_status status = worker ? open_loop(worker, err) : tenon_fail_nomem(err);
    if (status != TENON_OK) {
        close(listening);
        return status;
    }
    const gw_server_options options = {
        .body_bytes = gateway->first_config->limits.request_bytes,
        .capacity = &gateway->connections,
        .timeout_seconds = gateway->client_timeout_seconds,
        .account = gw_account_memory(worker->account),
        .on_head = on_head,
        .on_response = on_response,
        .on_drained = on_drained,
        .data = worker,
    };
    status = gw_server_new(&worker->server, worker->base, &options, err);
    if (status == TENON_OK)
        status = gw_server_listen(worker->server, listening, err);
    else
        close(listening);
    if (status == TENON_OK)
        status = tenon_thread_start(&worker->thread, work, worker, err);
    worker->running = status == TENON_OK;
    return status;
}

void gw_worker_command(gw_worker *worker, gw_command command)
{
    pthread_mutex_lock(&worker->lock);
    worker->command = command;
    tenon_flag_set(&worker->has_message, true);
    pthread_mutex_unlock(&worker->lock);
}

void gw_worker_return(gw_worker *worker, gw_task *task)
{
    pthread_mutex_lock(&worker->lock);
    TAILQ_INSERT_TAIL(&worker->finished, task, link);
    tenon_flag_set(&worker->has_message, true);
    pthread_mutex_unlock(&worker->lock);
}

void gw_worker_free(gw_worker *worker)
{
    if (!worker)
        return;
    if (worker->running) {
        gw_worker_command(worker, GW_STOP);
        pthread_join(worker->thread, NULL);
    } else {
        close_loop(worker);
    }
    tenon_flag_close(&worker->has_message);
    pthread_mutex_destroy(&worker->lock);
    free(worker);
}
