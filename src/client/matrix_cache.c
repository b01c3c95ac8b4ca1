#include "client/matrix_cache.h"

#include <stdlib.h>

enum {
    IN_USE_MS = 60000
};

static void free_cached(tenon_cached_matrix *cached)
{
    tenon_arena_release(&cached->arena);
    free(cached);
}

tenon_cached_matrix *tenon_matrix_cache_find(tenon_matrix_cache *matrix_cache, const char *workflow,
                                             int64_t now_ms)
{
    for (tenon_cached_matrix *cached = LIST_FIRST(matrix_cache), *next; cached; cached = next) {
        next = LIST_NEXT(cached, link);
        if (strcmp(cached->workflow, workflow) == 0) {
            cached->used_ms = now_ms;
            return cached;
        }
        if (!cached->reading && !cached->waking &&
            now_ms - cached->asked_ms > TENON_CACHED_MATRIX_TTL_MS) {
            LIST_REMOVE(cached, link);
            free_cached(cached);
        }
    }
    size_t size = strlen(workflow) + 1;
    tenon_cached_matrix *added = calloc(1, sizeof *added + size);
    if (added) {
        added->used_ms = now_ms;
        memcpy(added->workflow, workflow, size);
        LIST_INSERT_HEAD(matrix_cache, added, link);
    }
    return added;
}

void tenon_matrix_cache_release(tenon_matrix_cache *matrix_cache)
{
    for (tenon_cached_matrix *cached = LIST_FIRST(matrix_cache), *next; cached; cached = next) {
        next = LIST_NEXT(cached, link);
        free_cached(cached);
    }
    LIST_INIT(matrix_cache);
}

static tenon_status read_records(tenon_store_job *job, tenon_store *store, tenon_error *err)
{
    tenon_cached_matrix *cached = job->data;
    return tenon_matrix_list(&cached->next_matrix, &cached->next_arena, store, cached->workflow,
                             err);
}

static void wake_all(tenon_cached_matrix *cached)
{
    /* The waiters move to a list of their own, oldest first, because one that wakes may start the
     * next read. */
    LIST_HEAD(, tenon_cached_matrix_waiter) due = LIST_HEAD_INITIALIZER(due);
    for (tenon_cached_matrix_waiter *waiter; (waiter = LIST_FIRST(&cached->waiters));) {
        LIST_REMOVE(waiter, link);
        LIST_INSERT_HEAD(&due, waiter, link);
    }
    cached->waking = true;
    for (tenon_cached_matrix_waiter *waiter; (waiter = LIST_FIRST(&due));) {
        tenon_cached_matrix_leave(waiter);
        waiter->wake(waiter->data);
    }
    cached->waking = false;
}

static void take_records(tenon_store_job *job)
{
    tenon_cached_matrix *cached = job->data;
    tenon_arena read = tenon_arena_take(&cached->next_arena);
    if (job->status == TENON_OK) {
        tenon_arena_release(&cached->arena);
        cached->arena = read;
        cached->matrix = cached->next_matrix;
        cached->filled = true;
        cached->filled_ms = cached->asked_ms;
    } else {
        tenon_arena_release(&read);
    }
    cached->reading = false;
    cached->was_read = true;
    wake_all(cached);
}

void tenon_cached_matrix_refresh(tenon_cached_matrix *cached, tenon_store_worker *worker,
                                 int64_t now_ms)
{
    if (cached->reading)
        return;
    cached->asked_ms = now_ms;
    cached->job = (tenon_store_job){.run = read_records, .done = take_records, .data = cached};
    cached->reading = tenon_store_worker_submit(worker, &cached->job);
}

void tenon_matrix_cache_refresh_all(tenon_matrix_cache *matrix_cache, tenon_store_worker *worker,
                                    int64_t now_ms)
{
    for (tenon_cached_matrix *cached = LIST_FIRST(matrix_cache); cached;
         cached = LIST_NEXT(cached, link)) {
        if (cached->matrix.count > 0 && now_ms - cached->used_ms < IN_USE_MS)
            tenon_cached_matrix_refresh(cached, worker, now_ms);
    }
}

void tenon_cached_matrix_wait(tenon_cached_matrix *cached, tenon_cached_matrix_waiter *waiter)
{
    waiter->waiting = true;
    LIST_INSERT_HEAD(&cached->waiters, waiter, link);
}

void tenon_cached_matrix_leave(tenon_cached_matrix_waiter *waiter)
{
    if (waiter->waiting)
        LIST_REMOVE(waiter, link);
    waiter->waiting = false;
}
