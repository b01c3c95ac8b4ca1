/* What the commands that look after the store share. */
#ifndef TENON_CLI_STORE_OPTIONS_H
#define TENON_CLI_STORE_OPTIONS_H

#include "cli/cli.h"
#include "config/config.h"
#include "store/store.h"

/** Load the configuration and open its store, for as long as the session. `config` may be NULL. */
tenon_status cli_open_store(tenon_store **out, const tenon_config **config, cli_session *cli);

/** Read the value of `option` as Unix milliseconds. It may be an age such as 90m, 12h, 30d or 2w, a
 * date, or an RFC 3339 time. A time without an offset is UTC. */
tenon_status cli_time(int64_t *out, cli_session *cli, const char *option, const char *text);

typedef struct cli_store_options {
    const char *workflow;
    const char *tenant;
    const char *since;
    const char *before;
    bool json;

    /* Set by cli_run_action(). */
    tenon_store_filter filter;
    tenon_store *store;
    const tenon_config *config;
} cli_store_options;

/** One verb of a command. A list of them ends with a NULL name, and the first is the default. */
typedef struct cli_action {
    const char *name;
    /* The options that it takes beside --json and --tenant, each with a space on either side. */
    const char *options;
    size_t least_operands; /* after the verb */
    size_t most_operands;
    /* A failure is printed, and gives CLI_EXIT_USAGE. Success gives cli->exit_code. */
    tenon_status (*run)(cli_session *cli, void *data);
} cli_action;

/** Parse `options` and those of `values`, open the store, and run the action that is named. */
int cli_run_action(cli_session *cli, const cli_action *actions, const cli_option *options,
                   cli_store_options *values, void *data);

/** Fail unless --before was given, so that a bare `prune` never empties a table. */
tenon_status cli_require_before(cli_session *cli, const cli_store_options *values);

/** Say how many rows a pruning removed, as in "removed 2 cache entries". */
void cli_print_removed(const cli_store_options *values, int64_t count, const char *one,
                       const char *many);

#endif
