/* The lines of an earlier run meet this run's deferred rules, as a cached answer does. Another
 * program may have written them, or the rules may have changed. */
#include "api/batch.h"
#include "batch/line.h"
#include "json/writer.h"

const char *tenon_batch_line_answer(tenon_batch *batch, const tenon_json *line,
                                    tenon_answer_kind kind)
{
    const tenon_json *calls = tenon_json_get(line, "tool_calls");
    bool has_calls = tenon_json_count(calls) > 0;
    if (!tenon_batch_line_has_status(line, "ok") || has_calls != (kind == TENON_ANSWER_CALLS) ||
        (!has_calls && batch->shared->contract->output == TENON_OUTPUT_TEXT))
        return NULL;
    return tenon_json_dump(&batch->scratch,
                           has_calls ? calls : tenon_json_get(line, "parsed_output"))
        .ptr;
}

static tenon_status open_check(tenon_batch *batch, tenon_kept_check *check, tenon_error *err)
{
    tenon_json line;
    for (; check->rule < batch->shared->callbacks.count; check->rule++) {
        unsigned flags = batch->shared->callbacks.items[check->rule].flags;
        if (!(flags & TENON_RULE_DEFERRED) || flags & TENON_RULE_ADVISORY)
            continue;
        tenon_arena_reset(&batch->scratch);
        tenon_status status =
            tenon_batch_output_read(&line, &batch->scratch, &batch->files.output,
                                    tenon_batch_rows_at(&batch->files.rows, check->row), err);
        if (status != TENON_OK)
            return status;
        batch->output = tenon_batch_line_answer(
            batch, &line, flags & TENON_RULE_TOOL_CALLS ? TENON_ANSWER_CALLS : TENON_ANSWER_VALUE);
        if (batch->output) {
            check->is_open = true;
            batch->event = TENON_BATCH_CHECK;
            batch->row = check->row;
            batch->rule = check->rule;
            break;
        }
    }
    return tenon_arena_check(&batch->scratch, err);
}

static tenon_kept_check *find_due_check(tenon_batch *batch)
{
    const tenon_batch_rows *rows = &batch->files.rows;
    for (size_t i = 0; i < batch->kept.count; i++) {
        if (!batch->kept.items[i].is_open)
            return &batch->kept.items[i];
    }
    while (batch->next_kept_row < rows->count &&
           !tenon_batch_rows_at(rows, batch->next_kept_row)->ok)
        batch->next_kept_row++;
    if (batch->next_kept_row == rows->count ||
        batch->kept.count == batch->scheduler.limiter.concurrency)
        return NULL;
    tenon_kept_check *added = TENON_PUSH(&batch->arena, &batch->kept);
    if (added)
        added->row = batch->next_kept_row++;
    return added;
}

tenon_status tenon_batch_next_kept_check(bool *out_done, tenon_batch *batch, tenon_error *err)
{
    *out_done = false;
    for (tenon_kept_check *check; (check = find_due_check(batch));) {
        tenon_status status = open_check(batch, check, err);
        if (status != TENON_OK || check->is_open)
            return status;
        *check = batch->kept.items[--batch->kept.count];
    }
    *out_done = batch->kept.count == 0;
    if (*out_done && batch->rejected > 0)
        tenon_batch_notify(&batch->options,
                           "%s: results that fail a rule of this run, and are run again: %zu",
                           batch->options.output_path, batch->rejected);
    return tenon_arena_check(&batch->arena, err);
}

void tenon_batch_answer_kept(tenon_batch *batch, size_t row, bool passed)
{
    for (size_t i = 0; i < batch->kept.count; i++) {
        tenon_kept_check *check = &batch->kept.items[i];
        if (check->row != row || !check->is_open)
            continue;
        *check = (tenon_kept_check){.row = row, .rule = passed ? check->rule + 1 : SIZE_MAX};
        if (!passed)
            tenon_file_batch_reject(&batch->files, tenon_batch_rows_at(&batch->files.rows, row));
        batch->rejected += !passed;
    }
}
