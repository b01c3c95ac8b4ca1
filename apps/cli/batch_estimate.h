/* What `tenon batch --estimate` prints. */
#ifndef TENON_CLI_BATCH_ESTIMATE_H
#define TENON_CLI_BATCH_ESTIMATE_H

#include "cli/batch_runner.h"

/** Estimate the batch, which is open, and print that on stdout. It fails into cli->err. */
tenon_status cli_batch_estimate(cli_batch_runner *runner, bool json);

#endif
