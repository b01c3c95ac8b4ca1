/* Files and other programs. */
#ifndef TENON_REVIEW_SYSTEM_H
#define TENON_REVIEW_SYSTEM_H

#include "review/text.h"

/** The path "-" is standard input. The bytes are followed by a NUL. */
bool review_read_file(tenon_str *out, review_context *context, const char *path);

/** Fail if the lines of a file end in CR alone, which would make it one long line. */
bool review_check_line_ends(review_context *context, const char *name, tenon_str bytes);

/** Write the whole file or leave it as it was. Its folder is made if that is missing. */
bool review_replace_file(review_context *context, const char *path, tenon_str content);

typedef struct review_program_result {
    int code; /* -1 after a signal */
    tenon_str output;
    const char *error_output;
} review_program_result;

/** Run a program from PATH, without a shell. False if it cannot start or prints too much. */
bool review_run_program(review_program_result *out, review_context *context,
                        const char *const *argv);

/** Give a program `input`, ignore what it prints, and tell whether it succeeded. */
bool review_feed_program(const char *const *argv, const char *input);

/** Whether there is a terminal to ask on: standard input, or in a hook the one that shows stderr.
 */
bool review_can_ask(void);

/** False if there is no terminal. */
bool review_confirm(const char *question);

#endif
