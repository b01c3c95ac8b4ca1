/* Rows from CSV. */
#include <errno.h>

#include "batch/csv_header.h"
#include "batch/input.h"
#include "config/files.h"

enum {
    BLOCK_BYTES = 256 * 1024 /* the header must lie in the first */
};

typedef struct csv_reader {
    tenon_batch_rows *rows;
    tenon_csv_header header;
    bool reported_title;
    bool reported_short_rows;
} csv_reader;

static tenon_status check_encoding(const csv_reader *state, const tenon_csv_record *record,
                                   tenon_error *err)
{
    for (size_t i = 0; i < record->count; i++) {
        tenon_str cell = record->items[i];
        size_t valid = tenon_str_utf8_prefix(cell);
        if (valid < cell.len)
            return tenon_fail(err, TENON_ERR_INPUT,
                              "%s:%zu: byte 0x%02X is not UTF-8; save the file as CSV UTF-8",
                              state->rows->name, record->line, (unsigned char)cell.ptr[valid]);
    }
    return TENON_OK;
}

/* The header recurs when files were joined, or when a report has it on each page. */
static bool repeats_header(const tenon_csv_record *record, const tenon_csv_record *names)
{
    bool same = record->count == names->count && names->count > 1;
    for (size_t i = 0; same && i < names->count; i++)
        same = tenon_str_equal(tenon_str_without_bom(record->items[i]), names->items[i]);
    return same;
}

static tenon_json cell_at(tenon_arena *arena, const tenon_csv_record *record, size_t column)
{
    tenon_str text = column < record->count ? record->items[column] : TENON_STR("");
    /* This only converts line ends. A cell that is not text is refused when its row is run. */
    (void)tenon_text_from_bytes(&text, arena, "", text, NULL);
    return tenon_json_string(arena, text);
}

static tenon_json to_row(tenon_arena *arena, const tenon_csv_header *header,
                         const tenon_csv_record *record)
{
    tenon_json row = tenon_json_object();
    tenon_json vars = tenon_json_object();
    tenon_json id = cell_at(arena, record, header->id);
    if (tenon_str_trim(tenon_json_text(&id)).len > 0)
        tenon_json_set(arena, &row, "id", id);
    tenon_json_set(arena, &row, "input", cell_at(arena, record, header->input));
    for (size_t i = 0; i < header->variables.count; i++) {
        const tenon_csv_variable *variable = &header->variables.items[i];
        tenon_json_set(arena, &vars, variable->name, cell_at(arena, record, variable->column));
    }
    tenon_json_set(arena, &row, "vars", vars);
    return row;
}

static const char *find_fault(tenon_arena *arena, const tenon_csv_header *header,
                              const tenon_csv_record *record, const tenon_json *row)
{
    if (record->count > header->names.count)
        return tenon_arena_printf(arena,
                                  "the row has %zu cells but the header has %zu; put quotes "
                                  "around a cell that holds the delimiter",
                                  record->count, header->names.count);
    if (header->id != TENON_CSV_NO_COLUMN && !tenon_json_get(row, "id"))
        return "the id is empty; fill it in, or number the rows with --id-column \"\"";
    return NULL;
}

static tenon_status take(const tenon_csv_record *record, tenon_arena *arena, void *data,
                         tenon_error *err)
{
    csv_reader *state = data;
    const tenon_csv_header *header = &state->header;
    if (record->line < header->names.line && !state->reported_title) {
        tenon_batch_notify(state->rows->options,
                           "%s:%zu is the header; what is above it is skipped", state->rows->name,
                           header->names.line);
        state->reported_title = true;
    }
    if (record->line <= header->names.line || repeats_header(record, &header->names))
        return TENON_OK;
    tenon_status status = check_encoding(state, record, err);
    if (status != TENON_OK)
        return status;
    if (record->count + record->trimmed < header->names.count && !state->reported_short_rows) {
        tenon_batch_notify(
            state->rows->options,
            "%s:%zu: a row has fewer cells than the header; the last ones count as empty",
            state->rows->name, record->line);
        state->reported_short_rows = true;
    }
    tenon_json row = to_row(arena, header, record);
    const char *fault = find_fault(arena, header, record, &row);
    if (fault)
        tenon_json_set(arena, &row, "fault", tenon_json_literal(fault));
    return tenon_batch_rows_add(state->rows, arena, row, record->line, err);
}

static tenon_status read_block(tenon_str *out, char *block, FILE *file, const char *name,
                               tenon_error *err)
{
    *out = (tenon_str){block, fread(block, 1, BLOCK_BYTES, file)};
    return ferror(file) ? tenon_fail(err, TENON_ERR_IO, "cannot read %s: %s", name, strerror(errno))
                        : TENON_OK;
}

static tenon_status read_table(tenon_batch_rows *rows, FILE *file, tenon_arena *arena,
                               tenon_error *err)
{
    csv_reader state = {.rows = rows};
    tenon_str bytes;
    char *block = tenon_arena_alloc(arena, BLOCK_BYTES);
    if (!block)
        return tenon_fail_nomem(err);
    tenon_status status = read_block(&bytes, block, file, rows->name, err);
    bytes = tenon_str_without_bom(bytes);
    if (status == TENON_OK)
        status = tenon_batch_check_start(rows->name, bytes, err);
    if (status == TENON_OK)
        status = tenon_csv_find_header(&state.header, arena, rows, bytes, err);
    if (status != TENON_OK)
        return status;

    tenon_csv_records records = {
        .name = rows->name, .limit = rows->limits->input_bytes, .take = take, .data = &state};
    tenon_csv_records_open(&records, state.header.delimiter, err);
    while (status == TENON_OK && bytes.len > 0) {
        status = tenon_csv_records_feed(&records, bytes);
        if (status == TENON_OK)
            status = read_block(&bytes, block, file, rows->name, err);
    }
    if (status == TENON_OK)
        status = tenon_csv_records_end(&records);
    tenon_csv_records_close(&records);
    return status;
}

tenon_status tenon_batch_read_csv(tenon_batch_rows *rows, tenon_error *err)
{
    bool piped = strcmp(rows->options->input_path, "-") == 0;
    FILE *file = piped ? stdin : fopen(rows->options->input_path, "r");
    if (!file)
        return tenon_fail(err, TENON_ERR_IO, "cannot read %s: %s", rows->options->input_path,
                          strerror(errno));
    tenon_arena arena = TENON_ARENA_INIT;
    tenon_status status = read_table(rows, file, &arena, err);
    tenon_arena_release(&arena);
    if (!piped)
        fclose(file);
    return status;
}
