/* The public functions that set a batch up and give it its rows. */
#include <math.h>
#include <stdlib.h>

#include "api/batch.h"
#include "api/text.h"
#include "batch/input.h"
#include "client/client.h"
#include "json/builder.h"
#include "json/number.h"
#include "json/reader.h"

enum {
    DEFAULT_CONCURRENCY = 8,
    MOST_CONCURRENCY = 1 << 24,
};

/* Each request has a list of its own, because the scheduler changes it. */
static tenon_status give_rules(tenon_request *request, const tenon_request *shared,
                               tenon_error *err)
{
    request->callbacks.count = request->callbacks.capacity = 0;
    for (size_t i = 0; i < shared->callbacks.count; i++) {
        tenon_callback_rule *rule = TENON_PUSH(&request->arena, &request->callbacks);
        if (rule)
            *rule = shared->callbacks.items[i];
    }
    return tenon_arena_check(&request->arena, err);
}

/* The copy borrows from the shared request. A list that is full is copied before it grows. */
static tenon_status copy_shared(tenon_request **out, const tenon_contract *contract, void *data,
                                tenon_error *err)
{
    const tenon_request *shared = ((const tenon_batch *)data)->shared;
    tenon_status status = tenon_request_new(out, contract, err);
    if (status != TENON_OK)
        return status;
    tenon_request *copy = *out;
    *copy = *shared;
    copy->arena = TENON_ARENA_INIT;
    copy->vars = tenon_json_copy(&copy->arena, &shared->vars);
    copy->models.capacity = copy->models.count;
    copy->file_warnings = (tenon_notes){0};
    return give_rules(copy, shared, err);
}

static void keep_notice(void *data, const char *message)
{
    tenon_batch *batch = data;
    const char **slot = TENON_PUSH(&batch->arena, &batch->notices);
    if (slot)
        *slot = tenon_arena_strdup(&batch->arena, message);
}

tenon_status tenon_batch_new(tenon_batch **out, tenon_client *client, const tenon_request *shared,
                             tenon_error *err)
{
    tenon_batch *batch = *out = calloc(1, sizeof *batch);
    if (!batch)
        return tenon_fail_nomem(err);
    batch->shared = shared;
    batch->options = (tenon_batch_options){.client = client,
                                           .contract = shared->contract,
                                           .new_request = copy_shared,
                                           .on_notice = keep_notice,
                                           .data = batch};
    batch->scheduler.client = client;
    batch->scheduler.limiter = TENON_LIMITER(DEFAULT_CONCURRENCY);
    batch->scheduler.waits_out_rate_limits = true;
    return TENON_OK;
}

static tenon_status read_amount(double *out, tenon_batch *batch, const char *key, const char *value,
                                tenon_error *err)
{
    tenon_json number;
    if (tenon_json_read(&number, &batch->arena, tenon_str_of(value), &tenon_limits_default, NULL) ==
            TENON_OK &&
        tenon_json_to_double(out, &number) && *out > 0 && isfinite(*out))
        return TENON_OK;
    return tenon_fail(err, TENON_ERR_USAGE, "%s takes a number above 0, not %s", key, value);
}

