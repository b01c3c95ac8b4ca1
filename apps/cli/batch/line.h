/* A line of the output: the result, its row's `id`, and under `batch` all that resuming needs.
 * This is a stored format; docs/batch.md describes it. */
#ifndef TENON_CLI_BATCH_LINE_H
#define TENON_CLI_BATCH_LINE_H

#include "cli/batch/rows.h"
#include "request/result.h"

/* Raise it when `batch`, or how its hashes are made, changes. */
#define BATCH_FORMAT 1
#define BATCH_LINE_START "{\"id\":"
/* The status of a row that never reached a model. */
#define BATCH_BAD_ROW "bad_row"

tenon_json batch_line_of_result(tenon_arena *arena, const tenon_json *id,
                                const tenon_result *result);
tenon_json batch_line_of_fault(tenon_arena *arena, const tenon_json *id,
                               const tenon_contract *contract, const char *message);

/** Set or replace the line's `batch`. */
void batch_line_stamp(tenon_arena *arena, tenon_json *line, const batch_rows *rows,
                      const batch_entry *entry);

typedef struct batch_stamp {
    int64_t format; /* 0 if it is no line of a batch */
    tenon_str input;
    tenon_str row;
} batch_stamp;

batch_stamp batch_line_read_stamp(const tenon_json *line);
bool batch_line_has_status(const tenon_json *line, const char *status);

#endif
