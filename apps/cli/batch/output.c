#include "cli/batch/output.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/batch/line.h"
#include "net/clock.h"
#include "json/writer.h"

enum {
    SYNC_EVERY_MS = 1000 /* what a power cut can lose */
};

static tenon_status fail_write(const batch_output *output, tenon_error *err)
{
    return tenon_fail(err, TENON_ERR_IO, "cannot write %s: %s", output->name, strerror(errno));
}

static FILE *open_file(const char *path, int flags, mode_t mode)
{
    int descriptor = open(path, O_RDWR | O_APPEND | O_CLOEXEC | flags, mode);
    FILE *file = descriptor >= 0 ? fdopen(descriptor, "a+") : NULL;
    if (descriptor >= 0 && !file)
        close(descriptor);
    return file;
}

static bool lock(FILE *file)
{
    return flock(fileno(file), LOCK_EX | LOCK_NB) == 0;
}

tenon_status batch_output_open(batch_output *output, const char *name, tenon_error *err)
{
    struct stat named;
    struct stat opened;
    output->name = name;
    bool exists = stat(name, &named) == 0;
    if (strcmp(name, "-") == 0 || (exists && !S_ISREG(named.st_mode)))
        return tenon_fail(err, TENON_ERR_USAGE,
                          "the output must be a file, from which the batch can resume, not %s",
                          name);
    output->file = open_file(name, O_CREAT, 0666);
    if (!output->file)
        return fail_write(output, err);
    bool locked = lock(output->file);
    if (!locked && errno != EWOULDBLOCK)
        return tenon_fail(err, TENON_ERR_IO, "cannot lock %s: %s", name, strerror(errno));
    /* Another batch may have replaced the file between our opening and locking it. */
    if (!locked || fstat(fileno(output->file), &opened) != 0 || stat(name, &named) != 0 ||
        opened.st_ino != named.st_ino)
        return tenon_fail(err, TENON_ERR_IO,
                          "%s is locked by another batch; wait for it, or choose another output",
                          name);
    output->path = realpath(name, NULL);
    output->created = !exists;
    output->size = opened.st_size;
    output->synced_ms = tenon_clock_steady_ms();
    return output->path ? TENON_OK : fail_write(output, err);
}

static bool put_line(FILE *file, tenon_str text)
{
    return fwrite(text.ptr, 1, text.len, file) == text.len && putc('\n', file) != EOF;
}

static tenon_status read_line(tenon_str *out, tenon_arena *arena, const batch_output *output,
                              const batch_rows *rows, const batch_entry *entry, tenon_error *err)
{
    tenon_json line;
    tenon_status status =
        batch_read_extent(out, arena, fileno(output->file), entry->result, output->name, err);
    if (status != TENON_OK || !output->restamp)
        return status;
    status = batch_read_json(&line, arena, rows, *out, err);
    if (status != TENON_OK)
        return status;
    batch_line_stamp(arena, &line, rows, entry);
    *out = tenon_json_dump(arena, &line);
    return tenon_arena_check(arena, err);
}

static tenon_status copy_results(FILE *copy, batch_output *output, batch_rows *rows,
                                 tenon_error *err)
{
    tenon_arena arena = TENON_ARENA_INIT;
    tenon_status status = TENON_OK;
    off_t size = 0;
    for (size_t i = 0; status == TENON_OK && i < rows->count; i++) {
        batch_entry *entry = batch_rows_at(rows, i);
        tenon_str text = {0};
        if (entry->result.len == 0)
            continue;
        tenon_arena_reset(&arena);
        status = read_line(&text, &arena, output, rows, entry, err);
        if (status == TENON_OK && !put_line(copy, text))
            status = fail_write(output, err);
        entry->result = (batch_extent){size, text.len};
        size += (off_t)text.len + 1;
    }
    tenon_arena_release(&arena);
    if (status == TENON_OK)
        output->size = size;
    return status;
}

/* The copy is locked before it takes the name, so the name is never free. After a failure the file
 * is as it was, but `rows` no longer describes it. */
static tenon_status rewrite(batch_output *output, batch_rows *rows, tenon_error *err)
{
    const char *path = tenon_arena_printf(&rows->arena, "%s" BATCH_REWRITE_SUFFIX, output->path);
    struct stat info;
    unlink(path); /* left by a run that was killed */
    FILE *copy = open_file(path, O_CREAT | O_EXCL, 0600);
    if (!copy)
        return fail_write(output, err);
    tenon_status status = copy_results(copy, output, rows, err);
    if (status == TENON_OK &&
        (!lock(copy) || fstat(fileno(output->file), &info) != 0 ||
         fchmod(fileno(copy), info.st_mode & 0777) != 0 || fflush(copy) != 0 ||
         fsync(fileno(copy)) != 0 || rename(path, output->path) != 0))
        status = fail_write(output, err);
    if (status != TENON_OK) {
        unlink(path);
        fclose(copy);
        return status;
    }
    fclose(output->file);
    output->file = copy;
    output->untidy = output->restamp = false;
    return TENON_OK;
}

static tenon_status append(batch_output *output, tenon_str text, tenon_error *err)
{
    int64_t now_ms = tenon_clock_steady_ms();
    bool sync = now_ms - output->synced_ms >= SYNC_EVERY_MS;
    if (!put_line(output->file, text) || fflush(output->file) != 0 ||
        (sync && fsync(fileno(output->file)) != 0))
        return fail_write(output, err);
    if (sync)
        output->synced_ms = tenon_clock_steady_ms();
    output->size += (off_t)text.len + 1;
    return TENON_OK;
}

tenon_status batch_output_add(batch_output *output, batch_rows *rows, batch_entry *entry,
                              tenon_arena *scratch, tenon_json line, tenon_error *err)
{
    batch_line_stamp(scratch, &line, rows, entry);
    tenon_str text = tenon_json_dump(scratch, &line);
    /* What follows a torn line would turn it into damage in the middle. */
    tenon_status status = output->broken
                              ? tenon_fail(err, TENON_ERR_IO, "cannot write %s", output->name)
                              : tenon_arena_check(scratch, err);
    /* Not sooner, so that a run which cannot start leaves the file as it was. */
    if (status == TENON_OK && output->untidy)
        status = rewrite(output, rows, err);
    off_t offset = output->size;
    if (status == TENON_OK)
        status = append(output, text, err);
    if (status == TENON_OK)
        entry->result = (batch_extent){offset, text.len};
    output->broken = status != TENON_OK;
    return status;
}

static bool is_in_order(const batch_rows *rows)
{
    off_t next = 0;
    for (size_t i = 0; i < rows->count; i++) {
        batch_extent result = batch_rows_at(rows, i)->result;
        if (result.len > 0 && result.offset != next)
            return false;
        next += result.len > 0 ? (off_t)result.len + 1 : 0;
    }
    return true;
}

tenon_status batch_output_finish(batch_output *output, batch_rows *rows, tenon_error *err)
{
    if (output->untidy || !is_in_order(rows))
        return rewrite(output, rows, err);
    return fsync(fileno(output->file)) == 0 ? TENON_OK : fail_write(output, err);
}

void batch_output_close(batch_output *output)
{
    if (output->path && output->created && output->size == 0)
        unlink(output->path);
    if (output->file)
        fclose(output->file);
    free(output->path);
}
