/* The header of a CSV file: where it is, its delimiter, and which column holds what. */
#ifndef TENON_CLI_BATCH_HEADER_H
#define TENON_CLI_BATCH_HEADER_H

#include "cli/batch/input.h"
#include "cli/batch/records.h"

#define BATCH_NO_COLUMN SIZE_MAX

typedef struct batch_variable {
    const char *name;
    size_t column;
} batch_variable;

typedef struct batch_header {
    char delimiter;
    batch_record names;
    size_t input; /* this and the next may be BATCH_NO_COLUMN */
    size_t id;
    struct {
        batch_variable *items; /* those that the prompt uses */
        size_t count;
        size_t capacity;
    } variables;
} batch_header;

/** Find the header in `start`, the first bytes of the file called `name`. It lives in `arena`. */
tenon_status batch_find_header(batch_header *out, tenon_arena *arena, const batch_input *input,
                               const char *name, tenon_str start, tenon_error *err);

#endif
