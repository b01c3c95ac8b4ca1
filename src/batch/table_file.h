/* The file of --table. It is made anew from the output's lines at the end of each run, so it needs
 * no resuming of its own. */
#ifndef TENON_BATCH_TABLE_FILE_H
#define TENON_BATCH_TABLE_FILE_H

#include "batch/output.h"

/** Once the output is open: fail if the table could not be written, or would replace a file that
 * the batch needs. */
tenon_status tenon_batch_table_check(const tenon_batch_options *options, tenon_error *err);

/** Replace the file in one step. `*out_rows` does not count the header. */
tenon_status tenon_batch_table_write(size_t *out_rows, const tenon_batch_output *output,
                                     tenon_error *err);

/** Whether `path` is the batch's table from an earlier run, and so no part of its input. */
bool tenon_batch_is_own_table(const tenon_batch_options *options, const char *path);

/** Fail if `path`, which the batch reads, is where the table would go. `path` may be NULL. */
tenon_status tenon_batch_table_spares(const tenon_batch_options *options, const char *path,
                                      const char *what, tenon_error *err);

#endif
