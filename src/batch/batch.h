/* A batch: one contract over the rows of an input, with a line of output for each, resumable after
 * any stop. It prints nothing and handles no signal. docs/reference/batch.md describes its
 * behaviour.
 *
 * A front opens it, gives tenon_file_batch_work() to a scheduler, and then finishes and closes it.
 */
#ifndef TENON_BATCH_BATCH_H
#define TENON_BATCH_BATCH_H

#include "batch/cases.h"
#include "batch/outage.h"
#include "batch/scheduler.h"
#include "batch/summary.h"
#include "client/estimate.h"

/** It starts zeroed, and must not be moved once it is open. */
typedef struct tenon_file_batch {
    tenon_batch_rows rows;
    tenon_batch_output output;
    tenon_batch_cases cases;
    tenon_outage *outages; /* for each of the options' `models`, or else one for all rows */
    const char *outage;    /* the cause of an outage that kept a row from running, or NULL */
    /* The rows that are done. A row that waits for its retry is counted only by finishing. */
    tenon_batch_summary summary;
    size_t left_to_run;
    size_t
        not_queued; /* set by finishing: the failed rows that should have a case, and have none */

    size_t next_new_row;
    size_t next_retried_row;
    tenon_arena scratch;
} tenon_file_batch;

/** Lock the output, read the input and find which rows are left to run. Everything that can be
 * found wrong without calling a model fails here. Close `batch` even then. */
tenon_status tenon_file_batch_open(tenon_file_batch *batch, const tenon_batch_options *options,
                                   tenon_error *err);

/* The same in two steps. If the input's path is "", the caller adds the rows between them. */
tenon_status tenon_file_batch_begin(tenon_file_batch *batch, const tenon_batch_options *options,
                                    tenon_error *err);
tenon_status tenon_file_batch_prepare(tenon_file_batch *batch, tenon_error *err);

/** Before the run: have a row run again, though its line is ok. */
void tenon_file_batch_reject(tenon_file_batch *batch, tenon_batch_entry *entry);

/** The index of the row whose request has this tag. */
size_t tenon_file_batch_row_of(const tenon_file_batch *batch, const void *tag);

/** The rows that are left, for tenon_scheduler_run(). They end early after an outage. */
tenon_work tenon_file_batch_work(tenon_file_batch *batch);

/** In place of running it: add the rows that are left to `estimate`, apart from the bad ones. */
tenon_status tenon_file_batch_estimate(tenon_estimate *estimate, tenon_file_batch *batch,
                                       tenon_error *err);

/** After the scheduler has succeeded: bring the queue up to date, put the output in order, and
 * complete the summary. */
tenon_status tenon_file_batch_finish(tenon_file_batch *batch, tenon_error *err);

void tenon_file_batch_close(tenon_file_batch *batch);

#endif