tenon_status tenon_batch_set(tenon_batch *batch, const char *key, const char *value,
                             tenon_error *err)
{
    tenon_batch_options *options = &batch->options;
    tenon_limiter *limiter = &batch->scheduler.limiter;
    double concurrency = (double)limiter->concurrency;
    const struct setting {
        const char *key;
        const char **text;
        bool *flag;
        double *amount;
    } settings[] = {
        {"concurrency", .amount = &concurrency},
        {"max_cost", .amount = &limiter->limit_usd},
        {"rpm", .amount = &limiter->pacer.calls_per_minute},
        {"tpm", .amount = &limiter->pacer.tokens_per_minute},
        {"input", .text = &options->input_path},
        {"input_column", .text = &options->input_column},
        {"id_column", .text = &options->id_column},
        {"delimiter", .text = &options->delimiter},
        {"sheet", .text = &options->sheet},
        {"encoding", .text = &options->encoding},
        {"convert", .flag = &options->convert},
        {"output", .text = &options->output_path},
        {"retry_failed", .flag = &options->retry_failed},
        {"accept_changes", .flag = &options->accept_changes},
        {"table", .text = &options->table_path},
        {"explode", .text = &options->explode},
        {"keep_columns", .flag = &options->keeps_columns},
    };
    const struct setting *found = NULL;
    for (size_t i = 0; i < TENON_COUNT(settings); i++)
        found = strcmp(settings[i].key, key) == 0 ? &settings[i] : found;
    if (!found || batch->phase != TENON_BATCH_SETTING_UP)
        return tenon_fail(err, TENON_ERR_USAGE,
                          found ? "set %s before the batch gets rows" : "a batch has no setting %s",
                          key);
    if (found->flag && strcmp(value, "true") != 0 && strcmp(value, "false") != 0)
        return tenon_fail(err, TENON_ERR_USAGE, "%s takes true or false, not %s", key, value);
    if (found->flag)
        *found->flag = value[0] == 't';
    if (found->text)
        *found->text = tenon_arena_strdup(&batch->arena, value);
    double amount = 0;
    if (found->amount && read_amount(&amount, batch, key, value, err) != TENON_OK)
        return TENON_ERR_USAGE;
    if (found->amount)
        *found->amount = amount;
    limiter->concurrency = (size_t)fmax(1, fmin(concurrency, MOST_CONCURRENCY));
    return tenon_arena_check(&batch->arena, err);
}

static tenon_status open_files(tenon_batch *batch, tenon_error *err)
{
    tenon_batch_options *options = &batch->options;
    const tenon_request *shared = batch->shared;
    if (shared->has_messages ||
        shared->input.len + shared->attachments.count + shared->documents.count > 0)
        return tenon_fail(err, TENON_ERR_USAGE,
                          "the rows of a batch with files cannot share messages or attachments, "
                          "as its output would not notice a change in them");
    if (!options->input_path)
        options->input_path = "";
    tenon_status status = options->output_path
                              ? TENON_OK
                              : tenon_batch_use_temporary_output(options, &batch->arena, err);
    return status == TENON_OK ? tenon_file_batch_begin(&batch->files, options, err) : status;
}

tenon_status tenon_batch_settle(tenon_batch *batch, tenon_error *err)
{
    tenon_batch_options *options = &batch->options;
    if (batch->phase != TENON_BATCH_SETTING_UP)
        return TENON_OK;
    const char *mistake = tenon_batch_choose_files(options, &batch->arena);
    if (!mistake && !options->output_path && (options->retry_failed || options->accept_changes))
        mistake = "--retry-failed and --accept-changes resume a batch; name its file with --output";
    batch->has_files = options->input_path || options->output_path;
    batch->phase = TENON_BATCH_TAKING_ROWS;
    /* A fake model's replies are for the rows in order, whichever is converted first. */
    if (tenon_client_config(options->client)->fake.reply)
        batch->scheduler.limiter.concurrency = 1;
    tenon_batch_stream_open(&batch->stream, options->contract,
                            batch->scheduler.limiter.concurrency);
    tenon_error cause;
    tenon_status status = TENON_OK;
    if (mistake)
        status = tenon_fail(&cause, TENON_ERR_USAGE, "%s", mistake);
    else if (batch->has_files)
        status = open_files(batch, &cause);
    if (status == TENON_OK)
        return status;
    tenon_batch_fail(batch, status, &cause);
    return tenon_fail(err, status, "%s", cause.message);
}

static tenon_json column_number(tenon_arena *arena, size_t column)
{
    return column == TENON_CSV_NO_COLUMN ? tenon_json_null()
                                         : tenon_json_integer(arena, (int64_t)column);
}

