/* tenon test: qualify models for a contract. */
#include <stdlib.h>
#include <sys/stat.h>

#include "cli/commands.h"
#include "cli/driver.h"
#include "cli/model_options.h"
#include "cli/test_output.h"
#include "client/client.h"
#include "client/discover.h"
#include "config/files.h"
#include "net/clock.h"
#include "qualify/model_test.h"
#include "qualify/save.h"

enum {
    DEFAULT_CONCURRENCY = 4,
    MOST_RUNS = 1000000,
};

typedef tenon_status (*printer)(cli_session *cli, const tenon_json *models);

typedef struct test_command {
    cli_session *cli;
    cli_model_options model;
    bool offline;
    long long runs; /* 0 for the default */
    printer print;

    const tenon_config *config;
    tenon_request *base;
    tenon_store *store; /* NULL when nothing is recorded */
    cli_driver driver;
    struct {
        tenon_model_test *items;
        size_t count;
        size_t capacity;
    } model_tests;
    tenon_model_test *current;
    bool first_call_only;
} test_command;

static tenon_status next_call(tenon_request **out, void **tag, void *data, tenon_error *err)
{
    test_command *command = data;
    tenon_test_case *of = NULL;
    if (command->first_call_only && command->current->calls_made > 0)
        return TENON_OK;
    tenon_status status = tenon_model_test_next(out, &of, command->current, err);
    *tag = of;
    return status;
}

static tenon_status grade_call(const tenon_result *result, void *tag, void *data, tenon_error *err)
{
    test_command *command = data;
    cli_progress *progress = &command->driver.progress;
    /* A model that cannot take a test's attachment has missed that test. */
    if (!result && err->status != TENON_ERR_INPUT)
        return err->status;
    bool well = tenon_model_test_grade(command->current, tag, result, result ? NULL : err->message);
    *(well ? &progress->passed : &progress->failed) += 1;
    return TENON_OK;
}

static bool has_stopped(const cli_driver *driver)
{
    return driver->signal || driver->runner.out_of_money;
}

static tenon_status run_live(test_command *command, tenon_model_test *model_test)
{
    cli_driver *driver = &command->driver;
    const tenon_work work = {.next = next_call, .done = grade_call, .data = command};
    tenon_status status = TENON_OK;
    command->current = model_test;
    for (int first = 1; first >= 0 && status == TENON_OK && !has_stopped(driver); first--) {
        /* A rate limit that meets the very first call is an outage, and not this run's doing. */
        command->first_call_only = first;
        driver->runner.waits_out_rate_limits = !first;
        status = cli_drive(driver, &work, &command->cli->err);
    }
    if (!model_test->stop_reason && model_test->calls_graded < model_test->call_count)
        model_test->stop_reason = driver->signal ? "it was interrupted" : "--max-cost was reached";
    driver->progress.total -= model_test->call_count - model_test->calls_graded;
    return status;
}

static tenon_status add_model_test(test_command *command, const tenon_test_outputs *outputs,
                                   tenon_model_entry model)
{
    cli_session *cli = command->cli;
    tenon_json params = tenon_request_params_for(&cli->arena, command->base, &model);
    for (size_t i = 0; i < command->model_tests.count; i++) {
        const tenon_model_entry *earlier = &command->model_tests.items[i].model;
        tenon_json its = tenon_request_params_for(&cli->arena, command->base, earlier);
        if (strcmp(earlier->id, model.id) == 0 && tenon_json_equal(&its, &params, &cli->arena))
            return TENON_OK;
    }
    int64_t runs = command->runs ? command->runs : tenon_model_test_default_runs(command->base);
    tenon_model_test *model_test = TENON_PUSH(&cli->arena, &command->model_tests);
    if (!model_test)
        return tenon_fail_nomem(&cli->err);
    tenon_status status =
        tenon_model_test_open(model_test, &cli->arena, command->config, command->base, model,
                              outputs, command->offline ? 0 : runs, &cli->err);
    command->driver.progress.total += model_test->call_count;
    if (status == TENON_OK && command->driver.runner.group.limit_usd > 0 && !command->offline &&
        !model_test->target.prepared->model->price.known)
        return tenon_fail(&cli->err, TENON_ERR_USAGE,
                          "--max-cost needs a price for %s; give it one in the configuration",
                          model.id);
    return status;
}

