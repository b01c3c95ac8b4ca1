/* tenon completion: scripts for three shells, made from the commands' own tables. */
#include "cli/commands.h"

static bool takes_path(const cli_option *option)
{
    static const char *const paths[] = {"FILE", "DIR", "FOLDER", "PATH", "OUT"};
    for (size_t i = 0; option->argument && i < TENON_COUNT(paths); i++)
        if (strstr(option->argument, paths[i]))
            return true;
    return false;
}

/* For the inside of single quotes, with a backslash before each of `special`. */
static void print_quoted(const char *text, const char *special)
{
    for (; *text; text++) {
        if (strchr(special, *text))
            putchar('\\');
        if (*text == '\'')
            fputs("'\\''", stdout);
        else
            putchar(*text);
    }
}

static void bash_command(const cli_session *cli, const cli_option *options, size_t count)
{
    printf("    %s)\n        verbs='%s'\n        options='", cli->command->name, cli->verbs);
    for (size_t i = 0; i < count; i++) {
        printf(" --%s", options[i].name);
        if (options[i].toggle)
            printf(" --no-%s", options[i].name);
    }
    printf("'\n        not_files='");
    for (size_t i = 0; i < count; i++) {
        if (!options[i].argument || takes_path(&options[i]))
            continue;
        printf(" --%s", options[i].name);
        if (options[i].letter)
            printf(" -%c", options[i].letter);
    }
    puts("' ;;");
}

static void print_bash(void)
{
    puts("_tenon() {\n"
         "    local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD-1]}\n"
         "    local verbs='' options='' not_files='' offer=''\n"
         "    case ${COMP_WORDS[1]} in");
    cli_describe_commands(bash_command, NULL);
    printf("    esac\n"
           "    if [[ $COMP_CWORD == 1 || ${COMP_WORDS[1]} == help ]]; then\n"
           "        offer='--help --version");
    for (const cli_command *const *command = cli_commands; *command; command++)
        printf(" %s", (*command)->name);
    puts("'\n"
         "    elif [[ \"$not_files \" == *\" $before \"* ]]; then\n"
         "        compopt +o default 2>/dev/null\n"
         "    elif [[ $word == -* ]]; then\n"
         "        offer=$options\n"
         "    elif [[ $COMP_CWORD == 2 ]]; then\n"
         "        offer=$verbs\n"
         "    fi\n"
         "    COMPREPLY=($(compgen -W \"$offer\" -- \"$word\"))\n"
         "}\n"
         "complete -o default -F _tenon tenon");
}

static void zsh_option(const cli_option *option, const char *prefix, tenon_str name)
{
    printf(" \\\n        '%s%s%.*s[", option->list ? "*" : "", prefix, TENON_STR_ARG(name));
    print_quoted(option->help, "[]\\");
    putchar(']');
    if (option->argument) {
        putchar(':');
        print_quoted(option->argument, ":\\");
        printf(":%s", takes_path(option) ? "_files" : " ");
    }
    putchar('\'');
}

static void zsh_command(const cli_session *cli, const cli_option *options, size_t count)
{
    printf("    %s) _arguments", cli->command->name);
    for (const cli_option *option = options; option < options + count; option++) {
        zsh_option(option, "--", tenon_str_of(option->name));
        if (option->toggle)
            zsh_option(option, "--no-", tenon_str_of(option->name));
        if (option->letter)
            zsh_option(option, "-", (tenon_str){&option->letter, 1});
    }
    if (*cli->verbs)
        printf(" '1:action:(%s)'", cli->verbs);
    puts(" '*:file:_files' ;;");
}

static void print_zsh(void)
{
    puts("#compdef tenon\n"
         "if ((CURRENT == 2)) || [[ $words[2] == help ]]; then\n"
         "    local -a offer=(");
    for (const cli_command *const *command = cli_commands; *command; command++) {
        printf("        '%s:", (*command)->name);
        print_quoted((*command)->summary, "");
        puts("'");
    }
    puts("    )\n    _describe command offer\n    return\nfi\n"
         "shift words\n((CURRENT--))\ncase $words[1] in");
    cli_describe_commands(zsh_command, NULL);
    puts("esac");
}

static void fish_line(const char *when, const char *what, const char *help)
{
    printf("complete -c tenon -n '%s' %s -d '", when, what);
    print_quoted(help, "\\");
    puts("'");
}

static void fish_command(const cli_session *cli, const cli_option *options, size_t count)
{
    tenon_arena arena = TENON_ARENA_INIT;
    const char *name = cli->command->name;
    const char *when = tenon_arena_printf(&arena, "__tenon_runs %s", name);
    fish_line("__fish_use_subcommand", tenon_arena_printf(&arena, "-f -a %s", name),
              cli->command->summary);
    if (*cli->verbs)
        printf("complete -c tenon -n '%s; and __fish_is_nth_token 2' -f -a '%s'\n", when,
               cli->verbs);
    for (const cli_option *option = options; option < options + count; option++) {
        const char *letter =
            option->letter ? tenon_arena_printf(&arena, " -s %c", option->letter) : "";
        const char *value = takes_path(option) ? " -r" : option->argument ? " -x" : "";
        fish_line(when, tenon_arena_printf(&arena, "-l %s%s%s", option->name, letter, value),
                  option->help);
        if (option->toggle)
            fish_line(when, tenon_arena_printf(&arena, "-l no-%s", option->name), option->help);
    }
    tenon_arena_release(&arena);
}

static void print_fish(void)
{
    puts("function __tenon_runs\n"
         "    set -l words (commandline -opc)\n"
         "    test \"$words[2]\" = $argv[1]\n"
         "end");
    cli_describe_commands(fish_command, NULL);
}

static int run(cli_session *cli)
{
    static const struct {
        const char *name;
        void (*print)(void);
    } shells[] = {{"bash", print_bash}, {"zsh", print_zsh}, {"fish", print_fish}};
    cli->verbs = "bash zsh fish";
    if (!cli_parse(cli, NULL, NULL))
        return cli->exit_code;
    for (size_t i = 0; cli->operands.count == 1 && i < TENON_COUNT(shells); i++) {
        if (strcmp(cli->operands.items[0], shells[i].name) == 0) {
            shells[i].print();
            return CLI_EXIT_OK;
        }
    }
    return cli_usage_error(cli, "name one shell: bash, zsh or fish");
}

const cli_command cli_completion_command = {
    .name = "completion",
    .summary = "Print a shell's completion script",
    .usage = "bash|zsh|fish",
    .details =
        "You need this only if you did not install tenon with the .deb or `cmake --install`.\n",
    .example = "eval \"$(tenon completion bash)\"\n"
               "tenon completion zsh > \"${fpath[1]}/_tenon\"\n"
               "tenon completion fish > ~/.config/fish/completions/tenon.fish\n",
    .run = run,
};
