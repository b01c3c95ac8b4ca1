/* tenon batch: run a contract over many inputs. */
#include "batch/table_file.h"
#include "cli/batch_estimate.h"
#include "cli/commands.h"
#include "json/number.h"
#include "json/writer.h"

enum {
    COST_DECIMALS = 12
};

static const char *stopped_by(const cli_batch_runner *runner)
{
    if (runner->driver.signal)
        return "signal";
    if (runner->driver.scheduler.out_of_money)
        return "max_cost";
    return runner->batch.outage ? "provider_error" : NULL;
}

static void print_json(cli_batch_runner *runner)
{
    const tenon_scheduler *scheduler = &runner->driver.scheduler;
    tenon_file_batch *batch = &runner->batch;
    tenon_arena *arena = &runner->cli->arena;
    const struct {
        const char *key;
        size_t count;
    } counts[] = {
        {"rows", batch->rows.count},
        {"ok", batch->summary.passed},
        {"failed", batch->summary.failed},
        {"bad_rows", batch->summary.bad_rows},
        {"not_queued", batch->not_queued},
        {"not_run", cli_rows_not_run(batch)},
        {"resumed", runner->driver.progress.done_at_start},
    };
    tenon_json json = tenon_json_object();
    for (size_t i = 0; i < TENON_COUNT(counts); i++)
        tenon_json_set(arena, &json, counts[i].key,
                       tenon_json_integer(arena, (int64_t)counts[i].count));
    tenon_json_set(arena, &json, "stopped_by", tenon_json_literal(stopped_by(runner)));
    tenon_json_set(arena, &json, "run_cost_usd",
                   scheduler->cost_unknown
                       ? tenon_json_null()
                       : tenon_json_decimal(arena, scheduler->cost_usd, COST_DECIMALS));
    tenon_json_set(arena, &json, "models", tenon_batch_summary_models(&batch->summary));
    puts(tenon_json_dump(arena, &json).ptr);
}

static tenon_status write_table(cli_batch_runner *runner)
{
    size_t rows;
    tenon_status status = tenon_batch_table_write(&rows, &runner->batch.output, &runner->cli->err);
    if (status == TENON_OK)
        cli_notice("%s: a table of %zu row%s", runner->options.table_path, rows,
                   rows == 1 ? "" : "s");
    return status;
}

static tenon_status run_rows(cli_batch_runner *runner, bool json)
{
    tenon_status status = cli_batch_run(runner);
    if (status == TENON_OK && runner->options.table_path)
        status = write_table(runner);
    if (status == TENON_OK && json)
        print_json(runner);
    return status;
}

static int run(cli_session *cli)
{
    cli_batch_runner runner = {0};
    const tenon_file_batch *batch = &runner.batch;
    bool json = false;
    const cli_option options[] = {
        {"table", 0, "FILE", "also write a CSV file for spreadsheets, with a column for each field",
         .value = &runner.options.table_path},
        {"keep-columns", 0, NULL, "carry the input's other columns into the table",
         .flag = &runner.options.keeps_columns},
        {"explode", 0, "FIELD", "give each item of this list a row of the table",
         .value = &runner.options.explode},
        {"estimate", 0, NULL, "call no model, and show the rows, tokens and range of cost",
         .flag = &runner.options.only_estimates},
        {"json", 0, NULL, "print the summary as JSON on stdout", .flag = &json},
    };
    if (!cli_batch_parse(&runner, cli, options, TENON_COUNT(options)))
        return cli->exit_code;
    if (cli->operands.count != 2)
        return cli_usage_error(cli, "name a contract and one input: a file, a folder or -");
    const char *mistake = tenon_batch_choose_files(&runner.options, &cli->arena);
    if (!mistake && !runner.options.output_path && !runner.options.only_estimates)
        mistake = "name the file for the results with -o, or with --table";
    if (mistake)
        return cli_usage_error(cli, "%s", mistake);
    tenon_status status = cli_batch_load(&runner);
    if (status == TENON_OK && !runner.options.output_path)
        status = cli_batch_use_temporary_output(&runner);
    if (status == TENON_OK)
        status = tenon_file_batch_open(&runner.batch, &runner.options, &cli->err);
    if (status == TENON_OK)
        status = runner.options.only_estimates ? cli_batch_estimate(&runner, json)
                                               : run_rows(&runner, json);
    int code = runner.options.only_estimates || batch->summary.passed == batch->rows.count
                   ? CLI_EXIT_OK
                   : CLI_EXIT_VERDICT;
    if (status != TENON_OK)
        code = cli_fail(cli);
    else if (runner.driver.signal)
        code = CLI_EXIT_SIGNAL + runner.driver.signal;
    cli_batch_close(&runner);
    return code;
}

const cli_command cli_batch_command = {
    .name = "batch",
    .summary = "Run a contract over many inputs, and resume if stopped",
    .usage = "CONTRACT INPUT -o OUT [OPTIONS]",
    .details =
        "INPUT is CSV, JSON Lines, a workbook, or a folder of documents and images.\n"
        "A JSON row has \"input\", and may have \"id\", \"context\", \"vars\" and "
        "\"attachments\".\n"
        "OUT gets one result for each row. To resume a batch, run the same command again.\n"
        "With --table FILE and no -o, OUT is FILE.jsonl.\n"
        "The exit code is 0 if every row is ok, 1 if some are not, 2 for bad usage, and 130\n"
        "if the batch was interrupted.\n",
    .example =
        "tenon batch examples/triage.yaml examples/tickets.csv -o triaged.jsonl --max-cost 5\n",
    .run = run,
};
