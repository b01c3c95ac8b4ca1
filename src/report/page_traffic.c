/* The page's totals, what needs attention, and a section for each workflow and version. */
#include <stdlib.h>

#include "report/page.h"
#include "report/wording.h"
#include "store/log.h"

enum {
    WORKFLOWS_SHOWN = 100,
    FIELDS_SHOWN = 8,
    ALERTS_SHOWN = 6,
};

static const char *spending_note(const tenon_page *page)
{
    const tenon_json *all = page->report;
    double unknown = tenon_figure(all, "unpriced") + tenon_figure(all, "cancelled");
    if (unknown <= 0)
        return "repairs and failures included";
    return tenon_arena_printf(page->arena, "%s request%s of unknown cost",
                              tenon_show_count(page->arena, unknown),
                              unknown == 1 ? " has a call" : "s have a call");
}

void tenon_page_totals(const tenon_page *page)
{
    static const tenon_report_column spent = {"cost_usd", .show = tenon_show_dollars};
    tenon_arena *arena = page->arena;
    const tenon_json *all = page->report;
    tenon_markup(page->out, "<div class=tiles>");
    tenon_page_tile(
        page, "Requests", tenon_show_count(arena, tenon_page_volume(all)),
        tenon_arena_printf(arena, "and %s from the cache", tenon_page_count(page, all, "cached")));
    tenon_page_tile(page, "Valid", tenon_page_rate(page, all, "overall_valid_rate"),
                    tenon_figure(all, TENON_REJECTED) > 0
                        ? tenon_arena_printf(arena, "%s refused by tenon",
                                             tenon_page_count(page, all, TENON_REJECTED))
                        : tenon_arena_printf(arena, "%s at the first pass",
                                             tenon_page_rate(page, all, "first_pass_valid_rate")));
    tenon_page_tile(page, "Sent to a person", tenon_page_rate(page, all, "review_rate"),
                    tenon_figure(all, "requests") > 0
                        ? tenon_arena_printf(arena, "%s had a repair",
                                             tenon_page_rate(page, all, "repair_rate"))
                        : "no request reached a model");
    tenon_page_tile(page, "Spent on models", tenon_report_cell(arena, &spent, all),
                    spending_note(page));
    tenon_markup(page->out, "</div>");
}

/* The caller closes it. */
static void begin_link(const tenon_page *page, const tenon_json *workflow,
                       const tenon_page_param *search)
{
    tenon_markup(page->out, "<a");
    tenon_page_search(page, workflow, search);
    tenon_markup(page->out, ">");
}

static void draw_drop(const tenon_page *page, const tenon_json *workflow, const tenon_json *model,
                      bool names_workflow)
{
    const tenon_json *drop = tenon_json_get(model, "drop");
    const char *end = tenon_json_cstr(tenon_json_get(drop, "end"));
    tenon_markup(page->out, "<p class='alert%s'>", end ? " past" : "");
    if (names_workflow)
        tenon_markup(page->out, "<b>%s:</b> ", tenon_label(workflow, "workflow"));
    tenon_markup(page->out, "%s ", tenon_report_drop(page->arena, model));
    if (page->has_links) {
        begin_link(page, workflow,
                   TENON_SEARCH({"model", tenon_label(model, "model")}, {"status", "failed"},
                                {"from", tenon_label(drop, "start")}, {"to", end}));
        tenon_markup(page->out, "See its failures</a>");
    }
    tenon_markup(page->out, "</p>");
}

/* Whether the gate refused a request within a period of the report's end. */
static bool is_gate_closed(const tenon_page *page, const tenon_json *rejections)
{
    for (size_t i = 0; i < rejections->len; i++) {
        const tenon_json *reason = &rejections->items[i];
        if (strcmp(tenon_label(reason, "code"), TENON_NO_QUALIFIED_MODEL) == 0)
            return (double)(tenon_page_ms(page->report, "last_request") -
                            tenon_page_ms(reason, "last")) <
                   1000 * tenon_figure(page->report, "period_seconds");
    }
    return false;
}

