#include "cli/cli.h"

#include <errno.h>
#include <getopt.h>
#include <math.h>
#include <stdlib.h>

/* getopt_long() gives an option as its index above one of these. */
enum {
    PLAIN = 0x1000,
    NEGATED = 0x2000,
    HELP_COLUMN = 30,
};

typedef struct option_list {
    cli_option *items;
    size_t count;
    size_t capacity;
} option_list;

int cli_usage_error(const cli_session *cli, const char *format, ...)
{
    tenon_arena arena = TENON_ARENA_INIT;
    va_list args;
    va_start(args, format);
    cli_notice("%s; see `tenon %s --help`", tenon_arena_vprintf(&arena, format, args),
               cli->command->name);
    va_end(args);
    tenon_arena_release(&arena);
    return CLI_EXIT_USAGE;
}

int cli_fail(const cli_session *cli)
{
    cli_notice("%s", cli->err.message);
    return CLI_EXIT_USAGE;
}

tenon_status cli_integer(long long *out, cli_session *cli, const char *option, const char *text,
                         long long min, long long max)
{
    char *end;
    errno = 0;
    *out = strtoll(text, &end, 10);
    if (errno != 0 || end == text || *end != '\0' || *out < min || *out > max)
        return tenon_fail(&cli->err, TENON_ERR_USAGE,
                          "--%s takes a whole number from %lld to %lld, not \"%s\"", option, min,
                          max, text);
    return TENON_OK;
}

tenon_status cli_amount(double *out, cli_session *cli, const char *option, const char *text)
{
    char *end;
    *out = strtod(text + (text[0] == '$'), &end);
    if (*end == '\0' && isfinite(*out) && *out > 0)
        return TENON_OK;
    return tenon_fail(&cli->err, TENON_ERR_USAGE,
                      "--%s takes US dollars above 0, such as 2.50, not \"%s\"", option, text);
}

tenon_status cli_pair(const char **name, const char **value, cli_session *cli, const char *option,
                      const char *text)
{
    const char *equals = strchr(text, '=');
    if (!equals || equals == text)
        return tenon_fail(&cli->err, TENON_ERR_USAGE, "--%s takes NAME=VALUE, not \"%s\"", option,
                          text);
    *name = tenon_arena_copy(&cli->arena, (tenon_str){text, (size_t)(equals - text)}).ptr;
    *value = equals + 1;
    return tenon_arena_check(&cli->arena, &cli->err);
}

static void print_indented(const char *lines)
{
    while (*lines) {
        size_t len = strcspn(lines, "\n");
        printf("  %.*s\n", (int)len, lines);
        lines += len + (lines[len] == '\n');
    }
}

/* Prints `help` from HELP_COLUMN on, breaking it between words. `width` is already on the line. */
static void print_option_help(const char *help, int width)
{
    enum {
        NARROWEST = 60,
        WIDEST = 100
    };
    size_t columns = cli_columns();
    size_t room = (columns < NARROWEST ? NARROWEST
                   : columns > WIDEST  ? WIDEST
                                       : columns) -
                  HELP_COLUMN;
    do {
        size_t len = strlen(help);
        if (len > room) {
            for (len = room; len > 0 && help[len] != ' '; len--)
                continue;
            len = len > 0 ? len : strcspn(help, " ");
        }
        printf("%*s%.*s\n", HELP_COLUMN - width, "", (int)len, help);
        help += len + strspn(help + len, " ");
        width = 0;
    } while (*help);
}

static void print_help(const cli_command *command, const option_list *options)
{
    printf("%s.\n\nUsage: tenon %s %s\n", command->summary, command->name, command->usage);
    if (command->details)
        printf("\n%s", command->details);
    if (strstr(command->usage, "CONTRACT"))
        printf("\nCONTRACT is a file, or MODULE:NAME for a type or a Contract in Python.\n");
    printf("\nOptions:\n");
    for (size_t i = 0; i < options->count; i++) {
        const cli_option *option = &options->items[i];
        int width = option->letter ? printf("  -%c, ", option->letter) : printf("      ");
        width += printf("--%s%s %s", option->toggle ? "[no-]" : "", option->name,
                        option->argument ? option->argument : "");
        if (width >= HELP_COLUMN) {
            putchar('\n');
            width = 0;
        }
        print_option_help(option->help, width);
    }
    printf("\nExample:\n");
    print_indented(command->example);
}

static void gather(option_list *all, tenon_arena *arena, const cli_option *options)
{
    for (; options && options->name; options++) {
        cli_option *slot = TENON_PUSH(arena, all);
        if (slot)
            *slot = *options;
    }
}

static option_list listed_options(tenon_arena *arena, const option_list *all)
{
    option_list listed = {0};
    for (size_t i = 0; i < all->count; i++) {
        cli_option *slot = all->items[i].help ? TENON_PUSH(arena, &listed) : NULL;
        if (slot)
            *slot = all->items[i];
    }
    return listed;
}

void cli_set_help(cli_option *table, const char *names, const char *help)
{
    while (*names) {
        tenon_str name = {names, strcspn(names, " ")};
        for (cli_option *option = table; option && option->name; option++) {
            if (tenon_str_is(name, option->name))
                option->help = help;
        }
        names += name.len + (names[name.len] == ' ');
    }
}

static void push(cli_session *cli, cli_list *list, const char *text)
{
    const char **slot = TENON_PUSH(&cli->arena, list);
    if (slot)
        *slot = text;
}

