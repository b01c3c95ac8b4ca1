/* Reads the contracts that a command names, as files or as folders of them. */
#ifndef TENON_CONFIG_CONTRACT_FILES_H
#define TENON_CONFIG_CONTRACT_FILES_H

#include "contract/contract.h"

typedef struct tenon_contract_file {
    const char *path;
    const tenon_contract *contract; /* NULL if the file cannot be used */
    tenon_error error;              /* then, the cause */
} tenon_contract_file;

typedef struct tenon_contract_files {
    tenon_contract_file *items;
    size_t count;
    size_t capacity;
    struct {
        const char **items;
        size_t count;
        size_t capacity;
    } empty_folders;
} tenon_contract_files;

/** Reads what a command's operand names, as tenon_contract_read_file() does. */
typedef tenon_status (*tenon_contract_opener)(tenon_contract **out, const char *operand,
                                              const tenon_schema_options *options,
                                              tenon_error *err);

/** A folder stands for the .yaml, .yml and .json files directly in it, and "-" is standard input. A
 * file that another one names as its schema or tests is left out. Two files whose different names
 * would give one workflow are an error of the second. `open` reads the paths that are no
 * folders, and never a file that was found in one. The contracts last as long as `arena`. It
 * fails only when memory runs out. */
tenon_status tenon_contract_files_read(tenon_contract_files *out, tenon_arena *arena,
                                       const char *const *paths, size_t count,
                                       tenon_contract_opener open, const tenon_limits *limits,
                                       tenon_error *err);

#endif
