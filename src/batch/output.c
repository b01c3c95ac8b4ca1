#include "batch/output.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/hash.h"
#include "batch/line.h"
#include "config/folders.h"
#include "net/clock.h"
#include "json/writer.h"

#define JOURNAL_SUFFIX ".tenon-retried"
#define SAVED_SUFFIX ".tenon-saved-"

enum {
    SYNC_EVERY_MS = 1000, /* this much can be lost in a power cut */
    /* Merges are spaced so that they take a small share of the time, however large the file is. */
    SHORTEST_MERGE_GAP_MS = 1000,
    MERGE_GAP_FACTOR = 20,
};

bool tenon_batch_is_side_file(tenon_str name)
{
    return tenon_str_ends_with(name, TENON_BATCH_REWRITE_SUFFIX) ||
           tenon_str_ends_with(name, JOURNAL_SUFFIX) ||
           tenon_str_find(name, TENON_STR(SAVED_SUFFIX));
}

static tenon_status fail_write(const tenon_batch_output *output, tenon_error *err)
{
    return tenon_fail(err, TENON_ERR_IO, "cannot write %s: %s", output->name, strerror(errno));
}

static const char *side_path(tenon_arena *arena, const tenon_batch_output *output,
                             const char *suffix)
{
    return tenon_arena_printf(arena, "%s%s", output->path, suffix);
}

static FILE *open_file(const char *path, int flags, mode_t mode)
{
    int descriptor = open(path, O_RDWR | O_APPEND | O_CLOEXEC | flags, mode);
    FILE *file = descriptor >= 0 ? fdopen(descriptor, "a+") : NULL;
    if (descriptor >= 0 && !file)
        close(descriptor);
    return file;
}

static void close_file(FILE **file)
{
    if (*file)
        fclose(*file);
    *file = NULL;
}

static bool lock(FILE *file)
{
    return flock(fileno(file), LOCK_EX | LOCK_NB) == 0;
}

static bool is_named(FILE *file, const char *name, struct stat *info)
{
    struct stat opened;
    return stat(name, info) == 0 && fstat(fileno(file), &opened) == 0 &&
           opened.st_ino == info->st_ino && opened.st_dev == info->st_dev;
}

static uint64_t add_to_checksum(uint64_t checksum, tenon_str line)
{
    return checksum * 31 + tenon_hash_bytes(line);
}

static uint64_t checksum_of(FILE *file)
{
    uint64_t checksum = 0;
    char *line = NULL;
    size_t capacity = 0;
    fflush(file); /* drops what was read before, which may be out of date */
    rewind(file);
    for (ssize_t len; (len = getline(&line, &capacity, file)) > 0;)
        checksum = add_to_checksum(checksum, (tenon_str){line, (size_t)len});
    free(line);
    return checksum;
}

static struct timespec modified_time(const struct stat *info)
{
#ifdef __APPLE__
    return info->st_mtimespec;
#else
    return info->st_mtim;
#endif
}

static void note_modified_time(tenon_batch_output *output)
{
    struct stat info;
    if (fstat(fileno(output->file), &info) == 0)
        output->modified = modified_time(&info);
}

/* The name may lead somewhere else than before, as when its folder has been renamed. If it leads
 * nowhere and is a link, the link's old target is used again. */
static void resolve_path(tenon_batch_output *output)
{
    struct stat info;
    char *real = realpath(output->name, NULL);
    if (real && (!output->path || strcmp(real, output->path) != 0))
        output->path = tenon_arena_strdup(&output->arena, real);
    else if (!real && (!output->path || lstat(output->name, &info) != 0))
        output->path = output->name;
    free(real);
}

