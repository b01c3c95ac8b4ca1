/* The header of a CSV file: where it is, its delimiter, and which column holds what. */
#ifndef TENON_BATCH_CSV_HEADER_H
#define TENON_BATCH_CSV_HEADER_H

#include "batch/csv_records.h"
#include "batch/rows.h"

#define TENON_CSV_NO_COLUMN SIZE_MAX

typedef struct tenon_csv_variable {
    const char *name;
    size_t column;
} tenon_csv_variable;

typedef struct tenon_csv_header {
    char delimiter;
    tenon_csv_record names;
    size_t input; /* this and the next may be TENON_CSV_NO_COLUMN */
    size_t id;
    struct {
        tenon_csv_variable *items; /* those that the prompt uses */
        size_t count;
        size_t capacity;
    } variables;
} tenon_csv_header;

/** Find the header in `start`, the first bytes of the input. It lives in `arena`. */
tenon_status tenon_csv_find_header(tenon_csv_header *out, tenon_arena *arena,
                                   const tenon_batch_rows *rows, tenon_str start, tenon_error *err);

#endif
