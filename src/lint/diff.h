/* The changes between two contracts that can break a consumer of their outputs. */
#ifndef TENON_LINT_DIFF_H
#define TENON_LINT_DIFF_H

#include "contract/contract.h"

typedef struct tenon_change {
    const char *code; /* snake_case, and stable across releases */
    tenon_str path;   /* a JSON Pointer into the output, with * for any item or name */
    const char *message;
    bool certain; /* false if the change only could not be proved safe */
    const tenon_source *source;
    size_t offset;
    tenon_position position;
} tenon_change;

typedef struct tenon_changes {
    tenon_change *items;
    size_t count;
    size_t capacity;
} tenon_changes;

/** An empty list proves that `before` admits each output that `after` admits, and that no field is
 * gone. The changes live in `arena` and borrow from the contracts. */
tenon_status tenon_diff(tenon_changes *out, tenon_arena *arena, const tenon_contract *before,
                        const tenon_contract *after, tenon_error *err);

/** An empty list proves that `before` admits each value that `after` admits. The changes have no
 * `position`. */
tenon_status tenon_diff_values(tenon_changes *out, tenon_arena *arena, const tenon_schema *before,
                               const tenon_schema *after, tenon_error *err);

/** Whether `after` states a version that `before` did not have. */
bool tenon_diff_version_changed(const tenon_contract *before, const tenon_contract *after);

#endif
