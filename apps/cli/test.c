/* tenon test: qualify models for a contract. */
#include <stdlib.h>
#include <sys/stat.h>

#include "cli/commands.h"
#include "cli/contract_operands.h"
#include "cli/driver.h"
#include "cli/model_options.h"
#include "cli/test_output.h"
#include "client/client.h"
#include "client/discover.h"
#include "lint/report.h"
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
    tenon_contract_files files;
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
    bool went_well =
        tenon_model_test_grade(command->current, tag, result, result ? NULL : err->message);
    *(went_well ? &progress->passed : &progress->failed) += 1;
    return TENON_OK;
}

static bool has_stopped(const cli_driver *driver)
{
    return driver->signal || driver->scheduler.out_of_money;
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
        driver->scheduler.waits_out_rate_limits = !first;
        status = cli_drive(driver, &work, &command->cli->err);
    }
    if (!model_test->stop_reason && model_test->calls_graded < model_test->call_count)
        model_test->stop_reason = driver->signal ? "it was interrupted" : "--max-cost was reached";
    driver->progress.total -= model_test->call_count - model_test->calls_graded;
    return status;
}

static tenon_status add_model_test(test_command *command, const tenon_request *base,
                                   const tenon_test_outputs *outputs, tenon_model_entry model)
{
    cli_session *cli = command->cli;
    tenon_json params = tenon_request_params_for(&cli->arena, base, &model);
    for (size_t i = 0; i < command->model_tests.count; i++) {
        const tenon_model_entry *earlier = &command->model_tests.items[i].model;
        tenon_json its = tenon_request_params_for(&cli->arena, base, earlier);
        if (command->model_tests.items[i].base == base && strcmp(earlier->id, model.id) == 0 &&
            tenon_json_equal(&its, &params, &cli->arena))
            return TENON_OK;
    }
    tenon_test_runs runs = {command->runs, command->runs};
    if (command->offline)
        runs = (tenon_test_runs){0};
    else if (command->runs == 0)
        runs = tenon_model_test_default_runs(base);
    tenon_model_test *model_test = TENON_PUSH(&cli->arena, &command->model_tests);
    if (!model_test)
        return tenon_fail_nomem(&cli->err);
    tenon_status status = tenon_model_test_open(model_test, &cli->arena, command->config, base,
                                                model, outputs, runs, &cli->err);
    command->driver.progress.total += model_test->call_count;
    if (status == TENON_OK && command->driver.scheduler.limiter.limit_usd > 0 &&
        !command->offline && !model_test->target.prepared->model->price.known)
        return tenon_fail(&cli->err, TENON_ERR_USAGE,
                          "--max-cost needs a price for %s; give it one in the configuration",
                          model.id);
    return status;
}

static void free_request(void *request)
{
    tenon_request_free(request);
}

static tenon_status open_model_tests(test_command *command, const tenon_contract_file *file)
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
    const tenon_config *config = command->config;
    tenon_model_list models =
        tenon_request_models(&cli->arena, base, config->catalog, config->default_model);
    tenon_test_outputs outputs;
    tenon_status status = tenon_plan_check_base_url(base, &models, &cli->err);
    if (status == TENON_OK)
        status = tenon_test_outputs_make(&outputs, &cli->arena, base->contract, base->context,
                                         &cli->err);
    for (size_t i = 0; status == TENON_OK && i < models.count; i++)
        status = add_model_test(command, base, &outputs, models.items[i]);
    if (status != TENON_OK || models.count > 0)
        return status;
    tenon_discovery found = {0};
    status = tenon_discover_model(&found, &cli->arena, config, &cli->err);
    if (found.reason)
        cli_notice("no model is named, so %s is tested, as %s", found.model, found.reason);
    return status == TENON_OK
               ? add_model_test(command, base, &outputs, (tenon_model_entry){.id = found.model})
               : status;
}

/* The contract's absolute path, or NULL if it came from a pipe and cannot be read again. */
static const char *lasting_path(const test_command *command, const tenon_contract *contract)
{
    cli_session *cli = command->cli;
    const char *given = "-";
    for (size_t i = 0; i < command->files.count; i++) {
        if (command->files.items[i].contract == contract)
            given = command->files.items[i].path;
    }
    struct stat about;
    char *path = strcmp(given, "-") != 0 ? realpath(given, NULL) : NULL;
    bool lasts = path && stat(path, &about) == 0 && S_ISREG(about.st_mode);
    const char *kept = lasts ? tenon_arena_copy(&cli->arena, tenon_str_of(path)).ptr : NULL;
    free(path);
    return kept;
}

static tenon_status save(test_command *command, const tenon_contract *contract, tenon_json *record,
                         tenon_test_verdict verdict)
{
    cli_session *cli = command->cli;
    bool saved;
    if (!command->store || verdict == TENON_TEST_INCONCLUSIVE)
        return TENON_OK;
    tenon_status status = tenon_test_record_save(&saved, record, &cli->arena, command->store,
                                                 lasting_path(command, contract), &cli->err);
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
    return command->driver.scheduler.out_of_money ? CLI_EXIT_VERDICT : CLI_EXIT_PROVIDER_ERROR;
}