tenon_status tenon_batch_output_open(tenon_batch_output *output, tenon_batch_rows *rows,
                                     tenon_error *err)
{
    struct stat info;
    const char *name = output->name = rows->options->output_path;
    output->rows = rows;
    bool exists = stat(name, &info) == 0;
    if (strcmp(name, "-") == 0 || (exists && !S_ISREG(info.st_mode)))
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
    if (!locked || !is_named(output->file, name, &info))
        return tenon_fail(err, TENON_ERR_IO,
                          "%s is locked by another batch; wait for it, or choose another output",
                          name);
    resolve_path(output);
    output->created = !exists;
    output->size = info.st_size;
    output->modified = modified_time(&info);
    output->checksum = checksum_of(output->file);
    output->synced_ms = tenon_clock_steady_ms();
    output->journal = open_file(side_path(&output->arena, output, JOURNAL_SUFFIX), O_NOFOLLOW, 0);
    if (!output->journal && errno != ENOENT)
        return tenon_fail(err, TENON_ERR_IO, "cannot open %s" JOURNAL_SUFFIX ": %s", name,
                          strerror(errno));
    /* A journal that a killed run left may end with part of a line. */
    output->needs_cleanup = output->journal != NULL;
    tenon_status status = tenon_arena_check(&output->arena, err);
    return status == TENON_OK ? tenon_batch_open_working_file(&output->backup, output->path, err)
                              : status;
}

/* The time of the last change is only a hint: `touch` and some file systems move it. */
static bool is_intact(tenon_batch_output *output)
{
    struct stat info;
    if (!is_named(output->file, output->name, &info) || info.st_size != output->size)
        return false;
    struct timespec modified = modified_time(&info);
    if ((modified.tv_sec != output->modified.tv_sec ||
         modified.tv_nsec != output->modified.tv_nsec) &&
        checksum_of(output->file) != output->checksum)
        return false;
    output->modified = modified;
    return true;
}

/* Append all of `bytes` or none, so that a full disk leaves no partial line. */
static bool append_whole(FILE *file, tenon_str bytes)
{
    int descriptor = fileno(file);
    for (size_t written = 0; written < bytes.len;) {
        ssize_t count = write(descriptor, bytes.ptr + written, bytes.len - written);
        if (count < 0 && errno != EINTR) {
            int cause = errno;
            off_t start = lseek(descriptor, -(off_t)written, SEEK_END);
            if (start < 0 || ftruncate(descriptor, start) == 0)
                errno = cause;
            return false;
        }
        written += count > 0 ? (size_t)count : 0;
    }
    return true;
}

static tenon_status back_up(tenon_batch_extent *out, tenon_batch_output *output, tenon_str text,
                            tenon_error *err)
{
    if (!append_whole(output->backup, text))
        return fail_write(output, err);
    *out = (tenon_batch_extent){output->backup_size, text.len};
    output->backup_size += (off_t)text.len;
    return TENON_OK;
}

static void note_order(tenon_batch_output *output, const tenon_batch_entry *entry)
{
    output->out_of_order |= output->last_entry && entry <= output->last_entry;
    output->last_entry = entry;
}

tenon_status tenon_batch_output_keep(tenon_batch_output *output, tenon_batch_entry *entry,
                                     tenon_str text, tenon_error *err)
{
    note_order(output, entry);
    return back_up(&entry->result, output, text, err);
}

static tenon_status read_backup(tenon_str *out, tenon_arena *arena,
                                const tenon_batch_output *output, const tenon_batch_entry *entry,
                                tenon_error *err)
{
    return tenon_batch_read_extent(out, arena, output->backup, entry->result, err);
}

tenon_status tenon_batch_output_read(tenon_json *out, tenon_arena *arena,
                                     const tenon_batch_output *output,
                                     const tenon_batch_entry *entry, tenon_error *err)
{
    tenon_str text;
    tenon_status status = read_backup(&text, arena, output, entry, err);
    return status == TENON_OK ? tenon_batch_read_json(out, arena, output->rows, text, err) : status;
}

/* A complete new output, which is not yet under the output's name. */
typedef struct new_file {
    const char *path;
    FILE *file;
    off_t size;
    uint64_t checksum;
    const tenon_batch_entry *last_entry;
} new_file;

