/* Threads for work that could hold up an event loop. No one tenant can take them all, and no one
 * subject, such as a schema, can take all of its tenant's. */
#ifndef TENON_GATEWAY_POOL_H
#define TENON_GATEWAY_POOL_H

#include <stdint.h>
#include <sys/queue.h>

#include "base/error.h"

typedef struct gw_pool gw_pool;

/** The caller owns it, and leaves it alone from submission until `done`. */
typedef struct gw_task {
    TAILQ_ENTRY(gw_task) link;
    const char *tenant;
    uint64_t subject;
    void (*run)(void *data);
    void (*done)(void *data); /* also on a pool's thread */
    void *data;
} gw_task;

typedef TAILQ_HEAD(gw_tasks, gw_task) gw_tasks;

/** One subject of one tenant has at most `share` threads. NULL when memory has run out. */
gw_pool *gw_pool_new(size_t share);

/** Once every task is done. NULL is allowed. */
void gw_pool_free(gw_pool *pool);

/** Never blocks. False if there is no thread to run it. */
bool gw_pool_submit(gw_pool *pool, gw_task *task);

/** Take back a task, unless it has begun. */
bool gw_pool_withdraw(gw_pool *pool, gw_task *task);

#endif
