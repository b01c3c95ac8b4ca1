/* tenon lint: what in a contract will not carry over to its providers. */
#include "catalog/aliases.h"
#include "cli/commands.h"
#include "cli/contract_operands.h"
#include "cli/python_contract.h"
#include "lint/report.h"
#include "qualify/lint_with_records.h"
#include "json/writer.h"

static void print_text(tenon_arena *arena, const tenon_findings *findings)
{
    for (size_t i = 0; i < findings->count; i++) {
        const tenon_finding *finding = &findings->items[i];
        tenon_buf text = TENON_BUF_INIT;
        tenon_finding_describe(&text, finding);
        cli_line(stdout, "%s:%zu:%zu: %s[%s]: %s", finding->file, finding->position.line,
                 finding->position.column, tenon_severity_name(finding->severity),
                 finding->rule->id, tenon_buf_finish(&text, arena).ptr);
        /* A run of findings of one rule shares its fix. */
        if (i + 1 == findings->count || finding[1].rule != finding->rule)
            cli_line(stdout, "  fix: %s", finding->rule->fix);
    }
    size_t warnings = findings->count - findings->errors;
    cli_line(stdout, "%zu error%s, %zu warning%s%s.", findings->errors,
             tenon_plural(findings->errors), warnings, tenon_plural(warnings),
             findings->waived ? tenon_arena_printf(arena, ", %zu waived", findings->waived) : "");
    fflush(stdout);
    if (findings->errors > 0)
        cli_notice("to waive a rule, add `lint: {RULE: off}` to the contract, or "
                   "`x-tenon-lint: {RULE: off}` to one subschema");
    for (size_t i = 0; i < findings->count; i++) {
        if (findings->items[i].severity == TENON_SEVERITY_ERROR &&
            cli_names_python_contract(findings->items[i].file)) {
            cli_notice(
                "in Python, extra=\"forbid\" closes a model, Field(max_length=N) bounds a string "
                "or a list, and tenon.Contract(Model, lint={RULE: \"off\"}) waives a rule");
            break;
        }
    }
}

static void print_github(tenon_arena *arena, const tenon_findings *findings)
{
    for (size_t i = 0; i < findings->count; i++) {
        tenon_buf command = TENON_BUF_INIT;
        tenon_finding_github(&command, &findings->items[i]);
        cli_line(stdout, "%s", tenon_buf_finish(&command, arena).ptr);
    }
}

static void print_tree(tenon_arena *arena, tenon_json tree)
{
    tenon_str text = tenon_json_dump(arena, &tree);
    if (!arena->failed)
        puts(text.ptr);
}

static void print_json(tenon_arena *arena, const tenon_findings *findings)
{
    print_tree(arena, tenon_findings_json(arena, findings));
}

static void print_sarif(tenon_arena *arena, const tenon_findings *findings)
{
    print_tree(arena, tenon_findings_sarif(arena, findings));
}

static const struct format {
    const char *name;
    void (*print)(tenon_arena *arena, const tenon_findings *findings);
} formats[] = {
    {.name = "text", .print = print_text},
    {.name = "json", .print = print_json},
    {.name = "sarif", .print = print_sarif},
    {.name = "github", .print = print_github},
};

static const struct format *find_format(const char *name)
{
    for (size_t i = 0; i < TENON_COUNT(formats); i++)
        if (strcmp(formats[i].name, name) == 0)
            return &formats[i];
    return NULL;
}

/* A file that cannot be linted is named on stderr, and the others are still reported. */
static int lint_files(cli_session *cli, const tenon_config *config, const cli_list *models,
                      const struct format *format)
{
    tenon_contract_files files;
    tenon_matrix records;
    tenon_findings findings = {0};
    size_t failures = 0;
    tenon_model_list named =
        tenon_named_models(&cli->arena, config->catalog, models->items, models->count);
    for (size_t i = 0; i < named.count; i++) {
        const tenon_model *model;
        if (tenon_catalog_model(&model, &cli->arena, config->catalog, named.items[i].id,
                                &cli->err) != TENON_OK)
            return cli_fail(cli);
    }
    if (cli_read_contracts(&files, cli, &cli->operands, &config->limits) != TENON_OK)
        return cli_fail(cli);
    if (tenon_lint_read_records(&records, &cli->arena, config, &cli->err) != TENON_OK)
        cli_notice("warning: the limits in test records are not checked: %s", cli->err.message);
    for (size_t i = 0; i < files.count; i++) {
        const char *path = files.items[i].path;
        const tenon_contract *contract = files.items[i].contract;
        cli->err = files.items[i].error;
        if (contract && strcmp(contract->workflow, contract->name) != 0)
            cli_notice("warning: %s is the workflow \"%s\", because a name has only ASCII "
                       "letters; give it a `name` that people can read",
                       path, contract->workflow);
        tenon_status status =
            contract ? tenon_lint_with_records(&findings, &cli->arena, contract, config, &records,
                                               models->items, models->count, &cli->err)
                     : cli->err.status;
        if (status == TENON_ERR_CONFIG)
            tenon_error_set(&cli->err, status, "%s: %s", path, cli->err.message);
        if (status != TENON_OK) {
            cli_fail(cli);
            failures++;
        }
    }
    if (failures < files.count)
        format->print(&cli->arena, &findings);
    if (tenon_arena_check(&cli->arena, &cli->err) != TENON_OK)
        return cli_fail(cli);
    return failures > 0 ? CLI_EXIT_USAGE : findings.errors > 0 ? CLI_EXIT_VERDICT : CLI_EXIT_OK;
}

static int run(cli_session *cli)
{
    cli_list models = {0};
    const char *format_name = NULL;
    bool json = false;
    const cli_option options[] = {
        {.name = "model",
         .letter = 'm',
         .argument = "PROVIDER/MODEL",
         .help = "check against this model; repeat it for several",
         .list = &models},
        {.name = "format",
         .argument = "FORMAT",
         .help = "print text (the default), json, sarif or github",
         .value = &format_name},
        {.name = "json", .help = "the same as --format json", .flag = &json},
        {0},
    };
    if (!cli_parse(cli, options, NULL))
        return cli->exit_code;
    const struct format *format = find_format(format_name ? format_name : json ? "json" : "text");
    if (!format)
        return cli_usage_error(cli, "--format is text, json, sarif or github, not \"%s\"",
                               format_name);
    if (json && format->print != print_json)
        return cli_usage_error(cli, "give --json or --format, not both");
    if (cli->operands.count == 0)
        return cli_usage_error(cli, "name a contract, or a folder of contracts");
    tenon_config *config;
    if (tenon_config_load(&config, cli->config_path, &cli->err) != TENON_OK)
        return cli_fail(cli);
    int code = lint_files(cli, config, &models, format);
    tenon_config_free(config);
    return code;
}

const cli_command cli_lint_command = {
    .name = "lint",
    .summary = "Find what in a contract will not carry over to its providers",
    .usage = "CONTRACT|FOLDER...",
    .details =
        "Lint calls no model. It checks each contract against the models that --model names.\n"
        "Without that option it takes the contract's models, then TENON_MODEL, and then the\n"
        "default models of OpenAI, Anthropic, Gemini and Ollama.\n"
        "To waive a rule, add `lint: {RULE: off}` to the contract, or `x-tenon-lint: {RULE: off}`\n"
        "to one subschema. A rule can also be set to `warning` or `error`.\n"
        "The exit code is 1 if a finding is an error, and 2 if a file is not a contract.\n",
    .example = "tenon lint contracts/ --format github\n",
    .run = run,
};
