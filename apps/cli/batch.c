/* tenon batch: the options, notices and summary around the library's batch. */
#include "batch/batch.h"
#include "cli/commands.h"
#include "cli/driver.h"
#include "cli/model_options.h"
#include "cli/run_report.h"
#include "client/client.h"
#include "config/files.h"
#include "net/clock.h"
#include "json/number.h"
#include "json/writer.h"

enum {
    DEFAULT_CONCURRENCY = 8,
    SIGNAL_EXIT_BASE = 128,
    COST_DECIMALS = 12,
    MOST_NOTICES = 20,
    LONGEST_ID_SHOWN = 60,
};

typedef struct batch_command {
    cli_session *cli;
    cli_model_options model;
    tenon_batch_options options;
    tenon_batch batch;
    cli_driver driver;
    tenon_notes shown; /* the kinds of notice that have been shown, so that each is shown once */
} batch_command;

static tenon_status new_request(tenon_request **out, const tenon_contract *contract, void *data,
                                tenon_error *err)
{
    batch_command *command = data;
    tenon_status status = cli_new_request(out, command->cli, &command->model, contract);
    return status == TENON_OK ? status : tenon_fail(err, status, "%s", command->cli->err.message);
}

static bool is_first_of_kind(batch_command *command, const char *code, const char *topic)
{
    for (size_t i = 0; i < command->shown.count; i++) {
        const tenon_note *shown = &command->shown.items[i];
        if (strcmp(shown->code, code) == 0 && strcmp(shown->message, topic) == 0)
            return false;
    }
    if (command->shown.count == MOST_NOTICES)
        return false;
    tenon_arena *arena = &command->cli->arena;
    tenon_notes_add(&command->shown, arena, tenon_arena_copy(arena, tenon_str_of(code)).ptr,
                    TENON_STR(""), "%s", topic);
    return true;
}

static const char *text_at(const tenon_json *object, const char *key)
{
    return tenon_json_text(tenon_json_get(object, key)).ptr;
}

static void update_progress(batch_command *command)
{
    command->driver.progress.total = command->batch.rows.count;
    command->driver.progress.passed = command->batch.summary.passed;
    command->driver.progress.failed = command->batch.summary.failed;
}

/* The first fallback, warning and failure of each kind is shown at once, so that a wrong key is
 * seen long before the summary. */
static void on_line(void *data, const tenon_json *line, const tenon_result *result)
{
    batch_command *command = data;
    const tenon_json *warnings = tenon_json_get(line, "warnings");
    const tenon_json *error = tenon_json_at(tenon_json_get(line, "errors"), 0);
    update_progress(command);
    for (size_t i = 0; result && i < result->attempts.count; i++) {
        const tenon_attempt *failed = cli_attempt_before_fallback(result, i);
        if (failed && is_first_of_kind(command, failed->errors.items[0].code, failed->model))
            cli_report_fallback(failed);
    }
    for (size_t i = 0; i < tenon_json_count(warnings); i++) {
        if (is_first_of_kind(command, text_at(&warnings->items[i], "code"), "warning"))
            cli_notice("warning: %s", text_at(&warnings->items[i], "message"));
    }
    if (error && is_first_of_kind(command, text_at(error, "code"), text_at(line, "status")))
        cli_notice(
            "id %s: %s: %s",
            tenon_json_excerpt(&command->cli->arena, tenon_json_get(line, "id"), LONGEST_ID_SHOWN),
            text_at(line, "status"), text_at(error, "message"));
}

/* The rows that have no line. */
static size_t count_not_run(const tenon_batch *batch)
{
    return batch->rows.count - batch->summary.passed - batch->summary.failed;
}

static bool stopped_by_outage(const tenon_batch *batch)
{
    return batch->outage.cause && batch->left_to_run > 0;
}

