#include "cli/contract_operands.h"

#include "cli/python_contract.h"
#include "config/files.h"

tenon_status cli_open_contract(tenon_contract **out, const char *operand,
                               const tenon_schema_options *options, tenon_error *err)
{
    return cli_names_python_contract(operand)
               ? cli_import_contract(out, operand, options, err)
               : tenon_contract_read_file(out, operand, options, err);
}

tenon_status cli_read_contracts(tenon_contract_files *out, cli_session *cli, const cli_list *paths,
                                const tenon_limits *limits)
{
    tenon_status status = tenon_contract_files_read(out, &cli->arena, paths->items, paths->count,
                                                    cli_open_contract, limits, &cli->err);
    if (status == TENON_OK && out->empty_folders.count > 0)
        return tenon_fail(&cli->err, TENON_ERR_USAGE, "%s has no .yaml, .yml or .json file",
                          out->empty_folders.items[0]);
    if (status == TENON_OK && out->count == 0 && paths->count > 0)
        return tenon_fail(&cli->err, TENON_ERR_USAGE,
                          "each of these files is a part of another; name the contract alone");
    return status;
}
