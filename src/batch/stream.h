/* A batch with no files: the caller supplies requests one at a time, as many as it likes, and their
 * results are given back in the same order. Memory holds only those that wait for their turn. */
#ifndef TENON_BATCH_STREAM_H
#define TENON_BATCH_STREAM_H

#include "batch/outage.h"
#include "batch/scheduler.h"

/** One request's place in the order. */
typedef struct tenon_batch_slot {
    TAILQ_ENTRY(tenon_batch_slot) link;
    tenon_arena arena;
    size_t index;
    const char *result;   /* as JSON; NULL while there is none */
    const char *output;   /* as tenon_result_output() */
    tenon_error *failure; /* in place of a result: what any request would meet; or NULL */
} tenon_batch_slot;

typedef struct tenon_batch_stream {
    const tenon_contract *contract;
    size_t most_waiting;
    TAILQ_HEAD(tenon_batch_slots, tenon_batch_slot) slots;
    size_t supplied;
    size_t taken;
    tenon_request *request; /* that of the last slot, until the scheduler takes it */
    bool wants_request;
    bool ended; /* no more requests will be asked for */
    size_t passed;
    size_t failed;
    tenon_arena arena;
    tenon_outage outage;
    bool stopped_by_outage;
} tenon_batch_stream;

/** It must not be moved once it is open. A zeroed one may be closed. */
void tenon_batch_stream_open(tenon_batch_stream *stream, const tenon_contract *contract,
                             size_t concurrency);
void tenon_batch_stream_close(tenon_batch_stream *stream);

/** Where the scheduler asks for a request and none has been supplied, it sets `wants_request`. */
tenon_work tenon_batch_stream_work(tenon_batch_stream *stream);

/** Supply the next row: a request, which this frees in any case, or else why there is none. */
tenon_status tenon_batch_stream_supply(tenon_batch_stream *stream, tenon_request *request,
                                       const char *fault, tenon_error *err);

/** The next slot in order, if it has a result or a failure. Once the run `is_over`, a row that was
 * passed over gets the status not_run, so that those behind it are not lost. */
tenon_batch_slot *tenon_batch_stream_first(tenon_batch_stream *stream, bool is_over);
void tenon_batch_stream_remove_first(tenon_batch_stream *stream);

#endif
