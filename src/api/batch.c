/* The public functions that run a batch, one event at a time. */
#include "api/batch.h"

#include <stdlib.h>

#include "batch/line.h"
#include "batch/row_request.h"
#include "batch/table_file.h"
#include "client/client.h"
#include "json/builder.h"
#include "json/number.h"
#include "json/writer.h"

enum {
    COST_DECIMALS = 12
};

static size_t row_of(const tenon_batch *batch, const tenon_scheduler_task *task)
{
    return batch->has_files ? tenon_file_batch_row_of(&batch->files, task->tag)
                            : ((const tenon_batch_slot *)task->tag)->index;
}

static void on_check(const tenon_scheduler_task *task, size_t rule, const char *output, void *data)
{
    tenon_batch *batch = data;
    batch->event = TENON_BATCH_CHECK;
    batch->row = row_of(batch, task);
    batch->rule = rule;
    batch->output = tenon_arena_strdup(&batch->scratch, output);
    batch->request = task->request;
}

static tenon_status start_run(tenon_batch *batch, tenon_error *err)
{
    const tenon_work work = batch->has_files ? tenon_file_batch_work(&batch->files)
                                             : tenon_batch_stream_work(&batch->stream);
    batch->resumed = batch->files.summary.passed + batch->files.summary.failed;
    batch->scheduler.check = on_check;
    batch->scheduler.observer_data = batch;
    tenon_status status = tenon_scheduler_begin(&batch->scheduler, &work, err);
    if (status == TENON_OK)
        batch->phase = TENON_BATCH_RUNNING;
    return status;
}

/* The files are complete before the last result is given, since a caller may ask for no more. */
static void end_run(tenon_batch *batch)
{
    tenon_file_batch *files = &batch->files;
    tenon_error *failure = &batch->failure;
    size_t table_rows;
    batch->phase = TENON_BATCH_OVER;
    tenon_status status = tenon_scheduler_end(&batch->scheduler, failure);
    for (size_t i = 0; status == TENON_OK && i < files->rows.count; i++)
        batch->end_row =
            tenon_batch_rows_at(&files->rows, i)->result.len > 0 ? i + 1 : batch->end_row;
    if (status == TENON_OK && batch->has_files)
        status = tenon_file_batch_finish(files, failure);
    if (status == TENON_OK && batch->options.table_path)
        status = tenon_batch_table_write(&table_rows, &files->output, failure);
    if (files->cases.failure.status != TENON_OK)
        tenon_batch_notify(&batch->options, "the queue for review is not up to date: %s",
                           files->cases.failure.message);
    failure->status = status;
}

static tenon_status give_line(tenon_batch *batch, tenon_error *err)
{
    tenon_arena *scratch = &batch->scratch;
    const tenon_batch_rows *rows = &batch->files.rows;
    tenon_json line;
    if (batch->next_row == rows->count)
        return TENON_OK;
    const tenon_batch_entry *entry = tenon_batch_rows_at(rows, batch->next_row);
    if (entry->to_run && batch->next_row >= batch->end_row)
        return TENON_OK;
    bool has_line = entry->result.len > 0 && !entry->rejected;
    tenon_status status =
        has_line ? tenon_batch_output_read(&line, scratch, &batch->files.output, entry, err)
                 : tenon_batch_rows_read(&line, scratch, rows, entry, err);
    if (status != TENON_OK)
        return status;
    if (!has_line)
        line = tenon_batch_line_of(scratch, tenon_json_get(&line, "id"),
                                   tenon_batch_unsent_result(scratch, batch->shared->contract,
                                                             TENON_BATCH_NOT_RUN,
                                                             TENON_BATCH_NOT_RUN_MESSAGE));
    batch->event = TENON_BATCH_RESULT;
    batch->row = batch->next_row++;
    batch->text = tenon_json_dump(scratch, &line).ptr;
    batch->output = tenon_batch_line_answer(batch, &line, TENON_ANSWER_VALUE);
    return TENON_OK;
}

static tenon_status give_slot(tenon_batch *batch, tenon_error *err)
{
    const tenon_batch_slot *slot =
        tenon_batch_stream_first(&batch->stream, batch->phase == TENON_BATCH_OVER);
    if (!slot)
        return TENON_OK;
    if (slot->failure)
        return tenon_fail(err, slot->failure->status, "%s", slot->failure->message);
    tenon_status status = tenon_arena_check(&slot->arena, err);
    batch->event = TENON_BATCH_RESULT;
    batch->row = slot->index;
    batch->text = tenon_arena_strdup(&batch->scratch, slot->result);
    if (slot->output)
        batch->output = tenon_arena_strdup(&batch->scratch, slot->output);
    tenon_batch_stream_remove_first(&batch->stream);
    return status;
}

