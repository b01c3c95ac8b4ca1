/* tenon eval: score models against labelled rows. */
#include "cli/eval.h"

#include <math.h>
#include <stdlib.h>

#include "batch/input.h"
#include "cli/batch_runner.h"
#include "cli/commands.h"
#include "cli/eval_output.h"
#include "cli/page_file.h"
#include "client/client.h"
#include "client/discover.h"
#include "client/plan.h"
#include "config/lines.h"
#include "eval/report.h"
#include "eval/source.h"
#include "report/figures.h"

enum {
    MOST_WORST_ROWS = 10000,
    /* A result holds its reply several times over, and escaped. */
    REPLIES_IN_A_RESULT = 16,
};

typedef struct eval_command {
    cli_batch_runner runner;       /* first, because the batch's hooks get its address */
    const cli_eval_preset *preset; /* or NULL */
    const char *operands[2];       /* with a preset */
    cli_list results;
    const char *baseline;
    const char *html;
    tenon_eval_goals goals;
    double min_confidence; /* to hold against earlier results, resumed ones included */
    long long worst_count;
    tenon_status (*print)(cli_session *cli, const tenon_json *report); /* or NULL */
    bool is_text;
    cli_list models;
    tenon_evaluation evaluation;
} eval_command;

static const tenon_config *config_of(const eval_command *command)
{
    return tenon_client_config(command->runner.options.client);
}

static tenon_status add_label(const tenon_row *row, tenon_arena *scratch, void *data,
                              tenon_error *err)
{
    eval_command *command = data;
    return tenon_eval_add_label(&command->evaluation, row, scratch, err);
}

static void adjust_help(cli_option *model_options)
{
    cli_set_help(model_options, "model", "score this model; repeat it to compare several");
    cli_set_help(model_options, "audit-share shadow", NULL);
}

/* The labels stand in for a person, and a threshold is found from the answers on both sides of it.
 */
static void adjust_request(tenon_request *request, cli_batch_runner *runner)
{
    eval_command *command = (eval_command *)runner;
    request->origin = TENON_ORIGIN_EVAL; /* whichever command runs it */
    if (request->policy.on_failure == TENON_ON_FAILURE_REVIEW &&
        !cli_sets_policy(&runner->model, "on_failure"))
        request->policy.on_failure = TENON_ON_FAILURE_FAIL;
    if (command->goals.target_precision > 0) {
        request->policy.min_confidence = 0;
        request->policy.min_confidence_given = true;
    }
    if (request->policy.min_confidence_given)
        command->min_confidence = request->policy.min_confidence;
}

static tenon_status read_results(eval_command *command, const char *path, bool is_baseline)
{
    tenon_error *err = &command->runner.cli->err;
    size_t reply_bytes = config_of(command)->limits.reply_bytes;
    tenon_lines lines;
    tenon_status status = tenon_lines_open(&lines, path, REPLIES_IN_A_RESULT * reply_bytes, err);
    if (status != TENON_OK)
        return status;
    tenon_eval_source source = {&command->evaluation, lines.name, is_baseline,
                                .min_confidence = is_baseline ? 0 : command->min_confidence};
    tenon_str line;
    while (status == TENON_OK && (status = tenon_lines_next(&line, &lines, err)) == TENON_OK &&
           line.len > 0)
        status = tenon_eval_source_add(&source, line, lines.number, err);
    tenon_lines_close(&lines);
    if (status == TENON_OK)
        status = tenon_eval_source_end(&source, err);
    if (status == TENON_OK && source.unlabelled > 0)
        cli_notice("%s: %zu of its %zu results have no label, and are left out", source.name,
                   source.unlabelled, source.count);
    return status;
}

static tenon_status score_files(eval_command *command)
{
    const tenon_batch_options *options = &command->runner.options;
    tenon_request *common;
    tenon_error *err = &command->runner.cli->err;
    tenon_status status = options->new_request(&common, options->contract, command, err);
    if (status != TENON_OK)
        return status;
    tenon_row_reader reader = tenon_batch_row_reader(options, &common->vars);
    status = tenon_batch_read_file(&reader, options, err);
    tenon_request_free(common);
    if (status == TENON_OK && command->baseline)
        status = read_results(command, command->baseline, true);
    for (size_t i = 0; status == TENON_OK && i < command->results.count; i++)
        status = read_results(command, command->results.items[i], false);
    return status;
}