/* The new file is locked before it takes the name, so that the name is never unlocked. */
static tenon_status write_new_file(new_file *copy, const tenon_batch_output *output,
                                   tenon_error *err)
{
    struct stat info;
    unlink(copy->path); /* left by a run that was killed */
    copy->file = open_file(copy->path, O_CREAT | O_EXCL, 0600);
    if (!copy->file)
        return fail_write(output, err);
    tenon_arena arena = TENON_ARENA_INIT;
    tenon_status status = TENON_OK;
    for (size_t i = 0; status == TENON_OK && i < output->rows->count; i++) {
        const tenon_batch_entry *entry = tenon_batch_rows_at(output->rows, i);
        tenon_str text = {0};
        if (entry->result.len == 0)
            continue;
        tenon_arena_reset(&arena);
        status = read_backup(&text, &arena, output, entry, err);
        if (status == TENON_OK && fwrite(text.ptr, 1, text.len, copy->file) != text.len)
            status = fail_write(output, err);
        copy->size += (off_t)text.len;
        copy->checksum = add_to_checksum(copy->checksum, text);
        copy->last_entry = entry;
    }
    tenon_arena_release(&arena);
    if (status == TENON_OK && (!lock(copy->file) || fstat(fileno(output->file), &info) != 0 ||
                               fchmod(fileno(copy->file), info.st_mode & 0777) != 0 ||
                               fflush(copy->file) != 0 || fsync(fileno(copy->file)) != 0))
        status = fail_write(output, err);
    return status;
}

static const char *unused_saved_path(tenon_batch_output *output)
{
    struct stat info;
    for (unsigned number = 1;; number++) {
        const char *path =
            tenon_arena_printf(&output->arena, "%s" SAVED_SUFFIX "%u", output->path, number);
        if (lstat(path, &info) != 0)
            return path;
    }
}

/* Another program has changed the output. What it left there is saved under another name, unless it
 * is a second batch at work. That batch keeps the name, and `*out_moved` is set. */
static tenon_status handle_change(bool *out_moved, tenon_batch_output *output, tenon_error *err)
{
    const tenon_batch_options *options = output->rows->options;
    struct stat info = {0};
    resolve_path(output);
    bool is_ours = is_named(output->file, output->name, &info);
    FILE *other = is_ours || !S_ISREG(info.st_mode) ? NULL : open_file(output->path, 0, 0);
    *out_moved = other ? !lock(other) : info.st_mode != 0 && !S_ISREG(info.st_mode);
    close_file(&other);
    const char *saved = unused_saved_path(output);
    if (*out_moved) {
        output->name = output->path = saved;
    } else if (info.st_size == 0) {
        tenon_batch_notify(options, "%s was %s during the run; its results are written again",
                           output->name, info.st_mode != 0 ? "emptied" : "deleted or moved");
    } else {
        /* A link leaves no moment without an output, but some file systems have no links. */
        if (link(output->path, saved) != 0 && rename(output->path, saved) != 0)
            return fail_write(output, err);
        tenon_batch_notify(options,
                           "%s was changed by another program during the run; its results are "
                           "written again, and the changed file is kept as %s",
                           output->name, saved);
    }
    return tenon_arena_check(&output->arena, err);
}

static void switch_to(tenon_batch_output *output, const new_file *copy, int64_t started_ms)
{
    close_file(&output->file);
    close_file(&output->journal);
    output->file = copy->file;
    output->size = copy->size;
    output->checksum = copy->checksum;
    output->last_entry = copy->last_entry;
    output->needs_cleanup = output->has_old_lines = output->out_of_order = false;
    note_modified_time(output);
    int64_t now_ms = tenon_clock_steady_ms();
    output->next_merge_ms =
        now_ms + SHORTEST_MERGE_GAP_MS + MERGE_GAP_FACTOR * (now_ms - started_ms);
}

