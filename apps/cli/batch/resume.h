/* Taking up what earlier runs left in the output. */
#ifndef TENON_CLI_BATCH_RESUME_H
#define TENON_CLI_BATCH_RESUME_H

#include "cli/batch/output.h"
#include "cli/batch/summary.h"
#include "contract/contract.h"

typedef struct batch_resume {
    const tenon_contract *contract;
    bool retry_failed;
    bool accept_changes;
} batch_resume;

/** Give each row the result that it keeps, and count those in `summary`. It only reads the file,
 * and fails if that is of another contract or input, or not a batch's at all. */
tenon_status batch_take_up(const batch_resume *resume, batch_output *output, batch_rows *rows,
                           batch_summary *summary, tenon_error *err);

#endif
