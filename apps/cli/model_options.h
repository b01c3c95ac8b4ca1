/* The options of every command that calls a model. */
#ifndef TENON_CLI_MODEL_OPTIONS_H
#define TENON_CLI_MODEL_OPTIONS_H

#include <tenon/tenon.h>

#include "cli/cli.h"

typedef struct cli_model_options {
    cli_list models;
    const char *base_url;
    cli_list params;
    cli_list vars;
    const char *context_path;
    const char *tenant;
    const char *cache;
    const char **policy; /* the text given for each policy key, or NULL */
    const struct tenon_json *context;
} cli_model_options;

/** The table that fills `values`, as the `more` of cli_parse(). NULL when memory has run out. */
cli_option *cli_model_option_table(cli_session *cli, cli_model_options *values);

/** Whether the user gave the flag of that policy key. */
bool cli_sets_policy(const cli_model_options *values, const char *key);

/** Make a request with those options; else fail into cli->err. The request borrows the context,
 * which is read once and lives in the session. */
tenon_status cli_new_request(tenon_request **out, cli_session *cli, cli_model_options *values,
                             const tenon_contract *contract);

/** The exit code of an outcome. */
int cli_exit_code(tenon_outcome outcome);

#endif
