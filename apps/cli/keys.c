/* tenon keys: who may call the gateway, and for what. */
#include "base/timestamp.h"
#include "catalog/aliases.h"
#include "cli/commands.h"
#include "cli/store_options.h"
#include "cli/table.h"
#include "net/clock.h"
#include "store/basis.h"
#include "store/spend.h"
#include "store/table.h"
#include "json/writer.h"

enum {
    LONGEST_NAME = 64,
    LONGEST_PERSON = 200,
    FASTEST_RATE = 100000000,
    LARGEST_BUDGET_USD = 100000000,
};

typedef struct keys_command {
    cli_store_options values;
    cli_list contracts;
    cli_list models;
    const char *rate;
    const char *budget_usd;
    const char *per;
    const char *expires;
    const char *name;
    bool monitor;
    bool reviewer;
} keys_command;

static void join_patterns(tenon_arena *arena, tenon_json *row, const char *key)
{
    const tenon_json *patterns = tenon_json_get(row, key);
    if (tenon_json_count(patterns) > 0)
        tenon_json_set(arena, row, key, tenon_json_literal(tenon_names_joined(arena, patterns)));
}

static tenon_status list(cli_session *cli, void *data)
{
    bool has_people = false;
    bool has_limits = false;
    const cli_store_options *values = &((keys_command *)data)->values;
    tenon_api_keys keys;
    tenon_json rows = tenon_json_array();
    tenon_status status =
        tenon_api_keys_read(&keys, &cli->arena, values->store, values->tenant, &cli->err);
    if (status == TENON_OK)
        status = tenon_spend_keys_json(&rows, &cli->arena, values->store, &keys,
                                       tenon_clock_unix_ms(), &cli->err);
    if (status != TENON_OK)
        return status;
    if (values->json)
        return cli_print_json_line(&cli->arena, &rows, &cli->err);
    for (size_t i = 0; i < rows.len; i++) {
        join_patterns(&cli->arena, &rows.items[i], "contracts");
        join_patterns(&cli->arena, &rows.items[i], "models");
        has_limits |= keys.items[i].per || keys.items[i].expires;
        has_people |= keys.items[i].reviewer || keys.items[i].name;
    }
    const char *columns[] = {"id",         "tenant",  "contracts", "models", "rate",
                             "monitor",    "revoked", "reviewer",  "name",   "spent_usd",
                             "budget_usd", "per",     "expires",   NULL};
    const size_t first_person = 7;
    const size_t first_limit = 9;
    if (!has_limits)
        columns[first_limit] = NULL;
    if (!has_people)
        memmove(columns + first_person, columns + first_limit,
                sizeof columns - first_limit * sizeof *columns);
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
    if (command->contracts.count + command->models.count == 0 && !command->monitor &&
        !command->reviewer)
        return tenon_fail(&cli->err, TENON_ERR_USAGE,
                          "say what the key may use: --contract NAME, --model PROVIDER/MODEL, "
                          "--reviewer or --monitor; '*' stands for any");
    if (command->reviewer && (command->models.count > 0 || command->rate || command->budget_usd))
        return tenon_fail(
            &cli->err, TENON_ERR_USAGE,
            "a --reviewer key calls no model, so it takes no --model, --rate or --budget-usd");
    tenon_str name = tenon_str_of(command->name);
    if (command->name && (tenon_str_trim(name).len == 0 || name.len > LONGEST_PERSON ||
                          tenon_str_utf8_prefix(name) < name.len))
        return tenon_fail(&cli->err, TENON_ERR_USAGE,
                          "--name takes from 1 to %d bytes of UTF-8 text", LONGEST_PERSON);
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

static tenon_status read_budget(tenon_api_key *key, cli_session *cli, const keys_command *command)
{
    key->budget_usd = -1;
    key->per = command->per;
    if (!command->budget_usd && !command->per)
        return TENON_OK;
    if (!command->budget_usd || !command->per)
        return tenon_fail(&cli->err, TENON_ERR_USAGE,
                          "a budget needs both --budget-usd N and --per day or --per month");
    if (strcmp(key->per, "day") != 0 && strcmp(key->per, "month") != 0)
        return tenon_fail(&cli->err, TENON_ERR_USAGE, "--per takes day or month, not \"%s\"",
                          key->per);
    tenon_status status = cli_amount(&key->budget_usd, cli, "budget-usd", command->budget_usd);
    if (status == TENON_OK && key->budget_usd > LARGEST_BUDGET_USD)
        return tenon_fail(&cli->err, TENON_ERR_USAGE, "--budget-usd takes at most %d",
                          LARGEST_BUDGET_USD);
    return status;
}

static tenon_status read_expiry(tenon_api_key *key, cli_session *cli, const char *text)
{
    static const int64_t year_10000_ms = 253402300800000;
    if (tenon_store_table_duration_parse(&key->expires, text))
        key->expires += key->time;
    else if (!tenon_timestamp_parse(&key->expires, text))
        return tenon_fail(
            &cli->err, TENON_ERR_USAGE,
            "--expires takes a duration (12h, 30d, 2w), a date (2027-01-31) or a time "
            "(2027-01-31T09:00:00Z), not \"%s\"",
            text);
    if (key->expires <= key->time)
        return tenon_fail(&cli->err, TENON_ERR_USAGE,
                          "--expires %s is not in the future; a date stands for its start in UTC",
                          text);
    if (key->expires >= year_10000_ms)
        return tenon_fail(&cli->err, TENON_ERR_USAGE, "--expires %s is too far off; leave it out",
                          text);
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
                         .contracts = command->reviewer && command->contracts.count == 0
                                          ? "[\"*\"]"
                                          : as_json(&cli->arena, &command->contracts),
                         .models = as_json(&cli->arena, &command->models),
                         .rate = rate,
                         .monitor = command->monitor,
                         .reviewer = command->reviewer,
                         .name = command->name};
    if (status == TENON_OK)
        status = read_budget(&key, cli, command);
    if (status == TENON_OK && command->expires)
        status = read_expiry(&key, cli, command->expires);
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
        {"add", " contract model rate budget-usd per expires monitor reviewer name ", 0, 1, add},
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
        {"budget-usd", 0, "N", "let the key spend N US dollars in each period, over all replicas",
         .value = &command.budget_usd, .recent = true},
        {"per", 0, "PERIOD", "start the budget again each day or month, in UTC",
         .value = &command.per},
        {"expires", 0, "WHEN", "refuse the key from this time on, such as 30d or 2027-01-31",
         .value = &command.expires},
        {"monitor", 0, NULL, "let the key see every tenant's metrics and reports",
         .flag = &command.monitor},
        {"reviewer", 0, NULL, "let the key decide the tenant's cases, and call no model",
         .flag = &command.reviewer, .recent = true},
        {"name", 0, "TEXT", "say who holds the key; the cases that it decides record this",
         .value = &command.name, .recent = true},
        {0},
    };
    return cli_run_action(cli, actions, options, &command.values, &command);
}

const cli_command cli_keys_command = {
    .name = "keys",
    .summary = "Manage the API keys of the gateway's tenants",
    .usage = "[ACTION] [OPTIONS]",
    .details = "Once the store holds a key, `tenon serve` asks every client for one.\n\n"
               "  list        show every key and its spending, without its secret (the default)\n"
               "  add TENANT  make a key and print its secret, which is never shown again\n"
               "  revoke ID   revoke a key; running gateways notice within seconds\n",
    .example = "tenon keys add support --contract support_triage --rate 600\n"
               "tenon keys add research --contract '*' --model 'anthropic/*'\n"
               "tenon keys add support --reviewer --name 'Night shift'\n"
               "tenon keys add trial --contract '*' --budget-usd 5 --per day --expires 30d\n",
    .run = run,
};
