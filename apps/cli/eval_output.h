/* The report of `tenon eval` on standard output. */
#ifndef TENON_CLI_EVAL_OUTPUT_H
#define TENON_CLI_EVAL_OUTPUT_H

#include "cli/cli.h"
#include "json/value.h"

tenon_status cli_print_eval_text(cli_session *cli, const tenon_json *report);
tenon_status cli_print_eval_json(cli_session *cli, const tenon_json *report);
tenon_status cli_print_eval_junit(cli_session *cli, const tenon_json *report);

/** The text for `tenon review eval`, which scores only the lines of findings. */
tenon_status cli_print_review_eval(cli_session *cli, const tenon_json *report);

#endif
