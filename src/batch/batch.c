#include "batch/batch.h"

#include "batch/input.h"
#include "batch/line.h"
#include "batch/resume.h"
#include "batch/row_request.h"
#include "batch/table_file.h"
#include "client/client.h"

/* It lives in its request's arena. */
typedef struct row_tag {
    tenon_batch_entry *entry;
    tenon_json id;
} row_tag;

/* Add to the summary the failed lines of earlier runs, of the rows with this value of `to_run`. */
static tenon_status count_failed_lines(tenon_file_batch *batch, bool to_run, tenon_error *err)
{
    tenon_status status = TENON_OK;
    for (size_t i = 0; status == TENON_OK && i < batch->rows.count; i++) {
        const tenon_batch_entry *entry = tenon_batch_rows_at(&batch->rows, i);
        tenon_json line;
        if (entry->result.len == 0 || entry->ok || entry->rejected || entry->to_run != to_run)
            continue;
        status = tenon_batch_output_read(&line, &batch->scratch, &batch->output, entry, err);
        if (status == TENON_OK)
            tenon_batch_summary_add(&batch->summary, &line);
        tenon_arena_reset(&batch->scratch);
    }
    return status;
}

/* A bad row may have been corrected and yet be as it was at the start, as when a changed attachment
 * is put back. Trying it again costs nothing if it is still bad. */
static tenon_status choose_rows(tenon_file_batch *batch, tenon_error *err)
{
    const tenon_batch_options *options = batch->rows.options;
    for (size_t i = 0; i < batch->rows.count; i++) {
        tenon_batch_entry *entry = tenon_batch_rows_at(&batch->rows, i);
        entry->to_run = entry->result.len == 0 || (options->retry_failed && !entry->ok) ||
                        (options->accept_changes && entry->bad);
        batch->left_to_run += entry->to_run;
    }
    return count_failed_lines(batch, false, err);
}

/* A later model that lacks its key, say, is found before the earlier ones are paid for. */
static tenon_status check_models(tenon_file_batch *batch, tenon_error *err)
{
    const tenon_batch_options *options = batch->rows.options;
    tenon_status status = TENON_OK;
    for (size_t i = 0; status == TENON_OK && i < options->model_count; i++) {
        tenon_request *request;
        tenon_plan plan;
        status = tenon_batch_new_request(&request, options, options->models[i], err);
        if (status == TENON_OK)
            status =
                tenon_client_plan_models(&plan, &batch->scratch, options->client, request, err);
        tenon_arena_reset(&batch->scratch);
        tenon_request_free(request);
    }
    return status;
}

tenon_status tenon_file_batch_begin(tenon_file_batch *batch, const tenon_batch_options *options,
                                    tenon_error *err)
{
    tenon_request *common = NULL;
    batch->rows.options = options;
    batch->rows.limits = &tenon_client_config(options->client)->limits;
    if (tenon_batch_is_same_file(options->input_path, options->output_path))
        return tenon_fail(err, TENON_ERR_USAGE, "%s is the input; choose another output",
                          options->output_path);
    tenon_status status = options->new_request(&common, options->contract, options->data, err);
    if (status == TENON_OK)
        status = tenon_batch_output_open(&batch->output, &batch->rows, err);
    if (status == TENON_OK && options->table_path)
        status = tenon_batch_table_check(options, err);
    if (status == TENON_OK)
        status = tenon_batch_rows_open(&batch->rows, batch->output.path, common, err);
    if (status == TENON_OK)
        tenon_batch_cases_open(&batch->cases, &batch->output, common);
    tenon_request_free(common);
    return status;
}

