/* tenon compile: the request that a model would get, and who enforces each constraint. */
#include "call/prepare.h"
#include "call/request.h"
#include "catalog/dialect.h"
#include "cli/commands.h"
#include "cli/model_options.h"
#include "cli/table.h"
#include "config/config.h"
#include "config/files.h"
#include "json/reader.h"
#include "json/writer.h"

typedef struct compilation {
    const tenon_prepared *prepared;
    tenon_http_request http;
    tenon_json body;
    tenon_digest digest;
    tenon_notes warnings;
} compilation;

/* Variables that were not given stay as they are written. */
static tenon_str user_turn(tenon_arena *arena, const tenon_request *request, const char *input)
{
    const tenon_contract *contract = request->contract;
    tenon_buf prompt = TENON_BUF_INIT;
    tenon_status status = tenon_contract_prompt(
        &prompt, contract, tenon_str_of(input ? input : "{{input}}"), &request->vars, NULL);
    tenon_str text = tenon_buf_finish(&prompt, arena);
    return status == TENON_OK ? text
                              : tenon_json_text(tenon_json_get(contract->document, "prompt"));
}

static tenon_status compile_for(compilation *out, cli_session *cli, const tenon_config *config,
                                const tenon_request *request, tenon_model_entry entry,
                                const char *input)
{
    tenon_arena *arena = &cli->arena;
    const tenon_model *model = NULL;
    *out = (compilation){0};
    tenon_status status = tenon_catalog_model(&model, arena, config->catalog, entry.id, &cli->err);
    if (status == TENON_OK)
        status = tenon_prepare(&out->prepared, arena, request->contract, model,
                               request->policy.mode, 0, &cli->err);
    if (status != TENON_OK)
        return status;
    tenon_notes_merge(&out->warnings, arena, &out->prepared->warnings);
    tenon_turn turn = {.kind = TENON_TURN_USER, .text = user_turn(arena, request, input)};
    tenon_json params = tenon_request_params_for(arena, request, &entry);
    tenon_conversation conversation = tenon_prepared_conversation(arena, out->prepared, &turn, 1);
    conversation.params = &params;
    conversation.max_output_tokens = request->policy.max_output_tokens;
    status = tenon_arena_check(arena, &cli->err);
    if (status == TENON_OK)
        status = tenon_wire_encode(&out->http, &out->warnings, arena, out->prepared->adapter,
                                   &conversation, &cli->err);
    if (status == TENON_OK)
        status = tenon_request_digest(&out->digest, &out->http, &cli->err);
    /* The request holds the schema a few levels down. */
    tenon_limits limits = {.nesting = 2 * config->limits.nesting + 256};
    return status == TENON_OK
               ? tenon_json_read(&out->body, arena, out->http.body, &limits, &cli->err)
               : status;
}

static tenon_json ledger_rows(tenon_arena *arena, const tenon_compiled *compiled, bool for_people)
{
    tenon_json rows = tenon_json_array();
    for (size_t i = 0; i < compiled->constraint_count; i++) {
        const tenon_constraint *constraint = &compiled->constraints[i];
        tenon_str path =
            for_people && !constraint->path.len ? TENON_STR("(root)") : constraint->path;
        tenon_json row = tenon_json_object();
        tenon_json_set(arena, &row, "path", tenon_json_string(arena, path));
        tenon_json_set(arena, &row, "keyword", tenon_json_literal(constraint->keyword));
        tenon_json_set(arena, &row, "enforced_by",
                       tenon_json_literal(constraint->by_provider ? "provider" : "local"));
        tenon_json_set(arena, &row, "narrowed", tenon_json_boolean(constraint->narrowed));
        tenon_json_set(arena, &row, "note", tenon_json_literal(constraint->note));
        tenon_json_append(arena, &rows, row);
    }
    return rows;
}

