/* `tenon eval`, for another command that brings its own contract and labels. */
#ifndef TENON_CLI_EVAL_H
#define TENON_CLI_EVAL_H

#include "cli/cli.h"
#include "json/value.h"

typedef struct cli_eval_file {
    const char *path;
    const char *name; /* shown in its place */
} cli_eval_file;

typedef struct cli_eval_preset {
    cli_eval_file contract;
    cli_eval_file labels; /* unless the user names some */
    tenon_status (*print_text)(cli_session *cli, const tenon_json *report);
} cli_eval_preset;

/** `preset` may be NULL. Gives the exit code. */
int cli_eval_run(cli_session *cli, const cli_eval_preset *preset);

#endif