/* `workflow` is NULL for those of the whole report. */
static void draw_rejections(const tenon_page *page, const tenon_json *workflow)
{
    const tenon_json *figures = workflow ? workflow : page->report;
    const tenon_json *rejections = tenon_json_get(figures, "rejections");
    double count = tenon_figure(figures, TENON_REJECTED);
    if (count <= 0)
        return;
    bool is_closed = is_gate_closed(page, rejections);
    const char *last = "";
    tenon_markup(page->out, "<p class='alert%s'>tenon refused %s request%s without asking a model:",
                 is_closed ? "" : " past", tenon_show_count(page->arena, count),
                 count == 1 ? "" : "s");
    for (size_t i = 0; i < rejections->len; i++) {
        const tenon_json *reason = &rejections->items[i];
        last = strcmp(tenon_label(reason, "last"), last) > 0 ? tenon_label(reason, "last") : last;
        tenon_markup(page->out, "%s ", i > 0 ? "," : "");
        begin_link(page, workflow,
                   TENON_SEARCH({"status", TENON_REJECTED}, {"code", tenon_label(reason, "code")}));
        tenon_markup(page->out, "%s (%s)</a>", tenon_report_rejection(reason),
                     tenon_page_count(page, reason, "count"));
    }
    tenon_markup(page->out, ". The latest was on %s UTC.",
                 tenon_report_time(page->arena, last, true));
    if (is_closed)
        tenon_markup(page->out, " To qualify a model, run <code>tenon test</code>.");
    tenon_markup(page->out, "</p>");
}

static bool has_drop(const tenon_json *model)
{
    return *tenon_label(tenon_json_get(model, "drop"), "start");
}

/* A single section has its own alerts right below. */
void tenon_page_alerts(const tenon_page *page)
{
    const tenon_json *workflows = tenon_json_get(page->report, "workflows");
    bool is_single = workflows->len == 1;
    size_t drops = 0;
    for (size_t i = 0; !is_single && i < workflows->len; i++) {
        const tenon_json *models = tenon_json_get(&workflows->items[i], "models");
        for (size_t j = 0; j < models->len; j++) {
            const tenon_json *model = &models->items[j];
            if (has_drop(model) && !*tenon_label(tenon_json_get(model, "drop"), "end") &&
                drops++ < ALERTS_SHOWN)
                draw_drop(page, &workflows->items[i], model, true);
        }
    }
    if (drops > ALERTS_SHOWN)
        tenon_markup(page->out, "<p class=alert>There are %zu more drops.</p>",
                     drops - ALERTS_SHOWN);
    if (!is_single ||
        tenon_figure(workflows->items, TENON_REJECTED) < tenon_figure(page->report, TENON_REJECTED))
        draw_rejections(page, NULL);
}

typedef struct figure_table {
    const tenon_page *page;
    const tenon_json *workflow;
    const tenon_json *rows;
    const tenon_report_column *columns;
} figure_table;

static void draw_figures(const figure_table *table, const tenon_json *row)
{
    const tenon_page *page = table->page;
    for (const tenon_report_column *column = table->columns; column->key; column++) {
        if (!tenon_report_shows(column, table->rows))
            continue;
        double figure = tenon_figure(row, column->key);
        bool leads = strcmp(column->key, "valid_rate") == 0 || !column[1].key;
        bool is_link = page->has_links && column->status && figure > 0;
        tenon_markup(page->out, "<td class='%s' data-title='%s'>",
                     leads         ? "leads"
                     : figure <= 0 ? "nil"
                                   : "",
                     column->heading);
        if (is_link)
            begin_link(page, table->workflow,
                       TENON_SEARCH({"model", tenon_json_cstr(tenon_json_get(row, "model"))},
                                    {"status", *column->status ? column->status : "completed"}));
        tenon_markup(page->out, "%s", tenon_report_cell(page->arena, column, row));
        tenon_markup(page->out, is_link ? "</a></td>" : "</td>");
    }
    tenon_markup(page->out, "</tr>");
}

static void draw_name(const tenon_page *page, const tenon_json *row)
{
    tenon_page_badge(page, tenon_page_model_number(page, tenon_label(row, "model"), 0));
    tenon_markup(page->out, "%s", tenon_label(row, "model"));
}

