/* What `matrix`, `report` and `doctor` share. */
#ifndef TENON_CLI_MATRIX_TABLE_H
#define TENON_CLI_MATRIX_TABLE_H

#include "cli/contract_operands.h"
#include "report/matrix_status.h"

/** Add a file's contract to those of `options`, or fail with the file's error. */
tenon_status cli_add_contract(tenon_matrix_status_options *options, cli_session *cli,
                              const tenon_contract_file *file);

/** Add every contract that the command's operands name. */
tenon_status cli_add_named_contracts(tenon_matrix_status_options *options, cli_session *cli);

/** Print what tenon_matrix_status_list() gave. */
tenon_status cli_print_matrix(cli_session *cli, const tenon_json *records);

#endif
