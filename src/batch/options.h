/* What a front asks of a batch, and how it hears what happens. */
#ifndef TENON_BATCH_OPTIONS_H
#define TENON_BATCH_OPTIONS_H

#include "contract/row_reader.h"
#include "request/request.h"

/** All of it is borrowed until the batch is closed. The hooks run on the caller's thread. */
typedef struct tenon_batch_options {
    tenon_client *client;
    const tenon_contract *contract;
    const char *input_path; /* "-" is standard input */
    const char *output_path;
    const char *input_column; /* these three are for CSV, and may be NULL */
    const char *id_column;
    const char *delimiter;
    const char *sheet;    /* of a workbook, or NULL */
    const char *encoding; /* NULL for UTF-8 */
    bool convert;         /* a folder's HTML and e-mail too */
    bool retry_failed;
    bool accept_changes;
    bool only_estimates;    /* it will not be run, so opening it changes nothing */
    const char *table_path; /* or NULL; the next two are for it */
    const char *explode;    /* the list whose items each get a row, or NULL */
    bool keeps_columns;
    /* If there are any, every row is run on each of these alone, and gets a line for each. */
    const char *const *models;
    size_t model_count;

    /* Make a request with the settings that all rows share. */
    tenon_status (*new_request)(tenon_request **out, const tenon_contract *contract, void *data,
                                tenon_error *err);
    /* Optional. With it, every row must have a label, and it gets each row as the input is read. */
    tenon_status (*on_label)(const tenon_row *row, tenon_arena *scratch, void *data,
                             tenon_error *err);
    /* Optional. Gets each line that this run writes. `result` is NULL for a bad row. */
    void (*on_line)(void *data, const tenon_json *line, const tenon_result *result);
    /* Optional. Gets a sentence for the user, about something that does not stop the batch. */
    void (*on_notice)(void *data, const char *message);
    void *data;
} tenon_batch_options;

/** A table cannot be resumed from, so this gives it an output if there is none. It returns what is
 * wrong with the options for files, or NULL. */
const char *tenon_batch_choose_files(tenon_batch_options *options, tenon_arena *arena);

/** Make the output a new file, which is deleted when `arena` is released. */
tenon_status tenon_batch_use_temporary_output(tenon_batch_options *options, tenon_arena *arena,
                                              tenon_error *err);

/** Format a message for `on_notice`. */
void tenon_batch_notify(const tenon_batch_options *options, const char *format, ...)
    TENON_PRINTF(2, 3);

#endif
