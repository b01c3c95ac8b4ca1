/* tenon report: compare models on real traffic. */
#include "report/report.h"

#include "cli/commands.h"
#include "cli/matrix_table.h"
#include "cli/page_file.h"
#include "cli/store_options.h"
#include "cli/table.h"
#include "net/clock.h"
#include "report/figures.h"
#include "report/users.h"
#include "report/wording.h"
#include "json/builder.h"

enum {
    MOST_COLUMNS = 16,
    FIELDS_SHOWN = 5,
};

typedef struct figure_table {
    const char *heading; /* of the models' names */
    const tenon_report_column *columns;
    const tenon_json *rows;
    const tenon_json *last; /* a row to set below the others, or NULL */
    const char *last_name;
} figure_table;

static tenon_json row_of(tenon_arena *arena, const figure_table *table, const char *title,
                         const tenon_json *figures)
{
    tenon_json row = tenon_json_object();
    tenon_json_set(arena, &row, table->heading, tenon_json_literal(title));
    for (const tenon_report_column *column = table->columns; column->key; column++)
        tenon_json_set(arena, &row, column->heading,
                       tenon_json_literal(tenon_report_cell(arena, column, figures)));
    return row;
}

static tenon_status print_figures(cli_session *cli, figure_table table)
{
    tenon_arena *arena = &cli->arena;
    const char *keys[MOST_COLUMNS] = {table.heading};
    size_t shown = 1;
    for (int last = 0; last <= 1; last++) {
        for (const tenon_report_column *column = table.columns; column->key; column++) {
            if (column->last_in_text == last && tenon_report_shows(column, table.rows))
                keys[shown++] = tenon_arena_printf(arena, ">%s", column->heading);
        }
    }
    tenon_json rows = tenon_json_array();
    for (size_t i = 0; i < table.rows->len; i++)
        tenon_json_append(arena, &rows,
                          row_of(arena, &table, tenon_label(&table.rows->items[i], "model"),
                                 &table.rows->items[i]));
    if (table.last)
        tenon_json_append(arena, &rows, row_of(arena, &table, table.last_name, table.last));
    return rows.len > 0 ? cli_print_table(cli, &rows, keys) : TENON_OK;
}

static void print_sentence(const char *sentence)
{
    if (*sentence)
        cli_paragraph("%s", sentence);
}

static void print_rejections(tenon_arena *arena, const tenon_json *figures)
{
    const tenon_json *rejections = tenon_json_get(figures, "rejections");
    for (size_t i = 0; i < rejections->len; i++)
        cli_paragraph("tenon refused %s: %s.",
                      tenon_show_count(arena, tenon_figure(&rejections->items[i], "count")),
                      tenon_report_rejection(&rejections->items[i]));
}

static tenon_status print_failing_fields(cli_session *cli, const tenon_json *fields)
{
    static const char *const keys[] = {"failing_field", "code", "count", "model", NULL};
    tenon_arena *arena = &cli->arena;
    tenon_json rows = tenon_json_array();
    for (size_t i = 0; i < fields->len && i < FIELDS_SHOWN; i++) {
        tenon_json row = tenon_json_copy(arena, &fields->items[i]);
        tenon_json_set(arena, &row, "failing_field", tenon_json_literal(tenon_report_field(&row)));
        tenon_json_append(arena, &rows, row);
    }
    if (rows.len == 0)
        return TENON_OK;
    putchar('\n');
    return cli_print_table(cli, &rows, keys);
}

/* Those of its fields whose `rate` is short of all. */
static void print_field_rates(tenon_arena *arena, const tenon_json *row, const char *title,
                              const char *rate)
{
    const tenon_json *fields = tenon_json_get(row, "fields");
    tenon_buf text = TENON_BUF_INIT;
    for (size_t i = 0; i < tenon_json_count(fields); i++) {
        if (tenon_figure(&fields->items[i], rate) < 1)
            tenon_buf_printf(&text, "%s%s %s", text.len ? ", " : "",
                             tenon_report_field(&fields->items[i]),
                             tenon_show_rate(arena, tenon_figure(&fields->items[i], rate)));
    }
    const char *list = tenon_buf_finish(&text, arena).ptr;
    if (*list)
        cli_paragraph("%s of %s by field: %s.", title, tenon_label(row, "model"), list);
}