static tenon_status print_json(cli_session *cli, const compilation *made)
{
    tenon_arena *arena = &cli->arena;
    const tenon_prepared *prepared = made->prepared;
    const tenon_compiled *compiled = prepared->compiled;
    const struct {
        const char *key;
        tenon_json value;
    } members[] = {
        {"mode", tenon_json_literal(tenon_mode_name(compiled->mode))},
        {"strict", tenon_json_boolean(compiled->strict)},
        {"schema", *compiled->schema},
        {"request", made->body},
        {"request_path", tenon_json_literal(made->http.path)},
        {"constraints", ledger_rows(arena, compiled, false)},
        {"warnings", tenon_notes_to_json(arena, &made->warnings)},
        {"workflow", tenon_json_literal(prepared->contract->name)},
        {"schema_version", tenon_json_literal(prepared->contract->version)},
        {"provider", tenon_json_literal(prepared->model->provider->name)},
        {"model", tenon_json_literal(prepared->model->name)},
        {"dialect", tenon_json_literal(compiled->dialect ? compiled->dialect->name : NULL)},
        {"compiler_version", tenon_json_literal(TENON_COMPILER_VERSION)},
        {"adapter_version", tenon_json_literal(tenon_adapter_version(prepared->adapter))},
        {"contract_sha256", tenon_json_literal(prepared->contract->sha256.hex)},
        {"request_sha256", tenon_json_literal(made->digest.hex)},
    };
    tenon_json out = tenon_json_object();
    for (size_t i = 0; i < TENON_COUNT(members); i++)
        tenon_json_set(arena, &out, members[i].key, members[i].value);
    return cli_print_json_line(arena, &out, &cli->err);
}

static tenon_status print_report(cli_session *cli, const compilation *made)
{
    const tenon_compiled *compiled = made->prepared->compiled;
    tenon_buf body = TENON_BUF_INIT;
    tenon_json_write_pretty(&body, &made->body);
    cli_line(stdout, "POST %s", made->http.path);
    cli_write(stdout, tenon_buf_finish(&body, &cli->arena));
    fputs("\n\n", stdout);

    size_t by_provider = 0;
    bool noted = false;
    for (size_t i = 0; i < compiled->constraint_count; i++) {
        by_provider += compiled->constraints[i].by_provider;
        noted |= compiled->constraints[i].note != NULL;
    }
    tenon_json rows = ledger_rows(&cli->arena, compiled, true);
    tenon_status status = cli_print_table(
        cli, &rows,
        (const char *[]){"path", "keyword", "enforced_by", noted ? "note" : NULL, NULL});
    putchar('\n');
    cli_line(stdout,
             "%s, %s mode%s: the provider enforces %zu of %zu constraints; tenon checks all",
             made->prepared->model->id, tenon_mode_name(compiled->mode),
             compiled->strict ? ", strict" : "", by_provider, compiled->constraint_count);
    fflush(stdout);
    for (size_t i = 0; i < made->warnings.count; i++)
        cli_notice("%s", made->warnings.items[i].message);
    return status;
}

static tenon_status compile_each(cli_session *cli, const tenon_config *config,
                                 const tenon_request *request, const char *input, bool json)
{
    size_t count = tenon_request_model_count(request);
    if (!count && !config->default_model)
        return tenon_fail(&cli->err, TENON_ERR_USAGE, "name a model with --model PROVIDER/MODEL");
    tenon_status status = TENON_OK;
    for (size_t i = 0; status == TENON_OK && (i == 0 || i < count); i++) {
        tenon_model_entry entry = count ? tenon_request_model_at(request, i)
                                        : (tenon_model_entry){.id = config->default_model};
        compilation made;
        status = compile_for(&made, cli, config, request, entry, input);
        if (status == TENON_OK && i > 0 && !json)
            putchar('\n');
        if (status == TENON_OK)
            status = (json ? print_json : print_report)(cli, &made);
    }
    return status;
}

static int run(cli_session *cli)
{
    cli_model_options model_options = {0};
    const char *input = NULL;
    bool json = false;
    const cli_option options[] = {
        {"json", 0, NULL, "print one JSON object a line for each model", .flag = &json},
        {"text", 0, "TEXT", "the input to show in the request", .value = &input},
        {0},
    };
    if (!cli_parse(cli, options, cli_model_option_table(cli, &model_options)))
        return cli->exit_code;
    if (cli->operands.count != 1)
        return cli_usage_error(cli, "name one contract or JSON Schema");

    tenon_config *config = NULL;
    tenon_contract *contract = NULL;
    tenon_request *request = NULL;
    tenon_status status = tenon_config_load(&config, cli->config_path, &cli->err);
    if (status == TENON_OK)
        status =
            tenon_contract_read_file(&contract, cli->operands.items[0],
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
        "Works offline and needs no key. Without --model it takes the contract's models, or\n"
        "TENON_MODEL. It accepts the options of `tenon run` that shape a request.\n",
    .example = "tenon compile triage.yaml --model anthropic/claude-haiku-5-5\n"
               "tenon compile triage.yaml --model ollama/llama3.2 --json | jq .constraints\n",
    .run = run,
};
