/* Reports on standard output: a table for people, or JSON. */
#ifndef TENON_CLI_TABLE_H
#define TENON_CLI_TABLE_H

#include "cli/cli.h"
#include "json/value.h"

/** Print the array of objects `rows`, with a column for each of the NULL-terminated `keys`. Numbers
 * are set to the right, as is a column whose key is written after a ">". Null is shown as "-".
 * The cells that do not fit the terminal go below their row, each after its heading. */
tenon_status cli_print_table(cli_session *cli, const tenon_json *rows, const char *const *keys);

/** Print `value` on one line. It fails if `arena`, which built it, has. */
tenon_status cli_print_json_line(tenon_arena *arena, const tenon_json *value, tenon_error *err);

#endif