static const char *stopped_by(const batch_command *command)
{
    if (command->driver.signal)
        return "signal";
    if (command->driver.scheduler.out_of_money)
        return "max_cost";
    return stopped_by_outage(&command->batch) ? "provider_error" : NULL;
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

static void print_queue_trouble(const tenon_batch *batch)
{
    if (batch->cases.failure.status != TENON_OK)
        cli_notice("the queue for review is not up to date: %s", batch->cases.failure.message);
    if (batch->not_queued > 0)
        cli_notice("once that is put right, the same command queues those rows, with no new call");
}

static void print_next_step(const batch_command *command)
{
    const tenon_batch *batch = &command->batch;
    if (stopped_by_outage(batch)) {
        cli_notice("stopped after %d failures in a row that any row would meet: %s",
                   TENON_OUTAGE_STREAK, batch->outage.cause);
        cli_notice("put that right, then run the same command with --retry-failed");
    } else if (batch->left_to_run > 0) {
        cli_notice("run the same command again to go on");
    } else if (batch->summary.failed > batch->summary.bad_rows && !command->options.retry_failed) {
        cli_notice("add --retry-failed to run the failed rows again");
    } else if (batch->summary.bad_rows > 0) {
        cli_notice("correct the bad rows, then add --accept-changes to run only those");
    }
}

static const char *count_if_any(tenon_arena *arena, size_t count, const char *what)
{
    return count > 0 ? tenon_arena_printf(arena, ", %zu %s", count, what) : "";
}

static void print_summary(batch_command *command)
{
    const tenon_scheduler *scheduler = &command->driver.scheduler;
    const tenon_batch *batch = &command->batch;
    const tenon_batch_summary *summary = &batch->summary;
    tenon_arena *arena = &command->cli->arena;
    cli_notice(
        "%s: %zu ok, %zu failed%s%s%s%s, in %s", batch->output.name, summary->passed,
        summary->failed,
        summary->bad_rows > 0 ? tenon_arena_printf(arena, " (%zu bad_row)", summary->bad_rows) : "",
        count_if_any(arena, batch->left_to_run - count_not_run(batch), "of them not retried"),
        count_if_any(arena, batch->not_queued, "not queued for review"),
        count_if_any(arena, count_not_run(batch), "not run"),
        cli_duration(arena, tenon_clock_steady_ms() - command->driver.progress.started_ms));
    for (size_t i = 0; i < summary->models.count; i++)
        print_model(arena, &summary->models.items[i]);
    if (scheduler->out_of_money)
        cli_notice("stopped by --max-cost, with %s charged in this run%s",
                   cli_dollars(arena, scheduler->limiter.charged_usd),
                   scheduler->cost_unknown ? " (unreported usage counts at the token cap)" : "");
    print_queue_trouble(batch);
    print_next_step(command);
}

static void print_json(batch_command *command)
{
    const tenon_scheduler *scheduler = &command->driver.scheduler;
    tenon_batch *batch = &command->batch;
    tenon_arena *arena = &command->cli->arena;
    const struct {
        const char *key;
        size_t count;
    } counts[] = {
        {"rows", batch->rows.count},
        {"ok", batch->summary.passed},
        {"failed", batch->summary.failed},
        {"bad_rows", batch->summary.bad_rows},
        {"not_queued", batch->not_queued},
        {"not_run", count_not_run(batch)},
        {"resumed", command->driver.progress.done_at_start},
    };
    tenon_json json = tenon_json_object();
    for (size_t i = 0; i < TENON_COUNT(counts); i++)
        tenon_json_set(arena, &json, counts[i].key,
                       tenon_json_integer(arena, (int64_t)counts[i].count));
    tenon_json_set(arena, &json, "stopped_by", tenon_json_literal(stopped_by(command)));
    tenon_json_set(arena, &json, "run_cost_usd",
                   scheduler->cost_unknown
                       ? tenon_json_null()
                       : tenon_json_decimal(arena, scheduler->cost_usd, COST_DECIMALS));
    tenon_json_set(arena, &json, "models", tenon_batch_summary_models(&batch->summary));
    puts(tenon_json_dump(arena, &json).ptr);
}

static int run_batch(batch_command *command, bool json)
{
    cli_session *cli = command->cli;
    tenon_batch *batch = &command->batch;
    const tenon_work work = tenon_batch_work(batch);
    tenon_client *client = NULL;
    tenon_contract *contract = NULL;
    tenon_status status = tenon_client_new(&client, cli->config_path, &cli->err);
    if (status == TENON_OK) {
        tenon_client_on_notice(client, cli_tell, NULL);
        const tenon_schema_options loading = {.limits = &tenon_client_config(client)->limits};
        status = tenon_contract_read_file(&contract, cli->operands.items[0], &loading, &cli->err);
    }
    command->options.client = command->driver.scheduler.client = client;
    command->options.contract = contract;
    if (status == TENON_OK)
        status = tenon_batch_open(batch, &command->options, &cli->err);
    update_progress(command);
    if (status == TENON_OK)
        status = cli_drive(&command->driver, &work, &cli->err);
    if (status == TENON_OK)
        status = tenon_batch_finish(batch, &cli->err);
    if (status == TENON_OK)
        print_summary(command);
    if (status == TENON_OK && json)
        print_json(command);
    int code = batch->summary.passed == batch->rows.count ? CLI_EXIT_OK : CLI_EXIT_VERDICT;
    if (status != TENON_OK)
        code = cli_fail(cli);
    else if (command->driver.signal)
        code = SIGNAL_EXIT_BASE + command->driver.signal;

    tenon_batch_close(batch);
    tenon_client_free(client);
    tenon_contract_free(contract);
    return code;
}

static int run(cli_session *cli)
{
    batch_command command = {
        .cli = cli,
        .options = {.new_request = new_request,
                    .on_line = on_line,
                    .on_notice = cli_tell,
                    .data = &command},
        .driver.scheduler.waits_out_rate_limits = true,
    };
    tenon_batch_options *given = &command.options;
    const char *concurrency = NULL;
    const char *max_cost = NULL;
    bool json = false;
    const cli_option options[] = {
        {"output", 'o', "FILE", "write the results to FILE, as JSON Lines",
         .value = &given->output_path},
        {"concurrency", 'j', "N", "run at most N rows at once (default 8)", .value = &concurrency},
        {"max-cost", 0, "USD", "stop once this run has spent this much", .value = &max_cost},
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
        {"json", 0, NULL, "print the summary as JSON on stdout", .flag = &json},
        {0},
    };
    if (!cli_parse(cli, options, cli_model_option_table(cli, &command.model)))
        return cli->exit_code;
    if (cli->operands.count != 2)
        return cli_usage_error(cli, "name a contract and one input: a file, a folder or -");
    if (!given->output_path)
        return cli_usage_error(cli, "name the file for the results with -o");
    if (cli_driver_set_limits(&command.driver, cli, concurrency, DEFAULT_CONCURRENCY, max_cost) !=
        TENON_OK)
        return cli_fail(cli);
    given->input_path = cli->operands.items[1];
    return run_batch(&command, json);
}

const cli_command cli_batch_command = {
    .name = "batch",
    .summary = "Run a contract over many inputs, and resume if stopped",
    .usage = "CONTRACT INPUT -o OUT [OPTIONS]",
    .details =
        "INPUT is a CSV file, a JSON Lines file, or a folder of texts, PDFs and images.\n"
        "A JSON row has \"input\", and may have \"id\", \"context\", \"vars\" and "
        "\"attachments\".\n"
        "OUT gets one result for each row. To resume a batch, run the same command again.\n"
        "The exit code is 0 if every row is ok, 1 if some are not, 2 for bad usage, and 130\n"
        "if the batch was interrupted.\n",
    .example =
        "tenon batch examples/triage.yaml examples/tickets.csv -o triaged.jsonl --max-cost 5\n",
    .run = run,
};
