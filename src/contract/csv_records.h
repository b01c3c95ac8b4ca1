/* CSV bytes to records, through libcsv, with the line on which each starts. CRLF in a cell becomes
 * LF. */
#ifndef TENON_CONTRACT_CSV_RECORDS_H
#define TENON_CONTRACT_CSV_RECORDS_H

#include <csv.h>

#include "base/arena.h"

typedef struct tenon_csv_record {
    tenon_str *items; /* without the empty cells at its end, and never none */
    size_t count;
    size_t capacity;
    size_t trimmed; /* how many empty cells followed */
    size_t line;
} tenon_csv_record;

/** The caller sets the first four members. */
typedef struct tenon_csv_records {
    const char *name;
    size_t limit; /* limits.input_bytes, for one record */
    /* The record lives in `arena`, which is reset after the call. */
    tenon_status (*take)(const tenon_csv_record *record, tenon_arena *arena, void *data,
                         tenon_error *err);
    void *data;

    struct csv_parser parser;
    tenon_arena arena;
    tenon_csv_record record;
    size_t record_bytes;
    size_t line;
    char previous;
    tenon_status status;
    tenon_error *err;
} tenon_csv_records;

/** A `delimiter` of NUL makes each line one cell. Failures go to `err`. */
void tenon_csv_records_open(tenon_csv_records *records, char delimiter, tenon_error *err);
tenon_status tenon_csv_records_feed(tenon_csv_records *records, tenon_str bytes);
tenon_status tenon_csv_records_end(tenon_csv_records *records);
void tenon_csv_records_close(tenon_csv_records *records);

#endif
