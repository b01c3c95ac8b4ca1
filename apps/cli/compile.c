/* tenon compile: the request that a model would get, and who enforces each constraint. */
#include "catalog/dialect.h"
#include "cli/commands.h"
#include "cli/contract_operands.h"
#include "cli/model_options.h"
#include "cli/table.h"
#include "client/preview.h"
#include "config/files.h"
#include "json/writer.h"

static tenon_status print_ledger(cli_session *cli, const char *subject,
                                 const tenon_compiled *compiled)
{
    size_t by_provider = 0;
    bool noted = false;
    for (size_t i = 0; i < compiled->constraint_count; i++) {
        by_provider += tenon_provider_enforces(compiled, &compiled->constraints[i]);
        noted |= compiled->constraints[i].note != NULL;
    }
    putchar('\n');
    tenon_json rows = tenon_ledger_rows(&cli->arena, compiled, true);
    tenon_status status = cli_print_table(
        cli, &rows,
        (const char *[]){"path", "keyword", "enforced_by", noted ? "note" : NULL, NULL});
    putchar('\n');
    cli_line(stdout,
             "%s, %s mode%s: the provider enforces %zu of %zu constraints; tenon checks all",
             subject, tenon_mode_name(compiled->mode), compiled->strict ? ", strict" : "",
             by_provider, compiled->constraint_count);
    if (compiled->strict && compiled->dialect->best_effort)
        cli_line(stdout,
                 "This host is not known to enforce a schema; `tenon test` shows whether it does.");
    return status;
}

static tenon_status print_report(cli_session *cli, const tenon_preview *made)
{
    const tenon_prepared *prepared = made->prepared;
    tenon_buf body = TENON_BUF_INIT;
    tenon_json_write_pretty(&body, &made->body);
    cli_line(stdout, "POST %s", made->http.path);
    cli_write(stdout, tenon_buf_finish(&body, &cli->arena));
    putchar('\n');

    tenon_status status = TENON_OK;
    if (prepared->contract->output != TENON_OUTPUT_TEXT)
        status = print_ledger(cli, prepared->model->id, prepared->compiled);
    for (size_t i = 0; status == TENON_OK && i < prepared->offer.count; i++) {
        const tenon_compiled_tool *tool = &prepared->offer.tools[i];
        status = print_ledger(cli,
                              tenon_arena_printf(&cli->arena, "The tool %s on %s",
                                                 tool->contract->name, prepared->model->id),
                              tool->compiled);
    }
    fflush(stdout);
    for (size_t i = 0; i < made->warnings.count; i++)
        cli_notice("%s", made->warnings.items[i].message);
    return status;
}

static tenon_status print_json(cli_session *cli, const tenon_preview *made)
{
    tenon_json json = tenon_preview_json(&cli->arena, made);
    return cli_print_json_line(&cli->arena, &json, &cli->err);
}

static tenon_status compile_each(cli_session *cli, const tenon_config *config,
                                 const tenon_request *request, const char *input, bool json)
{
    tenon_model_list models =
        tenon_request_models(&cli->arena, request, config->catalog, config->default_model);
    if (!models.count)
        return tenon_fail(&cli->err, TENON_ERR_USAGE, "name a model with --model PROVIDER/MODEL");
    tenon_status status = TENON_OK;
    for (size_t i = 0; status == TENON_OK && i < models.count; i++) {
        tenon_preview made;
        status = tenon_preview_at(&made, &cli->arena, config, request, &models.items[i], input,
                                  &cli->err);
        if (status == TENON_OK && i > 0 && !json)
            putchar('\n');
        if (status == TENON_OK)
            status = (json ? print_json : print_report)(cli, &made);
    }
    return status;
}

/* It accepts all the options of `tenon run`, and lists those that change what it shows. */
static const cli_option *request_options(cli_session *cli, cli_model_options *values)
{
    cli_option *table = cli_model_option_table(cli, values);
    for (cli_option *option = table; option && option->name; option++) {
        if (!strstr(" param var mode max-output-tokens ",
                    tenon_arena_printf(&cli->arena, " %s ", option->name)))
            option->help = NULL;
    }
    cli_set_help(table, "model", "show the request for this model; repeat it for several");
    return table;
}

static int run(cli_session *cli)
{
    cli_model_options model_options = {0};
    const char *input = NULL;
    bool json = false;
    const cli_option options[] = {
        {"json", 0, NULL, "print one line of JSON for each model", .flag = &json},
        {"text", 0, "TEXT", "show TEXT as the input in the request", .value = &input},
        {0},
    };
    if (!cli_parse(cli, options, request_options(cli, &model_options)))
        return cli->exit_code;
    if (cli->operands.count != 1)
        return cli_usage_error(cli, "name one contract or JSON Schema");

    tenon_config *config = NULL;
    tenon_contract *contract = NULL;
    tenon_request *request = NULL;
    tenon_status status = tenon_config_load(&config, cli->config_path, &cli->err);
    if (status == TENON_OK)
        status = cli_open_contract(&contract, cli->operands.items[0],
                                   &(tenon_schema_options){.limits = &config->limits}, &cli->err);
    if (status == TENON_OK)
        status = cli_new_request(&request, cli, &model_options, contract);
    if (status == TENON_OK)
        status = compile_each(cli, config, request, input, json);
    tenon_request_free(request);
    tenon_contract_release(contract);
    tenon_config_free(config);
    return status == TENON_OK ? CLI_EXIT_OK : cli_fail(cli);
}

const cli_command cli_compile_command = {
    .name = "compile",
    .summary = "Show the request for a model, and who enforces each constraint",
    .usage = "CONTRACT --model PROVIDER/MODEL [OPTIONS]",
    .details =
        "It calls no model and needs no key. Without --model it takes the contract's models, or\n"
        "TENON_MODEL. It also accepts the other model options of `tenon run`.\n",
    .example = "tenon compile triage.yaml --model anthropic/claude-haiku-5-5\n"
               "tenon compile triage.yaml --model ollama/llama3.2 --json | jq .constraints\n",
    .run = run,
};
