#include <errno.h>

#include "cli/commands.h"

static void print_overview(FILE *stream)
{
    fprintf(stream, "tenon: " CLI_MOTTO ".\n\n"
                    "Usage: tenon COMMAND [OPTIONS]\n\nCommands:\n");
    for (const cli_command *const *command = cli_commands; *command; command++)
        fprintf(stream, "  %-10s %s\n", (*command)->name, (*command)->summary);
    fprintf(stream, "\n`tenon COMMAND --help` says more, and `tenon --version` gives the version.\n"
                    "\nExample:\n  tenon init feedback.yaml\n"
                    "  tenon run feedback.yaml --text \"The app crashes when I log in.\"\n");
}

static int run_command(int argc, char **argv)
{
    tenon_suggestion suggestion = {.typed = tenon_str_of(argv[0])};
    for (const cli_command *const *command = cli_commands; *command; command++) {
        if (strcmp((*command)->name, argv[0]) == 0) {
            cli_session cli = {.command = *command, .argc = argc, .argv = argv};
            int code = (*command)->run(&cli);
            tenon_arena_release(&cli.arena);
            return code;
        }
        tenon_suggestion_offer(&suggestion, (*command)->name);
    }
    if (argv[0][0] == '-')
        cli_notice("the command comes first, then its options; see `tenon --help`");
    else if (suggestion.best)
        cli_notice("unknown command \"%s\"; did you mean `tenon %s`?", argv[0], suggestion.best);
    else
        cli_notice("unknown command \"%s\"; see `tenon --help`", argv[0]);
    return CLI_EXIT_USAGE;
}

static int dispatch(int argc, char **argv)
{
    if (argc < 2) {
        print_overview(stderr);
        return CLI_EXIT_USAGE;
    }
    tenon_str first = tenon_str_of(argv[1]);
    if (tenon_str_is(first, "--version")) {
        puts("tenon " TENON_VERSION);
        return CLI_EXIT_OK;
    }
    if (!tenon_str_is(first, "help") && !tenon_str_is(first, "--help") &&
        !tenon_str_is(first, "-h"))
        return run_command(argc - 1, argv + 1);
    if (argc > 2)
        return run_command(2, (char *[]){argv[2], (char[]){"--help"}, NULL});
    print_overview(stdout);
    return CLI_EXIT_OK;
}

int main(int argc, char **argv)
{
    int code = dispatch(argc, argv);
    /* An answer that was lost on a full disk must not look like success. */
    if (fflush(stdout) != 0 || ferror(stdout)) {
        cli_notice("cannot write to standard output: %s", strerror(errno));
        return CLI_EXIT_USAGE;
    }
    return code;
}
