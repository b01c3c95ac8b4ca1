/* Rows from CSV. */
#include "contract/row_reader.h"

static tenon_status check_encoding(const tenon_row_reader *reader, const tenon_csv_record *record,
                                   tenon_error *err)
{
    for (size_t i = 0; i < record->count; i++) {
        tenon_str cell = record->items[i];
        size_t valid = tenon_str_utf8_prefix(cell);
        if (valid < cell.len)
            return tenon_fail(err, TENON_ERR_INPUT,
                              "%s:%zu: byte 0x%02X is not UTF-8; save the file as CSV UTF-8",
                              reader->name, record->line, (unsigned char)cell.ptr[valid]);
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

/* Whether the first cell that has text is what a spreadsheet calls a row of totals. */
static bool looks_like_totals(const tenon_csv_record *record)
{
    static const char *const words[] = {"total", "totals", "grandtotal",     "subtotal", "sum",
                                        "summe", "gesamt", "gesamtergebnis", "totale",   "totaal"};
    tenon_str first = {0};
    for (size_t i = 0; first.len == 0 && i < record->count; i++)
        first = tenon_str_trim(record->items[i]);
    first.len -= tenon_str_ends_with(first, ":");
    for (size_t i = 0; i < TENON_COUNT(words); i++) {
        if (tenon_csv_names_are_alike(first, tenon_str_of(words[i])))
            return true;
    }
    return false;
}

static tenon_json cell_at(tenon_arena *arena, const tenon_csv_record *record, size_t column)
{
    tenon_str text = column < record->count ? record->items[column] : TENON_STR("");
    return tenon_json_string(arena, tenon_str_without_bom(text));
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

static tenon_json other_cells(tenon_arena *arena, const tenon_csv_header *header,
                              const tenon_csv_record *record)
{
    tenon_json others = tenon_json_array();
    for (size_t i = 0; i < header->names.count; i++) {
        if (i == header->id || i == header->input)
            continue;
        tenon_json_append(arena, &others, cell_at(arena, &header->names, i));
        tenon_json_append(arena, &others, cell_at(arena, record, i));
    }
    return others;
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
    tenon_row_reader *reader = data;
    const tenon_csv_header *header = &reader->header;
    if (record->line < header->names.line && !reader->reported_title) {
        tenon_rows_notify(reader, "%s:%zu is the header; what is above it is skipped", reader->name,
                          header->names.line);
        reader->reported_title = true;
    }
    if (record->line <= header->names.line || repeats_header(record, &header->names))
        return TENON_OK;
    tenon_status status = check_encoding(reader, record, err);
    if (status != TENON_OK)
        return status;
    if (record->count + record->trimmed < header->names.count && !reader->reported_short_rows) {
        tenon_rows_notify(
            reader, "%s:%zu: a row has fewer cells than the header; the last ones count as empty",
            reader->name, record->line);
        reader->reported_short_rows = true;
    }
    /* It is kept, as "Total" may just as well be a company or a ticket's whole text. */
    if (!reader->reported_totals && looks_like_totals(record)) {
        tenon_rows_notify(reader,
                          "%s:%zu looks like a row of totals, but is taken as an input; delete it "
                          "if it is not one",
                          reader->name, record->line);
        reader->reported_totals = true;
    }
    tenon_row row = {to_row(arena, header, record), .has_label = header->has_labels,
                     .line = record->line};
    if (reader->keeps_others)
        row.others = other_cells(arena, header, record);
    const char *fault = find_fault(arena, header, record, &row.fields);
    if (!fault && reader->labelled)
        status = tenon_csv_read_label(&row.expected, arena, reader, record, err);
    return status == TENON_OK ? tenon_rows_deliver(reader, &row, fault, arena, err) : status;
}

static tenon_status read_header(tenon_row_reader *reader, tenon_str start, tenon_error *err)
{
    tenon_status status = tenon_rows_check_start(reader->name, start, err);
    if (status == TENON_OK)
        status = tenon_csv_find_header(&reader->header, &reader->arena, reader, start, err);
    if (status == TENON_OK)
        status = tenon_csv_find_labels(reader, err);
    if (status != TENON_OK)
        return status;
    reader->records = (tenon_csv_records){
        .name = reader->name, .limit = reader->limits->input_bytes, .take = take, .data = reader};
    tenon_csv_records_open(&reader->records, reader->header.delimiter, err);
    return TENON_OK;
}

tenon_status tenon_rows_take_csv(tenon_row_reader *reader, tenon_str block, tenon_error *err)
{
    tenon_status status = TENON_OK;
    if (!reader->records.take) {
        block = tenon_str_without_bom(block);
        status = read_header(reader, block, err);
    }
    return status == TENON_OK ? tenon_csv_records_feed(&reader->records, block) : status;
}

tenon_status tenon_rows_end_csv(tenon_row_reader *reader)
{
    return tenon_csv_records_end(&reader->records);
}