static void add_model(eval_command *command, const char *model)
{
    tenon_arena *arena = &command->runner.cli->arena;
    for (size_t i = 0; i < command->models.count; i++) {
        if (strcmp(command->models.items[i], model) == 0)
            return;
    }
    const char **slot = TENON_PUSH(arena, &command->models);
    if (slot)
        *slot = tenon_arena_strdup(arena, model);
}

static tenon_status choose_models(eval_command *command, const tenon_request *common)
{
    cli_session *cli = command->runner.cli;
    tenon_discovery found = {.model = config_of(command)->default_model};
    if (command->goals.target_precision > 0 && common->policy.confidence == TENON_CONFIDENCE_OFF)
        return tenon_fail(&cli->err, TENON_ERR_USAGE,
                          "--target-precision needs a confidence score for each answer; add "
                          "--confidence auto, or set `confidence` in the contract's policy");
    tenon_model_list all =
        tenon_request_models(&cli->arena, common, config_of(command)->catalog, found.model);
    tenon_status status = tenon_plan_check_base_url(common, &all, &cli->err);
    /* An alias is not expanded, so it is scored as one, with its fallbacks. */
    for (size_t i = 0; i < tenon_request_model_count(common); i++)
        add_model(command, tenon_request_model_name(common, i));
    if (status == TENON_OK && command->models.count == 0 && !found.model)
        status = tenon_discover_model(&found, &cli->arena, config_of(command), &cli->err);
    if (found.reason)
        cli_notice("no model is named, so %s is scored, as %s", found.model, found.reason);
    if (status == TENON_OK && command->models.count == 0)
        add_model(command, found.model);
    command->runner.options.models = command->models.items;
    command->runner.options.model_count = command->models.count;
    return status == TENON_OK ? tenon_arena_check(&cli->arena, &cli->err) : status;
}

/* Everything that can be wrong without a call is found here. */
static tenon_status prepare_run(eval_command *command)
{
    cli_batch_runner *runner = &command->runner;
    tenon_error *err = &runner->cli->err;
    tenon_request *common;
    tenon_status status = runner->options.new_request(&common, runner->contract, command, err);
    if (status != TENON_OK)
        return status;
    status = choose_models(command, common);
    tenon_request_free(common);
    if (status == TENON_OK && !runner->options.output_path)
        status = cli_batch_use_temporary_output(runner);
    if (status == TENON_OK)
        status = tenon_file_batch_open(&runner->batch, &runner->options, err);
    if (status == TENON_OK && command->baseline)
        status = read_results(command, command->baseline, true);
    const tenon_eval_run *baseline;
    for (size_t i = 0; status == TENON_OK && i < command->models.count; i++)
        status =
            tenon_eval_baseline_for(&baseline, &command->evaluation, command->models.items[i], err);
    return status;
}

/* The lines come from the batch's own copy, which no other program can have changed. */
static tenon_status score_batch(eval_command *command)
{
    tenon_file_batch *batch = &command->runner.batch;
    tenon_error *err = &command->runner.cli->err;
    tenon_eval_source source = {&command->evaluation, batch->output.name,
                                .min_confidence = command->min_confidence};
    tenon_status status = TENON_OK;
    for (size_t i = 0; i < command->models.count; i++)
        tenon_eval_source_expect(&source, command->models.items[i]);
    for (size_t i = 0; status == TENON_OK && i < batch->rows.count; i++) {
        const tenon_batch_entry *entry = tenon_batch_rows_at(&batch->rows, i);
        tenon_str line;
        if (entry->result.len == 0)
            continue;
        status = tenon_batch_read_extent(&line, &batch->scratch, batch->output.backup,
                                         entry->result, err);
        if (status == TENON_OK)
            status = tenon_eval_source_add(&source, line, i + 1, err);
        tenon_arena_reset(&batch->scratch);
    }
    return status == TENON_OK ? tenon_eval_source_end(&source, err) : status;
}

static tenon_status run_and_score(eval_command *command)
{
    tenon_status status = prepare_run(command);
    if (status == TENON_OK)
        status = cli_batch_run(&command->runner);
    return status == TENON_OK ? score_batch(command) : status;
}

static tenon_status write_page(eval_command *command, const tenon_json *report)
{
    cli_session *cli = command->runner.cli;
    tenon_buf page = TENON_BUF_INIT;
    tenon_status status = tenon_eval_page(&page, &command->evaluation, report, &cli->err);
    tenon_str text = tenon_buf_finish(&page, &cli->arena);
    /* The results may have been written to that path since it was first checked. */
    if (status == TENON_OK && !cli_check_page_path(cli, command->html, false))
        return tenon_fail(&cli->err, TENON_ERR_USAGE, "the page was not written");
    return status == TENON_OK ? cli_write_page(cli, command->html, text) : status;
}

