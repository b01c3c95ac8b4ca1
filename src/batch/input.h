/* The kinds of input that a batch takes. A fault of one row becomes that row's `fault`; a fault of
 * the whole input is a failure. */
#ifndef TENON_BATCH_INPUT_H
#define TENON_BATCH_INPUT_H

#include "batch/rows.h"

/** Fill `rows`, which is open, from the input that its options name. */
tenon_status tenon_batch_read_input(tenon_batch_rows *rows, tenon_error *err);

tenon_status tenon_batch_read_folder(tenon_batch_rows *rows, tenon_error *err);

/** A reader that reads as the batch would, and gives each row to the options' `on_label`. */
tenon_row_reader tenon_batch_row_reader(const tenon_batch_options *options, const tenon_json *vars);

/** What messages call the input at `path`. */
const char *tenon_batch_input_name(const char *path);

/** Give the input file to `reader`, whose name this sets, and close the reader. */
tenon_status tenon_batch_read_file(tenon_row_reader *reader, const tenon_batch_options *options,
                                   tenon_error *err);

/** Whether both paths lead to one file that exists. */
bool tenon_batch_is_same_file(const char *path, const char *other);

#endif
