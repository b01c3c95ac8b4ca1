#include "contract/csv_records.h"

static size_t convert_line_ends(char *text, size_t len)
{
    size_t kept = 0;
    for (size_t i = 0; i < len; i++) {
        if (text[i] != '\r' || i + 1 == len || text[i + 1] != '\n')
            text[kept++] = text[i];
    }
    return kept;
}

static void on_cell(void *bytes, size_t len, void *data)
{
    tenon_csv_records *records = data;
    tenon_str *cell = TENON_PUSH(&records->arena, &records->record);
    if (cell)
        *cell =
            tenon_arena_copy(&records->arena, (tenon_str){bytes, convert_line_ends(bytes, len)});
}

static void on_record(int terminator, void *data)
{
    (void)terminator;
    tenon_csv_records *records = data;
    tenon_csv_record *record = &records->record;
    while (record->count > 0 && tenon_str_trim(record->items[record->count - 1]).len == 0) {
        record->count--;
        record->trimmed++;
    }
    if (records->status == TENON_OK)
        records->status = tenon_arena_check(&records->arena, records->err);
    if (records->status == TENON_OK && record->count > 0)
        records->status = records->take(record, &records->arena, records->data, records->err);
    tenon_arena_reset(&records->arena);
    *record = (tenon_csv_record){0};
    records->record_bytes = 0;
}

void tenon_csv_records_open(tenon_csv_records *records, char delimiter, tenon_error *err)
{
    csv_init(&records->parser, CSV_REPALL_NL);
    csv_set_delim(&records->parser, (unsigned char)delimiter);
    csv_set_blk_size(&records->parser, (size_t)1 << 16);
    records->line = 1;
    records->err = err;
}

static bool is_special(char c)
{
    return c == '"' || c == '\n' || c == '\r';
}

static tenon_status fail_quote(tenon_csv_records *records)
{
    if (csv_error(&records->parser) != CSV_EPARSE)
        return tenon_fail_nomem(records->err);
    return tenon_fail(records->err, TENON_ERR_INPUT,
                      "%s:%zu: a cell that opens with a quote does not end with one, so the rows "
                      "after it cannot be told apart; inside quotes, write each \" as \"\"",
                      records->name, records->record.line);
}

/* Parsing is strict only inside quotes, where a mistake would swallow the rows that follow. Outside
 * them a quote is plain text, as in: 27" monitor. */
static void set_strictness(tenon_csv_records *records)
{
    csv_set_opts(&records->parser,
                 CSV_REPALL_NL | (records->parser.quoted ? CSV_STRICT | CSV_STRICT_FINI : 0));
}

tenon_status tenon_csv_records_feed(tenon_csv_records *records, tenon_str bytes)
{
    while (bytes.len > 0 && records->status == TENON_OK) {
        char first = bytes.ptr[0];
        size_t len = 1;
        while (!is_special(first) && len < bytes.len && !is_special(bytes.ptr[len]))
            len++;
        if (records->record_bytes == 0)
            records->record.line = records->line;
        records->record_bytes += len;
        records->line += first == '\r' || (first == '\n' && records->previous != '\r');
        records->previous = first;
        set_strictness(records);
        if (records->record_bytes > records->limit)
            records->status = tenon_fail(records->err, TENON_ERR_LIMIT,
                                         "%s:%zu: the row is over %zu bytes (limits.input_bytes)",
                                         records->name, records->record.line, records->limit);
        else if (csv_parse(&records->parser, bytes.ptr, len, on_cell, on_record, records) != len)
            records->status = fail_quote(records);
        bytes = tenon_str_skip(bytes, len);
    }
    return records->status;
}

tenon_status tenon_csv_records_end(tenon_csv_records *records)
{
    set_strictness(records);
    if (records->status == TENON_OK && csv_fini(&records->parser, on_cell, on_record, records) != 0)
        records->status = fail_quote(records);
    return records->status;
}

void tenon_csv_records_close(tenon_csv_records *records)
{
    csv_free(&records->parser);
    tenon_arena_release(&records->arena);
}