static int exit_code_of(const eval_command *command, const tenon_json *report)
{
    const cli_batch_runner *runner = &command->runner;
    bool failed = runner->driver.scheduler.out_of_money;
    for (size_t i = 0; i < report->len; i++) {
        const tenon_json *checks = tenon_json_get(&report->items[i], "checks");
        for (size_t k = 0; k < checks->len; k++)
            failed |= !tenon_json_is_true(tenon_json_get(&checks->items[k], "passed"));
    }
    if (runner->driver.signal)
        return CLI_EXIT_SIGNAL + runner->driver.signal;
    if (failed)
        return CLI_EXIT_VERDICT;
    return runner->batch.outage ? CLI_EXIT_PROVIDER_ERROR : CLI_EXIT_OK;
}

/* Only the text has room for these, so with any other format they go to standard error. */
static void notify_conclusions(const tenon_json *report)
{
    for (const tenon_json *entry = report->items; entry < report->items + report->len; entry++) {
        const tenon_json *checks = tenon_json_get(entry, "checks");
        if (*tenon_label(entry, "threshold_note"))
            cli_notice("%s: %s", tenon_label(entry, "model"), tenon_label(entry, "threshold_note"));
        for (size_t i = 0; i < checks->len; i++) {
            if (!tenon_json_is_true(tenon_json_get(&checks->items[i], "passed")))
                cli_notice("%s: %s", tenon_label(entry, "model"),
                           tenon_label(&checks->items[i], "message"));
        }
    }
}

/* A preset's files are temporary, so their paths would tell the user nothing. */
static const char *with_names(const eval_command *command, const char *text)
{
    if (!command->preset)
        return text;
    const cli_eval_file files[] = {command->preset->contract, command->preset->labels};
    for (size_t i = 0; i < TENON_COUNT(files); i++) {
        const char *at = strstr(text, files[i].path);
        if (at)
            text = tenon_arena_printf(&command->runner.cli->arena, "%.*s%s%s", (int)(at - text),
                                      text, files[i].name, at + strlen(files[i].path));
    }
    return text;
}

static int fail(const eval_command *command)
{
    cli_session *cli = command->runner.cli;
    const tenon_error cause = cli->err;
    if (command->preset)
        (void)tenon_fail(&cli->err, cause.status, "%s", with_names(command, cause.message));
    return cli_fail(cli);
}

static int evaluate(eval_command *command)
{
    cli_batch_runner *runner = &command->runner;
    cli_session *cli = runner->cli;
    tenon_json report;
    runner->options.on_label = add_label;
    runner->adjust_request = adjust_request;
    tenon_status status = cli_batch_load(runner);
    if (status == TENON_OK) {
        tenon_eval_open(&command->evaluation, runner->contract,
                        with_names(command, tenon_batch_input_name(runner->options.input_path)));
        command->evaluation.worst_count = (size_t)command->worst_count;
        status = command->results.count > 0 ? score_files(command) : run_and_score(command);
    }
    if (status == TENON_OK)
        status = tenon_eval_report(&report, &cli->arena, &command->evaluation, command->goals,
                                   &cli->err);
    if (status == TENON_OK && command->print)
        status = command->print(cli, &report);
    fflush(stdout);
    if (status == TENON_OK && !(command->print && command->is_text))
        notify_conclusions(&report);
    if (status == TENON_OK && command->html)
        status = write_page(command, &report);
    int code = status == TENON_OK ? exit_code_of(command, &report) : fail(command);
    tenon_eval_close(&command->evaluation);
    cli_batch_close(runner);
    return code;
}

/* `text` is such as "0.95" or "95%", or NULL. */
static bool read_share(double *out, const char *text)
{
    char *end;
    if (!text)
        return true;
    *out = strtod(text, &end);
    bool is_percentage = strcmp(end, "%") == 0;
    /* The rounding makes 57.7% the same double as 0.577. */
    if (is_percentage)
        *out = round(*out * 1e10) / 1e12;
    return end != text && (is_percentage || *end == '\0') && *out >= 0 && *out <= 1;
}

static bool choose_format(eval_command *command, const char *format)
{
    command->is_text = strcmp(format, "text") == 0;
    if (command->is_text)
        command->print = command->preset ? command->preset->print_text : cli_print_eval_text;
    else if (strcmp(format, "json") == 0)
        command->print = cli_print_eval_json;
    else if (strcmp(format, "junit") == 0)
        command->print = cli_print_eval_junit;
    return command->print;
}

