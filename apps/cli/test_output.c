#include "cli/test_output.h"

#include "cli/junit.h"
#include "cli/table.h"
#include "report/figures.h"

enum {
    PASSING_TESTS_SHOWN = 20
};

static bool has(const tenon_json *object, const char *key, const char *text)
{
    return tenon_json_is_text(tenon_json_get(object, key), text);
}

static void put(tenon_arena *arena, tenon_json *row, const char *key, const char *text)
{
    tenon_json_set(arena, row, key, tenon_json_literal(text));
}

static tenon_json case_row(tenon_arena *arena, const tenon_json *item)
{
    static const char *const words[][2] = {
        {"not_applicable", "n/a"}, {"not_exercised", "not exercised"}, {"not_run", "not run"},
        {"failed", "FAILED"},      {"wrong_status", "WRONG STATUS"},
    };
    double runs = tenon_figure(item, "runs");
    const char *detail = tenon_label(item, "detail");
    tenon_json row = tenon_json_copy(arena, item);
    put(arena, &row, "case", tenon_label(item, "name"));
    for (size_t i = 0; i < TENON_COUNT(words); i++) {
        if (has(item, "result", words[i][0]))
            put(arena, &row, "result", words[i][1]);
    }
    put(arena, &row, "runs",
        runs > 0 ? tenon_arena_printf(arena, "%.0f/%.0f", tenon_figure(item, "passed"), runs)
                 : NULL);
    if (!*detail && runs > 0 && has(item, "group", "pressure"))
        detail =
            tenon_arena_printf(arena, "%.0f valid without a repair", tenon_figure(item, "held"));
    put(arena, &row, "detail", *detail ? detail : " ");
    return row;
}

static tenon_status print_cases(cli_session *cli, const tenon_json *model)
{
    static const char *const keys[] = {"group", "case", "result", ">runs", "detail", NULL};
    const tenon_json *cases = tenon_json_get(model, "cases");
    tenon_json rows = tenon_json_array();
    size_t passing = 0;
    for (const tenon_json *item = cases->items; item < cases->items + cases->len; item++) {
        bool passes = has(item, "group", "tests") && has(item, "result", "passed");
        if (!has(item, "result", "not_run") && !(passes && ++passing > PASSING_TESTS_SHOWN))
            tenon_json_append(&cli->arena, &rows, case_row(&cli->arena, item));
    }
    cli_paragraph("%s (version %s) on %s, in %s mode", tenon_label(model, "workflow"),
                  tenon_label(model, "schema_version"), tenon_label(model, "model"),
                  tenon_label(model, "mode"));
    tenon_status status = cli_print_table(cli, &rows, keys);
    if (passing > PASSING_TESTS_SHOWN)
        cli_line(stdout, "and %zu more tests that passed", passing - PASSING_TESTS_SHOWN);
    putchar('\n');
    return status;
}

static bool is_same_contract(const tenon_json *a, const tenon_json *b)
{
    return has(a, "workflow", tenon_label(b, "workflow")) &&
           has(a, "schema_version", tenon_label(b, "schema_version"));
}

/* The model's name, with its contract's if several contracts were tested. */
static const char *title_of(tenon_arena *arena, const tenon_json *models, const tenon_json *model)
{
    if (is_same_contract(&models->items[0], &models->items[models->len - 1]))
        return tenon_label(model, "model");
    return tenon_arena_printf(arena, "%s@%s on %s", tenon_label(model, "workflow"),
                              tenon_label(model, "schema_version"), tenon_label(model, "model"));
}

static void print_blockers(const tenon_json *model)
{
    const tenon_json *blockers = tenon_json_get(model, "serve_blockers");
    if (blockers->len > 0)
        cli_paragraph("`tenon serve` will refuse %s until these lint errors are fixed or waived "
                      "(`tenon lint` says how):",
                      tenon_label(model, "workflow"));
    for (size_t i = 0; i < blockers->len; i++)
        cli_paragraph("  %s", blockers->items[i].text);
}