tenon_status tenon_file_batch_prepare(tenon_file_batch *batch, tenon_error *err)
{
    const tenon_batch_options *options = batch->rows.options;
    tenon_status status =
        *options->input_path ? tenon_batch_read_input(&batch->rows, err) : TENON_OK;
    if (status == TENON_OK)
        status = tenon_batch_rows_repeat(&batch->rows, err);
    batch->outages =
        tenon_arena_array(&batch->rows.arena, options->model_count + 1, sizeof *batch->outages);
    if (status == TENON_OK)
        status = tenon_arena_check(&batch->rows.arena, err);
    if (status == TENON_OK)
        status = tenon_batch_resume(&batch->output, &batch->cases, &batch->summary, err);
    if (status == TENON_OK)
        status = choose_rows(batch, err);
    if (options->only_estimates)
        return status;
    if (status == TENON_OK && batch->left_to_run > 0)
        status = check_models(batch, err);
    if (status == TENON_OK && batch->output.size > 0)
        tenon_batch_notify(options, "resuming %s: %zu of %zu rows are left to run",
                           options->output_path, batch->left_to_run, batch->rows.count);
    /* With no row to run, finishing comes next and does the same. */
    if (status == TENON_OK && batch->left_to_run > 0)
        status = tenon_batch_cases_update(&batch->cases, err);
    return status;
}

tenon_status tenon_file_batch_open(tenon_file_batch *batch, const tenon_batch_options *options,
                                   tenon_error *err)
{
    if (!*options->input_path)
        return tenon_fail(err, TENON_ERR_USAGE, "the name of the input is empty");
    tenon_status status = tenon_file_batch_begin(batch, options, err);
    return status == TENON_OK ? tenon_file_batch_prepare(batch, err) : status;
}

void tenon_file_batch_reject(tenon_file_batch *batch, tenon_batch_entry *entry)
{
    entry->ok = false;
    entry->to_run = entry->rejected = true;
    batch->summary.passed--;
    batch->left_to_run++;
}

size_t tenon_file_batch_row_of(const tenon_file_batch *batch, const void *tag)
{
    return (size_t)(((const row_tag *)tag)->entry - tenon_batch_rows_at(&batch->rows, 0));
}

static tenon_status write_line(tenon_file_batch *batch, tenon_batch_entry *entry, tenon_json line,
                               const tenon_result *result, tenon_error *err)
{
    const tenon_batch_options *options = batch->rows.options;
    tenon_batch_line_describe(entry, &line);
    /* The case of an earlier failure stands, also when the retry could not reach a model. */
    if (*entry->case_id && !entry->ok && !entry->lacks_case)
        tenon_batch_line_set_case(&batch->scratch, &line, entry->case_id);
    tenon_status status =
        tenon_batch_output_write(&batch->output, entry, &batch->scratch, &line, err);
    if (status == TENON_OK) {
        entry->to_run = entry->rejected = false;
        batch->left_to_run--;
        batch->cases.outdated |= entry->ok && *entry->case_id;
        tenon_batch_summary_add(&batch->summary, &line);
        if (options->on_line)
            options->on_line(options->data, &line, result);
    }
    return status;
}

/* `err` holds a failure. If it is the row's own it becomes the row's line, and any other kind ends
 * the batch. */
static tenon_status write_bad_row(tenon_file_batch *batch, const row_tag *row, tenon_status status,
                                  tenon_error *err)
{
    if (!tenon_batch_is_row_fault(status))
        return status;
    const char *message = row->entry->line > 0 ? tenon_arena_printf(&batch->scratch, "line %u: %s",
                                                                    row->entry->line, err->message)
                                               : err->message;
    tenon_json line = tenon_batch_line_of(&batch->scratch, &row->id,
                                          tenon_batch_unsent_result(&batch->scratch,
                                                                    batch->rows.options->contract,
                                                                    TENON_BATCH_BAD_ROW, message));
    return write_line(batch, row->entry, line, NULL, err);
}

