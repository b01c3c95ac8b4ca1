/* Threads for work that could hold up an event loop. No one tenant can take them all, and no one
 * subject, such as a schema, can take all of its tenant's. */
#ifndef TENON_GATEWAY_HELPERS_H
#define TENON_GATEWAY_HELPERS_H

#include <stdint.h>
#include <sys/queue.h>

#include "base/error.h"

typedef struct gw_helpers gw_helpers;

/** The caller owns it, and leaves it alone from submission until `done`. */
typedef struct gw_task {
    TAILQ_ENTRY(gw_task) link;
    const char *tenant;
    uint64_t subject;
    void (*run)(void *data);
    void (*done)(void *data); /* also on the helper's thread */
    void *data;
} gw_task;

typedef TAILQ_HEAD(gw_tasks, gw_task) gw_tasks;

/** One subject of one tenant has at most `share` threads. NULL when memory has run out. */
gw_helpers *gw_helpers_new(size_t share);

/** Once every task is done. NULL is allowed. */
void gw_helpers_free(gw_helpers *helpers);

/** Never blocks. False if there is no thread to run it. */
bool gw_helpers_submit(gw_helpers *helpers, gw_task *task);

/** Take back a task, unless it has begun. */
bool gw_helpers_withdraw(gw_helpers *helpers, gw_task *task);

#endif