/* `last` is a row to set below the others, or NULL. */
static void draw_table(const figure_table *table, const tenon_json *last, const char *last_name)
{
    const tenon_page *page = table->page;
    tenon_markup(page->out, "<div class=scroll><table class=models><thead><tr><th>Model</th>");
    for (const tenon_report_column *column = table->columns; column->key; column++) {
        if (tenon_report_shows(column, table->rows))
            tenon_markup(page->out, "<th>%s</th>", column->heading);
    }
    tenon_markup(page->out, "</tr></thead><tbody>");
    for (size_t i = 0; i < table->rows->len; i++) {
        tenon_markup(page->out, "<tr><th scope=row>");
        draw_name(page, &table->rows->items[i]);
        tenon_markup(page->out, "</th>");
        draw_figures(table, &table->rows->items[i]);
    }
    if (last) {
        tenon_markup(page->out, "<tr class=total><th scope=row>%s</th>", last_name);
        draw_figures(table, last);
    }
    tenon_markup(page->out, "</tbody></table></div>");
}

static void draw_meter(const tenon_page *page, double share, const char *figure)
{
    tenon_markup(page->out,
                 "</span><span class=meter><i %s='width:%.2f%%'></i></span><b>%s</b></li>",
                 page->style, 100 * share, figure);
}

static void draw_fields(const tenon_page *page, const tenon_json *workflow)
{
    const tenon_json *fields = tenon_json_get(workflow, "failing_fields");
    if (fields->len == 0)
        return;
    tenon_markup(page->out, "<h3>The fields that fail most <small>Replies with each error, "
                            "repaired or not</small></h3><ol class=fields>");
    for (size_t i = 0; i < fields->len && i < FIELDS_SHOWN; i++) {
        const tenon_json *field = &fields->items[i];
        const char *model = tenon_label(field, "model");
        tenon_markup(page->out, "<li><span title='%s'>", model);
        tenon_page_badge(page, tenon_page_model_number(page, model, 0));
        begin_link(page, workflow,
                   TENON_SEARCH({"model", model}, {"path", tenon_label(field, "path")},
                                {"code", tenon_label(field, "code")}));
        tenon_markup(page->out, "<code>%s</code> <small>%s</small></a>", tenon_report_field(field),
                     tenon_label(field, "code"));
        draw_meter(page, tenon_figure(field, "count") / tenon_figure(fields->items, "count"),
                   tenon_page_count(page, field, "count"));
    }
    tenon_markup(page->out, "</ol>");
}

static void draw_field_rates(const tenon_page *page, const tenon_json *row, const char *title,
                             const char *rate)
{
    const tenon_json *fields = tenon_json_get(row, "fields");
    if (tenon_json_count(fields) == 0)
        return;
    tenon_markup(page->out,
                 "<details%s><summary>%s of %s, by field</summary><ol class='fields rates'>",
                 fields->len <= FIELDS_SHOWN ? " open" : "", title, tenon_label(row, "model"));
    for (const tenon_json *field = fields->items; field < fields->items + fields->len; field++) {
        tenon_markup(page->out, "<li><span><code>%s</code>", tenon_report_field(field));
        draw_meter(page, tenon_figure(field, rate), tenon_page_rate(page, field, rate));
    }
    tenon_markup(page->out, "</ol></details>");
}

static void draw_note(const tenon_page *page, const char *note)
{
    if (*note)
        tenon_markup(page->out, "<p class=note>%s</p>", note);
}

static void draw_shadows(const tenon_page *page, const tenon_json *workflow)
{
    const tenon_json *shadows = tenon_json_get(workflow, "shadows");
    for (size_t i = 0; i < tenon_json_count(shadows); i++) {
        const tenon_json *shadow = &shadows->items[i];
        const tenon_json one = {.type = TENON_JSON_ARRAY, .len = 1, .items = shadows->items + i};
        tenon_markup(page->out, "<h3>Shadow <small>A candidate that got copies of some requests. "
                                "It is in no other figure</small></h3>");
        draw_table(&(figure_table){page, workflow, &one, tenon_shadow_columns},
                   tenon_json_get(shadow, "served"), "What the same callers got");
        draw_note(page, tenon_report_coverage(shadow));
        if (tenon_figure(shadow, "skipped") > 0)
            draw_note(page, tenon_report_skipped(page->arena, shadow));
        draw_field_rates(page, shadow, "Agreement", "agreement_rate");
    }
}

