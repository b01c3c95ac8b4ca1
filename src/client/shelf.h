/* An engine's copies of the matrix, one for each workflow, so that the gate seldom waits for the
 * store and the loop never does. Only the loop's thread may use them. */
#ifndef TENON_CLIENT_SHELF_H
#define TENON_CLIENT_SHELF_H

#include <sys/queue.h>

#include "store/matrix.h"
#include "store/worker.h"

typedef struct tenon_shelf_waiter {
    LIST_ENTRY(tenon_shelf_waiter) link;
    bool waiting;
    void (*wake)(void *data);
    void *data;
} tenon_shelf_waiter;

typedef struct tenon_shelf {
    LIST_ENTRY(tenon_shelf) link;
    tenon_arena arena;
    tenon_matrix matrix; /* replaced only between turns of the loop */
    bool filled;
    int64_t filled_ms; /* when the read that filled it was asked for */

    /* The latest read. Its arena and matrix are the worker's while it is under way. */
    bool reading;
    bool waking;
    int64_t asked_ms;
    tenon_store_job job;
    tenon_arena next_arena;
    tenon_matrix next_matrix;
    LIST_HEAD(, tenon_shelf_waiter) waiters;
    char workflow[];
} tenon_shelf;

/** Zeroed, there are none. */
typedef LIST_HEAD(tenon_shelves, tenon_shelf) tenon_shelves;

/** How long a copy stands in for a store that cannot be read. After that it is dropped. */
enum {
    TENON_SHELF_LIFE_MS = 5 * 60 * 1000
};

/** The workflow's shelf, which may be empty; or NULL when memory has run out. */
tenon_shelf *tenon_shelves_find(tenon_shelves *shelves, const char *workflow, int64_t now_ms);

/** After the worker has stopped. */
void tenon_shelves_release(tenon_shelves *shelves);

/** Start a read, unless one is under way. */
void tenon_shelf_refill(tenon_shelf *shelf, tenon_store_worker *worker, int64_t now_ms);

/** Wake `waiter` when the read that is under way ends, however it ends. */
void tenon_shelf_wait(tenon_shelf *shelf, tenon_shelf_waiter *waiter);

/** It need not be waiting. */
void tenon_shelf_leave(tenon_shelf_waiter *waiter);

#endif
