/* Output for people. Text from users, files and models stays text: control characters, direction
 * overrides and bytes that are not UTF-8 are shown as escapes. */
#ifndef TENON_CLI_TERMINAL_H
#define TENON_CLI_TERMINAL_H

#include <stdio.h>

#include "base/str.h"

/** Write text of several lines, keeping its newlines and tabs. */
void cli_write(FILE *stream, tenon_str text);

/** Print exactly one line, adding its newline. */
void cli_line(FILE *stream, const char *format, ...) TENON_PRINTF(2, 3);

/** Print a sentence on stdout. If it is wider than the terminal, it is broken between words. */
void cli_paragraph(const char *format, ...) TENON_PRINTF(1, 2);

/** The width of stdout: COLUMNS, else the terminal's. It is SIZE_MAX for a file or a pipe. */
size_t cli_columns(void);

/** One line on stderr, after "tenon: ". */
void cli_notice(const char *format, ...) TENON_PRINTF(1, 2);

/** The same as a callback, for tenon_client_on_notice(). */
void cli_tell(void *unused, const char *message);

/** Whether `stream` is a terminal that can redraw a line. */
bool cli_is_interactive(FILE *stream);

/** How many columns `text` takes on a line that cli_line() prints. */
size_t cli_width(tenon_str text);

#endif