tenon_status tenon_batch_find_columns(char **out, const tenon_batch *batch, const char *names,
                                      tenon_error *err)
{
    tenon_arena arena = TENON_ARENA_INIT;
    tenon_row_reader reader = tenon_batch_row_reader(&batch->options, &batch->shared->vars);
    tenon_csv_header header = {.names.line = 1};
    tenon_json list;
    reader.name = "the table";
    tenon_status status = tenon_json_read(&list, &arena, tenon_str_of(names), reader.limits, err);
    for (size_t i = 0; status == TENON_OK && i < tenon_json_count(&list); i++) {
        tenon_str *name = TENON_PUSH(&arena, &header.names);
        if (name)
            *name = tenon_json_text(tenon_json_at(&list, i));
    }
    if (status == TENON_OK)
        status = tenon_csv_match_columns(&header, &arena, &reader, err);
    tenon_json vars = tenon_json_object();
    for (size_t i = 0; i < header.variables.count; i++)
        tenon_json_set(&arena, &vars, header.variables.items[i].name,
                       column_number(&arena, header.variables.items[i].column));
    tenon_json found = TENON_OBJECT(&arena, {"input", column_number(&arena, header.input)},
                                    {"id", column_number(&arena, header.id)}, {"vars", vars});
    return tenon_text_finish(out, status, &arena, &found, err);
}

typedef struct added_row {
    tenon_batch_rows *rows;
    tenon_str text;
} added_row;

/* The reader has taken the keys of JSON Lines, and this takes the three others. */
static tenon_status take_row(const tenon_row *read, tenon_arena *scratch, void *data,
                             tenon_error *err)
{
    const added_row *added = data;
    tenon_row row = *read;
    tenon_json given;
    if (tenon_json_read(&given, scratch, added->text, added->rows->limits, NULL) != TENON_OK)
        given = tenon_json_null();
    const tenon_json *file = tenon_json_get(&given, "file");
    const tenon_json *fault = tenon_json_get(&given, "fault");
    const tenon_json *columns = tenon_json_get(&given, "columns");
    if (tenon_json_is(file, TENON_JSON_STRING)) {
        const tenon_json *others = tenon_json_get(&row.fields, "attachments");
        tenon_json paths = tenon_json_array();
        tenon_json_append(scratch, &paths, *file);
        for (size_t i = 0; i < tenon_json_count(others); i++)
            tenon_json_append(scratch, &paths, others->items[i]);
        tenon_json_set(scratch, &row.fields, "attachments", paths);
        tenon_json_set(scratch, &row.fields, TENON_BATCH_FILE_IS_INPUT, tenon_json_boolean(true));
    }
    if (tenon_json_is(fault, TENON_JSON_STRING))
        tenon_json_set(scratch, &row.fields, "fault", *fault);
    if (tenon_json_is(columns, TENON_JSON_ARRAY) && added->rows->options->keeps_columns)
        row.others = *columns;
    return tenon_batch_rows_add(added->rows, scratch, &row, err);
}

tenon_status tenon_batch_add_row(tenon_batch *batch, const char *json, size_t len, tenon_error *err)
{
    tenon_row_reader *reader = &batch->reader;
    tenon_status status = tenon_batch_settle(batch, err);
    if (status != TENON_OK)
        return status;
    if (batch->phase != TENON_BATCH_TAKING_ROWS || !batch->has_files || *batch->options.input_path)
        return tenon_fail(err, TENON_ERR_USAGE,
                          "rows are added to a batch with an output and no input, before it runs");
    added_row added = {&batch->files.rows, {json, len}};
    if (!reader->take) {
        *reader = tenon_batch_row_reader(&batch->options, &added.rows->vars);
        reader->name = added.rows->name;
        reader->keeps_others = batch->options.keeps_columns;
        reader->take = take_row;
        reader->on_notice = NULL;
    }
    reader->data = &added;
    status = tenon_rows_take_line(reader, len > reader->limits->input_bytes ? NULL : &added.text,
                                  reader->count + 1, err);
    reader->data = NULL;
    return status;
}

tenon_status tenon_batch_submit(tenon_batch *batch, tenon_request *request, const char *fault,
                                tenon_error *err)
{
    tenon_batch_stream *stream = &batch->stream;
    tenon_status status = !stream->wants_request
                              ? tenon_fail(err, TENON_ERR_USAGE, "the batch asked for no request")
                          : request ? give_rules(request, batch->shared, err)
                                    : TENON_OK;
    if (status != TENON_OK) {
        tenon_request_free(request);
        return status;
    }
    if (request)
        request->log_later |= batch->shared->log_later;
    if (request || fault)
        return tenon_batch_stream_supply(stream, request, fault, err);
    stream->wants_request = false;
    stream->ended = true;
    return TENON_OK;
}
