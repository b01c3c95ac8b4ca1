#include "cli/batch/work.h"

#include "cli/batch/line.h"
#include "cli/run_report.h"
#include "json/writer.h"

enum {
    MOST_NOTICES = 20,
    LONGEST_ID_SHOWN = 60,
};

/* It lives in its request's arena. */
typedef struct row_tag {
    batch_entry *entry;
    tenon_json row;
} row_tag;

static bool is_news(batch_work *work, const char *code, const char *topic)
{
    for (size_t i = 0; i < work->told.count; i++) {
        const tenon_note *told = &work->told.items[i];
        if (strcmp(told->code, code) == 0 && strcmp(told->message, topic) == 0)
            return false;
    }
    if (work->told.count == MOST_NOTICES)
        return false;
    tenon_arena *arena = &work->cli->arena;
    tenon_notes_add(&work->told, arena, tenon_arena_copy(arena, tenon_str_of(code)).ptr,
                    TENON_STR(""), "%s", topic);
    return true;
}

/* The first failure of each kind is shown, so that a wrong key is seen before the batch ends. */
static void tell(batch_work *work, const tenon_json *line)
{
    const tenon_json *warnings = tenon_json_get(line, "warnings");
    const tenon_json *error = tenon_json_at(tenon_json_get(line, "errors"), 0);
    for (size_t i = 0; i < tenon_json_count(warnings); i++) {
        const tenon_json *warning = tenon_json_at(warnings, i);
        if (is_news(work, tenon_json_text(tenon_json_get(warning, "code")).ptr, "warning"))
            cli_notice("warning: %s", tenon_json_text(tenon_json_get(warning, "message")).ptr);
    }
    const char *status = tenon_json_text(tenon_json_get(line, "status")).ptr;
    if (error && is_news(work, tenon_json_text(tenon_json_get(error, "code")).ptr, status))
        cli_notice("id %s: %s: %s",
                   tenon_json_excerpt(&work->scratch, tenon_json_get(line, "id"), LONGEST_ID_SHOWN),
                   status, tenon_json_text(tenon_json_get(error, "message")).ptr);
}

/* Otherwise a wrong key would move every row to the next model, unseen until the summary. */
static void tell_of_fallbacks(batch_work *work, const tenon_result *result)
{
    for (size_t i = 0; i < result->attempts.count; i++) {
        const tenon_attempt *left = cli_attempt_before_fallback(result, i);
        if (left && is_news(work, left->errors.items[0].code, left->model))
            cli_report_fallback(left);
    }
}

static void update_progress(batch_work *work)
{
    work->driver.progress.passed = work->summary.passed;
    work->driver.progress.failed = work->summary.failed;
}

static tenon_status record(batch_work *work, batch_entry *entry, tenon_json line, tenon_error *err)
{
    tenon_status status =
        batch_output_add(&work->output, &work->rows, entry, &work->scratch, line, err);
    if (status == TENON_OK) {
        batch_summary_add(&work->summary, &line);
        update_progress(work);
        tell(work, &line);
    }
    tenon_arena_reset(&work->scratch);
    return status;
}

/* `err` holds a failure: the row's own becomes its line, and any other ends the batch. */
static tenon_status record_fault(batch_work *work, const row_tag *tag, tenon_status status,
                                 tenon_error *err)
{
    if (status != TENON_ERR_INPUT && status != TENON_ERR_LIMIT)
        return status;
    const char *message = tag->entry->line > 0 ? tenon_arena_printf(&work->scratch, "line %u: %s",
                                                                    tag->entry->line, err->message)
                                               : err->message;
    return record(work, tag->entry,
                  batch_line_of_fault(&work->scratch, tenon_json_get(&tag->row, "id"),
                                      work->resume.contract, message),
                  err);
}