static tenon_json summary_row(tenon_arena *arena, const tenon_json *models, const tenon_json *model)
{
    tenon_json row = tenon_json_copy(arena, model);
    put(arena, &row, "model", title_of(arena, models, model));
    put(arena, &row, "pass_rate_(95%_ci)",
        tenon_show_estimate(arena, model, "pass_rate", "pass_rate_interval"));
    put(arena, &row, "before_repair",
        tenon_show_estimate(arena, model, "first_pass_rate", "first_pass_rate_interval"));
    put(arena, &row, "under_pressure",
        tenon_show_rate(arena, tenon_figure(model, "pressure_held_rate")));
    put(arena, &row, "p50", tenon_show_ms(arena, tenon_figure(model, "latency_p50_ms")));
    put(arena, &row, "per_valid",
        tenon_show_dollars(arena, tenon_figure(model, "cost_per_valid_usd")));
    return row;
}

tenon_status cli_print_test_text(cli_session *cli, const tenon_json *models)
{
    static const char *const keys[] = {
        "model",           "samples", "pass_rate_(95%_ci)", "before_repair",
        ">under_pressure", ">p50",    ">per_valid",         NULL};
    tenon_json rows = tenon_json_array();
    tenon_status status = TENON_OK;
    for (size_t i = 0; status == TENON_OK && i < models->len; i++) {
        const tenon_json *model = &models->items[i];
        status = print_cases(cli, model);
        if (tenon_figure(model, "samples") > 0 || tenon_figure(model, "pressure_samples") > 0)
            tenon_json_append(&cli->arena, &rows, summary_row(&cli->arena, models, model));
    }
    if (status == TENON_OK && rows.len > 0) {
        status = cli_print_table(cli, &rows, keys);
        cli_paragraph(
            "UNDER PRESSURE is the share of answers that were valid without a repair, although "
            "the prompt told the model to break the schema. It does not affect the verdict.");
        putchar('\n');
    }
    for (size_t i = 0; i < models->len; i++) {
        const tenon_json *model = &models->items[i];
        cli_paragraph("%s: %s: %s", title_of(&cli->arena, models, model),
                      has(model, "verdict", "unproven") ? "not qualified"
                                                        : tenon_label(model, "verdict"),
                      tenon_label(model, "reason"));
        if (i + 1 == models->len || !is_same_contract(model, model + 1))
            print_blockers(model);
    }
    return status;
}

tenon_status cli_print_test_json(cli_session *cli, const tenon_json *models)
{
    return cli_print_json_line(&cli->arena, models, &cli->err);
}

/* A miss within min_pass_rate is no failure, so that CI agrees with the exit code. */
static const char *element_of_case(const tenon_json *model, const tenon_json *item)
{
    if (has(item, "result", "wrong_status") || has(item, "result", "failed"))
        return has(model, "verdict", "failed") ? "failure" : NULL;
    return has(item, "result", "passed") ? NULL : "skipped";
}

static const char *element_of_verdict(const tenon_json *model)
{
    if (has(model, "verdict", "qualified"))
        return NULL;
    if (has(model, "verdict", "failed"))
        return "failure";
    return has(model, "verdict", "inconclusive") ? "error" : "skipped";
}

static cli_junit_suite suite_of(tenon_arena *arena, const tenon_json *model)
{
    const tenon_json *cases = tenon_json_get(model, "cases");
    cli_junit_suite tests = {TENON_BUF_INIT, .name = tenon_arena_printf(
                                                 arena, "%s on %s", tenon_label(model, "workflow"),
                                                 tenon_label(model, "model"))};
    for (const tenon_json *item = cases->items; item < cases->items + cases->len; item++)
        cli_junit_add(&tests, tenon_label(item, "group"), tenon_label(item, "name"),
                      element_of_case(model, item), tenon_label(item, "detail"));
    const tenon_json *blockers = tenon_json_get(model, "serve_blockers");
    for (size_t i = 0; i < blockers->len; i++)
        cli_junit_add(&tests, "serve", "lint_error", "skipped", blockers->items[i].text);
    cli_junit_add(&tests, "verdict", "qualifies", element_of_verdict(model),
                  tenon_label(model, "reason"));
    return tests;
}

tenon_status cli_print_test_junit(cli_session *cli, const tenon_json *models)
{
    return cli_print_junit(cli, models, suite_of);
}
