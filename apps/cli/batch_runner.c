#include "cli/batch_runner.h"

#include "cli/contract_operands.h"
#include "cli/run_report.h"
#include "client/client.h"
#include "config/files.h"
#include "net/clock.h"
#include "json/builder.h"
#include "json/writer.h"

enum {
    DEFAULT_CONCURRENCY = 8,
    MOST_NOTICES = 20,
    LONGEST_ID_SHOWN = 60,
};

static tenon_status new_request(tenon_request **out, const tenon_contract *contract, void *data,
                                tenon_error *err)
{
    cli_batch_runner *runner = data;
    tenon_status status = cli_new_request(out, runner->cli, &runner->model, contract);
    if (status == TENON_OK && runner->adjust_request)
        runner->adjust_request(*out, runner);
    return status == TENON_OK ? status : tenon_fail(err, status, "%s", runner->cli->err.message);
}

static bool is_first_of_kind(cli_batch_runner *runner, const char *code, const char *topic)
{
    for (size_t i = 0; i < runner->shown.count; i++) {
        const tenon_note *shown = &runner->shown.items[i];
        if (strcmp(shown->code, code) == 0 && strcmp(shown->message, topic) == 0)
            return false;
    }
    if (runner->shown.count == MOST_NOTICES)
        return false;
    tenon_arena *arena = &runner->cli->arena;
    tenon_notes_add(&runner->shown, arena, tenon_arena_strdup(arena, code), TENON_STR(""), "%s",
                    topic);
    return true;
}

static void update_progress(cli_batch_runner *runner)
{
    runner->driver.progress.total = runner->batch.rows.count;
    runner->driver.progress.passed = runner->batch.summary.passed;
    runner->driver.progress.failed = runner->batch.summary.failed;
}

/* The first fallback, warning and failure of each kind is shown at once, so that a wrong key is
 * seen long before the summary. */
static void on_line(void *data, const tenon_json *line, const tenon_result *result)
{
    cli_batch_runner *runner = data;
    const tenon_json *warnings = tenon_json_get(line, "warnings");
    const tenon_json *error = tenon_json_at(tenon_json_get(line, "errors"), 0);
    update_progress(runner);
    for (size_t i = 0; result && i < result->attempts.count; i++) {
        const tenon_attempt *failed = cli_attempt_before_fallback(result, i);
        if (failed && is_first_of_kind(runner, failed->errors.items[0].code, failed->model))
            cli_report_fallback(failed);
    }
    for (size_t i = 0; i < tenon_json_count(warnings); i++) {
        if (is_first_of_kind(runner, tenon_json_text_at(&warnings->items[i], "code"), "warning"))
            cli_notice("warning: %s", tenon_json_text_at(&warnings->items[i], "message"));
    }
    if (error && is_first_of_kind(runner, tenon_json_text_at(error, "code"),
                                  tenon_json_text_at(line, "status")))
        cli_notice(
            "id %s: %s: %s",
            tenon_json_excerpt(&runner->cli->arena, tenon_json_get(line, "id"), LONGEST_ID_SHOWN),
            tenon_json_text_at(line, "status"), tenon_json_text_at(error, "message"));
}

size_t cli_rows_not_run(const tenon_file_batch *batch)
{
    return batch->rows.count - batch->summary.passed - batch->summary.failed;
}

static void print_model(tenon_arena *arena, const tenon_batch_model_total *total)
{
    tenon_buf rows = TENON_BUF_INIT;
    for (size_t i = 0; i < TENON_BATCH_OUTCOMES; i++) {
        if (i == TENON_OUTCOME_OK || total->rows[i] > 0)
            tenon_buf_printf(&rows, "%s%zu %s", i > 0 ? ", " : "", total->rows[i],
                             tenon_outcome_name((tenon_outcome)i));
    }
    bool priced = !total->cost_unknown || total->cost_usd > 0;
    cli_line(stderr, "  %s: %s; %zu call%s, %.0f tokens in, %.0f out, %s%s", total->id,
             tenon_buf_str(&rows).ptr, total->calls, total->calls == 1 ? "" : "s",
             total->input_tokens, total->output_tokens,
             priced && total->cost_unknown ? "at least " : "",
             priced ? cli_dollars(arena, total->cost_usd) : "cost unknown");
    tenon_buf_release(&rows);
}

