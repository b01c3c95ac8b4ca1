/* tenon test: qualify models for a contract. */
#include "cli/commands.h"
#include "cli/contract_operands.h"
#include "cli/driver.h"
#include "cli/model_options.h"
#include "cli/test_output.h"
#include "client/client.h"
#include "qualify/suite.h"

enum {
    DEFAULT_CONCURRENCY = 4
};

typedef tenon_status (*printer)(cli_session *cli, const tenon_json *models);

typedef struct test_command {
    cli_session *cli;
    cli_model_options model;
    bool offline;
    long long runs; /* 0 for the default */
    printer print;
    cli_driver driver;
} test_command;

static void count_calls(const tenon_suite *suite)
{
    test_command *command = suite->data;
    command->driver.progress.total = suite->calls;
    command->driver.progress.passed = suite->passed;
    command->driver.progress.failed = suite->failed;
}

static tenon_status drive(tenon_suite *suite, const tenon_work *work, tenon_error *err)
{
    test_command *command = suite->data;
    count_calls(suite);
    tenon_status status = cli_drive(&command->driver, work, err);
    suite->interrupted = command->driver.signal != 0;
    return status;
}

static void announce(const tenon_suite *suite, const tenon_model_test *model_test)
{
    (void)suite;
    const tenon_contract *contract = model_test->base->contract;
    size_t ordinary = (size_t)model_test->runs.ordinary * contract->test_count;
    cli_notice("testing %s on %s with %zu calls, plus any repairs: %zu for its %zu test%s and %zu "
               "generated (--max-cost limits the spending)",
               contract->workflow, model_test->model.id, model_test->call_count, ordinary,
               contract->test_count, contract->test_count == 1 ? "" : "s",
               model_test->call_count - ordinary);
}

static void free_request(void *request)
{
    tenon_request_free(request);
}

static tenon_status add_contract(tenon_suite *suite, test_command *command,
                                 const tenon_contract_file *file)
{
    cli_session *cli = command->cli;
    tenon_request *base;
    if (!file->contract) {
        cli->err = file->error;
        return cli->err.status;
    }
    if (cli_new_request(&base, cli, &command->model, file->contract) != TENON_OK)
        return cli->err.status;
    if (!tenon_arena_defer(&cli->arena, free_request, base))
        return tenon_fail_nomem(&cli->err);
    return tenon_suite_add(suite, base, file->path, &cli->err);
}

static int exit_code_of(const tenon_suite_entry *entry)
{
    if (entry->verdict != TENON_TEST_INCONCLUSIVE)
        return entry->verdict == TENON_TEST_FAILED ? CLI_EXIT_VERDICT : CLI_EXIT_OK;
    if (entry->test.target.access_error)
        return CLI_EXIT_USAGE;
    return entry->out_of_money ? CLI_EXIT_VERDICT : CLI_EXIT_PROVIDER_ERROR;
}

/* What was paid for is shown even after a failure. */
static tenon_status run_suite(tenon_suite *suite, test_command *command)
{
    cli_session *cli = command->cli;
    tenon_json models;
    tenon_status status = tenon_suite_run(&models, suite, &cli->err);
    for (size_t i = 0; i < suite->entries.count && suite->entries.items[i].concluded; i++) {
        int code = exit_code_of(&suite->entries.items[i]);
        if (cli->exit_code == CLI_EXIT_OK || code == CLI_EXIT_VERDICT)
            cli->exit_code = code;
    }
    if (command->driver.signal)
        cli->exit_code = CLI_EXIT_SIGNAL + command->driver.signal;
    if (cli->arena.failed)
        return tenon_fail_nomem(&cli->err);
    tenon_status printed = models.len > 0 ? command->print(cli, &models) : TENON_OK;
    return status == TENON_OK ? printed : status;
}