static tenon_status open_model_tests(test_command *command)
{
    cli_session *cli = command->cli;
    const tenon_request *base = command->base;
    size_t count = tenon_request_model_count(base);
    tenon_test_outputs outputs;
    tenon_status status = tenon_plan_check_base_url(base, command->config, &cli->err);
    if (status == TENON_OK)
        status = tenon_test_outputs_make(&outputs, &cli->arena, base->contract, base->context,
                                         &cli->err);
    for (size_t i = 0; status == TENON_OK && i < count; i++)
        status = add_model_test(command, &outputs, tenon_request_model_at(base, i));
    if (status != TENON_OK || count > 0)
        return status;
    tenon_discovery found = {.model = command->config->default_model};
    if (!found.model)
        status = tenon_discover_model(&found, &cli->arena, command->config, &cli->err);
    if (found.reason)
        cli_notice("no model is named, so %s is tested, as %s", found.model, found.reason);
    return status == TENON_OK
               ? add_model_test(command, &outputs, (tenon_model_entry){.id = found.model})
               : status;
}

static const char *lasting_path(cli_session *cli)
{
    const char *given = cli->operands.items[0];
    struct stat about;
    char *path = strcmp(given, "-") != 0 ? realpath(given, NULL) : NULL;
    bool lasts = path && stat(path, &about) == 0 && S_ISREG(about.st_mode);
    const char *kept = lasts ? tenon_arena_copy(&cli->arena, tenon_str_of(path)).ptr : NULL;
    free(path);
    return kept;
}

static tenon_status save(test_command *command, tenon_json *record, tenon_test_verdict verdict)
{
    cli_session *cli = command->cli;
    bool saved;
    if (!command->store || verdict == TENON_TEST_INCONCLUSIVE)
        return TENON_OK;
    tenon_status status = tenon_test_record_save(&saved, record, &cli->arena, command->store,
                                                 lasting_path(cli), &cli->err);
    if (status == TENON_OK && !saved)
        cli_notice("the matrix keeps its earlier record of %s", tenon_label(record, "model"));
    return status;
}

static int exit_code_of(const test_command *command, const tenon_model_test *model_test,
                        tenon_test_verdict verdict)
{
    if (verdict != TENON_TEST_INCONCLUSIVE)
        return verdict == TENON_TEST_FAILED ? CLI_EXIT_VERDICT : CLI_EXIT_OK;
    if (model_test->target.access_error)
        return CLI_EXIT_USAGE;
    return command->driver.runner.out_of_money ? CLI_EXIT_VERDICT : CLI_EXIT_PROVIDER_ERROR;
}

/* What was paid for is shown even after a failure. */
static tenon_status run_model_tests(test_command *command)
{
    cli_session *cli = command->cli;
    tenon_json models = tenon_json_array();
    tenon_status status = TENON_OK;
    for (size_t i = 0; status == TENON_OK && i < command->model_tests.count; i++) {
        tenon_model_test *model_test = &command->model_tests.items[i];
        if (!command->offline && (status = run_live(command, model_test)) != TENON_OK)
            break;
        tenon_json record;
        tenon_test_verdict verdict =
            tenon_model_test_conclude(&record, model_test, tenon_clock_unix_ms());
        if (tenon_arena_check(&cli->arena, &cli->err) != TENON_OK)
            return cli->err.status;
        status = save(command, &record, verdict);
        int code = exit_code_of(command, model_test, verdict);
        if (cli->exit_code == CLI_EXIT_OK || code == CLI_EXIT_VERDICT)
            cli->exit_code = code;
        tenon_json_set(&cli->arena, &record, "cases", tenon_model_test_cases_json(model_test));
        tenon_json_append(&cli->arena, &models, record);
    }
    if (command->driver.signal)
        cli->exit_code = 128 + command->driver.signal;
    tenon_status printed = models.len > 0 ? command->print(cli, &models) : TENON_OK;
    return status == TENON_OK ? printed : status;
}

