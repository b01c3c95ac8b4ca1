/* What every command shares: its description, its options and its exit codes. */
#ifndef TENON_CLI_CLI_H
#define TENON_CLI_CLI_H

#include "base/arena.h"
#include "cli/terminal.h"

enum {
    CLI_EXIT_OK = 0,
    CLI_EXIT_VERDICT = 1, /* the command ran, and its verdict is negative */
    CLI_EXIT_USAGE = 2,   /* bad usage, contract, input or configuration */
    CLI_EXIT_REFUSAL = 3,
    CLI_EXIT_TRUNCATED = 4,
    CLI_EXIT_PROVIDER_ERROR = 5,
    CLI_EXIT_SIGNAL = 128, /* plus the number of the signal that stopped it */
};

typedef struct cli_list {
    const char **items;
    size_t count;
    size_t capacity;
} cli_list;

typedef struct cli_session cli_session;
struct cli_option;

/** Receives a command and its options, to write man pages and completions from. */
typedef void (*cli_describer)(const cli_session *cli, const struct cli_option *options,
                              size_t count);

typedef struct cli_command {
    const char *name;
    const char *summary; /* one line, with no full stop */
    const char *usage;   /* what follows the name */
    const char *details; /* lines that each end in a newline, or NULL */
    const char *example; /* likewise, and never NULL */
    int (*run)(cli_session *cli);
} cli_command;

/** One run of a command. main() releases the arena. */
struct cli_session {
    const cli_command *command;
    int argc;
    char **argv;
    tenon_arena arena;
    tenon_error err;
    cli_list operands;
    const char *config_path; /* --config, which every command takes */
    int exit_code;           /* set when cli_parse() gives false */
    const char *verbs;      /* what the first operand may be, with spaces between; for `describe` */
    cli_describer describe; /* if set, cli_parse() calls it and parses nothing */
    void *describe_data;
};

/** Exactly one of the four targets is set. A list of options ends with a NULL name. */
typedef struct cli_option {
    const char *name;
    char letter;
    const char *argument; /* its name in the help; NULL for `flag` and `toggle` */
    const char *help;     /* NULL keeps it out of the help, the man page and the completions */
    bool *flag;
    const char **value;
    cli_list *list;      /* repeatable */
    const char **toggle; /* "true" for --name, "false" for --no-name, or the value given */
    /* Added after the first release, so an abbreviation that fits an older option means that. */
    bool recent;
} cli_option;

/** Parse the arguments against `options` and `more`, which may be NULL. False when the command
 * must return cli->exit_code at once: after --help, or after a message about bad usage. */
bool cli_parse(cli_session *cli, const cli_option *options, const cli_option *more);

/** Give options of a shared `table`, which may be NULL, the help that is true of one command.
 * `names` has spaces between them. A NULL `help` is for those that it refuses or has no use for. */
void cli_set_help(cli_option *table, const char *names, const char *help);

/** Say what is wrong and point to --help. Gives CLI_EXIT_USAGE. */
int cli_usage_error(const cli_session *cli, const char *format, ...) TENON_PRINTF(2, 3);

/** Print cli->err. Gives CLI_EXIT_USAGE. */
int cli_fail(const cli_session *cli);

/** Read the value of `option` as a whole number within bounds; else fail into cli->err. */
tenon_status cli_integer(long long *out, cli_session *cli, const char *option, const char *text,
                         long long min, long long max);

/** The same for an amount above 0, which may have a dollar sign. */
tenon_status cli_amount(double *out, cli_session *cli, const char *option, const char *text);

/** Split NAME=VALUE at the first "="; else fail into cli->err. */
tenon_status cli_pair(const char **name, const char **value, cli_session *cli, const char *option,
                      const char *text);

#endif
