/* Rows from a folder and those below it: one for each file, with its relative path as the id. */
#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "batch/input.h"
#include "batch/table_file.h"
#include "config/files.h"
#include "convert/documents.h"

static int is_content(const struct dirent *entry)
{
    tenon_str name = tenon_str_of(entry->d_name);
    return name.ptr[0] != '.' && !tenon_str_starts_with(name, "~$") &&
           !tenon_str_is(name, "Thumbs.db") && !tenon_str_is(name, "desktop.ini") &&
           !tenon_str_is(name, "__MACOSX") && !tenon_batch_is_side_file(name);
}

/* The order ignores the locale, so that the same folder is the same input for every user. */
static int by_bytes(const struct dirent **a, const struct dirent **b)
{
    return strcmp((*a)->d_name, (*b)->d_name);
}

static tenon_status add_file(tenon_batch_rows *rows, tenon_arena *arena, const char *name,
                             tenon_error *err)
{
    tenon_json path = tenon_json_literal(name);
    tenon_json row = tenon_json_object();
    tenon_str bytes;
    tenon_error fault;
    tenon_json_set(arena, &row, "id", path);
    const tenon_file_options options = {rows->options->encoding, rows->options->convert};
    /* A file that cannot be read fails again, and is reported, when its row is run. A document is
     * converted only then, so that a finished row never is again. */
    tenon_input_file file = {.is_attached = true};
    tenon_status status = TENON_OK;
    if (tenon_batch_rows_attachment(&bytes, arena, rows, &path, NULL) == TENON_OK)
        status = tenon_input_file_read(&file, arena, name, bytes, &options, &fault);
    if (status != TENON_OK && status != TENON_ERR_INPUT)
        return tenon_fail(err, status, "%s", fault.message);
    const char *notice = rows->told_of_markup || options.convert
                             ? NULL
                             : tenon_input_file_notice(arena, name, &file);
    if (notice)
        tenon_batch_notify(rows->options, "%s", notice);
    rows->told_of_markup |= notice != NULL;
    if (status == TENON_OK && file.is_attached) {
        tenon_json paths = tenon_json_array();
        tenon_json_append(arena, &paths, path);
        tenon_json_set(arena, &row, "attachments", paths);
    } else if (status == TENON_OK &&
               tenon_text_from_bytes(&bytes, arena, name, file.bytes, &fault) == TENON_OK) {
        tenon_json_set(arena, &row, "input", tenon_json_string(arena, bytes));
    } else {
        tenon_json_set(arena, &row, "fault", tenon_json_literal(fault.message));
    }
    return tenon_batch_rows_add(rows, arena, &(tenon_row){.fields = row}, err);
}

static tenon_status add_folder(tenon_batch_rows *rows, const char *prefix, tenon_error *err);

static tenon_status add_entry(tenon_batch_rows *rows, const char *prefix, const char *leaf,
                              tenon_error *err)
{
    tenon_arena arena = TENON_ARENA_INIT;
    const char *name = tenon_arena_printf(&arena, "%s%s", prefix, leaf);
    const char *path = tenon_arena_printf(&arena, "%s%s", rows->folder, name);
    const char *inner = tenon_arena_printf(&arena, "%s/", name);
    struct stat info;
    tenon_status status = tenon_arena_check(&arena, err);
    if (status == TENON_OK && lstat(path, &info) == 0 && S_ISDIR(info.st_mode))
        status = add_folder(rows, inner, err);
    else if (status == TENON_OK && !tenon_batch_is_same_file(path, rows->options->output_path) &&
             !tenon_batch_is_same_file(path, rows->options->contract->source->name) &&
             !tenon_batch_is_own_table(rows->options, path))
        status = add_file(rows, &arena, name, err);
    if (status == TENON_OK && !tenon_batch_is_own_table(rows->options, path))
        status = tenon_batch_table_spares(rows->options, path, "one of the input's files", err);
    tenon_arena_release(&arena);
    return status;
}

static tenon_status add_folder(tenon_batch_rows *rows, const char *prefix, tenon_error *err)
{
    const char *path = tenon_arena_printf(&rows->arena, "%s%s", rows->folder, prefix);
    struct dirent **entries;
    int count = scandir(path, &entries, is_content, by_bytes);
    if (count < 0)
        return tenon_fail(err, TENON_ERR_IO, "cannot read %s: %s", path, strerror(errno));
    tenon_status status = TENON_OK;
    for (int i = 0; i < count; i++) {
        if (status == TENON_OK)
            status = add_entry(rows, prefix, entries[i]->d_name, err);
        free(entries[i]);
    }
    free(entries);
    return status;
}

tenon_status tenon_batch_read_folder(tenon_batch_rows *rows, tenon_error *err)
{
    bool has_slash = tenon_str_ends_with(tenon_str_of(rows->options->input_path), "/");
    rows->folder =
        tenon_arena_printf(&rows->arena, "%s%s", rows->options->input_path, has_slash ? "" : "/");
    return add_folder(rows, "", err);
}
