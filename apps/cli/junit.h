/* Results as JUnit XML, which CI systems show. */
#ifndef TENON_CLI_JUNIT_H
#define TENON_CLI_JUNIT_H

#include "base/buf.h"
#include "cli/cli.h"
#include "json/value.h"

/** The caller sets the first two members. */
typedef struct cli_junit_suite {
    tenon_buf body;
    const char *name;
    size_t tests;
    size_t failures;
    size_t errors;
    size_t skipped;
} cli_junit_suite;

/** `element` is "failure", "error" or "skipped", or NULL for a test case that passed. */
void cli_junit_add(cli_junit_suite *to, const char *group, const char *name, const char *element,
                   const char *message);

/** Print one suite for each item of `list`. */
tenon_status cli_print_junit(cli_session *cli, const tenon_json *list,
                             cli_junit_suite (*suite_of)(tenon_arena *, const tenon_json *item));

#endif
