/* The commands, in the order of the help. Each NAME is `const cli_command cli_NAME_command` in
 * NAME.c. */
#ifndef TENON_CLI_COMMANDS_H
#define TENON_CLI_COMMANDS_H

#include "cli/cli.h"

/* clang-format off */
#define CLI_COMMANDS(X) \
    /* call models */ \
    X(run) \
    X(batch) \
    X(review) \
    \
    /* serve other programs */ \
    X(serve) \
    X(keys) \
    \
    /* write and check contracts */ \
    X(init) \
    X(validate) \
    X(lint) \
    X(compile) \
    X(diff) \
    \
    /* choose models */ \
    X(test) \
    X(eval) \
    X(matrix) \
    X(report) \
    X(doctor) \
    \
    /* look after the store */ \
    X(ui) \
    X(queue) \
    X(log) \
    X(cache) \
    \
    /* set up a shell */ \
    X(completion) \
    X(manual) \
    \
    /* end */
/* clang-format on */

#define CLI_DECLARE(name) extern const cli_command cli_##name##_command;
CLI_COMMANDS(CLI_DECLARE)

#define CLI_MOTTO "one contract, any model: a valid answer or an honest status"

/** Ends with NULL. */
extern const cli_command *const cli_commands[];

/** Show each command to `describe`, which finds `data` in the session. */
void cli_describe_commands(cli_describer describe, void *data);

#endif
