#include "batch/rows.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "batch/table_file.h"
#include "config/files.h"
#include "json/reader.h"
#include "json/writer.h"

enum {
    WRAPPING_LEVELS = 4,
    LONGEST_ID_SHOWN = 80,
};

tenon_status tenon_batch_open_working_file(FILE **out, const char *beside, tenon_error *err)
{
    tenon_buf path = TENON_BUF_INIT;
    *out = NULL;
    tenon_buf_printf(&path, "%s.XXXXXX", beside);
    tenon_status status = tenon_buf_check(&path, "a path", err);
    int descriptor = status == TENON_OK ? mkstemp(path.data) : -1;
    if (descriptor >= 0 && unlink(path.data) == 0 && fcntl(descriptor, F_SETFD, FD_CLOEXEC) == 0)
        *out = fdopen(descriptor, "w+");
    if (status == TENON_OK && !*out)
        status = tenon_fail(err, TENON_ERR_IO, "cannot make a working file next to %s: %s", beside,
                            strerror(errno));
    if (descriptor >= 0 && !*out)
        close(descriptor);
    tenon_buf_release(&path);
    return status;
}

tenon_status tenon_batch_rows_open(tenon_batch_rows *rows, const char *beside,
                                   const tenon_request *common, tenon_error *err)
{
    tenon_json shared = tenon_json_array();
    rows->name = "the input";
    rows->folder = "";
    rows->entries = TENON_BUF_INIT;
    rows->vars = tenon_json_copy(&rows->arena, &common->vars);
    tenon_json_append(&rows->arena, &shared, common->vars);
    if (common->context)
        tenon_json_append(&rows->arena, &shared, *common->context);
    rows->shared = tenon_json_dump(&rows->arena, &shared);
    return tenon_batch_open_working_file(&rows->file, beside, err);
}

void tenon_batch_rows_close(tenon_batch_rows *rows)
{
    if (rows->file)
        fclose(rows->file);
    tenon_buf_release(&rows->entries);
    tenon_arena_release(&rows->arena);
}

tenon_batch_entry *tenon_batch_rows_at(const tenon_batch_rows *rows, size_t index)
{
    return (tenon_batch_entry *)(void *)rows->entries.data + index;
}

tenon_batch_entry *tenon_batch_rows_find(const tenon_batch_rows *rows, tenon_str key)
{
    tenon_hash_index_search search = {.hash = tenon_hash_text(key)};
    while (tenon_hash_index_next(&rows->by_key, &search)) {
        if (tenon_str_is(key, tenon_batch_rows_at(rows, search.position)->key))
            return tenon_batch_rows_at(rows, search.position);
    }
    return NULL;
}

static const char *attachment_path(tenon_arena *arena, const tenon_batch_rows *rows,
                                   const tenon_json *path)
{
    return tenon_arena_printf(arena, "%s%s", path->text[0] == '/' ? "" : rows->folder, path->text);
}

tenon_status tenon_batch_rows_attachment(tenon_str *out, tenon_arena *arena,
                                         const tenon_batch_rows *rows, const tenon_json *path,
                                         tenon_error *err)
{
    const char *full = attachment_path(arena, rows, path);
    struct stat info;
    /* It must be a regular file, because it is read twice and a pipe could block the batch. */
    if (stat(full, &info) != 0)
        return tenon_fail(err, TENON_ERR_INPUT, "cannot read %s: %s", full, strerror(errno));
    if (!S_ISREG(info.st_mode) || strcmp(full, "-") == 0)
        return tenon_fail(err, TENON_ERR_INPUT, "%s is not a regular file", full);
    tenon_status status =
        tenon_file_read(out, arena, full, rows->limits->input_bytes, "input_bytes", err);
    return status == TENON_ERR_IO ? TENON_ERR_INPUT : status;
}

tenon_status tenon_batch_digest_extend(tenon_digest *digest, tenon_str bytes, tenon_error *err)
{
    tenon_digest pair[2] = {*digest};
    tenon_status status = tenon_digest_of(&pair[1], bytes, err);
    return status == TENON_OK
               ? tenon_digest_of(digest, (tenon_str){(const char *)pair, sizeof pair}, err)
               : status;
}

/* A file that cannot be read is reported when its row is run. */
static tenon_status digest_attachments(tenon_digest *digest, const tenon_batch_rows *rows,
                                       const tenon_json *paths, tenon_error *err)
{
    tenon_status status = TENON_OK;
    for (size_t i = 0; status == TENON_OK && i < tenon_json_count(paths); i++) {
        tenon_arena arena = TENON_ARENA_INIT;
        tenon_str bytes;
        status =
            tenon_batch_table_spares(rows->options, attachment_path(&arena, rows, &paths->items[i]),
                                     "attached to a row", err);
        if (status == TENON_OK &&
            tenon_batch_rows_attachment(&bytes, &arena, rows, tenon_json_at(paths, i), NULL) ==
                TENON_OK)
            status = tenon_batch_digest_extend(digest, bytes, err);
        tenon_arena_release(&arena);
    }
    return status;
}

