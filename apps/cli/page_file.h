/* The file that --html names. */
#ifndef TENON_CLI_PAGE_FILE_H
#define TENON_CLI_PAGE_FILE_H

#include "cli/cli.h"

/** False, after a message about bad usage, if a page must not be written to `path`, which may be
 * NULL. `prints_data` is whether standard output is taken. */
bool cli_check_page_path(const cli_session *cli, const char *path, bool prints_data);

/** The path "-" is standard output. */
tenon_status cli_write_page(cli_session *cli, const char *path, tenon_str text);

#endif
