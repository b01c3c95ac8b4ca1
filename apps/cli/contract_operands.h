/* For the commands whose operands are contracts, or folders of them. */
#ifndef TENON_CLI_CONTRACT_OPERANDS_H
#define TENON_CLI_CONTRACT_OPERANDS_H

#include "cli/cli.h"
#include "config/contract_files.h"

/** Read a file, or import MODULE:NAME. That runs code, so `operand` must come from the command
 * line, and never from a file, the store or a request. */
tenon_status cli_open_contract(tenon_contract **out, const char *operand,
                               const tenon_schema_options *options, tenon_error *err);

/** Read the contracts at `paths` for as long as the session. A folder without one is an error. A
 * file that cannot be used is not, and has its own `error`. */
tenon_status cli_read_contracts(tenon_contract_files *out, cli_session *cli, const cli_list *paths,
                                const tenon_limits *limits);

#endif
