/* What people are told of a request, on stderr. */
#ifndef TENON_CLI_RUN_REPORT_H
#define TENON_CLI_RUN_REPORT_H

#include "request/request.h"

/** It prints each warning, and with `verbose` each attempt. */
tenon_observer cli_run_observer(bool verbose);

/** The attempt at `index` if it failed and the next model was then asked; else NULL. */
const tenon_attempt *cli_attempt_before_fallback(const tenon_result *result, size_t index);

/** Why that attempt's model was left. */
void cli_report_fallback(const tenon_attempt *attempt);

/** Why a result is not ok, and what became of it. */
void cli_report_failure(const tenon_result *result);

/** Wait until the client has a task that is done, with a spinner if stderr is a terminal. */
void cli_wait_with_spinner(const tenon_client *client);

#endif