static bool give_notice(tenon_batch *batch)
{
    if (batch->notices_given == batch->notices.count)
        return false;
    batch->event = TENON_BATCH_NOTICE;
    batch->text = batch->notices.items[batch->notices_given++];
    return true;
}

static tenon_status give_result(tenon_batch *batch, tenon_error *err)
{
    if (give_notice(batch))
        return TENON_OK;
    return batch->has_files ? give_line(batch, err) : give_slot(batch, err);
}

static tenon_status give_end(tenon_batch *batch, tenon_error *err)
{
    const char *outage =
        batch->stream.stopped_by_outage ? batch->stream.outage.cause : batch->files.outage;
    if (batch->failure.status != TENON_OK)
        return tenon_fail(err, batch->failure.status, "%s", batch->failure.message);
    batch->event = TENON_BATCH_END;
    if (outage) {
        batch->event = TENON_BATCH_OUTAGE;
        batch->text = tenon_arena_printf(
            &batch->scratch, "stopped after %d failures in a row that any row would meet: %s",
            TENON_OUTAGE_STREAK, outage);
    } else if (batch->scheduler.out_of_money) {
        batch->event = TENON_BATCH_SPENT;
        batch->text =
            tenon_arena_printf(&batch->scratch, "stopped by max_cost, with $%g charged in this run",
                               batch->scheduler.limiter.charged_usd);
    }
    return TENON_OK;
}

static bool has_run_out(tenon_batch *batch)
{
    tenon_scheduler *scheduler = &batch->scheduler;
    if (batch->has_files)
        return batch->files.left_to_run == 0 || tenon_scheduler_is_done(scheduler);
    return scheduler->running == 0 &&
           (batch->stream.ended || scheduler->out_of_money || scheduler->stopping);
}

/* Each result that is collected is given before its place is filled, and the place is filled before
 * the next is collected. So a slow caller neither starves the provider nor is run far ahead of. */
static tenon_status advance(tenon_batch *batch, tenon_error *err)
{
    tenon_scheduler *scheduler = &batch->scheduler;
    scheduler->has_work |= !batch->has_files && !batch->stream.wants_request;
    if (batch->phase == TENON_BATCH_RUNNING)
        tenon_scheduler_tick(scheduler);
    for (bool has_collected = false;;) {
        if (batch->phase == TENON_BATCH_RUNNING && has_run_out(batch))
            end_run(batch);
        tenon_status status = give_result(batch, err);
        if (status != TENON_OK || batch->event != TENON_BATCH_WAIT)
            return status;
        if (batch->phase == TENON_BATCH_OVER)
            return give_end(batch, err);
        if (batch->stream.wants_request) {
            batch->event = TENON_BATCH_REQUEST;
            return TENON_OK;
        }
        if (tenon_scheduler_start(scheduler))
            continue;
        if (has_collected || !tenon_scheduler_collect(scheduler) ||
            batch->event == TENON_BATCH_CHECK)
            return TENON_OK;
        has_collected = true;
    }
}

static tenon_status step(tenon_batch *batch, tenon_error *err)
{
    tenon_status status = tenon_batch_settle(batch, err);
    if (status == TENON_OK && batch->phase == TENON_BATCH_TAKING_ROWS) {
        batch->phase = TENON_BATCH_CHECKING_KEPT;
        status = batch->has_files ? tenon_file_batch_prepare(&batch->files, err) : TENON_OK;
    }
    if (status == TENON_OK && batch->phase == TENON_BATCH_CHECKING_KEPT) {
        bool is_done;
        status = tenon_batch_next_kept_check(&is_done, batch, err);
        if (status != TENON_OK || !is_done)
            return status;
        status = start_run(batch, err);
    }
    return status == TENON_OK ? advance(batch, err) : status;
}

tenon_status tenon_batch_next(tenon_batch_event *out, tenon_batch *batch, tenon_error *err)
{
    tenon_error cause;
    tenon_arena_reset(&batch->scratch);
    batch->event = *out = TENON_BATCH_WAIT;
    batch->text = batch->output = NULL;
    batch->request = NULL;
    tenon_status status = batch->has_failed ? TENON_OK : step(batch, &cause);
    if (status == TENON_OK)
        status = tenon_arena_check(&batch->scratch, &cause);
    if (status != TENON_OK && batch->phase == TENON_BATCH_RUNNING)
        end_run(batch);
    if (status != TENON_OK)
        tenon_batch_fail(batch, status, &cause);
    /* A notice may explain the failure, as when another sheet was read than the user meant. */
    if (batch->has_failed && !give_notice(batch))
        return give_end(batch, err);
    *out = batch->event;
    return TENON_OK;
}

