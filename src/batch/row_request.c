#include "batch/row_request.h"

#include "config/files.h"

static tenon_status add_file(tenon_request *request, const tenon_batch_rows *rows, const char *name,
                             tenon_str bytes, bool is_input, tenon_error *err)
{
    const tenon_batch_options *options = rows->options;
    if (!is_input)
        return tenon_request_attach(request, name, bytes.ptr, bytes.len, err);
    return tenon_request_set_file(request, name, bytes.ptr, bytes.len, options->encoding,
                                  options->convert ? TENON_FILE_CONVERT : 0, err);
}

/* The files were hashed when the input was read. They are hashed again here, so that a result is
 * never filed under the hash of other bytes than those that were sent. */
static tenon_status attach_files(tenon_request *request, const tenon_batch_rows *rows,
                                 const tenon_batch_entry *entry, const tenon_json *row,
                                 tenon_error *err)
{
    const tenon_json *paths = tenon_json_get(row, "attachments");
    if (tenon_json_count(paths) == 0)
        return TENON_OK;
    tenon_arena arena = TENON_ARENA_INIT;
    tenon_digest digest;
    size_t total = 0;
    bool first_is_input = rows->files_are_rows || tenon_json_get(row, TENON_BATCH_FILE_IS_INPUT);
    tenon_status status = tenon_batch_row_digest(&digest, &arena, rows, row, err);
    for (size_t i = 0; status == TENON_OK && i < paths->len; i++) {
        tenon_str bytes = {0};
        tenon_arena_reset(&arena);
        status = tenon_batch_rows_attachment(&bytes, &arena, rows, &paths->items[i], err);
        if (status == TENON_OK)
            status = tenon_batch_digest_extend(&digest, bytes, err);
        /* Past the limit there is no need to keep more, because submitting refuses the request. */
        if (status == TENON_OK && total <= rows->limits->input_bytes)
            status =
                add_file(request, rows, paths->items[i].text, bytes, i == 0 && first_is_input, err);
        total += bytes.len;
    }
    tenon_arena_release(&arena);
    char key[sizeof entry->key];
    if (status == TENON_OK)
        status = tenon_batch_key_of(key, rows, entry, digest.hex, err);
    if (status == TENON_OK && strcmp(key, entry->key) != 0)
        return tenon_fail(err, TENON_ERR_INPUT, "%s%s changed after the batch had started",
                          paths->items[0].text, paths->len > 1 ? " or another attached file" : "");
    return status;
}

static tenon_status fill(tenon_request *request, const tenon_json *row, tenon_error *err)
{
    tenon_arena *arena = &request->arena;
    const tenon_json *vars = tenon_json_get(row, "vars");
    const tenon_json *context = tenon_json_get(row, "context");
    tenon_str input = tenon_json_text(tenon_json_get(row, "input"));
    for (size_t i = 0; vars && i < vars->len; i++)
        tenon_json_set(arena, &request->vars,
                       tenon_arena_copy(arena, tenon_json_text(&vars->members[i].key)).ptr,
                       tenon_json_copy(arena, &vars->members[i].value));
    tenon_json *own_context = context ? tenon_arena_alloc(arena, sizeof *own_context) : NULL;
    if (own_context) {
        *own_context = tenon_json_copy(arena, context);
        request->context = own_context;
    }
    tenon_status status = tenon_arena_check(arena, err);
    return status == TENON_OK ? tenon_request_set_input(request, input.ptr, input.len, err)
                              : status;
}

tenon_status tenon_batch_new_request(tenon_request **out, const tenon_batch_options *options,
                                     const char *model, tenon_error *err)
{
    *out = NULL;
    tenon_status status = options->new_request(out, options->contract, options->data, err);
    if (status != TENON_OK || !model)
        return status;
    (*out)->models.count = 0;
    return tenon_request_add_model(*out, model, err);
}

tenon_status tenon_batch_row_request(tenon_request **out, const tenon_batch_rows *rows,
                                     const tenon_batch_entry *entry, const tenon_json *row,
                                     tenon_error *err)
{
    const char *fault = tenon_json_cstr(tenon_json_get(row, "fault"));
    *out = NULL;
    /* The advice is not in the fault, which counts towards the hash of the input. */
    if (fault)
        return tenon_fail(err, TENON_ERR_INPUT, "%s%s", fault, tenon_encoding_advice(fault));
    tenon_status status =
        tenon_batch_new_request(out, rows->options, tenon_batch_model_of(rows, entry), err);
    if (status == TENON_OK) {
        (*out)->scored = entry->has_label;
        status = fill(*out, row, err);
    }
    if (status == TENON_OK)
        status = attach_files(*out, rows, entry, row, err);
    if (status != TENON_OK) {
        tenon_request_free(*out);
        *out = NULL;
    }
    return status;
}
