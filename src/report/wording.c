#include "report/wording.h"

#include <stdlib.h>

#include "base/buf.h"
#include "report/figures.h"
#include "store/log.h"

const tenon_report_column tenon_report_columns[] = {
    {"requests", "Requests", tenon_show_count, .status = ""},
    {"first_pass_valid_rate", "First pass", .show = tenon_show_rate},
    {"valid_rate", "Valid", .show = tenon_show_rate},
    {"repair_rate", "Repair", .show = tenon_show_rate},
    {"invalid_rate", "Invalid", tenon_show_rate, "invalid", .last_in_text = true},
    {"doubt_rate", "Doubt", tenon_show_rate, "invalid", .only_if_any = true},
    {"refusal_rate", "Refusal", tenon_show_rate, .status = "refusal"},
    {"truncation_rate", "Cut", tenon_show_rate, .status = "truncated"},
    {"provider_error_rate", "Error", tenon_show_rate, .status = "provider_error"},
    {"review_rate", "Review", .show = tenon_show_rate},
    {"latency_p50_ms", "p50", .show = tenon_show_ms},
    {"latency_p95_ms", "p95", .show = tenon_show_ms},
    {"cost_per_valid_usd", "Per valid", .show = tenon_show_dollars},
    {0},
};

const tenon_report_column tenon_shadow_columns[] = {
    {"requests", "Requests", .show = tenon_show_count},
    {"valid_rate", "Valid", .show = tenon_show_rate},
    {"agreement_rate", "Agrees", .show = tenon_show_rate},
    {"latency_p50_ms", "p50", .show = tenon_show_ms},
    {"latency_p95_ms", "p95", .show = tenon_show_ms},
    {"cost_usd", "Spent", .show = tenon_show_dollars},
    {"cost_per_valid_usd", "Per valid", .show = tenon_show_dollars},
    {0},
};

const tenon_report_column tenon_audit_columns[] = {
    {"audited", "Audited", .show = tenon_show_count},
    {"right", "Right", .show = tenon_show_count},
    {"accuracy", "Accuracy", .interval = "accuracy_interval"},
    {0},
};

bool tenon_report_shows(const tenon_report_column *column, const tenon_json *rows)
{
    bool shown = !column->only_if_any;
    for (size_t i = 0; !shown && i < tenon_json_count(rows); i++)
        shown = tenon_figure(&rows->items[i], column->key) > 0;
    return shown;
}

static bool is_lower_bound(const tenon_json *row)
{
    return tenon_json_is_true(tenon_json_get(row, "cost_is_lower_bound")) ||
           tenon_figure(row, "unpriced") > 0;
}

const char *tenon_report_cell(tenon_arena *arena, const tenon_report_column *column,
                              const tenon_json *row)
{
    if (column->interval)
        return tenon_show_estimate(arena, row, column->key, column->interval);
    double figure = tenon_figure(row, column->key);
    const char *shown = column->show(arena, figure);
    return column->show == tenon_show_dollars && figure >= 0 && is_lower_bound(row)
               ? tenon_arena_printf(arena, "\xE2\x89\xA5%s", shown)
               : shown;
}

static void add_count(tenon_buf *text, tenon_arena *arena, const tenon_json *workflow,
                      const char *key, const char *what)
{
    if (tenon_figure(workflow, key) > 0)
        tenon_buf_printf(text, "; %s more %s", tenon_show_count(arena, tenon_figure(workflow, key)),
                         what);
}

const char *tenon_report_summary(tenon_arena *arena, const tenon_json *workflow)
{
    double rejected = tenon_figure(workflow, "rejected");
    double requests = tenon_figure(workflow, "requests") + rejected;
    double valid_rate = tenon_figure(workflow, "overall_valid_rate");
    double cost = tenon_figure(workflow, "cost_usd");
    double review_cost = tenon_figure(workflow, "review_cost_usd");
    tenon_buf text = TENON_BUF_INIT;
    tenon_buf_printf(&text, "%s request%s", tenon_show_count(arena, requests),
                     requests == 1 ? "" : "s");
    if (valid_rate >= 0)
        tenon_buf_printf(&text, ", %s valid", tenon_show_rate(arena, valid_rate));
    if (rejected > 0)
        tenon_buf_printf(&text, ", %s refused by tenon", tenon_show_count(arena, rejected));
    if (cost >= 0)
        tenon_buf_printf(&text, ", %s%s spent", is_lower_bound(workflow) ? "at least " : "",
                         tenon_show_dollars(arena, cost));
    add_count(&text, arena, workflow, "cached", "from the cache");
    add_count(&text, arena, workflow, "cancelled", "cancelled");
    if (review_cost > 0)
        tenon_buf_printf(&text, "; a review counts as %s", tenon_show_dollars(arena, review_cost));
    return tenon_buf_finish(&text, arena).ptr;
}

