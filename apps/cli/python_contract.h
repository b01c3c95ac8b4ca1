/* MODULE:NAME as a contract. A Python interpreter imports the module and writes the contract. */
#ifndef TENON_CLI_PYTHON_CONTRACT_H
#define TENON_CLI_PYTHON_CONTRACT_H

#include "contract/contract.h"

/** Whether `operand` has that form, and no file has its name. */
bool cli_names_python_contract(const char *operand);

/** It tells the user which of the contract's checks stay behind in Python. */
tenon_status cli_import_contract(tenon_contract **out, const char *operand,
                                 const tenon_schema_options *options, tenon_error *err);

#endif
