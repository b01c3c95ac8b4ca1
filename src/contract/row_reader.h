/* Reads rows from the bytes of JSON Lines or CSV: those of a batch, of an evaluation, and of a
 * contract's nearest examples. A labelled row also has `expected`, or columns `expected.NAME`. */
#ifndef TENON_CONTRACT_ROW_READER_H
#define TENON_CONTRACT_ROW_READER_H

#include "contract/contract.h"
#include "contract/csv_header.h"

typedef struct tenon_row {
    /* An object with any of id, input, vars, context and attachments, or with a `fault` that says
     * why the row cannot be run. */
    tenon_json fields;
    const tenon_json *expected; /* checked against the schema; NULL unless the reader is labelled */
    bool has_label;             /* known even if the reader is not labelled */
    size_t line;
    /* With `keeps_others`, a list in which the names and values of its other columns take turns. */
    tenon_json others;
} tenon_row;

/** The caller sets the members down to `data`, and zeroes the rest. */
typedef struct tenon_row_reader {
    const tenon_contract *contract; /* its schema and prompt are enough */
    const tenon_limits *limits;
    const char *name;
    /* Every row needs a label, and a row's fault fails the reading as "name:line: fault". */
    bool labelled;
    bool needs_input; /* for a labelled reader, whether a row without input is a fault */
    bool keeps_others;
    const char *input_column; /* these three are for CSV, and may be NULL */
    const char *id_column;
    const char *delimiter;
    const tenon_json *vars; /* those that need no column; or NULL */
    /* The row lives in `scratch`, which is reset after the call. */
    tenon_status (*take)(const tenon_row *row, tenon_arena *scratch, void *data, tenon_error *err);
    void (*on_notice)(void *data, const char *message); /* optional */
    void *data;

    tenon_arena arena;
    tenon_arena scratch;
    tenon_scorer scorer;
    size_t count;
    size_t objects; /* the lines that were JSON objects */
    char opener;    /* the first line's bracket, if it may open one document; or NUL */
    tenon_csv_header header;
    tenon_csv_records records;
    bool reported_other_keys;
    bool reported_title;
    bool reported_short_rows;
    bool reported_totals;
} tenon_row_reader;

/** A hash of what the row gives the model, the same from either format and in every release. It
 * shows whether a result is for this row, and does not resist chosen collisions. */
uint64_t tenon_row_content_hash(const tenon_row *row, tenon_arena *scratch);

/** Read all of `text`, and close the reader. */
tenon_status tenon_rows_read_text(tenon_row_reader *reader, tenon_str text, tenon_error *err);

/** Whether the input is CSV, going by its name and the options for columns. */
bool tenon_rows_are_csv(const tenon_row_reader *reader);

/* To read in pieces, give every line that is not blank, or every block. Then end and close. */

/** `line` is NULL for a line that was too long to read. */
tenon_status tenon_rows_take_line(tenon_row_reader *reader, const tenon_str *line, size_t number,
                                  tenon_error *err);
tenon_status tenon_rows_end_lines(tenon_row_reader *reader, tenon_error *err);

/** The header must lie in the first block. Use the same `err` for all of them. */
tenon_status tenon_rows_take_csv(tenon_row_reader *reader, tenon_str block, tenon_error *err);
tenon_status tenon_rows_end_csv(tenon_row_reader *reader);

void tenon_rows_close(tenon_row_reader *reader);

/* What the two formats share. */

/** Check `row`, which has `fault` unless that is NULL, and give it to `take`. */
tenon_status tenon_rows_deliver(tenon_row_reader *reader, tenon_row *row, const char *fault,
                                tenon_arena *scratch, tenon_error *err);
tenon_scorer *tenon_rows_scorer(tenon_row_reader *reader);
void tenon_rows_notify(const tenon_row_reader *reader, const char *format, ...) TENON_PRINTF(2, 3);

/** Fail, naming the cause, if the first bytes of an input show that it is not UTF-8 text. */
tenon_status tenon_rows_check_start(const char *name, tenon_str bytes, tenon_error *err);

#endif
