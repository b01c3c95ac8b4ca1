/* Runs store and log file operations on a thread, and returns their results to the event loop. */
#ifndef TENON_CLIENT_STORE_WRITER_H
#define TENON_CLIENT_STORE_WRITER_H

#include "config/config.h"
#include "store/cache.h"
#include "store/log.h"
#include "store/queue.h"
#include "store/worker.h"
#include "telemetry/notices.h"

struct event_base;

typedef struct tenon_store_writer tenon_store_writer;

/** What one request asks of the store. It owns all that it points to, so it can outlive a request
 * that is cancelled or has stopped waiting. */
typedef struct tenon_store_op {
    tenon_arena arena;
    /* With a row's id, these are written in one transaction: the entry and the case if they have a
     * key and an id. Without one, the entry is looked up as of its `time`. */
    tenon_log_row row;
    tenon_cache_entry entry;
    tenon_case_row queued;

    /* On the loop, after which the operation is freed. It may be NULL, or be set to NULL meanwhile.
     */
    void (*done)(void *data, const struct tenon_store_op *op);
    void *data;
    tenon_store_job job; /* its status and error say how the store took it */
    tenon_error file_error;
    tenon_error case_error; /* why `queued` could not be made, if it could not */
    tenon_store_writer *store_writer;
} tenon_store_op;

/** The arguments are borrowed for its life. `*out` is NULL if there is neither a store nor a log
 * file. A store that cannot be opened fails the operations, and not this. */
tenon_status tenon_store_writer_new(tenon_store_writer **out, struct event_base *base,
                                    const tenon_config *config, tenon_notices *notices,
                                    tenon_error *err);

/** One with no store, whose thread only runs the `after` of its worker's jobs. */
tenon_status tenon_store_writer_new_bare(tenon_store_writer **out, struct event_base *base,
                                         tenon_error *err);

/** It waits for the operations that are under way. NULL is allowed. */
void tenon_store_writer_free(tenon_store_writer *store_writer);

/** For other work on the store. Its jobs are collected on the loop. */
tenon_store_worker *tenon_store_writer_worker(const tenon_store_writer *store_writer);

/** A zeroed operation, or NULL. */
tenon_store_op *tenon_store_op_new(void);

/** Takes over `op`, even if its arena has failed. After a failure, `done` is not called. */
tenon_status tenon_store_writer_send(tenon_store_writer *store_writer, tenon_store_op *op,
                                     tenon_error *err);

#endif