static tenon_status digest_text(tenon_digest *out, tenon_arena *scratch,
                                const tenon_batch_rows *rows, tenon_str text, tenon_error *err)
{
    const char *joined = tenon_arena_printf(scratch, "%s%s", rows->shared.ptr, text.ptr);
    tenon_status status = tenon_arena_check(scratch, err);
    return status == TENON_OK ? tenon_digest_of(out, tenon_str_of(joined), err) : status;
}

tenon_status tenon_batch_row_digest(tenon_digest *out, tenon_arena *scratch,
                                    const tenon_batch_rows *rows, const tenon_json *row,
                                    tenon_error *err)
{
    return digest_text(out, scratch, rows, tenon_json_dump(scratch, row), err);
}

static tenon_status make_key(tenon_batch_entry *entry, tenon_batch_rows *rows, tenon_arena *scratch,
                             const tenon_json *row, tenon_str text, tenon_error *err)
{
    tenon_digest of_text = {0};
    tenon_status status = digest_text(&of_text, scratch, rows, text, err);
    tenon_digest whole = of_text;
    if (status == TENON_OK)
        status = digest_attachments(&whole, rows, tenon_json_get(row, "attachments"), err);
    memcpy(entry->key, whole.hex, sizeof entry->key - 1);
    const char *counted = rows->files_are_rows ? whole.hex : of_text.hex;
    return status == TENON_OK ? tenon_batch_digest_extend(&rows->digest, tenon_str_of(counted), err)
                              : status;
}

static tenon_status claim_id(tenon_batch_entry *entry, tenon_batch_rows *rows, tenon_str id,
                             tenon_error *err)
{
    tenon_hash_index_search search = {.hash = tenon_hash_text(id)};
    while (tenon_hash_index_next(&rows->by_id, &search)) {
        const tenon_batch_entry *other = tenon_batch_rows_at(rows, search.position);
        if (tenon_str_is(id, other->id))
            return tenon_fail(err, TENON_ERR_INPUT,
                              "%s: lines %u and %u have the same id \"%.*s\", so their results "
                              "could not be told apart; give each row an id of its own (a row "
                              "without one has its number)",
                              rows->name, other->line, entry->line,
                              TENON_STR_ARG(tenon_str_clip(id, LONGEST_ID_SHOWN)));
    }
    entry->id = tenon_arena_copy(&rows->arena, id).ptr;
    tenon_hash_index_add(&rows->by_id, &rows->arena, search.hash, rows->count);
    return TENON_OK;
}

static tenon_status fail_working_file(tenon_error *err)
{
    return tenon_fail(err, TENON_ERR_IO, "cannot write a working file next to the output: %s",
                      strerror(errno));
}

static tenon_status add_entry(tenon_batch_rows *rows, const tenon_batch_entry *entry,
                              tenon_error *err)
{
    tenon_buf_add(&rows->entries, (tenon_str){(const char *)entry, sizeof *entry});
    tenon_hash_index_add(&rows->by_key, &rows->arena, tenon_hash_text(tenon_str_of(entry->key)),
                         rows->count++);
    tenon_status status = tenon_buf_check(&rows->entries, "the index of rows", err);
    return status == TENON_OK ? tenon_arena_check(&rows->arena, err) : status;
}

tenon_status tenon_batch_rows_add(tenon_batch_rows *rows, tenon_arena *scratch,
                                  const tenon_row *added, tenon_error *err)
{
    tenon_json row = added->fields;
    bool has_id = tenon_json_get(&row, "id");
    if (!has_id)
        tenon_json_set(scratch, &row, "id", tenon_json_integer(scratch, (int64_t)rows->count + 1));
    tenon_str text = tenon_json_dump(scratch, &row);
    tenon_str others = tenon_json_count(&added->others) > 0
                           ? tenon_json_dump(scratch, &added->others)
                           : TENON_STR("");
    tenon_batch_entry entry = {.has_label = added->has_label,
                               .others_len = (uint32_t)others.len,
                               .line = (uint32_t)added->line,
                               .row = {rows->size, text.len}};
    if (entry.has_label)
        entry.content = tenon_row_content_hash(added, scratch);
    tenon_status status = make_key(&entry, rows, scratch, &row, text, err);
    if (status == TENON_OK)
        status = tenon_arena_check(scratch, err);
    /* A broken row with no id gets its number, which must not clash with another row's id. */
    if (status == TENON_OK && (has_id || !tenon_json_get(&row, "fault")))
        status = claim_id(&entry, rows, tenon_json_text(tenon_json_get(&row, "id")), err);
    if (status != TENON_OK)
        return status;
    if (fwrite(text.ptr, 1, text.len, rows->file) != text.len ||
        fwrite(others.ptr, 1, others.len, rows->file) != others.len)
        return fail_working_file(err);
    rows->size += (off_t)(text.len + others.len);
    return add_entry(rows, &entry, err);
}

