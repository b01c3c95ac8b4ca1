/* tenon keys: who may call the gateway, and for what. */
#include "catalog/aliases.h"
#include "cli/commands.h"
#include "cli/store_options.h"
#include "cli/table.h"
#include "net/clock.h"
#include "store/api_keys.h"
#include "store/basis.h"
#include "json/writer.h"

enum {
    LONGEST_NAME = 64,
    FASTEST_RATE = 100000000,
};

typedef struct keys_command {
    cli_store_options values;
    cli_list contracts;
    cli_list models;
    const char *rate;
    bool monitor;
} keys_command;

static void join_patterns(tenon_arena *arena, tenon_json *row, const char *key)
{
    const tenon_json *patterns = tenon_json_get(row, key);
    if (tenon_json_count(patterns) > 0)
        tenon_json_set(arena, row, key, tenon_json_literal(tenon_names_joined(arena, patterns)));
}

static tenon_status list(cli_session *cli, void *data)
{
    static const char *const columns[] = {"id",   "tenant",  "contracts", "models",
                                          "rate", "monitor", "revoked",   NULL};
    const cli_store_options *values = &((keys_command *)data)->values;
    tenon_api_keys keys;
    tenon_json rows = tenon_json_array();
    tenon_status status =
        tenon_api_keys_read(&keys, &cli->arena, values->store, values->tenant, &cli->err);
    if (status != TENON_OK)
        return status;
    for (size_t i = 0; i < keys.count; i++)
        tenon_json_append(&cli->arena, &rows, tenon_api_key_json(&cli->arena, &keys.items[i]));
    if (values->json)
        return cli_print_json_line(&cli->arena, &rows, &cli->err);
    for (size_t i = 0; i < rows.len; i++) {
        join_patterns(&cli->arena, &rows.items[i], "contracts");
        join_patterns(&cli->arena, &rows.items[i], "models");
    }
    if (rows.len > 0)
        return cli_print_table(cli, &rows, columns);
    cli_notice("no keys were found in %s", tenon_store_name(values->store));
    return TENON_OK;
}

static const char *as_json(tenon_arena *arena, const cli_list *patterns)
{
    tenon_json array = tenon_json_array();
    for (size_t i = 0; i < patterns->count; i++)
        tenon_json_append(arena, &array, tenon_json_literal(patterns->items[i]));
    return tenon_json_dump(arena, &array).ptr;
}

static tenon_status check_grants(cli_session *cli, const keys_command *command)
{
    const char *tenant = command->values.tenant;
    size_t len = tenon_str_of(tenant).len;
    if (len == 0 || len > LONGEST_NAME ||
        strspn(tenant, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._@-") < len)
        return tenon_fail(&cli->err, TENON_ERR_USAGE,
                          "name the tenant, in up to %d ASCII letters, digits and \"._@-\"",
                          LONGEST_NAME);
    if (command->contracts.count + command->models.count == 0 && !command->monitor)
        return tenon_fail(&cli->err, TENON_ERR_USAGE,
                          "say what the key may use: --contract NAME, --model PROVIDER/MODEL or "
                          "--monitor; '*' stands for any");
    for (size_t i = 0; i < command->models.count; i++) {
        if (!strpbrk(command->models.items[i], "/*") &&
            !tenon_catalog_alias(command->values.config->catalog, command->models.items[i]))
            return tenon_fail(&cli->err, TENON_ERR_USAGE,
                              "--model takes PROVIDER/MODEL, such as 'openai/*', not \"%s\"; a "
                              "bare name must be one of the `aliases` in tenon.yaml",
                              command->models.items[i]);
    }
    return TENON_OK;
}

static tenon_status add(cli_session *cli, void *data)
{
    keys_command *command = data;
    long long rate = -1;
    const char *secret = NULL;
    if (cli->operands.count > 0)
        command->values.tenant = cli->operands.items[0];
    tenon_status status = check_grants(cli, command);
    if (status == TENON_OK && command->rate)
        status = cli_integer(&rate, cli, "rate", command->rate, 1, FASTEST_RATE);
    tenon_api_key key = {.time = tenon_clock_unix_ms(),
                         .tenant = command->values.tenant,
                         .contracts = as_json(&cli->arena, &command->contracts),
                         .models = as_json(&cli->arena, &command->models),
                         .rate = rate,
                         .monitor = command->monitor};
    if (status == TENON_OK)
        status = tenon_api_key_issue(&secret, &key, &cli->arena, command->values.store, &cli->err);
    if (status != TENON_OK)
        return status;
    if (command->values.json) {
        tenon_json json = tenon_api_key_json(&cli->arena, &key);
        tenon_json_set(&cli->arena, &json, "key", tenon_json_literal(secret));
        return cli_print_json_line(&cli->arena, &json, &cli->err);
    }
    cli_notice("made key %s for %s; keep it now, as only its hash is stored", key.id, key.tenant);
    puts(secret);
    return TENON_OK;
}

static tenon_status revoke_key(cli_session *cli, void *data)
{
    const cli_store_options *values = &((keys_command *)data)->values;
    tenon_status status = tenon_api_key_revoke(values->store, cli->operands.items[0],
                                               values->tenant, tenon_clock_unix_ms(), &cli->err);
    if (status == TENON_OK)
        puts(values->json ? "{\"revoked\":1}" : "revoked 1 key");
    return status;
}

static int run(cli_session *cli)
{
    static const cli_action actions[] = {
        {"list", " ", 0, 0, list},
        {"add", " contract model rate monitor ", 0, 1, add},
        {"revoke", " ", 1, 1, revoke_key},
        {0},
    };
    keys_command command = {0};
    const cli_option options[] = {
        {"contract", 0, "PATTERN",
         "let the key use this NAME or NAME@VERSION; repeat it for several",
         .list = &command.contracts},
        {"model", 'm', "PATTERN",
         "let the key call this PROVIDER/MODEL or alias directly, without the gate; repeat it for "
         "several",
         .list = &command.models},
        {"rate", 0, "N", "allow the key N requests a minute on each replica (default: no limit)",
         .value = &command.rate},
        {"monitor", 0, NULL, "let the key see every tenant's metrics and reports",
         .flag = &command.monitor},
        {0},
    };
    return cli_run_action(cli, actions, options, &command.values, &command);
}

const cli_command cli_keys_command = {
    .name = "keys",
    .summary = "Manage the API keys of the gateway's tenants",
    .usage = "[ACTION] [OPTIONS]",
    .details = "Once the store holds a key, `tenon serve` asks every client for one.\n\n"
               "  list        show every key, without its secret (the default)\n"
               "  add TENANT  make a key and print its secret, which is never shown again\n"
               "  revoke ID   revoke a key; running gateways notice within seconds\n",
    .example = "tenon keys add support --contract support_triage --rate 600\n"
               "tenon keys add research --contract '*' --model 'anthropic/*'\n",
    .run = run,
};