static int test_contracts(test_command *command)
{
    cli_session *cli = command->cli;
    tenon_scheduler *scheduler = &command->driver.scheduler;
    tenon_contract_files files = {0};
    tenon_suite suite = {.arena = &cli->arena,
                         .scheduler = scheduler,
                         .offline = command->offline,
                         .runs = command->runs,
                         .drive = drive,
                         .notice = cli_tell,
                         .on_start = announce,
                         .on_graded = count_calls,
                         .data = command};
    tenon_status status = tenon_client_new(&scheduler->client, cli->config_path, &cli->err);
    if (status == TENON_OK) {
        tenon_client_on_notice(scheduler->client, cli_tell, NULL);
        status = cli_read_contracts(&files, cli, &cli->operands,
                                    &tenon_client_config(scheduler->client)->limits);
    }
    /* A mistake in any contract is found before the first call is paid for. */
    for (size_t i = 0; status == TENON_OK && i < files.count; i++)
        status = add_contract(&suite, command, &files.items[i]);
    if (status == TENON_OK)
        status = run_suite(&suite, command);
    fflush(stdout);
    int code = status == TENON_OK ? cli->exit_code : cli_fail(cli);
    tenon_client_free(scheduler->client);
    return code;
}

static printer printer_named(const char *format)
{
    if (strcmp(format, "text") == 0)
        return cli_print_test_text;
    if (strcmp(format, "json") == 0)
        return cli_print_test_json;
    return strcmp(format, "junit") == 0 ? cli_print_test_junit : NULL;
}

static int run(cli_session *cli)
{
    test_command command = {.cli = cli};
    const char *runs = NULL;
    const char *concurrency = NULL;
    const char *max_cost = NULL;
    const char *format = "text";
    bool json = false;
    const cli_option options[] = {
        {"runs", 'n', "N", "run each live case N times (default: enough to reach min_samples)",
         .value = &runs},
        {"offline", 0, NULL, "call no model, and qualify none", .flag = &command.offline},
        {"concurrency", 'j', "N", "make at most N calls at once (default 4)",
         .value = &concurrency},
        {"max-cost", 0, "USD", "start no call once this much is spent", .value = &max_cost},
        {"format", 0, "FORMAT", "print text (the default), json or junit", .value = &format},
        {"json", 0, NULL, "the same as --format json", .flag = &json},
        {0},
    };
    cli_option *more = cli_model_option_table(cli, &command.model);
    cli_set_help(more, "model", "test this model; repeat it for several");
    /* A test calls one model, past the gate and the cache, and neither scores nor queues. */
    cli_set_help(
        more,
        "cache cache-seconds on-failure fallback-on qualified-only route audit-share shadow "
        "confidence votes min-confidence",
        NULL);
    if (!cli_parse(cli, options, more))
        return cli->exit_code;
    if (cli->operands.count == 0)
        return cli_usage_error(cli, "name a contract, or a folder of contracts");
    command.print = printer_named(json ? "json" : format);
    if (!command.print)
        return cli_usage_error(cli, "--format takes text, json or junit, not \"%s\"", format);
    if ((runs &&
         cli_integer(&command.runs, cli, "runs", runs, 1, TENON_SUITE_MOST_RUNS) != TENON_OK) ||
        cli_driver_set_limits(&command.driver, cli, concurrency, DEFAULT_CONCURRENCY, max_cost) !=
            TENON_OK)
        return cli_fail(cli);
    return test_contracts(&command);
}

const cli_command cli_test_command = {
    .name = "test",
    .summary = "Test models against a contract, and record which qualify",
    .usage = "CONTRACT|FOLDER... [OPTIONS]",
    .details =
        "Each model is tested on its own. The offline layer checks tenon's handling of replies\n"
        "that it makes from the schema. The live layer then calls the model with the contract's\n"
        "`tests`, and with prompts that tell it to break the schema. These calls may be billed.\n"
        "The exit code is 0 if nothing failed, 1 if a model failed, 2 for bad usage, and 5 if\n"
        "a provider was down.\n",
    .example = "tenon test examples/triage.yaml --model ollama/qwen2.5:1.5b\n"
               "tenon test examples/triage.yaml --offline --format junit > tests.xml\n",
    .run = run,
};
