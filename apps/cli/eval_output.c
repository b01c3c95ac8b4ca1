#include "cli/eval_output.h"

#include "cli/junit.h"
#include "cli/table.h"
#include "eval/report.h"
#include "report/figures.h"

enum {
    CONFUSIONS_SHOWN = 10,
    MISTAKES_SHOWN = 5,
};

static void put(tenon_arena *arena, tenon_json *row, const char *key, const char *text)
{
    tenon_json_set(arena, row, key, tenon_json_literal(text));
}

static void put_rate(tenon_arena *arena, tenon_json *row, const char *key)
{
    put(arena, row, key, tenon_show_rate(arena, tenon_figure(row, key)));
}

/* A copy whose members can be replaced. */
static tenon_json row_from(const tenon_json *object)
{
    tenon_json row = *object;
    row.capacity = 0;
    return row;
}

static tenon_json field_row(tenon_arena *arena, const tenon_json *field)
{
    tenon_json row = row_from(field);
    put(arena, &row, "field", tenon_eval_say_path(field));
    put_rate(arena, &row, "precision");
    put_rate(arena, &row, "recall");
    return row;
}

static tenon_json confusion_row(tenon_arena *arena, const tenon_json *confusion)
{
    tenon_json row = row_from(confusion);
    put(arena, &row, "confused_field", tenon_eval_say_path(confusion));
    put(arena, &row, "expected", tenon_eval_say_value(arena, confusion, "expected"));
    put(arena, &row, "got", tenon_eval_say_value(arena, confusion, "got"));
    return row;
}

static tenon_json stage_row(tenon_arena *arena, const tenon_json *stage)
{
    tenon_json row = row_from(stage);
    put_rate(arena, &row, "precision");
    return row;
}

static tenon_json summary_row(tenon_arena *arena, const tenon_json *entry)
{
    tenon_json row = row_from(entry);
    put(arena, &row, "accuracy_(95%_ci)",
        tenon_show_estimate(arena, entry, "accuracy", "accuracy_interval"));
    put(arena, &row, "auroc", tenon_eval_say_score(arena, entry, "auroc"));
    put(arena, &row, "tokens/right",
        tenon_show_count(arena, tenon_figure(entry, "tokens_per_right")));
    put(arena, &row, "cost/right",
        tenon_show_dollars(arena, tenon_figure(entry, "cost_per_right_usd")));
    return row;
}

static tenon_status print_list(cli_session *cli, const tenon_json *list, size_t most,
                               tenon_json (*row_of)(tenon_arena *, const tenon_json *),
                               const char *const *keys)
{
    tenon_json rows = tenon_json_array();
    for (size_t i = 0; i < tenon_json_count(list) && i < most; i++)
        tenon_json_append(&cli->arena, &rows, row_of(&cli->arena, &list->items[i]));
    if (rows.len == 0)
        return TENON_OK;
    tenon_status status = cli_print_table(cli, &rows, keys);
    if (list->len > most)
        cli_line(stdout, "and %zu more, which --json lists", list->len - most);
    putchar('\n');
    return status;
}

static const char *say_mistake(tenon_arena *arena, const tenon_json *mistake)
{
    return tenon_arena_printf(arena, "%s: expected %s, got %s", tenon_eval_say_path(mistake),
                              tenon_eval_say_value(arena, mistake, "expected"),
                              tenon_eval_say_value(arena, mistake, "got"));
}

static void print_wrong_row(tenon_arena *arena, const tenon_json *row)
{
    const tenon_json *mistakes = tenon_json_get(row, "mistakes");
    const char *failure = tenon_eval_say_failure(arena, row);
    double hidden = tenon_figure(row, "mistake_count") - MISTAKES_SHOWN;
    bool has_score = tenon_figure(row, "confidence") >= 0;
    cli_line(stdout, "  %s (line %.0f%s%s): %s", tenon_eval_say_value(arena, row, "id"),
             tenon_figure(row, "line"), has_score ? ", confidence " : "",
             has_score ? tenon_eval_say_score(arena, row, "confidence") : "",
             tenon_eval_say_value(arena, row, "input"));
    if (failure)
        cli_line(stdout, "    %s", failure);
    for (size_t i = 0; !failure && i < mistakes->len && i < MISTAKES_SHOWN; i++)
        cli_line(stdout, "    %s", say_mistake(arena, &mistakes->items[i]));
    if (!failure && hidden > 0)
        cli_line(stdout, "    and %.0f more", hidden);
}