static tenon_status attach(tenon_request *request, const batch_rows *rows, const tenon_json *paths,
                           tenon_error *err)
{
    tenon_status status = TENON_OK;
    size_t total = 0;
    for (size_t i = 0; status == TENON_OK && i < tenon_json_count(paths); i++) {
        const tenon_json *path = tenon_json_at(paths, i);
        tenon_arena arena = TENON_ARENA_INIT;
        tenon_str bytes = {0};
        status = batch_rows_attachment(&bytes, &arena, rows, path, err);
        if (status == TENON_OK)
            status = tenon_request_attach(request, path->text, bytes.ptr, bytes.len, err);
        tenon_arena_release(&arena);
        total += bytes.len;
        /* Submitting it refuses it, and says why. */
        if (total > rows->limits->input_bytes)
            break;
    }
    return status;
}

static tenon_status fill(tenon_request *request, const batch_rows *rows, const tenon_json *row,
                         tenon_error *err)
{
    const char *fault = tenon_json_cstr(tenon_json_get(row, "fault"));
    const tenon_json *vars = tenon_json_get(row, "vars");
    tenon_str input = tenon_json_text(tenon_json_get(row, "input"));
    if (fault)
        return tenon_fail(err, TENON_ERR_INPUT, "%s", fault);
    for (size_t i = 0; vars && i < vars->len; i++)
        tenon_json_set(&request->arena, &request->vars, vars->members[i].key.text,
                       vars->members[i].value);
    if (tenon_json_get(row, "context"))
        request->context = tenon_json_get(row, "context");
    tenon_status status = tenon_request_set_input(request, input.ptr, input.len, err);
    return status == TENON_OK ? attach(request, rows, tenon_json_get(row, "attachments"), err)
                              : status;
}

/* After success `*out` is still NULL if the row was bad, and has been given its line. */
static tenon_status open_row(tenon_request **out, void **out_tag, batch_work *work,
                             batch_entry *entry, tenon_error *err)
{
    tenon_request *request;
    tenon_status status = cli_new_request(&request, work->cli, &work->model, work->resume.contract);
    if (status != TENON_OK)
        return tenon_fail(err, status, "%s", work->cli->err.message);
    row_tag *tag = tenon_arena_alloc(&request->arena, sizeof *tag);
    status = tag ? batch_rows_read(&tag->row, &request->arena, &work->rows, entry, err)
                 : tenon_fail_nomem(err);
    if (status == TENON_OK) {
        tag->entry = entry;
        if (work->resume.retry_failed && request->cache == TENON_CACHE_ON)
            request->cache = TENON_CACHE_VALID;
        status = fill(request, &work->rows, &tag->row, err);
        if (status == TENON_OK) {
            *out = request;
            *out_tag = tag;
            return TENON_OK;
        }
        status = record_fault(work, tag, status, err);
    }
    tenon_request_free(request);
    return status;
}

static tenon_status next(tenon_request **out, void **tag, void *data, tenon_error *err)
{
    batch_work *work = data;
    tenon_status status = TENON_OK;
    while (status == TENON_OK && !*out && !work->blocker.cause &&
           work->next_row < work->rows.count) {
        batch_entry *entry = batch_rows_at(&work->rows, work->next_row++);
        if (entry->result.len == 0)
            status = open_row(out, tag, work, entry, err);
    }
    return status;
}

static tenon_status done(const tenon_result *result, void *tag, void *data, tenon_error *err)
{
    batch_work *work = data;
    const row_tag *row = tag;
    if (!result)
        return record_fault(work, row, err->status, err);
    batch_blocker_add(&work->blocker, &work->cli->arena, result);
    tell_of_fallbacks(work, result);
    return record(work, row->entry,
                  batch_line_of_result(&work->scratch, tenon_json_get(&row->row, "id"), result),
                  err);
}

tenon_status batch_run(batch_work *work)
{
    work->driver.next = next;
    work->driver.done = done;
    work->driver.data = work;
    work->driver.progress.total = work->rows.count;
    update_progress(work);
    tenon_status status = cli_drive(&work->driver, &work->cli->err);
    tenon_arena_release(&work->scratch);
    return status;
}
