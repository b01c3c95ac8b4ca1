#include "batch/input.h"

#include <strings.h>
#include <sys/stat.h>

#include "config/files.h"

bool tenon_batch_is_same_file(const char *path, const char *other)
{
    struct stat a;
    struct stat b;
    return stat(path, &a) == 0 && stat(other, &b) == 0 && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}

tenon_status tenon_batch_check_start(const char *name, tenon_str bytes, tenon_error *err)
{
    if (tenon_str_starts_with(bytes, "PK\x03\x04") || tenon_str_starts_with(bytes, "\xD0\xCF\x11"))
        return tenon_fail(err, TENON_ERR_INPUT,
                          "%s is a workbook or an archive; save the sheet as CSV UTF-8", name);
    if (tenon_media_type(bytes))
        return tenon_fail(err, TENON_ERR_INPUT,
                          "%s is one document; name the folder that holds it, or use `tenon run`",
                          name);
    /* A NUL later in the file makes only its own row bad. */
    if (tenon_str_starts_with(bytes, "\xFF\xFE") || tenon_str_starts_with(bytes, "\xFE\xFF") ||
        (bytes.len >= 2 && memchr(bytes.ptr, '\0', 2)))
        return tenon_fail(err, TENON_ERR_INPUT, "%s is UTF-16 or not text; save it as UTF-8", name);
    return TENON_OK;
}

static bool has_table_extension(const char *path)
{
    const char *dot = strrchr(path, '.');
    return dot && (strcasecmp(dot, ".csv") == 0 || strcasecmp(dot, ".tsv") == 0);
}

tenon_status tenon_batch_read_input(tenon_batch_rows *rows, tenon_error *err)
{
    const char *path = rows->options->input_path;
    const char *slash = strrchr(path, '/');
    bool piped = strcmp(path, "-") == 0;
    bool has_columns =
        rows->options->input_column || rows->options->id_column || rows->options->delimiter;
    struct stat info;
    rows->name = piped ? "standard input" : path;
    rows->files_are_rows = !piped && stat(path, &info) == 0 && S_ISDIR(info.st_mode);
    rows->folder =
        tenon_arena_printf(&rows->arena, "%.*s", slash ? (int)(slash + 1 - path) : 0, path);

    tenon_status status;
    if (rows->files_are_rows && has_columns)
        status =
            tenon_fail(err, TENON_ERR_USAGE,
                       "%s is a folder, but the column and delimiter options are for CSV", path);
    else if (rows->files_are_rows)
        status = tenon_batch_read_folder(rows, err);
    else if (has_columns || has_table_extension(path))
        status = tenon_batch_read_csv(rows, err);
    else
        status = tenon_batch_read_jsonl(rows, err);
    if (status == TENON_OK && rows->count == 0)
        return tenon_fail(err, TENON_ERR_INPUT, "%s has no %s", rows->name,
                          rows->files_are_rows ? "files" : "rows");
    return status;
}