static void print_queue_trouble(const tenon_file_batch *batch)
{
    if (batch->cases.failure.status != TENON_OK)
        cli_notice("the queue for review is not up to date: %s", batch->cases.failure.message);
    if (batch->not_queued > 0)
        cli_notice("once that is put right, the same command queues those rows, with no new call");
}

static void print_next_step(const cli_batch_runner *runner)
{
    const tenon_file_batch *batch = &runner->batch;
    if (batch->outage) {
        cli_notice("put that right, then run the same command with --retry-failed");
    } else if (batch->left_to_run > 0) {
        cli_notice("run the same command again to go on");
    } else if (batch->summary.failed > batch->summary.bad_rows && !runner->options.retry_failed) {
        cli_notice("add --retry-failed to run the failed rows again");
    } else if (batch->summary.bad_rows > 0) {
        cli_notice("correct the bad rows, then add --accept-changes to run only those");
    }
}

static const char *count_if_any(tenon_arena *arena, size_t count, const char *what)
{
    return count > 0 ? tenon_arena_printf(arena, ", %zu %s", count, what) : "";
}

static void print_summary(cli_batch_runner *runner)
{
    const tenon_scheduler *scheduler = &runner->driver.scheduler;
    const tenon_file_batch *batch = &runner->batch;
    const tenon_batch_summary *summary = &batch->summary;
    tenon_arena *arena = &runner->cli->arena;
    cli_notice(
        "%s: %zu ok, %zu failed%s%s%s%s, in %s",
        runner->is_temporary ? "requests" : batch->output.name, summary->passed, summary->failed,
        summary->bad_rows > 0 ? tenon_arena_printf(arena, " (%zu bad_row)", summary->bad_rows) : "",
        count_if_any(arena, batch->left_to_run - cli_rows_not_run(batch), "of them not retried"),
        count_if_any(arena, batch->not_queued, "not queued for review"),
        count_if_any(arena, cli_rows_not_run(batch), "not run"),
        cli_duration(arena, tenon_clock_steady_ms() - runner->driver.progress.started_ms));
    for (size_t i = 0; i < summary->models.count; i++)
        print_model(arena, &summary->models.items[i]);
    if (scheduler->out_of_money)
        cli_notice("stopped by --max-cost, with %s charged in this run%s",
                   cli_dollars(arena, scheduler->limiter.charged_usd),
                   scheduler->cost_unknown ? " (unreported usage counts at the token cap)" : "");
    print_queue_trouble(batch);
    if (batch->outage)
        cli_notice("stopped after %d failures in a row that any row would meet: %s",
                   TENON_OUTAGE_STREAK, batch->outage);
    if (runner->is_temporary && batch->left_to_run > 0)
        cli_notice("with -o FILE, a run keeps its results and can be resumed");
    if (!runner->is_temporary)
        print_next_step(runner);
}

static tenon_status read_rate(double *out, cli_session *cli, const char *option, const char *text)
{
    long long rate = 0;
    tenon_status status = text ? cli_integer(&rate, cli, option, text, 1, INT32_MAX) : TENON_OK;
    *out = (double)rate;
    return status;
}

