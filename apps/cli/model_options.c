#include "cli/model_options.h"

#include "config/files.h"
#include "request/request.h"
#include "json/document.h"

static size_t count_policy_keys(void)
{
    size_t count = 0;
    while (tenon_policy_key_at(count))
        count++;
    return count;
}

static const char *flag_name(tenon_arena *arena, const char *key)
{
    char *name = tenon_arena_zalloc(arena, strlen(key) + 1);
    for (size_t i = 0; name && key[i]; i++)
        name[i] = (char)(key[i] == '_' ? '-' : key[i]);
    return name;
}

static bool is_recent(const char *key)
{
    static const char *const first_release[] = {
        "mode",           "repair",          "recover",
        "on_failure",     "retries",         "fallback_on",
        "max_calls",      "timeout_seconds", "max_output_tokens",
        "cache_seconds",  "min_pass_rate",   "min_samples",
        "qualified_only", "route",           "review_cost_usd"};
    for (size_t i = 0; i < TENON_COUNT(first_release); i++) {
        if (strcmp(key, first_release[i]) == 0)
            return false;
    }
    return true;
}

cli_option *cli_model_option_table(cli_session *cli, cli_model_options *values)
{
    const cli_option fixed[] = {
        {"model", 'm', "PROVIDER/MODEL",
         "use this model; repeat the option for several, in fallback order",
         .list = &values->models},
        {"base-url", 0, "URL", "reach the model's provider at this URL",
         .value = &values->base_url},
        {"param", 0, "NAME=VALUE", "override one of the contract's params",
         .list = &values->params},
        {"var", 0, "NAME=VALUE", "fill {{vars.NAME}} in the prompt", .list = &values->vars},
        {"context", 0, "FILE", "give rules this JSON or YAML file as `context`",
         .value = &values->context_path},
        {"tenant", 0, "NAME", "use this tenant's cache, queue and log", .value = &values->tenant},
        {"cache", 0, "USE",
         "choose how the cache is used: on, valid (ignore degraded replies), refresh (write but do "
         "not read), off, or only (fail rather than call a model)",
         .value = &values->cache},
    };
    size_t key_count = count_policy_keys();
    cli_option *table =
        tenon_arena_array(&cli->arena, TENON_COUNT(fixed) + key_count + 1, sizeof *table);
    values->policy = tenon_arena_array(&cli->arena, key_count, sizeof *values->policy);
    if (!table || !values->policy)
        return NULL;
    memcpy(table, fixed, sizeof fixed);
    for (size_t i = 0; i < key_count; i++) {
        const tenon_policy_key *key = tenon_policy_key_at(i);
        cli_option *option = &table[TENON_COUNT(fixed) + i];
        *option = (cli_option){.name = flag_name(&cli->arena, key->name),
                               .argument = key->argument,
                               .help = key->help,
                               .recent = is_recent(key->name)};
        *(key->argument ? &option->value : &option->toggle) = &values->policy[i];
    }
    return table;
}

bool cli_sets_policy(const cli_model_options *values, const char *key)
{
    for (size_t i = 0; tenon_policy_key_at(i); i++) {
        if (strcmp(tenon_policy_key_at(i)->name, key) == 0)
            return values->policy[i] != NULL;
    }
    return false;
}

typedef tenon_status (*pair_setter)(tenon_request *, const char *, const char *, tenon_error *);

static tenon_status set_pairs(cli_session *cli, tenon_request *request, const char *option,
                              const cli_list *pairs, pair_setter set)
{
    tenon_status status = TENON_OK;
    for (size_t i = 0; status == TENON_OK && i < pairs->count; i++) {
        const char *name = NULL;
        const char *value = NULL;
        status = cli_pair(&name, &value, cli, option, pairs->items[i]);
        if (status == TENON_OK)
            status = set(request, name, value, &cli->err);
    }
    return status;
}

static tenon_status read_context(cli_session *cli, cli_model_options *values,
                                 const tenon_limits *limits)
{
    tenon_source source = {.name = values->context_path};
    tenon_json *context = tenon_arena_alloc(&cli->arena, sizeof *context);
    if (!context)
        return tenon_fail_nomem(&cli->err);
    tenon_status status = tenon_file_read(&source.text, &cli->arena, source.name,
                                          limits->input_bytes, "input_bytes", &cli->err);
    if (status == TENON_OK)
        status = tenon_document_read(context, &cli->arena, &source, limits, &cli->err);
    if (status == TENON_OK)
        values->context = context;
    return status;
}

static tenon_status apply(tenon_request *request, cli_session *cli, cli_model_options *values)
{
    tenon_status status = TENON_OK;
    const tenon_policy_key *key;
    for (size_t i = 0; status == TENON_OK && (key = tenon_policy_key_at(i)); i++) {
        if (values->policy[i])
            status = tenon_request_set_policy(request, key->name, values->policy[i], &cli->err);
    }
    for (size_t i = 0; status == TENON_OK && i < values->models.count; i++)
        status = tenon_request_add_model(request, values->models.items[i], &cli->err);
    if (status == TENON_OK && values->base_url)
        status = tenon_request_set_base_url(request, values->base_url, &cli->err);
    if (status == TENON_OK)
        status = set_pairs(cli, request, "param", &values->params, tenon_request_set_param);
    if (status == TENON_OK)
        status = set_pairs(cli, request, "var", &values->vars, tenon_request_set_var);
    if (status == TENON_OK && values->tenant)
        status = tenon_request_set_tenant(request, values->tenant, &cli->err);
    if (status == TENON_OK && values->cache)
        status = tenon_request_set_cache(request, values->cache, &cli->err);
    if (status == TENON_OK && values->context_path && !values->context)
        status = read_context(cli, values, &request->contract->schema->limits);
    request->context = values->context;
    request->origin = cli->command->name;
    return status;
}

tenon_status cli_new_request(tenon_request **out, cli_session *cli, cli_model_options *values,
                             const tenon_contract *contract)
{
    tenon_status status = tenon_request_new(out, contract, &cli->err);
    if (status == TENON_OK)
        status = apply(*out, cli, values);
    if (status != TENON_OK) {
        tenon_request_free(*out);
        *out = NULL;
    }
    return status;
}

int cli_exit_code(tenon_outcome outcome)
{
    static const int codes[] = {
        [TENON_OUTCOME_OK] = CLI_EXIT_OK,
        [TENON_OUTCOME_INVALID] = CLI_EXIT_VERDICT,
        [TENON_OUTCOME_REFUSAL] = CLI_EXIT_REFUSAL,
        [TENON_OUTCOME_TRUNCATED] = CLI_EXIT_TRUNCATED,
        [TENON_OUTCOME_PROVIDER_ERROR] = CLI_EXIT_PROVIDER_ERROR,
    };
    return codes[outcome];
}
