#include "cli/batch/input.h"
#include "cli/batch/work.h"
#include "cli/commands.h"
#include "client/client.h"
#include "config/files.h"
#include "net/clock.h"
#include "json/number.h"
#include "json/writer.h"

enum {
    DEFAULT_CONCURRENCY = 8,
    SIGNAL_EXIT_BASE = 128,
    COST_DECIMALS = 12,
};

static size_t count_left(const batch_work *work)
{
    return work->rows.count - work->summary.passed - work->summary.failed;
}

static bool was_blocked(const batch_work *work)
{
    return work->blocker.cause && count_left(work) > 0;
}

static const char *stopped_by(const batch_work *work)
{
    if (work->driver.signal)
        return "signal";
    return work->driver.out_of_money ? "max_cost" : was_blocked(work) ? "provider_error" : NULL;
}

/* Everything that can be found wrong before a model is called. */
static tenon_status get_ready(batch_work *work, batch_input *input)
{
    cli_session *cli = work->cli;
    tenon_request *common = NULL;
    if (batch_is_same_file(input->path, input->output_path))
        return tenon_fail(&cli->err, TENON_ERR_USAGE, "%s is the input; choose another output",
                          input->output_path);
    tenon_status status = cli_new_request(&common, cli, &work->model, work->resume.contract);
    input->common = common;
    if (status == TENON_OK)
        status = batch_output_open(&work->output, input->output_path, &cli->err);
    if (status == TENON_OK)
        status = batch_rows_open(&work->rows, work->output.path, &cli->err);
    if (status == TENON_OK)
        status = batch_read_input(&work->rows, input, &cli->err);
    if (status == TENON_OK)
        status =
            batch_take_up(&work->resume, &work->output, &work->rows, &work->summary, &cli->err);
    tenon_request_free(common);
    if (status == TENON_OK && work->output.size > 0)
        cli_notice("resuming %s: %zu of %zu rows are left to run", work->output.name,
                   count_left(work), work->rows.count);
    return status;
}

static void print_summary(batch_work *work)
{
    const cli_driver *driver = &work->driver;
    const batch_summary *summary = &work->summary;
    tenon_arena *arena = &work->cli->arena;
    size_t left = count_left(work);
    cli_notice(
        "%s: %zu ok, %zu failed%s%s, in %s", work->output.name, summary->passed, summary->failed,
        summary->bad_rows > 0 ? tenon_arena_printf(arena, " (%zu bad_row)", summary->bad_rows) : "",
        left > 0 ? tenon_arena_printf(arena, ", %zu not run", left) : "",
        cli_duration(arena, tenon_clock_steady_ms() - driver->progress.started_ms));
    batch_summary_print(&work->summary);
    if (driver->out_of_money)
        cli_notice("stopped by --max-cost, with %s charged in this run%s",
                   cli_dollars(arena, driver->meter.charged_usd),
                   driver->progress.cost_unknown ? " (unreported usage counts at the token cap)"
                                                 : "");
    if (was_blocked(work))
        cli_notice("stopped after %d failures in a row that any row would meet: %s",
                   BATCH_BLOCKING_STREAK, work->blocker.cause);
    if (was_blocked(work))
        cli_notice("put that right, then run the same command with --retry-failed");
    else if (left > 0)
        cli_notice("run the same command again to go on");
    else if (summary->failed > summary->bad_rows && !work->resume.retry_failed)
        cli_notice("add --retry-failed to run the failed rows again");
    else if (summary->bad_rows > 0)
        cli_notice("mend the bad rows, then add --accept-changes to run only those");
}

static void print_json(batch_work *work)
{
    const cli_driver *driver = &work->driver;
    tenon_arena *arena = &work->cli->arena;
    const struct {
        const char *key;
        size_t count;
    } counts[] = {
        {"rows", work->rows.count},       {"ok", work->summary.passed},
        {"failed", work->summary.failed}, {"bad_rows", work->summary.bad_rows},
        {"not_run", count_left(work)},    {"resumed", driver->progress.done_at_start},
    };
    tenon_json json = tenon_json_object();
    for (size_t i = 0; i < TENON_COUNT(counts); i++)
        tenon_json_set(arena, &json, counts[i].key,
                       tenon_json_integer(arena, (int64_t)counts[i].count));
    tenon_json_set(arena, &json, "stopped_by", tenon_json_literal(stopped_by(work)));
    tenon_json_set(arena, &json, "run_cost_usd",
                   driver->progress.cost_unknown
                       ? tenon_json_null()
                       : tenon_json_decimal(arena, driver->progress.cost_usd, COST_DECIMALS));
    tenon_json_set(arena, &json, "models", batch_summary_models(&work->summary));
    puts(tenon_json_dump(arena, &json).ptr);
}

