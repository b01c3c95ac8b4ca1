/* The estimate for the rows of a batch that are left to run. */
#include "batch/batch.h"
#include "batch/line.h"
#include "batch/row_request.h"
#include "json/builder.h"
#include "json/number.h"

/* Only rows that are ok count, and only the calls that were answered. */
static tenon_status measure_output(tenon_estimate *estimate, tenon_file_batch *batch,
                                   tenon_error *err)
{
    double tokens = 0;
    double calls = 0;
    tenon_status status = TENON_OK;
    for (size_t i = 0; status == TENON_OK && i < batch->rows.count; i++) {
        const tenon_batch_entry *entry = tenon_batch_rows_at(&batch->rows, i);
        tenon_json line = tenon_json_null();
        if (entry->ok)
            status = tenon_batch_output_read(&line, &batch->scratch, &batch->output, entry, err);
        const tenon_json *attempts = tenon_json_get(&line, "attempts");
        for (size_t at = 0; status == TENON_OK && at < tenon_json_count(attempts); at++) {
            double used;
            if (tenon_json_to_double(
                    &used, tenon_json_at_path(&attempts->items[at], "usage.output_tokens")) &&
                used > 0) {
                tokens += used;
                calls++;
            }
        }
        tenon_arena_reset(&batch->scratch);
    }
    estimate->output_per_call = calls > 0 ? tokens / calls : 0;
    return status;
}

static tenon_status add_row(tenon_estimate *estimate, tenon_file_batch *batch,
                            const tenon_batch_entry *entry, tenon_error *err)
{
    tenon_json row;
    tenon_request *request = NULL;
    tenon_status status = tenon_batch_rows_read(&row, &batch->scratch, &batch->rows, entry, err);
    if (status != TENON_OK)
        return status;
    status = tenon_batch_row_request(&request, &batch->rows, entry, &row, err);
    if (status == TENON_OK)
        status = tenon_estimate_add(estimate, batch->rows.options->client, request, err);
    tenon_request_free(request);
    /* A bad row is never sent, so it costs nothing. */
    return tenon_batch_is_row_fault(status) ? TENON_OK : status;
}

tenon_status tenon_file_batch_estimate(tenon_estimate *estimate, tenon_file_batch *batch,
                                       tenon_error *err)
{
    tenon_status status = measure_output(estimate, batch, err);
    for (size_t i = 0; status == TENON_OK && i < batch->rows.count; i++) {
        const tenon_batch_entry *entry = tenon_batch_rows_at(&batch->rows, i);
        if (entry->to_run)
            status = add_row(estimate, batch, entry, err);
        tenon_arena_reset(&batch->scratch);
    }
    return status;
}
