#include "batch/table_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "batch/input.h"
#include "batch/line.h"
#include "table/csv.h"
#include "json/builder.h"

enum {
    HEADER_BYTES_READ = 64 * 1024
};

typedef struct table_writer {
    const tenon_batch_output *output;
    tenon_table table;
    tenon_arena scratch;
    tenon_buf text;
    FILE *file;
    size_t rows;
} table_writer;

static tenon_status fail_write(const tenon_batch_options *options, tenon_error *err)
{
    return tenon_fail(err, TENON_ERR_IO, "cannot write the table %s: %s", options->table_path,
                      strerror(errno));
}

bool tenon_batch_is_own_table(const tenon_batch_options *options, const char *path)
{
    if (!options->table_path || !tenon_batch_is_same_file(path, options->table_path))
        return false;
    char start[HEADER_BYTES_READ];
    FILE *file = fopen(path, "r");
    if (!file)
        return false;
    size_t len = fread(start, 1, sizeof start, file);
    fclose(file);
    return tenon_table_is_header((tenon_str){start, len});
}

tenon_status tenon_batch_table_spares(const tenon_batch_options *options, const char *path,
                                      const char *what, tenon_error *err)
{
    if (!options->table_path || !path || !tenon_batch_is_same_file(path, options->table_path))
        return TENON_OK;
    return tenon_fail(err, TENON_ERR_USAGE, "%s is %s; choose another file for the table",
                      options->table_path, what);
}

static tenon_status check_path(const tenon_batch_options *options, tenon_error *err)
{
    const char *path = options->table_path;
    const char *input = strcmp(options->input_path, "-") == 0 ? "/dev/stdin" : options->input_path;
    const char *const needed[][2] = {
        {input, "the input"},
        {options->output_path, "where the results go as JSON Lines"},
        {options->contract->source->name, "the contract"},
        {options->contract->labels_path, "where the contract's examples come from"},
    };
    struct stat info;
    bool exists = stat(path, &info) == 0;
    if (!*path || strcmp(path, "-") == 0 || (exists && !S_ISREG(info.st_mode)) ||
        tenon_batch_is_side_file(tenon_str_of(path)))
        return tenon_fail(err, TENON_ERR_USAGE, "the table must be a file of its own, not \"%s\"",
                          path);
    tenon_status status = TENON_OK;
    for (size_t i = 0; status == TENON_OK && i < TENON_COUNT(needed); i++)
        status = tenon_batch_table_spares(options, needed[i][0], needed[i][1], err);
    if (status == TENON_OK && exists && access(path, W_OK) != 0)
        return fail_write(options, err);
    return status;
}

tenon_status tenon_batch_table_check(const tenon_batch_options *options, tenon_error *err)
{
    tenon_table table;
    FILE *trial = NULL;
    tenon_status status = tenon_table_open(&table, options->contract, options->explode, err);
    tenon_table_close(&table);
    if (status == TENON_OK)
        status = check_path(options, err);
    if (status == TENON_OK)
        status = tenon_batch_open_working_file(&trial, options->table_path, err);
    if (trial)
        fclose(trial);
    return status;
}

/* A row that has no line yet stands in the table too, so that none goes missing unseen. */
static tenon_status read_result(tenon_json *out, table_writer *writer,
                                const tenon_batch_entry *entry, tenon_error *err)
{
    tenon_arena *scratch = &writer->scratch;
    tenon_json row;
    if (entry->result.len > 0 && !entry->rejected)
        return tenon_batch_output_read(out, scratch, writer->output, entry, err);
    tenon_status status = tenon_batch_rows_read(&row, scratch, writer->output->rows, entry, err);
    if (status == TENON_OK)
        *out = TENON_OBJECT(scratch, {"id", tenon_json_or_null(tenon_json_get(&row, "id"))},
                            {"status", tenon_json_literal(TENON_BATCH_NOT_RUN)});
    return status;
}

static tenon_status flush_text(table_writer *writer, tenon_error *err)
{
    tenon_buf *text = &writer->text;
    tenon_status status = tenon_buf_check(text, "a row of the table", err);
    if (status == TENON_OK && fwrite(text->data, 1, text->len, writer->file) != text->len)
        status = fail_write(writer->output->rows->options, err);
    tenon_buf_truncate(text, 0);
    return status;
}

