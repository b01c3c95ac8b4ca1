/* The report of `tenon eval` on standard output. */
#ifndef TENON_CLI_EVAL_OUTPUT_H
#define TENON_CLI_EVAL_OUTPUT_H

#include "cli/cli.h"
#include "json/value.h"

tenon_status cli_print_eval_text(cli_session *cli, const tenon_json *report);
tenon_status cli_print_eval_json(cli_session *cli, const tenon_json *report);
tenon_status cli_print_eval_junit(cli_session *cli, const tenon_json *report);

#endif
