/* A line of the output: the result, its row's `id`, and under `batch` all that resuming needs.
 * This is a stored format; docs/reference/batch.md describes it. */
#ifndef TENON_BATCH_LINE_H
#define TENON_BATCH_LINE_H

#include "batch/rows.h"
#include "request/result.h"

/* Raise it when a key of `batch` changes its meaning, or a hash is made in another way. */
#define TENON_BATCH_FORMAT 1
#define TENON_BATCH_LINE_START "{\"id\":"
/* The status of a row that never reached a model. */
#define TENON_BATCH_BAD_ROW "bad_row"
/* That of a row which a stopped batch did not reach. No line of the output has it. */
#define TENON_BATCH_NOT_RUN "not_run"
#define TENON_BATCH_NOT_RUN_MESSAGE "the batch stopped before this row was run"

/** Whether a failure costs only the row that met it. */
static inline bool tenon_batch_is_row_fault(tenon_status status)
{
    return status == TENON_ERR_INPUT || status == TENON_ERR_LIMIT;
}

/** Stands for the result of a row with one of those statuses. */
tenon_json tenon_batch_unsent_result(tenon_arena *arena, const tenon_contract *contract,
                                     const char *status, const char *message);

tenon_json tenon_batch_line_of(tenon_arena *arena, const tenon_json *id, tenon_json result);

/** Set the line's `batch` for `entry`, and give its text with a final newline. Check `arena`. */
tenon_str tenon_batch_line_text(tenon_arena *arena, tenon_json *line, const tenon_batch_rows *rows,
                                const tenon_batch_entry *entry);

/** Note in `entry` what its line says of its status and its case. */
void tenon_batch_line_describe(tenon_batch_entry *entry, const tenon_json *line);

/** The id of the case that the line's row has or had; else empty. */
tenon_str tenon_batch_line_case(const tenon_json *line);

/** Set `review_id`, and remove the warning that the case was not queued. It borrows `id`. */
void tenon_batch_line_set_case(tenon_arena *arena, tenon_json *line, const char *id);

/** A line's `batch`. */
typedef struct tenon_batch_stamp {
    int64_t format; /* 0 if no batch wrote the line */
    tenon_str input;
    tenon_str row;
    const char *model; /* NULL unless the row was run on one model alone */
} tenon_batch_stamp;

tenon_batch_stamp tenon_batch_line_stamp(const tenon_json *line);
bool tenon_batch_line_has_status(const tenon_json *line, const char *status);

#endif
