/* The options, notices and summary around the library's batch, for `batch` and `eval`. */
#ifndef TENON_CLI_BATCH_RUNNER_H
#define TENON_CLI_BATCH_RUNNER_H

#include "batch/batch.h"
#include "cli/driver.h"
#include "cli/model_options.h"

/** It starts zeroed. It is the `data` of the batch's hooks. */
typedef struct cli_batch_runner {
    cli_session *cli;
    cli_model_options model;
    void (*adjust_help)(cli_option *model_options); /* may be NULL */
    tenon_batch_options options;
    tenon_contract *contract;
    tenon_file_batch batch;
    cli_driver driver;
    tenon_notes shown; /* the kinds of notice that have been shown, so that each is shown once */

    bool is_temporary; /* the output will be removed, so the run cannot be resumed */
    /* Optional. Gets each new request. */
    void (*adjust_request)(tenon_request *request, struct cli_batch_runner *runner);
} cli_batch_runner;

/** As cli_parse(), with the options of a batch and then the command's `own`. */
bool cli_batch_parse(cli_batch_runner *runner, cli_session *cli, const cli_option *own,
                     size_t own_count);

/** Make the client, and read the contract. The operands are the contract and the input. These
 * functions fail into cli->err. */
tenon_status cli_batch_load(cli_batch_runner *runner);

/** Give the batch an output that is removed when the command ends. */
tenon_status cli_batch_use_temporary_output(cli_batch_runner *runner);

/** Run the batch, which the caller has opened, and print its summary. */
tenon_status cli_batch_run(cli_batch_runner *runner);

void cli_batch_close(cli_batch_runner *runner);

/** The rows that have no line. */
size_t cli_rows_not_run(const tenon_file_batch *batch);

#endif