int tenon_batch_descriptor(const tenon_batch *batch)
{
    return batch->phase == TENON_BATCH_RUNNING ? batch->scheduler.ready.read_end : -1;
}

size_t tenon_batch_row(const tenon_batch *batch)
{
    return batch->row;
}

size_t tenon_batch_rule(const tenon_batch *batch)
{
    return batch->rule;
}

static const char *describe_progress(tenon_batch *batch)
{
    tenon_arena *arena = &batch->scratch;
    const tenon_batch_summary *summary = &batch->files.summary;
    tenon_json progress = TENON_OBJECT(
        arena,
        {"rows", batch->has_files ? tenon_json_integer(arena, (int64_t)batch->files.rows.count)
                                  : tenon_json_null()},
        {"resumed", tenon_json_integer(arena, (int64_t)batch->resumed)},
        {"ok", tenon_json_integer(arena, (int64_t)(summary->passed + batch->stream.passed))},
        {"failed", tenon_json_integer(arena, (int64_t)(summary->failed + batch->stream.failed))},
        {"cost_usd", tenon_json_decimal(arena, batch->scheduler.cost_usd, COST_DECIMALS)},
        {"cost_known", tenon_json_boolean(!batch->scheduler.cost_unknown)});
    return tenon_json_dump(arena, &progress).ptr;
}

static tenon_status read_row(const char **out, tenon_batch *batch, tenon_batch_part part,
                             tenon_error *err)
{
    const tenon_batch_rows *rows = &batch->files.rows;
    const tenon_batch_entry *entry = tenon_batch_rows_at(rows, batch->row);
    tenon_request *request = NULL;
    tenon_json row;
    tenon_status status = tenon_batch_rows_read(&row, &batch->scratch, rows, entry, err);
    if (status == TENON_OK && part == TENON_BATCH_CONTEXT && tenon_json_get(&row, "context"))
        *out = tenon_json_dump(&batch->scratch, tenon_json_get(&row, "context")).ptr;
    if (status != TENON_OK || part == TENON_BATCH_CONTEXT)
        return status;
    status = tenon_batch_row_request(&request, rows, entry, &row, err);
    if (status == TENON_OK)
        status = tenon_client_convert(batch->options.client, request, err);
    if (status == TENON_OK)
        *out = tenon_arena_copy(&batch->scratch, tenon_request_text(request)).ptr;
    tenon_request_free(request);
    return status;
}

tenon_status tenon_batch_get(const char **out, tenon_batch *batch, tenon_batch_part part,
                             tenon_error *err)
{
    tenon_status status = TENON_OK;
    *out = NULL;
    if (part == TENON_BATCH_TEXT || part == TENON_BATCH_OUTPUT)
        *out = part == TENON_BATCH_TEXT ? batch->text : batch->output;
    else if (part == TENON_BATCH_PROGRESS)
        *out = describe_progress(batch);
    else if (part == TENON_BATCH_INPUT && batch->request)
        *out = tenon_request_input(batch->request, NULL);
    else if (batch->event == TENON_BATCH_CHECK && batch->has_files)
        status = read_row(out, batch, part, err);
    return status == TENON_OK ? tenon_arena_check(&batch->scratch, err) : status;
}

tenon_status tenon_batch_answer(tenon_batch *batch, size_t row, const char *objection,
                                tenon_error *err)
{
    if (batch->phase == TENON_BATCH_CHECKING_KEPT)
        tenon_batch_answer_kept(batch, row, !objection);
    for (const tenon_scheduler_task *task = LIST_FIRST(&batch->scheduler.tasks); task;
         task = LIST_NEXT(task, link)) {
        if (task->task && row_of(batch, task) == row)
            return tenon_task_answer(task->task, objection, err);
    }
    return TENON_OK;
}

void tenon_batch_free(tenon_batch *batch)
{
    if (!batch)
        return;
    if (batch->phase == TENON_BATCH_RUNNING)
        end_run(batch);
    if (batch->failure.status != TENON_OK && !batch->has_failed)
        tenon_client_notify(batch->options.client, batch->failure.message);
    tenon_rows_close(&batch->reader);
    tenon_file_batch_close(&batch->files);
    tenon_batch_stream_close(&batch->stream);
    tenon_arena_release(&batch->scratch);
    tenon_arena_release(&batch->arena);
    free(batch);
}
