#include "table/csv.h"

#include "base/ascii.h"
#include "json/writer.h"

/* Such as -5, -1,200.50 or -1e-3. No formula can be made of these characters. */
static bool is_negative_number(tenon_str text)
{
    if (!tenon_str_take_prefix(&text, "-") || text.len == 0 ||
        !tenon_ascii_is_in(text.ptr[text.len - 1], "0123456789"))
        return false;
    size_t at = 0;
    while (at < text.len && tenon_ascii_is_in(text.ptr[at], "0123456789.,"))
        at++;
    if (at > 0 && at < text.len && tenon_ascii_is_in(text.ptr[at], "eE")) {
        at += tenon_ascii_is_in(text.ptr[at + 1], "+-") ? 2 : 1;
        while (at < text.len && tenon_ascii_is_in(text.ptr[at], "0123456789"))
            at++;
    }
    return at == text.len;
}

/* Some spreadsheets skip leading spaces, and those for East Asia take the full-width signs too. */
static bool could_be_formula(tenon_str text)
{
    static const char *const signs[] = {"=", "+", "-", "@", "\uFF1D", "\uFF0B", "\uFF0D", "\uFF20"};
    if (text.len > 0 && tenon_ascii_is_in(text.ptr[0], "\t\r"))
        return true;
    while (text.len > 0 && (unsigned char)text.ptr[0] <= ' ')
        text = tenon_str_skip(text, 1);
    for (size_t i = 0; i < TENON_COUNT(signs); i++) {
        if (tenon_str_starts_with(text, signs[i]))
            return !is_negative_number(text);
    }
    return false;
}

/* Semicolons and tabs are quoted too, since an import may split at them as well as at commas. */
static void write_text(tenon_buf *out, tenon_str text)
{
    bool quoted = tenon_str_trim(text).len < text.len;
    for (size_t i = 0; !quoted && i < text.len; i++)
        quoted = tenon_ascii_is_in(text.ptr[i], ",\"\r\n;\t");
    if (quoted)
        tenon_buf_putc(out, '"');
    if (could_be_formula(text))
        tenon_buf_putc(out, '\'');
    for (size_t i = 0; i < text.len; i++) {
        if (text.ptr[i] == '"')
            tenon_buf_putc(out, '"');
        /* Readers refuse a file with a NUL, or cut the cell there. */
        tenon_buf_add(out, text.ptr[i] ? (tenon_str){text.ptr + i, 1} : TENON_STR("\uFFFD"));
    }
    if (quoted)
        tenon_buf_putc(out, '"');
}

static void end_cell(tenon_buf *out, const tenon_table *table, size_t column)
{
    tenon_buf_puts(out, column + 1 < table->columns.count ? "," : "\r\n");
}

void tenon_table_write_header(tenon_buf *out, const tenon_table *table)
{
    tenon_buf_puts(out, TENON_CSV_BOM);
    for (size_t i = 0; i < table->columns.count; i++) {
        write_text(out, tenon_str_of(table->columns.items[i].name));
        end_cell(out, table, i);
    }
}

void tenon_table_write_row(tenon_buf *out, tenon_arena *scratch, const tenon_table *table)
{
    for (size_t i = 0; i < table->columns.count; i++) {
        const tenon_json *cell = table->columns.items[i].cell;
        if (cell->type == TENON_JSON_STRING)
            write_text(out, tenon_json_text(cell));
        else if (cell->type != TENON_JSON_NULL)
            write_text(out, tenon_json_dump(scratch, cell));
        end_cell(out, table, i);
    }
}

bool tenon_table_is_header(tenon_str line)
{
    return tenon_str_starts_with(line, TENON_CSV_BOM "id,") &&
           tenon_str_find(line, TENON_STR(",status,error"));
}
