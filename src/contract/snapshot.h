/* A contract with every file that it read, as one JSON value. It loads again later, on any machine,
 * however those files have changed. */
#ifndef TENON_CONTRACT_SNAPSHOT_H
#define TENON_CONTRACT_SNAPSHOT_H

#include "contract/contract.h"

/** It borrows from `contract`; check `arena`. */
tenon_json tenon_contract_snapshot(tenon_arena *arena, const tenon_contract *contract);

/** The same without the file of `nearest_examples`, which may be large and plays no part in judging
 * an answer. When it is restored, that file's text has a NULL pointer, and the contract has no such
 * examples. */
tenon_json tenon_contract_snapshot_to_judge(tenon_arena *arena, const tenon_contract *contract);

/** As tenon_contract_read(), touching no file. */
tenon_status tenon_contract_restore(tenon_contract **out, const tenon_json *snapshot,
                                    const tenon_limits *limits, tenon_error *err);

/** Note that a new contract was made in a program, so its source's name is not that of a file. */
tenon_status tenon_contract_set_in_memory(tenon_contract *contract, tenon_error *err);

bool tenon_contract_is_in_memory(const tenon_contract *contract);

#endif
