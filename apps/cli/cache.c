/* tenon cache: what is cached, and its removal. */
#include "store/cache.h"

#include "cli/commands.h"
#include "cli/store_options.h"
#include "cli/table.h"
#include "net/clock.h"

static tenon_status stats(cli_session *cli, void *data)
{
    static const char *const keys[] = {"workflow", "entries", "expired", "degraded", "bytes", NULL};
    const cli_store_options *values = data;
    tenon_json rows;
    tenon_status status = tenon_cache_stats(&rows, &cli->arena, values->store, &values->filter,
                                            tenon_clock_unix_ms(), &cli->err);
    if (status != TENON_OK)
        return status;
    if (values->json)
        return cli_print_json_line(&cli->arena, &rows, &cli->err);
    if (rows.len > 0)
        return cli_print_table(cli, &rows, keys);
    cli_notice("nothing is cached; a contract's `cache_seconds` turns the cache on");
    return TENON_OK;
}

static tenon_status remove_entries(cli_session *cli, const cli_store_options *values,
                                   int64_t expired_by)
{
    int64_t removed;
    tenon_status status =
        tenon_cache_prune(&removed, values->store, &values->filter, expired_by, &cli->err);
    if (status == TENON_OK)
        cli_print_removed(values, removed, "cache entry", "cache entries");
    return status;
}

static tenon_status prune(cli_session *cli, void *data)
{
    const cli_store_options *values = data;
    return remove_entries(cli, values, values->before ? INT64_MAX : tenon_clock_unix_ms());
}

static tenon_status clear(cli_session *cli, void *values)
{
    return remove_entries(cli, values, INT64_MAX);
}

static int run(cli_session *cli)
{
    static const cli_action actions[] = {
        {"stats", " workflow since before ", .run = stats},
        {"prune", " workflow before ", .run = prune},
        {"clear", " workflow since before ", .run = clear},
        {0},
    };
    cli_store_options values = {0};
    return cli_run_action(cli, actions, NULL, &values, &values);
}

const cli_command cli_cache_command = {
    .name = "cache",
    .summary = "Show what is cached, or remove it",
    .usage = "[stats|prune|clear] [OPTIONS]",
    .details = "  stats  show the entries and bytes of each workflow (the default)\n"
               "  prune  remove the expired entries or, with --before, all older ones\n"
               "  clear  remove every entry\n",
    .example = "tenon cache prune\n"
               "tenon cache clear --workflow support_triage\n",
    .run = run,
};
