/* Running the rows that have no result yet, and recording what becomes of each. */
#ifndef TENON_CLI_BATCH_WORK_H
#define TENON_CLI_BATCH_WORK_H

#include "cli/batch/blocker.h"
#include "cli/batch/resume.h"
#include "cli/driver.h"
#include "cli/model_options.h"

typedef struct batch_work {
    cli_session *cli;
    cli_model_options model;
    batch_resume resume;
    batch_rows rows;
    batch_output output;
    batch_summary summary;
    batch_blocker blocker;
    cli_driver driver; /* the caller sets its client, concurrency and meter */

    size_t next_row;
    tenon_arena scratch;
    tenon_notes told; /* what has been said on stderr, so that it is said once */
} batch_work;

/** Fails into cli->err. */
tenon_status batch_run(batch_work *work);

#endif
