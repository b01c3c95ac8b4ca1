/* Turns a row into a request. */
#ifndef TENON_BATCH_ROW_REQUEST_H
#define TENON_BATCH_ROW_REQUEST_H

#include "batch/rows.h"

/** `row` is what tenon_batch_rows_read() gave for `entry`. A fault of the row itself gives
 * TENON_ERR_INPUT or TENON_ERR_LIMIT. */
tenon_status tenon_batch_row_request(tenon_request **out, const tenon_batch_rows *rows,
                                     const tenon_batch_entry *entry, const tenon_json *row,
                                     tenon_error *err);

/** A request with the settings that all rows share, for `model` alone unless that is NULL. Free it
 * even if this fails. */
tenon_status tenon_batch_new_request(tenon_request **out, const tenon_batch_options *options,
                                     const char *model, tenon_error *err);

#endif
