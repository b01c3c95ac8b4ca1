/* Reads what earlier runs left in the output. */
#ifndef TENON_BATCH_RESUME_H
#define TENON_BATCH_RESUME_H

#include "batch/cases.h"
#include "batch/summary.h"

/** Give each row the line that it has, and add the lines that are ok to `summary`. The cases of
 * rows that have changed or gone are handed to `cases`. It only reads the file, and fails if that
 * is of another contract or input, or is not a batch's at all. */
tenon_status tenon_batch_resume(tenon_batch_output *output, tenon_batch_cases *cases,
                                tenon_batch_summary *summary, tenon_error *err);

#endif
