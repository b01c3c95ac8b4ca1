/* tenon init: write a starter contract. */
#include <errno.h>
#include <unistd.h>

#include "cli/commands.h"

#include "base/shell.h"

extern const tenon_str tenon_data_starter;

static tenon_status write_new_file(const char *path, tenon_str text, tenon_error *err)
{
    FILE *file = fopen(path, "wx");
    if (!file && errno == EEXIST)
        return tenon_fail(err, TENON_ERR_USAGE,
                          "%s already exists; name a new file, as in `tenon init other.yaml`",
                          path);
    if (!file)
        return tenon_fail(err, TENON_ERR_IO, "cannot create %s: %s", path, strerror(errno));
    bool written = fwrite(text.ptr, 1, text.len, file) == text.len;
    if (fclose(file) == 0 && written)
        return TENON_OK;
    tenon_error_set(err, TENON_ERR_IO, "cannot write %s: %s", path, strerror(errno));
    unlink(path);
    return TENON_ERR_IO;
}

static int run(cli_session *cli)
{
    const cli_option options[] = {{0}};
    if (!cli_parse(cli, options, NULL))
        return cli->exit_code;
    if (cli->operands.count > 1)
        return cli_usage_error(cli, "name one file");
    const char *path = cli->operands.count > 0 ? cli->operands.items[0] : "contract.yaml";
    if (strcmp(path, "-") == 0) {
        cli_write(stdout, tenon_data_starter);
        return CLI_EXIT_OK;
    }
    if (tenon_str_ends_with(tenon_str_of(path), ".json"))
        return cli_usage_error(cli, "the starter is YAML, for its comments; name a .yaml file");
    if (write_new_file(path, tenon_data_starter, &cli->err) != TENON_OK)
        return cli_fail(cli);
    bool plain = path[0] != '-' && tenon_shell_is_plain(path);
    cli_notice("wrote %s; try: tenon run %s --text \"The app crashes when I log in.\"", path,
               plain ? path : "FILE");
    return CLI_EXIT_OK;
}

const cli_command cli_init_command = {
    .name = "init",
    .summary = "Write a starter contract",
    .usage = "[FILE]",
    .details = "It writes contract.yaml unless you name another file. Use - for standard output.\n"
               "An existing file is never overwritten.\n",
    .example = "tenon init feedback.yaml\n",
    .run = run,
};