static tenon_status open_store(test_command *command)
{
    const tenon_config *config = command->config;
    if (config->store)
        return tenon_store_open(&command->store,
                                &(tenon_store_options){config->store, config->store_wait_ms},
                                &command->cli->err);
    cli_notice("there is no store, so the results will not be recorded; set TENON_STORE to a file");
    return TENON_OK;
}

static int test_contract(test_command *command)
{
    cli_session *cli = command->cli;
    tenon_contract *contract = NULL;
    tenon_status status =
        tenon_client_new(&command->driver.runner.client, cli->config_path, &cli->err);
    if (status == TENON_OK) {
        tenon_client_on_notice(command->driver.runner.client, cli_tell, NULL);
        command->config = tenon_client_config(command->driver.runner.client);
        const tenon_schema_options loading = {.limits = &command->config->limits};
        status = tenon_contract_read_file(&contract, cli->operands.items[0], &loading, &cli->err);
    }
    if (status == TENON_OK)
        status = cli_new_request(&command->base, cli, &command->model, contract);
    if (status == TENON_OK)
        status = open_model_tests(command);
    if (status == TENON_OK && !command->offline)
        status = open_store(command);
    if (status == TENON_OK)
        status = run_model_tests(command);
    fflush(stdout);
    int code = status == TENON_OK ? cli->exit_code : cli_fail(cli);
    tenon_store_close(command->store);
    tenon_client_free(command->driver.runner.client);
    tenon_request_free(command->base);
    tenon_contract_free(contract);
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
        {"runs", 'n', "N", "of each live case (default: enough for min_samples)", .value = &runs},
        {"offline", 0, NULL, "call no model, and qualify none", .flag = &command.offline},
        {"concurrency", 'j', "N", "calls at once (default 4)", .value = &concurrency},
        {"max-cost", 0, "USD", "start no call once this much is spent", .value = &max_cost},
        {"format", 0, "FORMAT", "text, json or junit", .value = &format},
        {"json", 0, NULL, "the same as --format json", .flag = &json},
        {0},
    };
    if (!cli_parse(cli, options, cli_model_option_table(cli, &command.model)))
        return cli->exit_code;
    if (cli->operands.count != 1)
        return cli_usage_error(cli, "name one contract");
    command.print = printer_named(json ? "json" : format);
    if (!command.print)
        return cli_usage_error(cli, "--format takes text, json or junit, not \"%s\"", format);
    if ((runs && cli_integer(&command.runs, cli, "runs", runs, 1, MOST_RUNS) != TENON_OK) ||
        cli_driver_set_limits(&command.driver, cli, concurrency, DEFAULT_CONCURRENCY, max_cost) !=
            TENON_OK)
        return cli_fail(cli);
    return test_contract(&command);
}

const cli_command cli_test_command = {
    .name = "test",
    .summary = "Test models against a contract, and record which qualify",
    .usage = "CONTRACT [OPTIONS]",
    .details =
        "Each model is tested on its own: offline, on replies made from the schema, and then\n"
        "live, on the contract's `tests` and on prompts that push it to break the contract.\n"
        "Exit codes: 0 nothing failed, 1 a model failed, 2 bad usage, 5 an outage.\n",
    .example = "tenon test examples/triage.yaml --model ollama/qwen2.5:1.5b\n"
               "tenon test examples/triage.yaml --offline --format junit > tests.xml\n",
    .run = run,
};