bool cli_batch_parse(cli_batch_runner *runner, cli_session *cli, const cli_option *own,
                     size_t own_count)
{
    tenon_batch_options *given = &runner->options;
    const char *concurrency = NULL;
    const char *max_cost = NULL;
    const char *rpm = NULL;
    const char *tpm = NULL;
    const cli_option shared[] = {
        {"output", 'o', "FILE", "write the results to FILE, as JSON Lines",
         .value = &given->output_path},
        {"concurrency", 'j', "N", "run at most N rows at once (default 8)", .value = &concurrency},
        {"max-cost", 0, "USD", "stop once this run has spent this much", .value = &max_cost},
        {"rpm", 0, "N", "make at most N calls a minute, with retries and votes", .value = &rpm},
        {"tpm", 0, "N", "use at most N tokens a minute, input and output together", .value = &tpm},
        {"retry-failed", 0, NULL, "run the rows that are not ok again",
         .flag = &given->retry_failed},
        {"accept-changes", 0, NULL,
         "resume after INPUT was edited, and keep the results of unchanged rows",
         .flag = &given->accept_changes},
        {"input-column", 0, "NAME", "read the text from this CSV column (default: input)",
         .value = &given->input_column},
        {"id-column", 0, "NAME",
         "read the ids from this CSV column (default: id, or else the row number)",
         .value = &given->id_column},
        {"delimiter", 0, "CHAR", "split CSV fields at CHAR (default: detected from the header)",
         .value = &given->delimiter},
        {"sheet", 0, "NAME", "read this sheet of a workbook (default: the first with values)",
         .value = &given->sheet},
        {"encoding", 0, "NAME", "read the input in this encoding (default: UTF-8)",
         .value = &given->encoding},
        {"convert", 0, NULL, "send only the text of a folder's HTML and e-mail",
         .flag = &given->convert},
    };
    runner->cli = cli;
    runner->driver.scheduler.waits_out_rate_limits = true;
    *given = (tenon_batch_options){
        .new_request = new_request, .on_line = on_line, .on_notice = cli_tell, .data = runner};
    cli_option *options =
        tenon_arena_array(&cli->arena, TENON_COUNT(shared) + own_count + 1, sizeof *options);
    tenon_status status = tenon_arena_check(&cli->arena, &cli->err);
    if (options) {
        memcpy(options, shared, sizeof shared);
        memcpy(options + TENON_COUNT(shared), own, own_count * sizeof *own);
        cli_option *more = cli_model_option_table(cli, &runner->model);
        if (runner->adjust_help)
            runner->adjust_help(more);
        if (!cli_parse(cli, options, more))
            return false;
        status =
            cli_driver_set_limits(&runner->driver, cli, concurrency, DEFAULT_CONCURRENCY, max_cost);
    }
    tenon_pacer *pacer = &runner->driver.scheduler.limiter.pacer;
    if (status == TENON_OK)
        status = read_rate(&pacer->calls_per_minute, cli, "rpm", rpm);
    if (status == TENON_OK)
        status = read_rate(&pacer->tokens_per_minute, cli, "tpm", tpm);
    if (status != TENON_OK)
        cli->exit_code = cli_fail(cli);
    return status == TENON_OK;
}

tenon_status cli_batch_load(cli_batch_runner *runner)
{
    cli_session *cli = runner->cli;
    tenon_client **client = &runner->options.client;
    tenon_status status = tenon_client_new(client, cli->config_path, &cli->err);
    if (status != TENON_OK)
        return status;
    tenon_client_on_notice(*client, cli_tell, NULL);
    const tenon_schema_options loading = {.limits = &tenon_client_config(*client)->limits};
    status = cli_open_contract(&runner->contract, cli->operands.items[0], &loading, &cli->err);
    runner->driver.scheduler.client = *client;
    runner->options.contract = runner->contract;
    runner->options.input_path = cli->operands.items[1];
    return status;
}

tenon_status cli_batch_use_temporary_output(cli_batch_runner *runner)
{
    runner->is_temporary = true;
    return tenon_batch_use_temporary_output(&runner->options, &runner->cli->arena,
                                            &runner->cli->err);
}

tenon_status cli_batch_run(cli_batch_runner *runner)
{
    const tenon_work work = tenon_file_batch_work(&runner->batch);
    update_progress(runner);
    tenon_status status = cli_drive(&runner->driver, &work, &runner->cli->err);
    if (status == TENON_OK)
        status = tenon_file_batch_finish(&runner->batch, &runner->cli->err);
    if (status == TENON_OK)
        print_summary(runner);
    return status;
}

void cli_batch_close(cli_batch_runner *runner)
{
    tenon_file_batch_close(&runner->batch);
    tenon_client_free(runner->options.client);
    tenon_contract_free(runner->contract);
}
