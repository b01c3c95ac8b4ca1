/* tenon manual: man pages, made from the commands' own tables. */
#include <errno.h>

#include "cli/commands.h"

static void write_text(FILE *page, const char *text)
{
    for (const char *at = text; *at; at++) {
        if (at == text || at[-1] == '\n')
            fputs("\\&", page); /* so that roff does not read a leading dot as a command */
        const char *escape = *at == '\\'   ? "\\e"
                             : *at == '-'  ? "\\-"
                             : *at == '\'' ? "\\(aq"
                             : *at == '`'  ? "\\(ga"
                             : *at == '~'  ? "\\(ti"
                                           : NULL;
        if (escape)
            fputs(escape, page);
        else
            fputc(*at, page);
    }
}

static void write_verbatim(FILE *page, const char *heading, const char *lines)
{
    fprintf(page, ".SH %s\n.nf\n", heading);
    write_text(page, lines);
    fputs(".fi\n", page);
}

static void fail_to_write(cli_session *writer, const char *title)
{
    tenon_error_set(&writer->err, TENON_ERR_IO, "cannot write %s/%s.1: %s",
                    writer->operands.items[0], title, strerror(errno));
}

static FILE *open_page(cli_session *writer, const char *title, const char *summary)
{
    const char *folder = writer->operands.items[0];
    FILE *page = fopen(tenon_arena_printf(&writer->arena, "%s/%s.1", folder, title), "w");
    if (!page) {
        fail_to_write(writer, title);
        return NULL;
    }
    fprintf(page, ".TH %s 1 \"\" \"tenon " TENON_VERSION "\"\n.nh\n.ad l\n.SH NAME\n%s \\- ", title,
            title);
    write_text(page, summary);
    fputs("\n.SH SYNOPSIS\n", page);
    return page;
}

static void close_page(cli_session *writer, FILE *page, const char *title)
{
    bool failed = ferror(page);
    if (fclose(page) != 0 || failed)
        fail_to_write(writer, title);
}

static void write_option(FILE *page, const cli_option *option)
{
    fputs(".TP\n\\fB", page);
    if (option->letter)
        fprintf(page, "\\-%c, ", option->letter);
    fputs(option->toggle ? "\\-\\-[no\\-]" : "\\-\\-", page);
    write_text(page, option->name);
    fputs("\\fR \\fI", page);
    write_text(page, option->argument ? option->argument : "");
    fputs("\\fR\n", page);
    write_text(page, option->help);
    fputc('\n', page);
}

static void write_command(const cli_session *cli, const cli_option *options, size_t count)
{
    cli_session *writer = cli->describe_data;
    const cli_command *command = cli->command;
    const char *title = tenon_arena_printf(&writer->arena, "tenon-%s", command->name);
    FILE *page = open_page(writer, title, command->summary);
    if (!page)
        return;
    fprintf(page, ".B tenon %s\n", command->name);
    write_text(page, command->usage);
    fputc('\n', page);
    if (command->details)
        write_verbatim(page, "DESCRIPTION", command->details);
    fputs(".SH OPTIONS\n", page);
    for (size_t i = 0; i < count; i++)
        write_option(page, &options[i]);
    write_verbatim(page, "EXAMPLES", command->example);
    fputs(".SH SEE ALSO\n.BR tenon (1)\n", page);
    close_page(writer, page, title);
}

static void write_overview(cli_session *writer)
{
    FILE *page = open_page(writer, "tenon", CLI_MOTTO);
    if (!page)
        return;
    fputs(".B tenon\nCOMMAND [OPTIONS]\n.SH COMMANDS\n", page);
    for (const cli_command *const *command = cli_commands; *command; command++) {
        fprintf(page, ".TP\n.BR tenon\\-%s (1)\n", (*command)->name);
        write_text(page, (*command)->summary);
        fputc('\n', page);
    }
    write_verbatim(page, "EXIT STATUS",
                   "0  ok\n"
                   "1  a negative verdict: an invalid answer, lint errors, failed tests\n"
                   "2  bad usage, contract, input or configuration\n"
                   "3  refusal\n4  truncated\n5  provider_error\n");
    fputs(".SH SEE ALSO\nThe whole manual is installed in share/doc/tenon.\n", page);
    close_page(writer, page, "tenon");
}

static int run(cli_session *cli)
{
    if (!cli_parse(cli, NULL, NULL))
        return cli->exit_code;
    if (cli->operands.count != 1 || !*cli->operands.items[0])
        return cli_usage_error(cli, "name one folder");
    cli_describe_commands(write_command, cli);
    write_overview(cli);
    return cli->err.status == TENON_OK ? CLI_EXIT_OK : cli_fail(cli);
}

const cli_command cli_manual_command = {
    .name = "manual",
    .summary = "Write the man pages into a folder",
    .usage = "FOLDER",
    .details =
        "You need this only if you did not install tenon with the .deb or `cmake --install`.\n",
    .example = "mkdir -p ~/.local/share/man/man1\n"
               "tenon manual ~/.local/share/man/man1\n",
    .run = run,
};
