/* One thread with one event loop, which has a server and an engine. */
#ifndef TENON_GATEWAY_WORKER_H
#define TENON_GATEWAY_WORKER_H

#include "client/engine.h"
#include "gateway/gateway.h"
#include "gateway/server.h"
#include "net/flag.h"

typedef enum gw_command {
    GW_SERVE,
    GW_DRAIN, /* finish the open requests, within the drain time */
    GW_STOP,  /* refuse them now */
} gw_command;

typedef struct gw_worker {
    gw_gateway *gateway;
    size_t index;
    pthread_t thread;
    bool running;
    atomic_bool ended;

    /* The loop's own. */
    struct event_base *base;
    tenon_engine *engine;
    gw_server *server;
    struct event *message;
    struct event *drain_delay;
    struct event *deadline;
    struct event *tick;
    LIST_HEAD(, gw_exchange) exchanges;
    TAILQ_HEAD(, gw_exchange) waiting; /* for memory, oldest first */
    struct event *admission_timer;
    gw_account *account; /* of its connections */
    gw_account *shadow_account;
    bool past_deadline;
    size_t rejections_in_tick;

    pthread_mutex_t lock; /* guards the rest */
    tenon_flag has_message;
    gw_tasks finished;
    gw_command command;
} gw_worker;

/** It takes over the socket `listening`. After a failure too, `*out` is to be freed. */
tenon_status gw_worker_start(gw_worker **out, gw_gateway *gateway, size_t index, int listening,
                             tenon_error *err);

/** From any thread. A worker that has ended sends the process SIGUSR1. */
void gw_worker_command(gw_worker *worker, gw_command command);

/** From any thread: give an exchange's task back to the loop. */
void gw_worker_return(gw_worker *worker, gw_task *task);

/** From any thread: if memory is tight, shrink the caches of schemas and of this worker's routes.
 */
void gw_worker_trim_caches(gw_worker *worker);

/** On the loop, when an exchange has ended. */
void gw_worker_check_end(gw_worker *worker);

/** Stop it, and wait until its log is flushed. NULL is allowed. */
void gw_worker_free(gw_worker *worker);

#endif