/* A lower bound says nothing of which model is cheaper, unless it is already above the least. */
const char *tenon_report_cheapest(tenon_arena *arena, const tenon_json *workflow)
{
    const tenon_json *models = tenon_json_get(workflow, "models");
    const tenon_json *least = NULL;
    size_t priced = 0;
    for (size_t i = 0; i < tenon_json_count(models); i++) {
        double cost = tenon_figure(&models->items[i], "cost_per_valid_usd");
        priced += cost >= 0;
        if (cost >= 0 && (!least || cost < tenon_figure(least, "cost_per_valid_usd")))
            least = &models->items[i];
    }
    if (priced < 2 || is_lower_bound(least))
        return "";
    double review_cost = tenon_figure(workflow, "review_cost_usd");
    return tenon_arena_printf(
        arena, "%s costs least%s: %s for each valid result, counting repairs, failed calls and %s.",
        tenon_label(least, "model"), priced < models->len ? " of those with a known cost" : "",
        tenon_show_dollars(arena, tenon_figure(least, "cost_per_valid_usd")),
        review_cost > 0 ? tenon_arena_printf(arena, "%s for each review",
                                             tenon_show_dollars(arena, review_cost))
                        : "nothing for reviews");
}

static const char *look_up(const char *const (*table)[2], size_t count, const char *key)
{
    for (size_t i = 0; i < count; i++) {
        if (strcmp(table[i][0], key) == 0)
            return table[i][1];
    }
    return key;
}

const char *tenon_report_drop(tenon_arena *arena, const tenon_json *model)
{
    static const char *const causes[][2] = {{"invalid", "invalid answers"},
                                            {"truncated", "answers that were cut off"},
                                            {"refusal", "refusals"},
                                            {"provider_error", "provider errors"}};
    const tenon_json *drop = tenon_json_get(model, "drop");
    if (!tenon_json_is(drop, TENON_JSON_OBJECT))
        return "";
    const char *start = tenon_report_time(arena, tenon_label(drop, "start"), true);
    const char *end = tenon_report_time(arena, tenon_label(drop, "end"), true);
    return tenon_arena_printf(
        arena, "%s %s from %s to %s valid %s UTC, over %s requests, mostly through %s.%s",
        tenon_label(model, "model"), *end ? "dropped" : "has dropped",
        tenon_show_rate(arena, tenon_figure(drop, "valid_rate_before")),
        tenon_show_rate(arena, tenon_figure(drop, "valid_rate")),
        *end ? tenon_arena_printf(arena, "between %s and %s", start, end)
             : tenon_arena_printf(arena, "since %s", start),
        tenon_show_count(arena, tenon_figure(drop, "requests")),
        look_up(causes, TENON_COUNT(causes), tenon_label(drop, "cause")),
        *end ? " It has recovered." : "");
}

const char *tenon_report_rejection(const tenon_json *rejection)
{
    static const char *const reasons[][2] = {
        {TENON_NO_QUALIFIED_MODEL, "no model was qualified"},
        {"rate_limit_exceeded", "the tenant was over its rate limit"},
        {"budget_exceeded", "the key's budget was spent"},
        {"model_not_found", "no such contract or model"},
        {"invalid_input", "the input was not usable"},
        {"invalid_json", "the body was not JSON"},
        {"schema_mismatch", "the client's schema differs from the contract's"},
    };
    return look_up(reasons, TENON_COUNT(reasons), tenon_label(rejection, "code"));
}

const char *tenon_report_skipped(tenon_arena *arena, const tenon_json *shadow)
{
    return tenon_arena_printf(arena, "Copies that were not sent to %s: %s, mostly for %s.",
                              tenon_label(shadow, "model"),
                              tenon_show_count(arena, tenon_figure(shadow, "skipped")),
                              tenon_label(shadow, "skip_reason"));
}

const char *tenon_report_coverage(const tenon_json *entry)
{
    return tenon_json_is_true(tenon_json_get(entry, "only_latest"))
               ? "These are only the latest, since the period has too many to count."
               : "";
}

const char *tenon_report_field(const tenon_json *field)
{
    const char *path = tenon_label(field, "path");
    return *path ? path : "(the whole answer)";
}

const char *tenon_report_time(tenon_arena *arena, const char *time, bool with_hour)
{
    static const char months[] = "JanFebMarAprMayJunJulAugSepOctNovDec";
    long month = strlen(time) >= strlen("2026-01-31T09:30") ? strtol(time + 5, NULL, 10) : 0;
    if (month < 1 || month > 12)
        return "";
    return tenon_arena_printf(arena, "%.3s %ld%s%.*s", months + 3 * (month - 1),
                              strtol(time + 8, NULL, 10), with_hour ? " " : "", with_hour ? 5 : 0,
                              time + 11);
}
