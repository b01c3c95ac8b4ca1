#include "batch/options.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

enum {
    LONGEST_NOTICE = 2048
};

void tenon_batch_notify(const tenon_batch_options *options, const char *format, ...)
{
    char message[LONGEST_NOTICE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    if (options->on_notice)
        options->on_notice(options->data, message);
}

static bool is_named_like_a_table(const char *path)
{
    static const char *const endings[] = {".csv", ".tsv", ".xlsx", ".xls", ".ods"};
    const char *dot = strrchr(path, '.');
    for (size_t i = 0; dot && i < TENON_COUNT(endings); i++) {
        if (strcasecmp(dot, endings[i]) == 0)
            return true;
    }
    return false;
}

const char *tenon_batch_choose_files(tenon_batch_options *options, tenon_arena *arena)
{
    const char *table = options->table_path;
    if (!table && (options->explode || options->keeps_columns))
        return "--explode and --keep-columns shape a table; name its file with --table";
    if (table && is_named_like_a_table(table) && strcasecmp(strrchr(table, '.'), ".csv") != 0)
        return "--table writes comma-separated text; give its file a name that ends in .csv";
    if (options->output_path && is_named_like_a_table(options->output_path))
        tenon_batch_notify(
            options, "-o writes JSON Lines, also to %s; for a spreadsheet, use --table FILE.csv",
            options->output_path);
    if (!options->output_path && table)
        options->output_path = tenon_arena_printf(arena, "%s.jsonl", table);
    return NULL;
}

static void remove_file(void *path)
{
    unlink(path);
}

tenon_status tenon_batch_use_temporary_output(tenon_batch_options *options, tenon_arena *arena,
                                              tenon_error *err)
{
    const char *folder = getenv("TMPDIR");
    char *path = (char *)tenon_arena_printf(arena, "%s/tenon-results.XXXXXX",
                                            folder && *folder ? folder : "/tmp");
    if (arena->failed)
        return tenon_fail_nomem(err);
    int descriptor = mkstemp(path);
    if (descriptor < 0)
        return tenon_fail(err, TENON_ERR_IO, "cannot make %s: %s; name a file with -o", path,
                          strerror(errno));
    close(descriptor);
    options->output_path = path;
    return tenon_arena_defer(arena, remove_file, path) ? TENON_OK : tenon_fail_nomem(err);
}
