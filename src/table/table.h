/* Results as rows of cells, with a column for each field. docs/reference/tables.md describes the
 * columns. It does no I/O and keeps no result, so it takes two passes: observe every result, settle
 * the columns, and then make each result's rows. */
#ifndef TENON_TABLE_TABLE_H
#define TENON_TABLE_TABLE_H

#include "contract/contract.h"
#include "table/fields.h"

typedef struct tenon_table_column {
    const char *name;       /* no two are equal */
    const tenon_json *cell; /* of the row that was last made; null for an empty one */
} tenon_table_column;

/** A column that is carried over from the input. */
typedef struct tenon_table_kept {
    tenon_str name;
    tenon_json cell;
    size_t row; /* that last filled it, so that two columns of one name stay two */
} tenon_table_kept;

/** It must not be moved once it is open. */
typedef struct tenon_table {
    tenon_arena arena;
    const tenon_contract *contract;
    tenon_table_field *root;
    const tenon_table_field *exploded; /* or NULL */
    struct {
        tenon_table_kept *items;
        size_t count;
        size_t capacity;
    } kept;
    tenon_hash_index kept_index;
    size_t rows_made;
    bool has_tool_calls;
    bool has_confidence;
    tenon_json id, item, tool_calls, confidence, status, error;
    struct {
        tenon_table_column *items;
        size_t count;
        size_t capacity;
    } columns;
    tenon_hash_index column_index;
} tenon_table;

/** `explode` is as for tenon_table_fields(). It borrows `contract`. Close it even if this fails. */
tenon_status tenon_table_open(tenon_table *table, const tenon_contract *contract,
                              const char *explode, tenon_error *err);
void tenon_table_close(tenon_table *table);

/* `result` is a result's JSON, perhaps with an `id`. `kept` is NULL, or a list in which the names
 * and the values of the input's other columns take turns. */

/** Note the columns that this result needs. */
tenon_status tenon_table_observe(tenon_table *table, tenon_arena *scratch, const tenon_json *result,
                                 const tenon_json *kept, tenon_error *err);

/** After the last observation: fill `columns`. */
tenon_status tenon_table_settle(tenon_table *table, tenon_error *err);

/** How many rows `result` gives. It is at least 1. */
size_t tenon_table_row_count(const tenon_table *table, const tenon_json *result);

/** Set each column's cell to that of the result's row `index`. The cells borrow from the arguments.
 * Check `scratch`. */
void tenon_table_make_row(tenon_table *table, tenon_arena *scratch, const tenon_json *result,
                          const tenon_json *kept, size_t index);

#endif
