/* A contract's `nearest_examples`: the labelled rows that are most like one input. */
#ifndef TENON_CONTRACT_NEAREST_H
#define TENON_CONTRACT_NEAREST_H

#include "contract/contract.h"

typedef struct tenon_examples {
    const tenon_example *items;
    size_t count;
} tenon_examples;

/** The nearest comes last, and a row that shares no word with the input is never picked. If the
 * answer will be `scored`, neither is a row with the same input. `vars` may be NULL. The examples
 * borrow from `contract`; check `arena`. */
tenon_examples tenon_nearest_examples(tenon_arena *arena, const tenon_contract *contract,
                                      tenon_str input, const tenon_json *vars, bool scored);

/** `contract` must have nearest examples. */
void tenon_nearest_warn_of_skipped_rows(tenon_notes *warnings, tenon_arena *arena,
                                        const tenon_contract *contract);

#endif