static const char *toggle_value(const cli_session *cli)
{
    const char *next = optind < cli->argc ? cli->argv[optind] : "";
    if (optarg)
        return optarg;
    return strcmp(next, "true") == 0 || strcmp(next, "false") == 0 ? cli->argv[optind++] : "true";
}

static void store(cli_session *cli, const cli_option *option, bool negated)
{
    if (option->flag)
        *option->flag = true;
    else if (option->value)
        *option->value = optarg;
    else if (option->list)
        push(cli, option->list, optarg);
    else if (option->toggle)
        *option->toggle = negated ? "false" : toggle_value(cli);
}

static int refuse_option(const cli_session *cli, const option_list *options, bool lacks_value)
{
    const char *typed = cli->argv[optind - 1];
    if (lacks_value)
        return cli_usage_error(cli, "%s needs a value", typed);
    if (optopt > 0 && optopt < PLAIN)
        return cli_usage_error(cli, "unknown option -%c", optopt);
    /* Without its value, which could be a key. */
    tenon_str name = {typed, strcspn(typed, "=")};
    if (optopt >= PLAIN)
        return cli_usage_error(cli, "%.*s takes no value", TENON_STR_ARG(name));
    tenon_suggestion suggestion = {.typed = tenon_str_skip(name, strspn(typed, "-"))};
    for (size_t i = 0; i < options->count; i++) {
        if (options->items[i].help)
            tenon_suggestion_offer(&suggestion, options->items[i].name);
    }
    if (suggestion.best)
        return cli_usage_error(cli, "unknown option %.*s (did you mean --%s?)", TENON_STR_ARG(name),
                               suggestion.best);
    return cli_usage_error(cli, "unknown option %.*s", TENON_STR_ARG(name));
}

static void describe_for_getopt(struct option *longs, char *letters, tenon_arena *arena,
                                const option_list *options)
{
    *letters++ = '-'; /* operands come in order, even under POSIXLY_CORRECT */
    *letters++ = ':';
    for (size_t i = 0; i < options->count; i++) {
        const cli_option *option = &options->items[i];
        int takes = option->flag ? no_argument : required_argument;
        if (option->toggle) {
            takes = optional_argument;
            *longs++ = (struct option){tenon_arena_printf(arena, "no-%s", option->name),
                                       no_argument, NULL, NEGATED + (int)i};
        }
        *longs++ = (struct option){option->name, takes, NULL, PLAIN + (int)i};
        if (option->letter)
            *letters++ = option->letter;
        if (option->letter && takes == required_argument)
            *letters++ = ':';
    }
}

/* If one older option fits the ambiguous word just read, spell it out and have it read again. */
static bool expand_older_option(cli_session *cli, const option_list *options,
                                const struct option *longs)
{
    const char *typed = cli->argv[optind - 1];
    if (optopt != 0 || strncmp(typed, "--", 2) != 0)
        return false;
    size_t len = strcspn(typed += 2, "=");
    const char *name = NULL;
    size_t count = 0;
    for (; longs->name; longs++) {
        if (strncmp(longs->name, typed, len) == 0 && !options->items[longs->val % PLAIN].recent) {
            name = longs->name;
            count++;
        }
    }
    if (count == 1)
        cli->argv[--optind] = (char *)tenon_arena_printf(&cli->arena, "--%s%s", name, typed + len);
    return count == 1;
}

static bool read_arguments(cli_session *cli, const option_list *options, const struct option *longs,
                           const char *letters)
{
    int code;
    while ((code = getopt_long(cli->argc, cli->argv, letters, longs, NULL)) != -1) {
        if (code == '?' && expand_older_option(cli, options, longs))
            continue;
        if (code == '?' || code == ':') {
            cli->exit_code = refuse_option(cli, options, code == ':');
            return false;
        }
        if (code == 1)
            push(cli, &cli->operands, optarg);
        for (size_t i = 0; i < options->count; i++) {
            if (code == options->items[i].letter || code == PLAIN + (int)i ||
                code == NEGATED + (int)i)
                store(cli, &options->items[i], code >= NEGATED);
        }
    }
    for (; optind < cli->argc; optind++)
        push(cli, &cli->operands, cli->argv[optind]);
    return true;
}

bool cli_parse(cli_session *cli, const cli_option *options, const cli_option *more)
{
    bool help = false;
    const cli_option common[] = {
        {"config", 0, "FILE", "read this configuration file", .value = &cli->config_path},
        {"help", 'h', NULL, "show this help", .flag = &help},
        {0},
    };
    option_list all = {0};
    gather(&all, &cli->arena, options);
    gather(&all, &cli->arena, more);
    gather(&all, &cli->arena, common);
    option_list listed = listed_options(&cli->arena, &all);
    if (cli->describe) {
        cli->describe(cli, listed.items, listed.count);
        return false;
    }
    struct option *longs = tenon_arena_array(&cli->arena, 2 * all.count + 1, sizeof *longs);
    char *letters = tenon_arena_zalloc(&cli->arena, 2 * all.count + 3);
    if (longs && letters) {
        describe_for_getopt(longs, letters, &cli->arena, &all);
        if (!read_arguments(cli, &all, longs, letters))
            return false;
    }
    if (tenon_arena_check(&cli->arena, &cli->err) != TENON_OK) {
        cli->exit_code = cli_fail(cli);
        return false;
    }
    if (help)
        print_help(cli->command, &listed);
    return !help;
}
