#include "cli/store_options.h"

#include <inttypes.h>

#include "store/table.h"

static void free_config(void *config)
{
    tenon_config_free(config);
}

static void close_store(void *store)
{
    tenon_store_close(store);
}

tenon_status cli_open_store(tenon_store **out, const tenon_config **config, cli_session *cli)
{
    tenon_config *loaded;
    tenon_status status = tenon_config_load(&loaded, cli->config_path, &cli->err);
    if (status != TENON_OK)
        return status;
    if (!tenon_arena_defer(&cli->arena, free_config, loaded))
        return tenon_fail_nomem(&cli->err);
    if (config)
        *config = loaded;
    status = tenon_store_open(out, &(tenon_store_options){loaded->store, loaded->store_wait_ms},
                              &cli->err);
    if (status == TENON_OK && !tenon_arena_defer(&cli->arena, close_store, *out))
        return tenon_fail_nomem(&cli->err);
    return status;
}

tenon_status cli_time(int64_t *out, cli_session *cli, const char *option, const char *text)
{
    if (tenon_store_table_bound_parse(out, text))
        return TENON_OK;
    return tenon_fail(&cli->err, TENON_ERR_USAGE, "--%s takes " TENON_BOUND_FORMS ", not \"%s\"",
                      option, text);
}

static tenon_status prepare(cli_session *cli, cli_store_options *values)
{
    tenon_store_filter *filter = &values->filter;
    tenon_status status = TENON_OK;
    *filter = (tenon_store_filter){.tenant = values->tenant, .workflow = values->workflow};
    if (values->since)
        status = cli_time(&filter->since_ms, cli, "since", values->since);
    if (status == TENON_OK && values->before)
        status = cli_time(&filter->before_ms, cli, "before", values->before);
    return status == TENON_OK ? cli_open_store(&values->store, &values->config, cli) : status;
}

static bool takes(cli_session *cli, const cli_action *action, const cli_option *option)
{
    const char *word = tenon_arena_printf(&cli->arena, " %s ", option->name);
    return strstr(action->options, word) || strstr(" json tenant ", word);
}

static void unlist_unused(cli_session *cli, const cli_action *actions, cli_option *options)
{
    for (cli_option *option = options; option->name; option++) {
        const cli_action *action = actions;
        while (action->name && !takes(cli, action, option))
            action++;
        if (!action->name)
            option->help = NULL;
    }
}

/* An option that is ignored could make a pruning take more than was meant. */
static const char *stray_option(cli_session *cli, const cli_action *action,
                                const cli_option *options)
{
    for (const cli_option *option = options; option && option->name; option++) {
        bool given = (option->flag && *option->flag) || (option->value && *option->value) ||
                     (option->list && option->list->count > 0);
        if (given && !takes(cli, action, option))
            return option->name;
    }
    return NULL;
}

int cli_run_action(cli_session *cli, const cli_action *actions, const cli_option *options,
                   cli_store_options *values, void *data)
{
    cli_option shared[] = {
        {"workflow", 'w', "NAME", "include only this workflow", .value = &values->workflow},
        {"tenant", 0, "NAME", "include only this tenant", .value = &values->tenant},
        {"since", 0, "WHEN", "include only rows from this time on, such as 12h, 30d or 2026-01-31",
         .value = &values->since},
        {"before", 0, "WHEN", "include only rows older than this", .value = &values->before},
        {"json", 0, NULL, "print JSON", .flag = &values->json},
        {0},
    };
    unlist_unused(cli, actions, shared);
    cli->verbs = actions->name;
    for (const cli_action *other = actions + 1; other->name; other++)
        cli->verbs = tenon_arena_printf(&cli->arena, "%s %s", cli->verbs, other->name);
    if (!cli_parse(cli, options, shared))
        return cli->exit_code;
    const cli_action *action = actions;
    if (cli->operands.count > 0) {
        const char *verb = *cli->operands.items++;
        cli->operands.count--;
        while (action->name && strcmp(action->name, verb) != 0)
            action++;
        if (!action->name)
            return cli_usage_error(cli, "unknown action \"%s\"", verb);
    }
    if (cli->operands.count < action->least_operands)
        return cli_usage_error(cli, "%s needs an ID", action->name);
    if (cli->operands.count > action->most_operands)
        return cli_usage_error(cli, "%s does not take \"%s\"", action->name,
                               cli->operands.items[action->most_operands]);
    const char *stray = stray_option(cli, action, options);
    if (stray || (stray = stray_option(cli, action, shared)))
        return cli_usage_error(cli, "%s does not take --%s", action->name, stray);
    tenon_status status = prepare(cli, values);
    if (status == TENON_OK)
        status = action->run(cli, data);
    return status == TENON_OK ? cli->exit_code : cli_fail(cli);
}

tenon_status cli_require_before(cli_session *cli, const cli_store_options *values)
{
    if (values->before)
        return TENON_OK;
    return tenon_fail(&cli->err, TENON_ERR_USAGE,
                      "say how old, as in `tenon %s prune --before 30d`", cli->command->name);
}

void cli_print_removed(const cli_store_options *values, int64_t count, const char *one,
                       const char *many)
{
    if (values->json)
        printf("{\"removed\":%" PRId64 "}\n", count);
    else
        printf("removed %" PRId64 " %s\n", count, count == 1 ? one : many);
}
