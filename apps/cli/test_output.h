/* How `tenon test` shows its results: an array of records, each with its `cases`. */
#ifndef TENON_CLI_TEST_OUTPUT_H
#define TENON_CLI_TEST_OUTPUT_H

#include "cli/cli.h"
#include "json/value.h"

tenon_status cli_print_test_text(cli_session *cli, const tenon_json *models);
tenon_status cli_print_test_json(cli_session *cli, const tenon_json *models);
tenon_status cli_print_test_junit(cli_session *cli, const tenon_json *models);

#endif
