/* tenon log: the request log, and its pruning. */
#include "store/log.h"

#include "cli/commands.h"
#include "cli/store_options.h"
#include "cli/table.h"

#define DEFAULT_LIMIT "20"

typedef struct log_command {
    cli_store_options values;
    const char *limit;
    tenon_arena *arena;
    tenon_json rows;
} log_command;

static tenon_status print_row(void *data, const tenon_log_row *row, tenon_error *err)
{
    (void)data;
    tenon_arena scratch = TENON_ARENA_INIT;
    tenon_json json = tenon_log_row_json(&scratch, row);
    tenon_status status = cli_print_json_line(&scratch, &json, err);
    tenon_arena_release(&scratch);
    return status;
}

static tenon_status gather_row(void *data, const tenon_log_row *row, tenon_error *err)
{
    log_command *command = data;
    tenon_arena *arena = command->arena;
    tenon_log_row brief = *row;
    brief.attempts = NULL;
    if (row->provider && row->model) /* a request that the gateway rejected has neither */
        brief.model = tenon_arena_printf(arena, "%s/%s", row->provider, row->model);
    brief.status = tenon_arena_printf(arena, "%s%s", row->status, row->cached ? " (cached)" : "");
    tenon_json json = tenon_log_row_json(arena, &brief);
    tenon_json_append(arena, &command->rows, tenon_json_copy(arena, &json));
    return tenon_arena_check(arena, err);
}

static tenon_status list(cli_session *cli, void *data)
{
    static const char *const keys[] = {"time",         "workflow", "model",      "status",
                                       "failure_type", "cost_usd", "latency_ms", NULL};
    log_command *command = data;
    cli_store_options *values = &command->values;
    const char *asked = command->limit ? command->limit : values->json ? NULL : DEFAULT_LIMIT;
    long long limit = 0;
    tenon_status status = asked ? cli_integer(&limit, cli, "limit", asked, 1, INT32_MAX) : TENON_OK;
    values->filter.limit = limit;
    if (status == TENON_OK)
        status = tenon_log_each(values->store, &values->filter,
                                values->json ? print_row : gather_row, command, &cli->err);
    if (status != TENON_OK || values->json)
        return status;
    if (command->rows.len > 0)
        return cli_print_table(cli, &command->rows, keys);
    cli_notice("no requests were found in %s", tenon_store_name(values->store));
    return TENON_OK;
}

static tenon_status prune(cli_session *cli, void *data)
{
    const cli_store_options *values = &((log_command *)data)->values;
    int64_t removed = 0;
    tenon_status status = cli_require_before(cli, values);
    if (status == TENON_OK)
        status = tenon_log_prune(&removed, values->store, &values->filter, &cli->err);
    if (status == TENON_OK)
        cli_print_removed(values, removed, "log row", "log rows");
    return status;
}

static int run(cli_session *cli)
{
    static const cli_action actions[] = {
        {"list", " workflow since before limit ", .run = list},
        {"prune", " workflow before ", .run = prune},
        {0},
    };
    log_command command = {.arena = &cli->arena, .rows = tenon_json_array()};
    const cli_option options[] = {
        {"limit", 'n', "N",
         "list at most N requests (default " DEFAULT_LIMIT ", or all with --json)",
         .value = &command.limit},
        {0},
    };
    return cli_run_action(cli, actions, options, &command.values, &command);
}

const cli_command cli_log_command = {
    .name = "log",
    .summary = "List past requests, or remove old ones",
    .usage = "[list|prune] [OPTIONS]",
    .details = "  list   show the newest requests (the default); --json prints every field\n"
               "  prune  remove the rows that are older than --before\n",
    .example = "tenon log --workflow support_triage --since 12h\n"
               "tenon log prune --before 90d\n",
    .run = run,
};