static tenon_status print_comparisons(cli_session *cli, const tenon_json *workflow)
{
    const tenon_json *shadows = tenon_json_get(workflow, "shadows");
    const tenon_json *audits = tenon_json_get(workflow, "audits");
    tenon_status status = TENON_OK;
    for (size_t i = 0; status == TENON_OK && i < tenon_json_count(shadows); i++) {
        const tenon_json *shadow = &shadows->items[i];
        const tenon_json one = tenon_json_array_of_one(&cli->arena, *shadow);
        putchar('\n');
        status = print_figures(cli, (figure_table){"shadow", tenon_shadow_columns, &one,
                                                   tenon_json_get(shadow, "served"),
                                                   "what the same callers got"});
        print_sentence(tenon_report_coverage(shadow));
        print_field_rates(&cli->arena, shadow, "Agreement", "agreement_rate");
        if (tenon_figure(shadow, "skipped") > 0)
            print_sentence(tenon_report_skipped(&cli->arena, shadow));
    }
    if (status != TENON_OK || tenon_json_count(audits) == 0)
        return status;
    putchar('\n');
    status =
        print_figures(cli, (figure_table){"audited model", tenon_audit_columns, .rows = audits});
    print_sentence(tenon_report_coverage(audits->items));
    for (size_t i = 0; i < audits->len; i++)
        print_field_rates(&cli->arena, &audits->items[i], "Accuracy", "accuracy");
    return status;
}

static tenon_status print_workflow(cli_session *cli, const tenon_json *workflow)
{
    tenon_arena *arena = &cli->arena;
    const tenon_json *models = tenon_json_get(workflow, "models");
    cli_paragraph("%s (version %s): %s", tenon_label(workflow, "workflow"),
                  tenon_label(workflow, "schema_version"), tenon_report_summary(arena, workflow));
    tenon_status status = print_figures(
        cli, (figure_table){
                 "model", tenon_report_columns, models, models->len > 1 ? workflow : NULL,
                 tenon_figure(workflow, "rejected") > 0 ? "all but the refused" : "all requests"});
    for (size_t i = 0; i < models->len; i++)
        print_sentence(tenon_report_drop(arena, &models->items[i]));
    print_rejections(arena, workflow);
    if (status == TENON_OK)
        status = print_failing_fields(cli, tenon_json_get(workflow, "failing_fields"));
    return status == TENON_OK ? print_comparisons(cli, workflow) : status;
}

static tenon_status print_text(cli_session *cli, const tenon_json *report, const tenon_store *store)
{
    const tenon_json *workflows = tenon_json_get(report, "workflows");
    tenon_status status = TENON_OK;
    double unnamed = tenon_figure(report, "rejected");
    if (workflows->len == 0 && unnamed <= 0)
        cli_notice("no requests were found in %s; `tenon matrix` shows the results of tests",
                   tenon_store_name(store));
    for (size_t i = 0; status == TENON_OK && i < workflows->len; i++) {
        if (i > 0)
            putchar('\n');
        status = print_workflow(cli, &workflows->items[i]);
        unnamed -= tenon_figure(&workflows->items[i], "rejected");
    }
    if (status == TENON_OK && unnamed > 0) {
        fputs(workflows->len > 0 ? "\n" : "", stdout);
        cli_paragraph("Requests that the gateway refused before they named a contract: %s.",
                      tenon_show_count(&cli->arena, unnamed));
    }
    return status;
}

static tenon_status write_page(cli_session *cli, const tenon_json *report, const char *path)
{
    tenon_buf page = TENON_BUF_INIT;
    tenon_status status = tenon_report_page(&page, report, &cli->err);
    tenon_str text = tenon_buf_finish(&page, &cli->arena);
    return status == TENON_OK ? cli_write_page(cli, path, text) : status;
}

static tenon_status print_users(cli_session *cli, tenon_store *store,
                                const tenon_report_options *wanted, bool json)
{
    static const char *const columns[] = {"tenant",
                                          "user",
                                          "requests",
                                          "input_tokens",
                                          "output_tokens",
                                          "cost_usd",
                                          "requests_without_cost",
                                          NULL};
    tenon_json users;
    tenon_status status = tenon_report_users(&users, &cli->arena, store, wanted, &cli->err);
    if (status != TENON_OK)
        return status;
    return json ? cli_print_json_line(&cli->arena, &users, &cli->err)
                : cli_print_table(cli, &users, columns);
}