/* Replace the file with the lines of the backup, in the order of the input. */
static tenon_status rewrite(tenon_batch_output *output, tenon_error *err)
{
    int64_t started_ms = tenon_clock_steady_ms();
    tenon_arena arena = TENON_ARENA_INIT;
    bool intact = is_intact(output);
    resolve_path(output);
    if (!intact)
        (void)tenon_make_parent_folders(output->path, 0777);
    /* If the name now leads to another batch, the usual file for a rewrite is that batch's. */
    const char *suffix =
        intact ? TENON_BATCH_REWRITE_SUFFIX : ".restored" TENON_BATCH_REWRITE_SUFFIX;
    new_file copy = {.path = side_path(&arena, output, suffix)};
    const char *journal_path = side_path(&arena, output, JOURNAL_SUFFIX);
    bool moved = false;
    tenon_status status = tenon_arena_check(&arena, err);
    if (status == TENON_OK)
        status = write_new_file(&copy, output, err);
    if (status == TENON_OK && !is_intact(output))
        status = handle_change(&moved, output, err);
    if (status == TENON_OK && rename(copy.path, output->path) != 0)
        status = fail_write(output, err);
    if (status == TENON_OK) {
        if (output->journal && !moved)
            unlink(journal_path);
        switch_to(output, &copy, started_ms);
    } else if (copy.file) {
        unlink(copy.path);
        fclose(copy.file);
    }
    tenon_arena_release(&arena);
    if (status == TENON_OK && moved)
        return tenon_fail(err, TENON_ERR_IO,
                          "%s was replaced during the run, and something else now uses that name; "
                          "the results of this run are in %s",
                          output->rows->options->output_path, output->name);
    return status;
}

tenon_status tenon_batch_output_sync(tenon_batch_output *output, tenon_error *err)
{
    if (fsync(fileno(output->file)) != 0 ||
        (output->journal && fsync(fileno(output->journal)) != 0))
        return fail_write(output, err);
    output->synced_ms = tenon_clock_steady_ms();
    return TENON_OK;
}

static tenon_status append_to_journal(tenon_batch_output *output, tenon_arena *scratch,
                                      tenon_str text, tenon_error *err)
{
    if (!output->journal) {
        resolve_path(output);
        output->journal = open_file(side_path(scratch, output, JOURNAL_SUFFIX),
                                    O_CREAT | O_TRUNC | O_NOFOLLOW, 0600);
    }
    output->has_old_lines = true;
    return output->journal && append_whole(output->journal, text) ? TENON_OK
                                                                  : fail_write(output, err);
}

static tenon_status append_to_file(tenon_batch_output *output, const tenon_batch_entry *entry,
                                   tenon_str text, tenon_error *err)
{
    if (!append_whole(output->file, text))
        return fail_write(output, err);
    output->size += (off_t)text.len;
    output->checksum = add_to_checksum(output->checksum, text);
    note_modified_time(output);
    note_order(output, entry);
    return TENON_OK;
}

tenon_status tenon_batch_output_write(tenon_batch_output *output, tenon_batch_entry *entry,
                                      tenon_arena *scratch, tenon_json *line, tenon_error *err)
{
    tenon_str text = tenon_batch_line_text(scratch, line, output->rows, entry);
    bool replaces = entry->result.len > 0;
    tenon_status status = tenon_arena_check(scratch, err);
    if (status == TENON_OK)
        status = back_up(&entry->result, output, text, err);
    if (status != TENON_OK)
        return status;
    /* The cleanup waits for the first line, so that a run which cannot start changes nothing. */
    if (output->needs_cleanup || !is_intact(output))
        status = rewrite(output, err);
    else if (replaces)
        status = append_to_journal(output, scratch, text, err);
    else
        status = append_to_file(output, entry, text, err);
    output->has_old_lines |= status != TENON_OK;
    if (status == TENON_OK && tenon_clock_steady_ms() - output->synced_ms >= SYNC_EVERY_MS)
        status = tenon_batch_output_sync(output, err);
    return status;
}

tenon_status tenon_batch_output_maintain(tenon_batch_output *output, tenon_error *err)
{
    bool merge_is_due = output->has_old_lines && tenon_clock_steady_ms() >= output->next_merge_ms;
    return merge_is_due || !is_intact(output) ? rewrite(output, err) : TENON_OK;
}

tenon_status tenon_batch_output_finish(tenon_batch_output *output, tenon_error *err)
{
    if (output->needs_cleanup || output->has_old_lines || output->out_of_order ||
        !is_intact(output))
        return rewrite(output, err);
    return tenon_batch_output_sync(output, err);
}

void tenon_batch_output_close(tenon_batch_output *output)
{
    if (output->path && output->created && output->size == 0 && is_intact(output))
        unlink(output->path);
    close_file(&output->file);
    close_file(&output->journal);
    close_file(&output->backup);
    tenon_arena_release(&output->arena);
}
