/* Rows from CSV. */
#include <errno.h>

#include "cli/batch/header.h"
#include "cli/terminal.h"
#include "config/files.h"

enum {
    BLOCK_BYTES = 256 * 1024 /* the header must lie in the first */
};

typedef struct table {
    batch_rows *rows;
    batch_header header;
    bool told_of_title;
    bool told_of_short_rows;
} table;

static tenon_status check_encoding(const table *state, const batch_record *record, tenon_error *err)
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

/* As when files are joined, or a report repeats it on each page. */
static bool repeats_header(const batch_record *record, const batch_record *names)
{
    bool same = record->count == names->count && names->count > 1;
    for (size_t i = 0; same && i < names->count; i++)
        same = tenon_str_equal(tenon_str_without_bom(record->items[i]), names->items[i]);
    return same;
}

static tenon_json cell_at(tenon_arena *arena, const batch_record *record, size_t column)
{
    tenon_str text = column < record->count ? record->items[column] : TENON_STR("");
    /* For its line ends alone: what is not text is refused when the row is run. */
    (void)tenon_text_from_bytes(&text, arena, "", text, NULL);
    return tenon_json_string(arena, text);
}

static tenon_json to_row(tenon_arena *arena, const batch_header *header, const batch_record *record)
{
    tenon_json row = tenon_json_object();
    tenon_json vars = tenon_json_object();
    tenon_json id = cell_at(arena, record, header->id);
    if (tenon_str_trim(tenon_json_text(&id)).len > 0)
        tenon_json_set(arena, &row, "id", id);
    tenon_json_set(arena, &row, "input", cell_at(arena, record, header->input));
    for (size_t i = 0; i < header->variables.count; i++) {
        const batch_variable *variable = &header->variables.items[i];
        tenon_json_set(arena, &vars, variable->name, cell_at(arena, record, variable->column));
    }
    tenon_json_set(arena, &row, "vars", vars);
    return row;
}

static const char *find_fault(tenon_arena *arena, const batch_header *header,
                              const batch_record *record, const tenon_json *row)
{
    if (record->count > header->names.count)
        return tenon_arena_printf(arena,
                                  "the row has %zu cells but the header has %zu; put quotes "
                                  "around a cell that holds the delimiter",
                                  record->count, header->names.count);
    if (header->id != BATCH_NO_COLUMN && !tenon_json_get(row, "id"))
        return "the id is empty; fill it in, or number the rows with --id-column \"\"";
    return NULL;
}

static tenon_status take(const batch_record *record, tenon_arena *arena, void *data,
                         tenon_error *err)
{
    table *state = data;
    const batch_header *header = &state->header;
    if (record->line < header->names.line && !state->told_of_title) {
        cli_notice("%s:%zu is the header; what is above it is skipped", state->rows->name,
                   header->names.line);
        state->told_of_title = true;
    }
    if (record->line <= header->names.line || repeats_header(record, &header->names))
        return TENON_OK;
    tenon_status status = check_encoding(state, record, err);
    if (status != TENON_OK)
        return status;
    if (record->count + record->trimmed < header->names.count && !state->told_of_short_rows) {
        cli_notice("%s:%zu: a row has fewer cells than the header; the last ones count as empty",
                   state->rows->name, record->line);
        state->told_of_short_rows = true;
    }
    tenon_json row = to_row(arena, header, record);
    const char *fault = find_fault(arena, header, record, &row);
    if (fault)
        tenon_json_set(arena, &row, "fault", tenon_json_literal(fault));
    return batch_rows_add(state->rows, arena, row, record->line, err);
}

static tenon_status read_block(tenon_str *out, char *block, FILE *file, const char *name,
                               tenon_error *err)
{
    *out = (tenon_str){block, fread(block, 1, BLOCK_BYTES, file)};
    return ferror(file) ? tenon_fail(err, TENON_ERR_IO, "cannot read %s: %s", name, strerror(errno))
                        : TENON_OK;
}

static tenon_status read_table(batch_rows *rows, const batch_input *input, FILE *file,
                               tenon_arena *arena, tenon_error *err)
{
    table state = {.rows = rows};
    tenon_str bytes;
    char *block = tenon_arena_alloc(arena, BLOCK_BYTES);
    if (!block)
        return tenon_fail_nomem(err);
    tenon_status status = read_block(&bytes, block, file, rows->name, err);
    bytes = tenon_str_without_bom(bytes);
    if (status == TENON_OK)
        status = batch_check_start(rows->name, bytes, err);
    if (status == TENON_OK)
        status = batch_find_header(&state.header, arena, input, rows->name, bytes, err);
    if (status != TENON_OK)
        return status;

    batch_records records = {
        .name = rows->name, .limit = rows->limits->input_bytes, .take = take, .data = &state};
    batch_records_open(&records, state.header.delimiter, err);
    while (status == TENON_OK && bytes.len > 0) {
        status = batch_records_feed(&records, bytes);
        if (status == TENON_OK)
            status = read_block(&bytes, block, file, rows->name, err);
    }
    if (status == TENON_OK)
        status = batch_records_end(&records);
    batch_records_close(&records);
    return status;
}

tenon_status batch_read_csv(batch_rows *rows, const batch_input *input, tenon_error *err)
{
    bool piped = strcmp(input->path, "-") == 0;
    FILE *file = piped ? stdin : fopen(input->path, "r");
    if (!file)
        return tenon_fail(err, TENON_ERR_IO, "cannot read %s: %s", input->path, strerror(errno));
    tenon_arena arena = TENON_ARENA_INIT;
    tenon_status status = read_table(rows, input, file, &arena, err);
    tenon_arena_release(&arena);
    if (!piped)
        fclose(file);
    return status;
}
