#include "convert/workbook.h"

#include "base/buf.h"
#include "convert/program.h"

/* in2csv prints each sheet by name, with every digit and with ISO dates. But it trusts the size
 * that a sheet claims, leaves a formula with no saved value blank, and cannot read .ods. So
 * ssconvert first writes each workbook anew. Both lose the dates of an .xls file, which therefore
 * has no default. */
static const tenon_converter_program rewrite_workbook = {
    TENON_WORDS("ssconvert", "--export-type=Gnumeric_Excel:xlsx2", "fd://0", "fd://1"), "gnumeric",
    .prints_file = true};
static const tenon_converter_program list_sheets = {
    TENON_WORDS("in2csv", "--format=xlsx", "--names"), .package = "csvkit"};

typedef struct workbook {
    tenon_str bytes;
    tenon_str names; /* of its sheets, one a line */
} workbook;

static tenon_status open_workbook(workbook *out, const tenon_conversion *file, tenon_error *err)
{
    tenon_status status =
        tenon_converter_run(&out->bytes, file, &rewrite_workbook, file->bytes, err);
    return status == TENON_OK
               ? tenon_converter_run(&out->names, file, &list_sheets, out->bytes, err)
               : status;
}

/* Excel saves a carriage return as _x000D_, and the converters pass that on. */
static tenon_str without_escaped_returns(tenon_arena *arena, tenon_str csv)
{
    const tenon_str escape = TENON_STR("_x000D_\n");
    if (!tenon_str_find(csv, escape))
        return csv;
    tenon_buf text = TENON_BUF_INIT;
    for (const char *at; (at = tenon_str_find(csv, escape));) {
        tenon_buf_add(&text, (tenon_str){csv.ptr, (size_t)(at - csv.ptr)});
        csv = tenon_str_skip(csv, (size_t)(at - csv.ptr) + escape.len - 1);
    }
    tenon_buf_add(&text, csv);
    return tenon_buf_finish(&text, arena);
}

/* A sheet with no values is empty. */
static tenon_status read_sheet(tenon_str *out, const tenon_conversion *file, const workbook *book,
                               tenon_str name, tenon_error *err)
{
    const char *sheet = tenon_arena_printf(file->arena, "--sheet=%.*s", TENON_STR_ARG(name));
    const tenon_converter_program print = {TENON_WORDS("in2csv", "--format=xlsx", "--no-inference",
                                                       "--no-header-row", "--blanks", sheet),
                                           .package = list_sheets.package};
    tenon_str letters; /* with which in2csv heads the columns */
    tenon_status status = tenon_converter_run(out, file, &print, book->bytes, err);
    if (status == TENON_OK && (!tenon_str_take_line(&letters, out) || out->len == 0 ||
                               strspn(out->ptr, ",\" \n") >= out->len))
        *out = TENON_STR("");
    if (status == TENON_OK)
        *out = without_escaped_returns(file->arena, *out);
    return status;
}

/* A sheet is printed as far as any cell has a style, which can be far past its values. */
static void add_without_padding(tenon_buf *out, tenon_str csv)
{
    size_t commas = 0;
    size_t newlines = 0;
    bool quoted = false;
    for (size_t i = 0; i < csv.len; i++) {
        char c = csv.ptr[i];
        quoted ^= c == '"';
        if (!quoted && (c == ',' || c == '\n')) {
            newlines += c == '\n';
            commas = c == ',' ? commas + 1 : 0;
            continue;
        }
        for (; newlines > 0; newlines--)
            tenon_buf_putc(out, '\n');
        for (; commas > 0; commas--)
            tenon_buf_putc(out, ',');
        tenon_buf_putc(out, c);
    }
    tenon_buf_putc(out, '\n');
}

tenon_status tenon_workbook_to_text(tenon_str *out, const tenon_conversion *file, tenon_error *err)
{
    workbook book;
    tenon_buf text = TENON_BUF(file->config->limits.input_bytes);
    tenon_status status = open_workbook(&book, file, err);
    for (tenon_str name, csv; status == TENON_OK && tenon_str_take_line(&name, &book.names);) {
        status = read_sheet(&csv, file, &book, name, err);
        if (status == TENON_OK && csv.len > 0) {
            tenon_buf_printf(&text, "%sSheet: %.*s\n", text.len > 0 ? "\n" : "",
                             TENON_STR_ARG(name));
            add_without_padding(&text, csv);
        }
        if (status == TENON_OK)
            status = tenon_buf_check(&text, file->name, err);
    }
    if (status == TENON_OK)
        *out = tenon_buf_finish(&text, file->arena);
    tenon_buf_release(&text);
    return status == TENON_OK ? tenon_arena_check(file->arena, err) : status;
}

tenon_status tenon_workbook_sheet(tenon_sheet *out, const tenon_conversion *file,
                                  const char *wanted, tenon_error *err)
{
    workbook book;
    const char *listed = "";
    tenon_status status = open_workbook(&book, file, err);
    for (tenon_str name; status == TENON_OK && tenon_str_take_line(&name, &book.names);) {
        listed = tenon_arena_printf(file->arena, "%s%s\"%.*s\"", listed,
                                    out->sheet_count++ > 0 ? ", " : "", TENON_STR_ARG(name));
        if (wanted ? tenon_str_is(name, wanted) : out->csv.len == 0) {
            out->name = tenon_arena_copy(file->arena, name).ptr;
            status = read_sheet(&out->csv, file, &book, name, err);
        }
    }
    if (status == TENON_OK && wanted && !out->name)
        return tenon_fail(err, TENON_ERR_INPUT, "%s has no sheet \"%s\"; it has %s", file->name,
                          wanted, listed);
    return status == TENON_OK ? tenon_arena_check(file->arena, err) : status;
}