static int check_usage(eval_command *command, const char *format)
{
    const cli_batch_runner *runner = &command->runner;
    cli_session *cli = runner->cli;
    const char *output = runner->options.output_path;
    if (command->preset && cli->operands.count > 1)
        return cli_usage_error(cli, "name at most one file of labelled rows");
    if (command->preset) {
        command->operands[0] = command->preset->contract.path;
        command->operands[1] =
            cli->operands.count > 0 ? cli->operands.items[0] : command->preset->labels.path;
        cli->operands = (cli_list){.items = command->operands, .count = 2};
    }
    if (cli->operands.count != 2)
        return cli_usage_error(cli, "name a contract and one file of labelled rows");
    if (!choose_format(command, format))
        return cli_usage_error(cli, "--format takes text, json or junit, not \"%s\"", format);
    if (command->results.count > 0 && output)
        return cli_usage_error(cli, "--results makes no call, so there is nothing for -o to keep");
    if (output && command->baseline && tenon_batch_is_same_file(output, command->baseline))
        return cli_usage_error(cli, "%s would be compared with itself; choose another output",
                               output);
    if (!cli_check_page_path(cli, command->html, !command->is_text))
        return CLI_EXIT_USAGE;
    if (command->html && strcmp(command->html, "-") == 0)
        command->print = NULL;
    if (command->results.count > 0 && runner->model.models.count > 0)
        cli_notice("--model is not used with --results, which name their own models");
    return CLI_EXIT_OK;
}

int cli_eval_run(cli_session *cli, const cli_eval_preset *preset)
{
    eval_command command = {.preset = preset, .worst_count = TENON_EVAL_DEFAULT_WORST};
    tenon_eval_goals *goals = &command.goals;
    const char *accuracy = NULL;
    const char *precision = NULL;
    const char *worst = NULL;
    const char *format = "text";
    bool json = false;
    const cli_option options[] = {
        {"results", 0, "FILE", "score these earlier results, and call no model; may be repeated",
         .list = &command.results},
        {"min-accuracy", 0, "SHARE", "fail if a smaller share of the rows is right, such as 0.9",
         .value = &accuracy},
        {"baseline", 0, "FILE", "fail if a paired test shows a drop from these earlier results",
         .value = &command.baseline},
        {"target-precision", 0, "SHARE",
         "find the min_confidence above which this share of answers is right", .value = &precision},
        {"worst", 0, "N", "show the N worst rows of each model (default 10)", .value = &worst},
        {"html", 0, "FILE", "also write the report as one HTML page", .value = &command.html},
        {"format", 0, "FORMAT", "print text (the default), json or junit", .value = &format},
        {"json", 0, NULL, "the same as --format json", .flag = &json},
    };
    command.runner.adjust_help = adjust_help;
    if (!cli_batch_parse(&command.runner, cli, options, TENON_COUNT(options)))
        return cli->exit_code;
    if (!read_share(&goals->min_accuracy, accuracy))
        return cli_usage_error(cli, "--min-accuracy takes a share such as 0.9 or 90%%, not \"%s\"",
                               accuracy);
    if (!read_share(&goals->target_precision, precision) ||
        (precision && !tenon_eval_is_target(goals->target_precision)))
        return cli_usage_error(
            cli, "--target-precision takes a share above 0 and below 1, such as 0.95, not \"%s\"",
            precision);
    if (worst &&
        cli_integer(&command.worst_count, cli, "worst", worst, 0, MOST_WORST_ROWS) != TENON_OK)
        return cli_fail(cli);
    int code = check_usage(&command, json ? "json" : format);
    return code == CLI_EXIT_OK ? evaluate(&command) : code;
}

static int run(cli_session *cli)
{
    return cli_eval_run(cli, NULL);
}

const cli_command cli_eval_command = {
    .name = "eval",
    .summary = "Measure how often models are right on labelled rows",
    .usage = "CONTRACT LABELS [OPTIONS]",
    .details =
        "LABELS is the input of a batch, with the right output or a part of it in each row:\n"
        "under \"expected\" in JSON Lines, or in the columns expected.NAME in CSV.\n"
        "Each model is scored on its own, and a failed request counts as wrong. With -o the\n"
        "results are kept, and the same command resumes.\n"
        "The exit code is 1 below --min-accuracy or if a model is worse than --baseline, 2 for\n"
        "bad usage or labels, and 5 if a provider's failures stopped the run.\n",
    .example = "tenon eval examples/triage.yaml examples/labelled.jsonl -o results.jsonl\n",
    .run = run,
};
