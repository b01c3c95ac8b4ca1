/* The header of a CSV file: where it is, its delimiter, and which column holds what. */
#ifndef TENON_CONTRACT_CSV_HEADER_H
#define TENON_CONTRACT_CSV_HEADER_H

#include "contract/csv_records.h"
#include "score/field.h"

#define TENON_CSV_NO_COLUMN SIZE_MAX

typedef struct tenon_csv_variable {
    const char *name;
    size_t column;
} tenon_csv_variable;

struct tenon_row_reader;

/** A column `expected`, or `expected.NAME` with a name for each level. */
typedef struct tenon_csv_label {
    size_t column;
    const tenon_field *field;
    tenon_json keys; /* the names, as a list */
} tenon_csv_label;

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
    bool has_labels;
    struct {
        tenon_csv_label *items; /* only for a labelled reader */
        size_t count;
        size_t capacity;
    } labels;
} tenon_csv_header;

/** Find the header in `start`, the first bytes of the input. It lives in `arena`. */
tenon_status tenon_csv_find_header(tenon_csv_header *out, tenon_arena *arena,
                                   const struct tenon_row_reader *reader, tenon_str start,
                                   tenon_error *err);

/** From the header's `names`, find the columns of the text, the id and the variables. */
tenon_status tenon_csv_match_columns(tenon_csv_header *header, tenon_arena *arena,
                                     const struct tenon_row_reader *reader, tenon_error *err);

/** Whether two names differ only in case, spaces, "_" and "-". */
bool tenon_csv_names_are_alike(tenon_str a, tenon_str b);

/** Set the header's labels from its names. */
tenon_status tenon_csv_find_labels(struct tenon_row_reader *reader, tenon_error *err);

/** The label that the cells of `record` make up. `*out` is NULL if they are all blank. */
tenon_status tenon_csv_read_label(const tenon_json **out, tenon_arena *arena,
                                  struct tenon_row_reader *reader, const tenon_csv_record *record,
                                  tenon_error *err);

#endif