static tenon_status write_rows(table_writer *writer, const tenon_json *result,
                               const tenon_json *kept, tenon_error *err)
{
    size_t count = tenon_table_row_count(&writer->table, result);
    tenon_arena arena = TENON_ARENA_INIT;
    tenon_status status = TENON_OK;
    for (size_t i = 0; status == TENON_OK && i < count; i++, writer->rows++) {
        tenon_arena_reset(&arena);
        tenon_table_make_row(&writer->table, &arena, result, kept, i);
        tenon_table_write_row(&writer->text, &arena, &writer->table);
        status = tenon_arena_check(&arena, err);
        if (status == TENON_OK)
            status = flush_text(writer, err);
    }
    tenon_arena_release(&arena);
    return status;
}

static tenon_status observe(table_writer *writer, const tenon_json *result, const tenon_json *kept,
                            tenon_error *err)
{
    return tenon_table_observe(&writer->table, &writer->scratch, result, kept, err);
}

static tenon_status for_each_result(table_writer *writer,
                                    tenon_status (*take)(table_writer *, const tenon_json *,
                                                         const tenon_json *, tenon_error *),
                                    tenon_error *err)
{
    const tenon_batch_rows *rows = writer->output->rows;
    tenon_status status = TENON_OK;
    for (size_t i = 0; status == TENON_OK && i < rows->count; i++) {
        const tenon_batch_entry *entry = tenon_batch_rows_at(rows, i);
        tenon_json result;
        tenon_json kept;
        tenon_arena_reset(&writer->scratch);
        status = read_result(&result, writer, entry, err);
        if (status == TENON_OK)
            status = tenon_batch_rows_others(&kept, &writer->scratch, rows, entry, err);
        if (status == TENON_OK)
            status = tenon_arena_check(&writer->scratch, err);
        if (status == TENON_OK)
            status = take(writer, &result, &kept, err);
    }
    return status;
}

static tenon_status write_table(table_writer *writer, tenon_error *err)
{
    tenon_status status = for_each_result(writer, observe, err);
    if (status == TENON_OK)
        status = tenon_table_settle(&writer->table, err);
    if (status != TENON_OK)
        return status;
    tenon_table_write_header(&writer->text, &writer->table);
    status = flush_text(writer, err);
    return status == TENON_OK ? for_each_result(writer, write_rows, err) : status;
}

/* The new file has the permissions of the old one, or else of the results that it repeats. */
static tenon_status replace_file(table_writer *writer, const char *path, tenon_error *err)
{
    const tenon_batch_options *options = writer->output->rows->options;
    const char *draft =
        tenon_arena_printf(&writer->table.arena, "%s" TENON_BATCH_REWRITE_SUFFIX, path);
    struct stat info;
    unlink(draft); /* left by a run that was killed */
    int descriptor = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    writer->file = descriptor >= 0 ? fdopen(descriptor, "w") : NULL;
    tenon_status status = writer->file ? write_table(writer, err) : fail_write(options, err);
    if (status == TENON_OK &&
        ((stat(path, &info) != 0 && fstat(fileno(writer->output->file), &info) != 0) ||
         fchmod(descriptor, info.st_mode & 0777) != 0 || fflush(writer->file) != 0 ||
         fsync(descriptor) != 0 || rename(draft, path) != 0))
        status = fail_write(options, err);
    if (status != TENON_OK)
        unlink(draft);
    if (writer->file)
        fclose(writer->file);
    else if (descriptor >= 0)
        close(descriptor);
    return status;
}

tenon_status tenon_batch_table_write(size_t *out_rows, const tenon_batch_output *output,
                                     tenon_error *err)
{
    const tenon_batch_options *options = output->rows->options;
    table_writer writer = {.output = output, .text = TENON_BUF_INIT};
    /* Through a link, it is the file that is replaced and not the link. */
    char *real = realpath(options->table_path, NULL);
    tenon_status status = tenon_table_open(&writer.table, options->contract, options->explode, err);
    if (status == TENON_OK)
        status = check_path(options, err);
    if (status == TENON_OK)
        status = replace_file(&writer, real ? real : options->table_path, err);
    *out_rows = writer.rows;
    free(real);
    tenon_buf_release(&writer.text);
    tenon_arena_release(&writer.scratch);
    tenon_table_close(&writer.table);
    return status;
}
