/* What the files behind tenon_batch share. */
#ifndef TENON_API_BATCH_H
#define TENON_API_BATCH_H

#include "batch/batch.h"
#include "batch/stream.h"

/** A line of an earlier run, which the deferred rules are judging one after another. */
typedef struct tenon_kept_check {
    size_t row;
    size_t rule;  /* the first that has not passed it */
    bool is_open; /* its verdict is awaited */
} tenon_kept_check;

struct tenon_batch {
    tenon_arena arena;
    const tenon_request *shared;
    tenon_batch_options options;
    tenon_scheduler scheduler;
    tenon_batch_stream stream; /* used unless it has files */
    tenon_file_batch files;
    tenon_row_reader reader; /* of the rows that are added */
    bool has_files;
    enum {
        TENON_BATCH_SETTING_UP,
        TENON_BATCH_TAKING_ROWS,
        TENON_BATCH_CHECKING_KEPT,
        TENON_BATCH_RUNNING,
        TENON_BATCH_OVER,
    } phase;
    tenon_error failure; /* given after the results before it */
    bool has_failed;     /* so no result is left to give */
    size_t resumed;
    size_t next_row; /* with files: the next to be given */
    size_t end_row;  /* once it is over: after the last that has a result */

    struct {
        tenon_kept_check *items;
        size_t count;
        size_t capacity;
    } kept;
    size_t next_kept_row;
    size_t rejected;
    struct {
        const char **items;
        size_t count;
        size_t capacity;
    } notices;
    size_t notices_given;

    /* The latest event. */
    tenon_arena scratch;
    tenon_batch_event event;
    size_t row;
    size_t rule;
    const char *text;
    const char *output;
    const tenon_request *request; /* of a check, unless that is of a kept line */
};

static inline void tenon_batch_fail(tenon_batch *batch, tenon_status status,
                                    const tenon_error *cause)
{
    tenon_error_set(&batch->failure, status, "%s", cause->message);
    batch->phase = TENON_BATCH_OVER;
    batch->has_failed = true;
}

/** End the settings, and open the output if there is one. A second call does nothing. */
tenon_status tenon_batch_settle(tenon_batch *batch, tenon_error *err);

/* The checks of an earlier run's lines. */

/** Set the event to the next check, or leave it if none is due. `*out_done` says if all are over.
 */
tenon_status tenon_batch_next_kept_check(bool *out_done, tenon_batch *batch, tenon_error *err);
void tenon_batch_answer_kept(tenon_batch *batch, size_t row, bool passed);

/** What a rule of this kind is given for `line`, as JSON; or NULL if it has no such answer. */
const char *tenon_batch_line_answer(tenon_batch *batch, const tenon_json *line,
                                    tenon_answer_kind kind);

#endif