const char *tenon_batch_model_of(const tenon_batch_rows *rows, const tenon_batch_entry *entry)
{
    return rows->options->model_count > 0 ? rows->options->models[entry->model] : NULL;
}

tenon_status tenon_batch_key_of(char *key, const tenon_batch_rows *rows,
                                const tenon_batch_entry *entry, const char *row_hash,
                                tenon_error *err)
{
    const char *model = tenon_batch_model_of(rows, entry);
    tenon_digest digest = {{0}};
    memcpy(digest.hex, row_hash, TENON_BATCH_KEY_LEN);
    tenon_status status =
        model ? tenon_batch_digest_extend(&digest, tenon_str_of(model), err) : TENON_OK;
    memcpy(key, digest.hex, TENON_BATCH_KEY_LEN);
    key[TENON_BATCH_KEY_LEN] = '\0';
    return status;
}

/* One model's rows come before the next's, since a local server holds one model at a time. */
tenon_status tenon_batch_rows_repeat(tenon_batch_rows *rows, tenon_error *err)
{
    if (rows->options->model_count == 0)
        return TENON_OK;
    tenon_buf plain = rows->entries;
    size_t count = rows->count;
    tenon_status status = TENON_OK;
    rows->entries = TENON_BUF_INIT;
    rows->by_key = (tenon_hash_index){0};
    rows->count = 0;
    while (status == TENON_OK && rows->count < count * rows->options->model_count) {
        tenon_batch_entry entry;
        memcpy(&entry, plain.data + rows->count % count * sizeof entry, sizeof entry);
        entry.model = (uint16_t)(rows->count / count);
        status = tenon_batch_key_of(entry.key, rows, &entry, entry.key, err);
        if (status == TENON_OK)
            status = add_entry(rows, &entry, err);
    }
    tenon_buf_release(&plain);
    return status;
}

tenon_status tenon_batch_read_extent(tenon_str *out, tenon_arena *arena, FILE *working_file,
                                     tenon_batch_extent extent, tenon_error *err)
{
    char *bytes = tenon_arena_alloc(arena, extent.len);
    if (!bytes)
        return tenon_fail_nomem(err);
    ssize_t count = pread(fileno(working_file), bytes, extent.len, extent.offset);
    if (count != (ssize_t)extent.len)
        return tenon_fail(err, TENON_ERR_IO, "cannot read a working file next to the output: %s",
                          count < 0 ? strerror(errno) : "it is too short");
    *out = (tenon_str){bytes, extent.len};
    return TENON_OK;
}

tenon_status tenon_batch_read_json(tenon_json *out, tenon_arena *arena,
                                   const tenon_batch_rows *rows, tenon_str text, tenon_error *err)
{
    tenon_limits limits = *rows->limits;
    limits.nesting += WRAPPING_LEVELS;
    return tenon_json_read(out, arena, text, &limits, err);
}

static tenon_status read_part(tenon_json *out, tenon_arena *arena, const tenon_batch_rows *rows,
                              tenon_batch_extent extent, tenon_error *err)
{
    tenon_str text;
    if (fflush(rows->file) != 0)
        return fail_working_file(err);
    tenon_status status = tenon_batch_read_extent(&text, arena, rows->file, extent, err);
    return status == TENON_OK ? tenon_batch_read_json(out, arena, rows, text, err) : status;
}

tenon_status tenon_batch_rows_read(tenon_json *out, tenon_arena *arena,
                                   const tenon_batch_rows *rows, const tenon_batch_entry *entry,
                                   tenon_error *err)
{
    return read_part(out, arena, rows, entry->row, err);
}

tenon_status tenon_batch_rows_others(tenon_json *out, tenon_arena *arena,
                                     const tenon_batch_rows *rows, const tenon_batch_entry *entry,
                                     tenon_error *err)
{
    tenon_batch_extent extent = {entry->row.offset + (off_t)entry->row.len, entry->others_len};
    *out = tenon_json_null();
    return extent.len > 0 ? read_part(out, arena, rows, extent, err) : TENON_OK;
}