static int run(cli_session *cli)
{
    tenon_report_options wanted = {.now_ms = tenon_clock_unix_ms()};
    const char *since = NULL;
    const char *before = NULL;
    const char *html = NULL;
    const char *review_cost = NULL;
    bool by_user = false;
    bool json = false;
    const cli_option options[] = {
        {"html", 0, "FILE", "write the report as one HTML page; use - for standard output",
         .value = &html},
        {"since", 0, "WHEN",
         "include only requests from this time on, such as 12h, 30d or 2026-01-31",
         .value = &since},
        {"before", 0, "WHEN", "include only requests older than this", .value = &before},
        {"workflow", 'w', "NAME", "include only this workflow", .value = &wanted.matrix.workflow},
        {"tenant", 0, "NAME", "include only this tenant", .value = &wanted.matrix.tenant},
        {"review-cost-usd", 0, "USD",
         "count this cost for each case that goes to a person (default: each contract's own)",
         .value = &review_cost},
        {"by-user", 0, NULL, "total the requests, tokens and cost of each tenant's users instead",
         .flag = &by_user, .recent = true},
        {"json", 0, NULL, "print JSON", .flag = &json},
        {0},
    };
    if (!cli_parse(cli, options, NULL))
        return cli->exit_code;
    if (cli->operands.count > 1)
        return cli_usage_error(cli, "name one contract, or none for all");
    if (by_user && html)
        return cli_usage_error(cli,
                               "--by-user prints a table or JSON, so it cannot go with --html");
    if (!cli_check_page_path(cli, html, json))
        return CLI_EXIT_USAGE;
    tenon_policy policy = tenon_policy_default;
    tenon_store *store = NULL;
    tenon_json report;
    wanted.review_cost_usd = review_cost ? &policy.review_cost_usd : NULL;
    if ((review_cost && tenon_policy_set(&policy, &cli->arena, "review_cost_usd", review_cost,
                                         &cli->err) != TENON_OK) ||
        (since && cli_time(&wanted.since_ms, cli, "since", since) != TENON_OK) ||
        (before && cli_time(&wanted.before_ms, cli, "before", before) != TENON_OK) ||
        cli_open_store(&store, &wanted.matrix.config, cli) != TENON_OK)
        return cli_fail(cli);
    if (cli->operands.count > 0) {
        if (cli_add_named_contracts(&wanted.matrix, cli) != TENON_OK)
            return cli_fail(cli);
        if (wanted.matrix.contract_count > 1)
            return cli_usage_error(cli, "name one contract, or none for all");
        wanted.matrix.workflow = wanted.matrix.contracts[0]->name;
    }
    if (by_user)
        return print_users(cli, store, &wanted, json) == TENON_OK ? CLI_EXIT_OK : cli_fail(cli);
    tenon_status status = tenon_report_build(&report, &cli->arena, store, &wanted, &cli->err);
    if (status == TENON_OK && html)
        status = write_page(cli, &report, html);
    if (status == TENON_OK && json)
        status = cli_print_json_line(&cli->arena, &report, &cli->err);
    else if (status == TENON_OK && !html)
        status = print_text(cli, &report, store);
    return status == TENON_OK ? CLI_EXIT_OK : cli_fail(cli);
}

const cli_command cli_report_command = {
    .name = "report",
    .summary = "Compare models on real traffic: validity, latency and cost per valid result",
    .usage = "[CONTRACT] [OPTIONS]",
    .details =
        "A model's row counts each request that it was tried for, so a fallback appears under\n"
        "both models. The calls of `tenon test` are left out.\n"
        "\n"
        "FIRST PASS is the share that was valid without a repair, CUT the share that ran out of\n"
        "tokens, and REVIEW the share that went to a person. PER VALID is the cost of all calls\n"
        "and reviews, divided by the valid results.\n",
    .example = "tenon report --since 7d\n"
               "tenon report --html report.html\n",
    .run = run,
};