static tenon_status print_entry(cli_session *cli, const tenon_json *entry)
{
    static const char *const field_keys[] = {"field",    "right",      "wrong",   "missing",
                                             "invented", ">precision", ">recall", NULL};
    static const char *const confusion_keys[] = {"confused_field", "expected", "got", "count",
                                                 NULL};
    const tenon_json *worst = tenon_json_get(entry, "worst");
    const char *gaps = tenon_eval_say_gaps(&cli->arena, entry);
    cli_paragraph("%s: %.0f of %.0f rows are right.%s%s", tenon_label(entry, "model"),
                  tenon_figure(entry, "right"), tenon_figure(entry, "rows"), gaps ? " " : "",
                  gaps ? gaps : "");
    putchar('\n');
    tenon_status status =
        print_list(cli, tenon_json_get(entry, "fields"), SIZE_MAX, field_row, field_keys);
    if (status == TENON_OK)
        status = print_list(cli, tenon_json_get(entry, "confusions"), CONFUSIONS_SHOWN,
                            confusion_row, confusion_keys);
    if (worst->len > 0)
        cli_line(stdout, "The worst rows:");
    for (size_t i = 0; i < worst->len; i++)
        print_wrong_row(&cli->arena, &worst->items[i]);
    if (worst->len > 0)
        putchar('\n');
    return status;
}

static void print_conclusions(tenon_arena *arena, const tenon_json *entry)
{
    const tenon_json *checks = tenon_json_get(entry, "checks");
    const char *threshold = tenon_eval_say_threshold(arena, entry);
    if (threshold)
        cli_paragraph("%s: %s.", tenon_label(entry, "model"), threshold);
    for (size_t i = 0; i < checks->len; i++) {
        const tenon_json *check = &checks->items[i];
        cli_paragraph("%s: %s: %s.", tenon_label(entry, "model"),
                      tenon_json_is_true(tenon_json_get(check, "passed")) ? "passed" : "FAILED",
                      tenon_label(check, "message"));
    }
}

tenon_status cli_print_eval_text(cli_session *cli, const tenon_json *report)
{
    bool scored = false;
    for (size_t i = 0; i < report->len; i++)
        scored |= tenon_figure(&report->items[i], "auroc") >= 0;
    const char *const keys[] = {"model",
                                "rows",
                                "valid",
                                "right",
                                "accuracy_(95%_ci)",
                                ">tokens/right",
                                ">cost/right",
                                scored ? ">auroc" : NULL,
                                NULL};
    static const char *const stage_keys[] = {"model",    "min_confidence", "asked",
                                             "answered", ">precision",     NULL};
    const tenon_json *last = tenon_json_at(report, report->len - 1);
    tenon_status status = TENON_OK;
    for (size_t i = 0; status == TENON_OK && i < report->len; i++)
        status = print_entry(cli, &report->items[i]);
    if (status == TENON_OK)
        status = print_list(cli, report, SIZE_MAX, summary_row, keys);
    for (size_t i = 0; status == TENON_OK && i < report->len; i++)
        print_conclusions(&cli->arena, &report->items[i]);
    const char *cascade = tenon_eval_say_cascade(&cli->arena, last);
    if (status != TENON_OK || !cascade)
        return status;
    putchar('\n');
    status = print_list(cli, tenon_json_get(tenon_json_get(last, "cascade"), "stages"), SIZE_MAX,
                        stage_row, stage_keys);
    cli_paragraph("%s", cascade);
    return status;
}

static bool is_about_a_line(const tenon_json *item)
{
    return tenon_str_ends_with(tenon_str_of(tenon_eval_say_path(item)), "/line");
}

/* A finding on the wrong line both misses the fault and is a false alarm. */
static tenon_json reviewer_row(tenon_arena *arena, const tenon_json *entry)
{
    const tenon_json *fields = tenon_json_get(entry, "fields");
    double found = 0;
    double missed = 0;
    double false_alarms = 0;
    for (const tenon_json *field = fields->items; field < fields->items + fields->len; field++) {
        if (!is_about_a_line(field))
            continue;
        found = tenon_figure(field, "right");
        missed = tenon_figure(field, "wrong") + tenon_figure(field, "missing");
        false_alarms = tenon_figure(field, "wrong") + tenon_figure(field, "invented");
    }
    tenon_json row = row_from(entry);
    put(arena, &row, "diffs", tenon_show_count(arena, tenon_figure(entry, "rows")));
    put(arena, &row, "faults_found",
        tenon_arena_printf(arena, "%.0f of %.0f", found, found + missed));
    put(arena, &row, "recall",
        tenon_show_rate(arena, found + missed > 0 ? found / (found + missed) : -1));
    put(arena, &row, "false_alarms", tenon_show_count(arena, false_alarms));
    put(arena, &row, "cost", tenon_show_dollars(arena, tenon_figure(entry, "cost_usd")));
    return row;
}

