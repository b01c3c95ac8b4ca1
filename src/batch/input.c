#include "batch/input.h"

#include <errno.h>
#include <sys/stat.h>

#include "client/client.h"
#include "config/files.h"
#include "config/lines.h"
#include "convert/table.h"

enum {
    CSV_BLOCK_BYTES = 256 * 1024 /* the header must lie in the first */
};

bool tenon_batch_is_same_file(const char *path, const char *other)
{
    struct stat a;
    struct stat b;
    return stat(path, &a) == 0 && stat(other, &b) == 0 && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}

static tenon_status read_jsonl(tenon_row_reader *reader, const char *path, tenon_error *err)
{
    tenon_lines lines;
    tenon_status status = tenon_lines_open(&lines, path, reader->limits->input_bytes, err);
    if (status != TENON_OK)
        return status;
    while (status == TENON_OK) {
        tenon_str line;
        status = tenon_lines_next(&line, &lines, err);
        if (status != TENON_ERR_LIMIT && line.len == 0)
            break;
        status = tenon_rows_take_line(reader, status == TENON_OK ? &line : NULL, lines.number, err);
    }
    tenon_lines_close(&lines);
    return status == TENON_OK ? tenon_rows_end_lines(reader, err) : status;
}

static tenon_status read_csv(tenon_row_reader *reader, const char *path, tenon_error *err)
{
    char *block = tenon_arena_alloc(&reader->arena, CSV_BLOCK_BYTES);
    if (!block)
        return tenon_fail_nomem(err);
    FILE *file = strcmp(path, "-") == 0 ? stdin : fopen(path, "r");
    if (!file)
        return tenon_fail(err, TENON_ERR_IO, "cannot read %s: %s", path, strerror(errno));
    tenon_status status = TENON_OK;
    while (status == TENON_OK && !feof(file)) {
        size_t len = fread(block, 1, CSV_BLOCK_BYTES, file);
        status = ferror(file) ? tenon_fail(err, TENON_ERR_IO, "cannot read %s: %s", reader->name,
                                           strerror(errno))
                              : tenon_rows_take_csv(reader, (tenon_str){block, len}, err);
    }
    if (file != stdin)
        fclose(file);
    return status == TENON_OK ? tenon_rows_end_csv(reader) : status;
}

const char *tenon_batch_input_name(const char *path)
{
    return strcmp(path, "-") == 0 ? "standard input" : path;
}

/* A pipe is not looked into, as that would take its first bytes. */
static bool may_be_workbook(const char *path)
{
    char start[8];
    struct stat info;
    FILE *file = stat(path, &info) == 0 && S_ISREG(info.st_mode) ? fopen(path, "r") : NULL;
    size_t len = file ? fread(start, 1, sizeof start, file) : 0;
    if (file)
        fclose(file);
    return tenon_file_is_container((tenon_str){start, len});
}

static tenon_status read_converted(tenon_row_reader *reader, const tenon_batch_options *options,
                                   tenon_error *err)
{
    tenon_arena arena = TENON_ARENA_INIT;
    tenon_table_source source = {.config = tenon_client_config(options->client),
                                 .name = reader->name,
                                 .encoding = options->encoding,
                                 .sheet = options->sheet};
    tenon_str text;
    tenon_status status = tenon_file_read(&text, &arena, options->input_path,
                                          reader->limits->input_bytes, "input_bytes", err);
    if (status == TENON_OK)
        status = tenon_table_text(&text, &arena, &source, text, err);
    if (source.notice)
        tenon_rows_notify(reader, "%s", source.notice);
    if (source.is_workbook)
        reader->delimiter = ",";
    if (status == TENON_OK && text.len > 0)
        status = tenon_rows_read_text(reader, text, err);
    tenon_arena_release(&arena);
    return status;
}

tenon_status tenon_batch_read_file(tenon_row_reader *reader, const tenon_batch_options *options,
                                   tenon_error *err)
{
    const char *path = options->input_path;
    reader->name = tenon_batch_input_name(path);
    tenon_status status =
        options->encoding || options->sheet || may_be_workbook(path)
            ? read_converted(reader, options, err)
            : (tenon_rows_are_csv(reader) ? read_csv : read_jsonl)(reader, path, err);
    tenon_rows_close(reader);
    if (status == TENON_OK && reader->count == 0)
        return tenon_fail(err, TENON_ERR_INPUT, "%s has no rows", reader->name);
    if (status == TENON_ERR_INPUT && err)
        return tenon_fail(err, status, "%s%s", err->message, tenon_encoding_advice(err->message));
    return status;
}

tenon_row_reader tenon_batch_row_reader(const tenon_batch_options *options, const tenon_json *vars)
{
    return (tenon_row_reader){.contract = options->contract,
                              .limits = &tenon_client_config(options->client)->limits,
                              .labelled = options->on_label,
                              .input_column = options->input_column,
                              .id_column = options->id_column,
                              .delimiter = options->delimiter,
                              .vars = vars,
                              .take = options->on_label,
                              .on_notice = options->on_notice,
                              .data = options->data};
}

static tenon_status add_row(const tenon_row *row, tenon_arena *scratch, void *data,
                            tenon_error *err)
{
    tenon_batch_rows *rows = data;
    const tenon_batch_options *options = rows->options;
    tenon_status status =
        options->on_label ? options->on_label(row, scratch, options->data, err) : TENON_OK;
    return status == TENON_OK ? tenon_batch_rows_add(rows, scratch, row, err) : status;
}

static void pass_notice(void *data, const char *message)
{
    const tenon_batch_rows *rows = data;
    tenon_batch_notify(rows->options, "%s", message);
}

tenon_status tenon_batch_read_input(tenon_batch_rows *rows, tenon_error *err)
{
    const tenon_batch_options *options = rows->options;
    const char *path = options->input_path;
    const char *slash = strrchr(path, '/');
    struct stat info;
    tenon_row_reader reader = tenon_batch_row_reader(options, &rows->vars);
    reader.needs_input = true;
    reader.keeps_others = options->keeps_columns;
    reader.take = add_row;
    reader.on_notice = pass_notice;
    reader.data = rows;
    rows->name = tenon_batch_input_name(path);
    rows->files_are_rows = !reader.labelled && strcmp(path, "-") != 0 && stat(path, &info) == 0 &&
                           S_ISDIR(info.st_mode);
    rows->folder =
        tenon_arena_printf(&rows->arena, "%.*s", slash ? (int)(slash + 1 - path) : 0, path);
    if (!rows->files_are_rows)
        return tenon_batch_read_file(&reader, options, err);
    if (options->input_column || options->id_column || options->delimiter || options->sheet)
        return tenon_fail(err, TENON_ERR_USAGE,
                          "%s is a folder, but the column and delimiter options are for CSV, and "
                          "--sheet is for a workbook",
                          path);
    tenon_status status = tenon_batch_read_folder(rows, err);
    if (status == TENON_OK && rows->count == 0)
        return tenon_fail(err, TENON_ERR_INPUT, "%s has no files", rows->name);
    return status;
}
