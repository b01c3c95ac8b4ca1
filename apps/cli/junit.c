#include "cli/junit.h"

#include "report/markup.h"

void cli_junit_add(cli_junit_suite *to, const char *group, const char *name, const char *element,
                   const char *message)
{
    tenon_markup(&to->body, "    <testcase classname=\"%s.%s\" name=\"%s\">", to->name, group,
                 name);
    if (element)
        tenon_markup(&to->body, "<%s message=\"%s\"/>", element, message);
    else if (*message)
        tenon_markup(&to->body, "<system-out>%s</system-out>", message);
    tenon_markup(&to->body, "</testcase>\n");
    to->tests++;
    to->failures += tenon_str_is(tenon_str_of(element), "failure");
    to->errors += tenon_str_is(tenon_str_of(element), "error");
    to->skipped += tenon_str_is(tenon_str_of(element), "skipped");
}

tenon_status cli_print_junit(cli_session *cli, const tenon_json *list,
                             cli_junit_suite (*suite_of)(tenon_arena *, const tenon_json *item))
{
    tenon_buf out = TENON_BUF_INIT;
    tenon_markup(&out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n");
    for (size_t i = 0; i < list->len; i++) {
        cli_junit_suite suite = suite_of(&cli->arena, &list->items[i]);
        tenon_markup(&out,
                     "  <testsuite name=\"%s\" tests=\"%zu\" failures=\"%zu\" errors=\"%zu\" "
                     "skipped=\"%zu\">\n",
                     suite.name, suite.tests, suite.failures, suite.errors, suite.skipped);
        tenon_buf_add(&out, tenon_buf_finish(&suite.body, &cli->arena));
        tenon_markup(&out, "  </testsuite>\n");
    }
    tenon_markup(&out, "</testsuites>\n");
    fputs(tenon_buf_finish(&out, &cli->arena).ptr, stdout);
    return tenon_arena_check(&cli->arena, &cli->err);
}
