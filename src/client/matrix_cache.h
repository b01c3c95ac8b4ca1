/* An engine's copies of the matrix, one for each workflow, so that the gate seldom waits for the
 * store and the loop never does. Only the loop's thread may use them. */
#ifndef TENON_CLIENT_MATRIX_CACHE_H
#define TENON_CLIENT_MATRIX_CACHE_H

#include <sys/queue.h>

#include "store/matrix.h"
#include "store/worker.h"

typedef struct tenon_cached_matrix_waiter {
    LIST_ENTRY(tenon_cached_matrix_waiter) link;
    bool waiting;
    void (*wake)(void *data);
    void *data;
} tenon_cached_matrix_waiter;

typedef struct tenon_cached_matrix {
    LIST_ENTRY(tenon_cached_matrix) link;
    tenon_arena arena;
    tenon_matrix matrix; /* replaced only between turns of the loop */
    bool filled;
    bool was_read; /* a read has ended, well or not */
    int64_t used_ms;
    int64_t filled_ms; /* when the read that filled it was asked for */

    /* The latest read. Its arena and matrix are the worker's while it is under way. */
    bool reading;
    bool waking;
    int64_t asked_ms;
    uintptr_t asked_for; /* the address of the contract that needed it, only for comparing */
    tenon_store_job job;
    tenon_arena next_arena;
    tenon_matrix next_matrix;
    LIST_HEAD(, tenon_cached_matrix_waiter) waiters;
    char workflow[];
} tenon_cached_matrix;

/** A zeroed cache is empty. */
typedef LIST_HEAD(tenon_matrix_cache, tenon_cached_matrix) tenon_matrix_cache;

/** How long a copy is used while the store cannot be read. After that it is dropped. */
enum {
    TENON_CACHED_MATRIX_TTL_MS = 5 * 60 * 1000
};

/** The workflow's entry, which may be empty; or NULL when memory has run out. */
tenon_cached_matrix *tenon_matrix_cache_find(tenon_matrix_cache *matrix_cache, const char *workflow,
                                             int64_t now_ms);

/** Call this only after the worker has stopped. */
void tenon_matrix_cache_release(tenon_matrix_cache *matrix_cache);

/** Start a read, unless one is under way. */
void tenon_cached_matrix_refresh(tenon_cached_matrix *cached, tenon_store_worker *worker,
                                 int64_t now_ms);

/** The same for each copy that has records and was used in the last minute. */
void tenon_matrix_cache_refresh_all(tenon_matrix_cache *matrix_cache, tenon_store_worker *worker,
                                    int64_t now_ms);

/** Wake `waiter` when the read that is under way ends, however it ends. */
void tenon_cached_matrix_wait(tenon_cached_matrix *cached, tenon_cached_matrix_waiter *waiter);

/** Stop waiting. It is safe to call this on a waiter that is not waiting. */
void tenon_cached_matrix_leave(tenon_cached_matrix_waiter *waiter);

#endif