static void draw_audits(const tenon_page *page, const tenon_json *workflow)
{
    const tenon_json *audits = tenon_json_get(workflow, "audits");
    if (tenon_json_count(audits) == 0)
        return;
    tenon_markup(page->out,
                 "<h3>Audits <small>Valid answers that a person then checked</small></h3>");
    draw_table(&(figure_table){page, workflow, audits, tenon_audit_columns}, NULL, NULL);
    draw_note(page, tenon_report_coverage(audits->items));
    for (size_t i = 0; i < audits->len; i++)
        draw_field_rates(page, &audits->items[i], "Accuracy", "accuracy");
}

static void draw_models(const tenon_page *page, const tenon_json *workflow)
{
    const tenon_json *models = tenon_json_get(workflow, "models");
    const char *cheapest = tenon_report_cheapest(page->arena, workflow);
    bool is_bound = tenon_json_is_true(tenon_json_get(workflow, "cost_is_lower_bound")) &&
                    tenon_figure(workflow, "cost_usd") >= 0;
    draw_table(&(figure_table){page, workflow, models, tenon_report_columns},
               models->len > 1 ? workflow : NULL,
               tenon_figure(workflow, TENON_REJECTED) > 0 ? "All but the refused" : "All requests");
    if (*cheapest || is_bound)
        tenon_markup(page->out, "<p class=note>%s %s</p>", cheapest,
                     is_bound ? "\xE2\x89\xA5 marks a lower bound: some calls had no price, or "
                                "ended before their tokens were counted."
                              : "");
    tenon_page_model_timelines(page, workflow);
}

static void draw_workflow(const tenon_page *page, const tenon_json *workflow)
{
    const tenon_json *models = tenon_json_get(workflow, "models");
    tenon_markup(page->out, "<section><h2>%s <small>version %s</small></h2><p class=lead>%s</p>",
                 tenon_label(workflow, "workflow"), tenon_label(workflow, "schema_version"),
                 tenon_report_summary(page->arena, workflow));
    for (size_t i = 0; i < models->len; i++) {
        if (has_drop(&models->items[i]))
            draw_drop(page, workflow, &models->items[i], false);
    }
    draw_rejections(page, workflow);
    if (models->len > 0)
        draw_models(page, workflow);
    if (tenon_page_volume(workflow) > 0) {
        tenon_markup(page->out, "<div class=charts><figure><h3>Failures that callers saw</h3>");
        tenon_page_failure_timeline(page, workflow);
        if (models->len > 0) {
            tenon_markup(page->out, "</figure><figure><h3>Cost against valid rate</h3>");
            tenon_page_cost_plot(page, models, "valid_rate", "valid_rate_interval");
        }
        tenon_markup(page->out, "</figure></div>");
    }
    draw_fields(page, workflow);
    draw_shadows(page, workflow);
    draw_audits(page, workflow);
    tenon_markup(page->out, "</section>");
}

typedef struct ranked_workflow {
    double volume;
    size_t index;
} ranked_workflow;

static int busiest_first(const void *left, const void *right)
{
    const ranked_workflow *a = left;
    const ranked_workflow *b = right;
    return a->volume != b->volume ? (a->volume < b->volume) - (a->volume > b->volume)
                                  : (a->index > b->index) - (a->index < b->index);
}

void tenon_page_workflows(const tenon_page *page)
{
    const tenon_json *workflows = tenon_json_get(page->report, "workflows");
    size_t count = workflows->len;
    ranked_workflow *ranked = tenon_arena_array(page->arena, count + 1, sizeof *ranked);
    if (!ranked || count == 0)
        return;
    for (size_t i = 0; i < count; i++)
        ranked[i] = (ranked_workflow){tenon_page_volume(&workflows->items[i]), i};
    qsort(ranked, count, sizeof *ranked, busiest_first);
    const ranked_workflow *last = &ranked[(count < WORKFLOWS_SHOWN ? count : WORKFLOWS_SHOWN) - 1];
    for (size_t i = 0; i < count; i++) {
        if (busiest_first(&(ranked_workflow){tenon_page_volume(&workflows->items[i]), i}, last) <=
            0)
            draw_workflow(page, &workflows->items[i]);
    }
    if (count > WORKFLOWS_SHOWN)
        tenon_markup(
            page->out,
            "<p class=empty>These are the %zu busiest of %zu workflows and versions. %s</p>",
            (size_t)WORKFLOWS_SHOWN, count,
            page->has_links ? "Choose a contract to see another."
                            : "To see another, name it with --workflow.");
}