/* If the row is bad, it gets its line and `*out` stays NULL. */
static tenon_status start_row(tenon_request **out, void **out_tag, tenon_file_batch *batch,
                              tenon_batch_entry *entry, tenon_error *err)
{
    tenon_json row;
    tenon_request *request;
    tenon_status status = tenon_batch_rows_read(&row, &batch->scratch, &batch->rows, entry, err);
    if (status != TENON_OK)
        return status;
    const tenon_json *id = tenon_json_get(&row, "id");
    status = tenon_batch_row_request(&request, &batch->rows, entry, &row, err);
    if (status != TENON_OK)
        return write_bad_row(batch, &(row_tag){entry, *id}, status, err);
    if (batch->rows.options->retry_failed && request->cache == TENON_CACHE_ON)
        request->cache = TENON_CACHE_VALID;
    if (request->policy.on_failure == TENON_ON_FAILURE_REVIEW)
        request->case_id = tenon_batch_case_id(&request->arena, &batch->cases, entry);
    row_tag *tag = tenon_arena_alloc(&request->arena, sizeof *tag);
    if (tag)
        *tag = (row_tag){entry, tenon_json_copy(&request->arena, id)};
    *out = request;
    *out_tag = tag;
    return tenon_arena_check(&request->arena, err);
}

static tenon_batch_entry *find_row_to_run(tenon_file_batch *batch, size_t *next, bool has_line)
{
    while (*next < batch->rows.count) {
        tenon_batch_entry *entry = tenon_batch_rows_at(&batch->rows, (*next)++);
        if (!entry->to_run || (entry->result.len > 0) != has_line)
            continue;
        if (!batch->outages[entry->model].cause)
            return entry;
        batch->outage = batch->outages[entry->model].cause;
    }
    return NULL;
}

/* New rows go before retries. Otherwise ten rows that always crash the server would look like an
 * outage at the start of every run, and the batch would never get past them. */
static tenon_status next_request(tenon_request **out, void **tag, void *data, tenon_error *err)
{
    tenon_file_batch *batch = data;
    tenon_status status = TENON_OK;
    while (status == TENON_OK && !*out) {
        tenon_batch_entry *entry = find_row_to_run(batch, &batch->next_new_row, false);
        if (!entry)
            entry = find_row_to_run(batch, &batch->next_retried_row, true);
        if (!entry)
            break;
        status = start_row(out, tag, batch, entry, err);
        tenon_arena_reset(&batch->scratch);
    }
    return status;
}

static tenon_status take_result(const tenon_result *result, void *tag, void *data, tenon_error *err)
{
    tenon_file_batch *batch = data;
    const row_tag *row = tag;
    tenon_status status;
    if (result) {
        tenon_outage_observe(&batch->outages[row->entry->model], &batch->rows.arena, result);
        tenon_json line = tenon_batch_line_of(&batch->scratch, &row->id,
                                              tenon_result_to_json(&batch->scratch, result));
        status = write_line(batch, row->entry, line, result, err);
    } else {
        status = write_bad_row(batch, row, err->status, err);
    }
    tenon_arena_reset(&batch->scratch);
    return status;
}

static tenon_status maintain(void *data, tenon_error *err)
{
    tenon_file_batch *batch = data;
    tenon_status status = tenon_batch_output_maintain(&batch->output, err);
    if (status == TENON_OK)
        tenon_batch_cases_maintain(&batch->cases);
    return status;
}

tenon_work tenon_file_batch_work(tenon_file_batch *batch)
{
    return (tenon_work){.next = next_request, .done = take_result, .tick = maintain, .data = batch};
}

tenon_status tenon_file_batch_finish(tenon_file_batch *batch, tenon_error *err)
{
    /* The cases of dropped rows are closed only once their lines have gone. */
    tenon_status status =
        batch->output.needs_cleanup ? tenon_batch_output_finish(&batch->output, err) : TENON_OK;
    if (status == TENON_OK)
        status = tenon_batch_cases_update(&batch->cases, err);
    if (status == TENON_OK)
        status = tenon_batch_output_finish(&batch->output, err);
    for (size_t i = 0; i < batch->rows.count; i++)
        batch->not_queued += tenon_batch_rows_at(&batch->rows, i)->lacks_case;
    return status == TENON_OK ? count_failed_lines(batch, true, err) : status;
}

void tenon_file_batch_close(tenon_file_batch *batch)
{
    tenon_batch_cases_close(&batch->cases);
    tenon_batch_output_close(&batch->output);
    tenon_batch_rows_close(&batch->rows);
    tenon_arena_release(&batch->summary.arena);
    tenon_arena_release(&batch->scratch);
}
