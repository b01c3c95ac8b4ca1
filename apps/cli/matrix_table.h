/* What `matrix`, `report` and `doctor` share. */
#ifndef TENON_CLI_MATRIX_TABLE_H
#define TENON_CLI_MATRIX_TABLE_H

#include "cli/cli.h"
#include "report/matrix_status.h"

/** Read a contract that lasts as long as the session, and add it to `options`. */
tenon_status cli_add_contract(tenon_matrix_status_options *options, cli_session *cli,
                              const char *path);

/** Print what tenon_matrix_status_list() gave. */
tenon_status cli_print_matrix(cli_session *cli, const tenon_json *records);

#endif
