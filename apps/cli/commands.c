#include "cli/commands.h"

#define CLI_ADDRESS(name) &cli_##name##_command,
const cli_command *const cli_commands[] = {CLI_COMMANDS(CLI_ADDRESS) NULL};

void cli_describe_commands(cli_describer describe, void *data)
{
    for (const cli_command *const *command = cli_commands; *command; command++) {
        char *argv[] = {(char *)(*command)->name, NULL};
        cli_session cli = {.command = *command,
                           .argc = 1,
                           .argv = argv,
                           .verbs = "",
                           .describe = describe,
                           .describe_data = data};
        (*command)->run(&cli);
        tenon_arena_release(&cli.arena);
    }
}
