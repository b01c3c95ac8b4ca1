/* An engine's way to the store and the log file: errands leave the loop, and come back to it. */
#ifndef TENON_CLIENT_KEEPER_H
#define TENON_CLIENT_KEEPER_H

#include "config/config.h"
#include "store/cache.h"
#include "store/log.h"
#include "store/queue.h"
#include "store/worker.h"
#include "telemetry/notices.h"

struct event_base;

typedef struct tenon_keeper tenon_keeper;

/** What one request asks of the store. It owns all that it points to, so it can outlive a request
 * that is cancelled or tired of waiting. */
typedef struct tenon_errand {
    tenon_arena arena;
    /* With a row's id, these are written in one transaction: the entry and the case if they have a
     * key and an id. Without one, the entry is looked up as of its `time`. */
    tenon_log_row row;
    tenon_cache_entry entry;
    tenon_case queued;

    /* On the loop, after which the errand is freed. It may be NULL, or be set to NULL meanwhile. */
    void (*done)(void *data, const struct tenon_errand *errand);
    void *data;
    tenon_store_job job; /* its status and error say how the store took it */
    tenon_error file_error;
    tenon_keeper *keeper;
} tenon_errand;

/** The arguments are borrowed for its life. `*out` is NULL if there is neither a store nor a log
 * file. A store that cannot be opened fails the errands, and not this. */
tenon_status tenon_keeper_new(tenon_keeper **out, struct event_base *base,
                              const tenon_config *config, tenon_notices *notices, tenon_error *err);

/** It waits for the errands that are under way. NULL is allowed. */
void tenon_keeper_free(tenon_keeper *keeper);

/** For other work on the store. Its jobs are collected on the loop. */
tenon_store_worker *tenon_keeper_worker(const tenon_keeper *keeper);

/** A zeroed errand, or NULL. */
tenon_errand *tenon_errand_new(void);

/** Takes over `errand`, even if its arena has failed. After a failure, `done` is not called. */
tenon_status tenon_keeper_send(tenon_keeper *keeper, tenon_errand *errand, tenon_error *err);

#endif