static int run_batch(batch_work *work, batch_input *input, bool json)
{
    cli_session *cli = work->cli;
    tenon_contract *contract = NULL;
    tenon_status status = tenon_client_new(&work->driver.client, cli->config_path, &cli->err);
    if (status == TENON_OK) {
        tenon_client_on_notice(work->driver.client, cli_tell, NULL);
        work->rows.limits = &tenon_client_config(work->driver.client)->limits;
        const tenon_schema_options loading = {.limits = work->rows.limits};
        status = tenon_contract_read_file(&contract, cli->operands.items[0], &loading, &cli->err);
        work->resume.contract = contract;
    }
    if (status == TENON_OK)
        status = get_ready(work, input);
    if (status == TENON_OK)
        status = batch_run(work);
    if (status == TENON_OK)
        status = batch_output_finish(&work->output, &work->rows, &cli->err);
    if (status == TENON_OK)
        print_summary(work);
    if (status == TENON_OK && json)
        print_json(work);
    int code = work->summary.passed == work->rows.count ? CLI_EXIT_OK : CLI_EXIT_VERDICT;
    if (status != TENON_OK)
        code = cli_fail(cli);
    else if (work->driver.signal)
        code = SIGNAL_EXIT_BASE + work->driver.signal;

    batch_output_close(&work->output);
    batch_rows_close(&work->rows);
    tenon_arena_release(&work->summary.arena);
    tenon_client_free(work->driver.client);
    tenon_contract_free(contract);
    return code;
}

static int run(cli_session *cli)
{
    batch_work work = {.cli = cli};
    batch_input input = {0};
    const char *concurrency = NULL;
    const char *max_cost = NULL;
    bool json = false;
    const cli_option options[] = {
        {"output", 'o', "FILE", "the results, as JSON Lines", .value = &input.output_path},
        {"concurrency", 'j', "N", "rows in flight at once (default 8)", .value = &concurrency},
        {"max-cost", 0, "USD", "stop once this run has spent that much", .value = &max_cost},
        {"retry-failed", 0, NULL, "run again the rows that are not ok",
         .flag = &work.resume.retry_failed},
        {"accept-changes", 0, NULL, "resume onto an edited input, keeping unchanged rows' results",
         .flag = &work.resume.accept_changes},
        {"input-column", 0, "NAME", "the CSV column of text (default: input)",
         .value = &input.input_column},
        {"id-column", 0, "NAME", "the CSV column of ids (default: id, else the row number)",
         .value = &input.id_column},
        {"delimiter", 0, "CHAR", "the CSV delimiter (default: found from the header)",
         .value = &input.delimiter},
        {"json", 0, NULL, "print the summary as JSON on stdout", .flag = &json},
        {0},
    };
    if (!cli_parse(cli, options, cli_model_option_table(cli, &work.model)))
        return cli->exit_code;
    if (cli->operands.count != 2)
        return cli_usage_error(cli, "name a contract and one input: a file, a folder or -");
    if (!input.output_path)
        return cli_usage_error(cli, "name the file for the results with -o");
    long long at_once = DEFAULT_CONCURRENCY;
    if ((concurrency && cli_integer(&at_once, cli, "concurrency", concurrency, 1,
                                    CLI_MOST_CONCURRENCY) != TENON_OK) ||
        cli_meter_set_limit(&work.driver.meter, cli, max_cost) != TENON_OK)
        return cli_fail(cli);
    work.driver.concurrency = (size_t)at_once;
    input.path = cli->operands.items[1];
    return run_batch(&work, &input, json);
}

const cli_command cli_batch_command = {
    .name = "batch",
    .summary = "Run a contract over many inputs, and resume if stopped",
    .usage = "CONTRACT INPUT -o OUT [OPTIONS]",
    .details = "INPUT is CSV, a folder of texts, PDFs and images, or JSON Lines with rows of\n"
               "{\"id\"?, \"input\", \"context\"?, \"vars\"?, \"attachments\"?}. OUT gets one "
               "result for each row.\n"
               "The same command resumes a batch that was stopped.\n"
               "Exit codes: 0 every row is ok, 1 some are not, 2 bad usage, 130 interrupted.\n",
    .example =
        "tenon batch examples/triage.yaml examples/tickets.csv -o triaged.jsonl --max-cost 5\n",
    .run = run,
};