static void announce(const test_command *command, const tenon_model_test *model_test)
{
    const tenon_contract *contract = model_test->base->contract;
    if (command->offline || model_test->stop_reason || has_stopped(&command->driver))
        return;
    size_t ordinary = (size_t)model_test->runs.ordinary * contract->test_count;
    cli_notice("testing %s on %s with %zu calls, plus any repairs: %zu for its %zu test%s and %zu "
               "generated (--max-cost limits the spending)",
               contract->workflow, model_test->model.id, model_test->call_count, ordinary,
               contract->test_count, contract->test_count == 1 ? "" : "s",
               model_test->call_count - ordinary);
    if (tenon_contract_has_one_test_input(contract, &command->cli->arena))
        cli_notice("warning: %s has only one test input, so its pass rate says nothing of other "
                   "inputs; add more `tests`",
                   contract->workflow);
}

/* A list of sentences. The gateway refuses a contract with lint errors, whatever its tests say. */
static tenon_json serve_blockers(const test_command *command, const tenon_contract *contract)
{
    tenon_arena *arena = &command->cli->arena;
    const tenon_lint_options options = {.catalog = command->config->catalog,
                                        .models = command->model.models.items,
                                        .model_count = command->model.models.count,
                                        .default_model = command->config->default_model};
    tenon_findings findings = {0};
    tenon_error error;
    tenon_json lines = tenon_json_array();
    if (tenon_lint(&findings, arena, contract, &options, &error) != TENON_OK)
        tenon_json_append(arena, &lines, tenon_json_string(arena, tenon_str_of(error.message)));
    for (size_t i = 0; i < findings.count; i++) {
        const tenon_finding *finding = &findings.items[i];
        if (finding->severity != TENON_SEVERITY_ERROR)
            continue;
        tenon_buf text = TENON_BUF_INIT;
        tenon_buf_printf(&text, "%s:%zu: ", finding->file, finding->position.line);
        tenon_finding_describe(&text, finding);
        tenon_buf_printf(&text, " [%s]", finding->rule->id);
        tenon_json_append(arena, &lines, tenon_json_literal(tenon_buf_finish(&text, arena).ptr));
    }
    return lines;
}

/* What was paid for is shown even after a failure. */
static tenon_status run_model_tests(test_command *command)
{
    cli_session *cli = command->cli;
    tenon_json models = tenon_json_array();
    tenon_json blockers = tenon_json_array();
    tenon_status status = TENON_OK;
    for (size_t i = 0; status == TENON_OK && i < command->model_tests.count; i++) {
        tenon_model_test *model_test = &command->model_tests.items[i];
        announce(command, model_test);
        if (!command->offline && (status = run_live(command, model_test)) != TENON_OK)
            break;
        tenon_json record;
        tenon_test_verdict verdict =
            tenon_model_test_conclude(&record, model_test, tenon_clock_unix_ms());
        if (tenon_arena_check(&cli->arena, &cli->err) != TENON_OK)
            return cli->err.status;
        status = save(command, model_test->base->contract, &record, verdict);
        int code = exit_code_of(command, model_test, verdict);
        if (cli->exit_code == CLI_EXIT_OK || code == CLI_EXIT_VERDICT)
            cli->exit_code = code;
        tenon_json_set(&cli->arena, &record, "cases", tenon_model_test_cases_json(model_test));
        if (i == 0 || model_test[-1].base != model_test->base)
            blockers = serve_blockers(command, model_test->base->contract);
        tenon_json_set(&cli->arena, &record, "serve_blockers", blockers);
        tenon_json_append(&cli->arena, &models, record);
    }
    if (command->driver.signal)
        cli->exit_code = CLI_EXIT_SIGNAL + command->driver.signal;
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

static int test_contracts(test_command *command)
{
    cli_session *cli = command->cli;
    tenon_status status =
        tenon_client_new(&command->driver.scheduler.client, cli->config_path, &cli->err);
    if (status == TENON_OK) {
        tenon_client_on_notice(command->driver.scheduler.client, cli_tell, NULL);
        command->config = tenon_client_config(command->driver.scheduler.client);
        status = cli_read_contracts(&command->files, cli, &cli->operands, &command->config->limits);
    }
    /* A mistake in any contract is found before the first call is paid for. */
    for (size_t i = 0; status == TENON_OK && i < command->files.count; i++)
        status = open_model_tests(command, &command->files.items[i]);
    if (status == TENON_OK && !command->offline)
        status = open_store(command);
    if (status == TENON_OK)
        status = run_model_tests(command);
    fflush(stdout);
    int code = status == TENON_OK ? cli->exit_code : cli_fail(cli);
    tenon_store_close(command->store);
    tenon_client_free(command->driver.scheduler.client);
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
    if (!cli_parse(cli, options, cli_model_option_table(cli, &command.model)))
        return cli->exit_code;
    if (cli->operands.count == 0)
        return cli_usage_error(cli, "name a contract, or a folder of contracts");
    command.print = printer_named(json ? "json" : format);
    if (!command.print)
        return cli_usage_error(cli, "--format takes text, json or junit, not \"%s\"", format);
    if ((runs && cli_integer(&command.runs, cli, "runs", runs, 1, MOST_RUNS) != TENON_OK) ||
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