static void print_wrong_diff(tenon_arena *arena, const tenon_json *row)
{
    const tenon_json *mistakes = tenon_json_get(row, "mistakes");
    const char *id = tenon_eval_say_value(arena, row, "id");
    const char *failure = tenon_eval_say_failure(arena, row);
    if (failure)
        cli_line(stdout, "  %s: %s", id, failure);
    for (size_t i = 0; !failure && i < mistakes->len; i++) {
        const tenon_json *mistake = &mistakes->items[i];
        if (!is_about_a_line(mistake))
            continue;
        if (tenon_figure(mistake, "expected") >= 0)
            cli_line(stdout, "  %s: missed the fault on line %.0f", id,
                     tenon_figure(mistake, "expected"));
        if (tenon_figure(mistake, "got") >= 0)
            cli_line(stdout, "  %s: a false alarm on line %.0f", id, tenon_figure(mistake, "got"));
    }
}

tenon_status cli_print_review_eval(cli_session *cli, const tenon_json *report)
{
    static const char *const keys[] = {"model",   ">diffs",        "valid", ">faults_found",
                                       ">recall", ">false_alarms", ">cost", NULL};
    for (const tenon_json *entry = report->items; entry < report->items + report->len; entry++) {
        const tenon_json *worst = tenon_json_get(entry, "worst");
        const char *gaps = tenon_eval_say_gaps(&cli->arena, entry);
        cli_paragraph("%s: %.0f of %.0f diffs are reviewed as labelled.%s%s",
                      tenon_label(entry, "model"), tenon_figure(entry, "right"),
                      tenon_figure(entry, "rows"), gaps ? " " : "", gaps ? gaps : "");
        for (size_t i = 0; i < worst->len; i++)
            print_wrong_diff(&cli->arena, &worst->items[i]);
        putchar('\n');
    }
    tenon_status status = print_list(cli, report, SIZE_MAX, reviewer_row, keys);
    for (size_t i = 0; status == TENON_OK && i < report->len; i++)
        print_conclusions(&cli->arena, &report->items[i]);
    return status;
}

tenon_status cli_print_eval_json(cli_session *cli, const tenon_json *report)
{
    return cli_print_json_line(&cli->arena, report, &cli->err);
}

static const char *say_wrong_row(tenon_arena *arena, const tenon_json *row)
{
    const tenon_json *mistakes = tenon_json_get(row, "mistakes");
    const char *text = tenon_eval_say_failure(arena, row);
    for (size_t i = 0, count = text ? 0 : mistakes->len; i < count; i++)
        text = tenon_arena_printf(arena, "%s%s%s", text ? text : "", text ? "; " : "",
                                  say_mistake(arena, &mistakes->items[i]));
    return text ? text : "";
}

/* Wrong rows are failures only when a check has failed, so that CI agrees with the exit code. */
static cli_junit_suite suite_of(tenon_arena *arena, const tenon_json *entry)
{
    const tenon_json *checks = tenon_json_get(entry, "checks");
    const tenon_json *fields = tenon_json_get(entry, "fields");
    const tenon_json *worst = tenon_json_get(entry, "worst");
    const char *threshold = tenon_eval_say_threshold(arena, entry);
    cli_junit_suite suite = {TENON_BUF_INIT, .name = tenon_label(entry, "model")};
    cli_junit_add(&suite, "figures", "accuracy", NULL,
                  tenon_show_estimate(arena, entry, "accuracy", "accuracy_interval"));
    if (threshold)
        cli_junit_add(&suite, "figures", "threshold", NULL, threshold);
    for (size_t i = 0; i < checks->len; i++) {
        const tenon_json *check = &checks->items[i];
        cli_junit_add(&suite, "checks", tenon_label(check, "name"),
                      tenon_json_is_true(tenon_json_get(check, "passed")) ? NULL : "failure",
                      tenon_label(check, "message"));
    }
    const char *element = suite.failures > 0 ? "failure" : NULL;
    for (size_t i = 0; i < fields->len; i++) {
        tenon_json row = field_row(arena, &fields->items[i]);
        cli_junit_add(&suite, "fields", tenon_label(&row, "field"), NULL,
                      tenon_arena_printf(arena, "precision %s, recall %s",
                                         tenon_label(&row, "precision"),
                                         tenon_label(&row, "recall")));
    }
    for (size_t i = 0; i < worst->len; i++)
        cli_junit_add(
            &suite, "worst_rows",
            tenon_arena_copy(arena, tenon_json_text(tenon_json_get(&worst->items[i], "id"))).ptr,
            element, say_wrong_row(arena, &worst->items[i]));
    return suite;
}

tenon_status cli_print_eval_junit(cli_session *cli, const tenon_json *report)
{
    return cli_print_junit(cli, report, suite_of);
}
