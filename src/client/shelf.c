#include "client/shelf.h"

#include <stdlib.h>

static void free_shelf(tenon_shelf *shelf)
{
    tenon_arena_release(&shelf->arena);
    free(shelf);
}

tenon_shelf *tenon_shelves_find(tenon_shelves *shelves, const char *workflow, int64_t now_ms)
{
    for (tenon_shelf *shelf = LIST_FIRST(shelves), *next; shelf; shelf = next) {
        next = LIST_NEXT(shelf, link);
        if (strcmp(shelf->workflow, workflow) == 0)
            return shelf;
        if (!shelf->reading && !shelf->waking && now_ms - shelf->asked_ms > TENON_SHELF_LIFE_MS) {
            LIST_REMOVE(shelf, link);
            free_shelf(shelf);
        }
    }
    size_t size = strlen(workflow) + 1;
    tenon_shelf *added = calloc(1, sizeof *added + size);
    if (added) {
        memcpy(added->workflow, workflow, size);
        LIST_INSERT_HEAD(shelves, added, link);
    }
    return added;
}

void tenon_shelves_release(tenon_shelves *shelves)
{
    for (tenon_shelf *shelf = LIST_FIRST(shelves), *next; shelf; shelf = next) {
        next = LIST_NEXT(shelf, link);
        free_shelf(shelf);
    }
    LIST_INIT(shelves);
}

static tenon_status read_records(tenon_store_job *job, tenon_store *store, tenon_error *err)
{
    tenon_shelf *shelf = job->data;
    return tenon_matrix_list(&shelf->next_matrix, &shelf->next_arena, store, shelf->workflow, err);
}

static void wake_all(tenon_shelf *shelf)
{
    /* On a list of their own, first come first, as one that wakes may start the next read. */
    LIST_HEAD(, tenon_shelf_waiter) due = LIST_HEAD_INITIALIZER(due);
    for (tenon_shelf_waiter *waiter; (waiter = LIST_FIRST(&shelf->waiters));) {
        LIST_REMOVE(waiter, link);
        LIST_INSERT_HEAD(&due, waiter, link);
    }
    shelf->waking = true;
    for (tenon_shelf_waiter *waiter; (waiter = LIST_FIRST(&due));) {
        tenon_shelf_leave(waiter);
        waiter->wake(waiter->data);
    }
    shelf->waking = false;
}

static void take_records(tenon_store_job *job)
{
    tenon_shelf *shelf = job->data;
    tenon_arena read = tenon_arena_take(&shelf->next_arena);
    if (job->status == TENON_OK) {
        tenon_arena_release(&shelf->arena);
        shelf->arena = read;
        shelf->matrix = shelf->next_matrix;
        shelf->filled = true;
        shelf->filled_ms = shelf->asked_ms;
    } else {
        tenon_arena_release(&read);
    }
    shelf->reading = false;
    wake_all(shelf);
}

void tenon_shelf_refill(tenon_shelf *shelf, tenon_store_worker *worker, int64_t now_ms)
{
    if (shelf->reading)
        return;
    shelf->asked_ms = now_ms;
    shelf->job = (tenon_store_job){.run = read_records, .done = take_records, .data = shelf};
    shelf->reading = tenon_store_worker_submit(worker, &shelf->job);
}

void tenon_shelf_wait(tenon_shelf *shelf, tenon_shelf_waiter *waiter)
{
    waiter->waiting = true;
    LIST_INSERT_HEAD(&shelf->waiters, waiter, link);
}

void tenon_shelf_leave(tenon_shelf_waiter *waiter)
{
    if (waiter->waiting)
        LIST_REMOVE(waiter, link);
    waiter->waiting = false;
}
