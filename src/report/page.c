#include "report/page.h"

#include <stdlib.h>

#include "report/report.h"

enum {
    WORKFLOWS_SHOWN = 100,
    FIELDS_SHOWN = 8,
};

extern const tenon_str tenon_data_colors; /* data/colors.css */
extern const tenon_str tenon_data_report; /* data/report.css */

const char *tenon_page_time(const tenon_page *page, const tenon_json *object, const char *key,
                            size_t len)
{
    const char *time = tenon_label(object, key);
    if (strlen(time) < TENON_PAGE_MINUTE)
        return "";
    return tenon_arena_printf(page->arena, len == TENON_PAGE_DAY ? "%.10s" : "%.10s %.5s", time,
                              time + TENON_PAGE_DAY + 1);
}

void tenon_page_tile(const tenon_page *page, const char *title, const char *figure,
                     const char *note)
{
    tenon_markup(page->out, "<div><span>%s</span><b>%s</b><small>%s</small></div>", title, figure,
                 note);
}

static void draw_tiles(const tenon_page *page)
{
    tenon_arena *arena = page->arena;
    const tenon_json *all = page->report;
    double unpriced = tenon_figure(all, "unpriced");
    tenon_markup(page->out, "<div class=tiles>");
    tenon_page_tile(page, "Requests", tenon_show_count(arena, tenon_figure(all, "requests")),
                    tenon_arena_printf(arena, "and %s from the cache",
                                       tenon_show_count(arena, tenon_figure(all, "cached"))));
    tenon_page_tile(
        page, "Valid", tenon_show_rate(arena, tenon_figure(all, "valid_rate")),
        tenon_arena_printf(arena, "%s at the first pass",
                           tenon_show_rate(arena, tenon_figure(all, "first_pass_valid_rate"))));
    tenon_page_tile(page, "Sent to a person",
                    tenon_show_rate(arena, tenon_figure(all, "review_rate")),
                    tenon_arena_printf(arena, "%s had a repair",
                                       tenon_show_rate(arena, tenon_figure(all, "repair_rate"))));
    tenon_page_tile(page, "Spent on models",
                    tenon_show_dollars(arena, tenon_figure(all, "cost_usd")),
                    unpriced > 0 ? tenon_arena_printf(arena, "%s requests have no price",
                                                      tenon_show_count(arena, unpriced))
                                 : "repairs and failures included");
    tenon_markup(page->out, "</div>");
}

static void draw_figures(const tenon_page *page, const tenon_json *workflow, const tenon_json *row)
{
    for (const tenon_report_column *column = tenon_report_columns; column->key; column++) {
        if (!tenon_report_shows(column, workflow))
            continue;
        double figure = tenon_figure(row, column->key);
        bool leads = tenon_str_starts_with(tenon_str_of(column->key), "valid_rate") ||
                     column->show == tenon_show_dollars;
        tenon_markup(page->out, "<td class='%s' data-title='%s'>%s</td>",
                     leads         ? "leads"
                     : figure <= 0 ? "nil"
                                   : "",
                     column->heading, column->show(page->arena, figure));
    }
    tenon_markup(page->out, "</tr>");
}

static void draw_models(const tenon_page *page, const tenon_json *workflow)
{
    const tenon_json *models = tenon_json_get(workflow, "models");
    tenon_markup(page->out, "<div class=scroll><table class=models><thead><tr><th>Model</th>");
    for (const tenon_report_column *column = tenon_report_columns; column->key; column++) {
        if (tenon_report_shows(column, workflow))
            tenon_markup(page->out, "<th>%s</th>", column->heading);
    }
    tenon_markup(page->out, "</tr></thead><tbody>");
    for (size_t i = 0; i < models->len; i++) {
        tenon_markup(page->out, "<tr><th scope=row>");
        tenon_page_badge(page, i);
        tenon_markup(page->out, "%s</th>", tenon_label(&models->items[i], "model"));
        draw_figures(page, workflow, &models->items[i]);
    }
    if (models->len > 1) {
        tenon_markup(page->out, "<tr class=total><th scope=row>All requests</th>");
        draw_figures(page, workflow, workflow);
    }
    tenon_markup(page->out, "</tbody></table></div>");
}

static void draw_fields(const tenon_page *page, const tenon_json *workflow)
{
    const tenon_json *fields = tenon_json_get(workflow, "failing_fields");
    if (fields->len == 0)
        return;
    tenon_markup(page->out, "<h3>The fields that fail most</h3><ol class=fields>");
    for (size_t i = 0; i < fields->len && i < FIELDS_SHOWN; i++) {
        const tenon_json *field = &fields->items[i];
        const tenon_json *models = tenon_json_get(workflow, "models");
        size_t model = 0;
        while (strcmp(tenon_label(&models->items[model], "model"), tenon_label(field, "model")) !=
               0)
            model++;
        tenon_markup(page->out, "<li><span>");
        tenon_page_badge(page, model);
        tenon_markup(page->out,
                     "<code>%s</code> <small>%s</small></span><span class=meter>"
                     "<i style='width:%.2f%%'></i></span><b>%s</b></li>",
                     tenon_report_field(field), tenon_label(field, "code"),
                     100 * tenon_figure(field, "count") / tenon_figure(&fields->items[0], "count"),
                     tenon_show_count(page->arena, tenon_figure(field, "count")));
    }
    tenon_markup(page->out, "</ol>");
}

static void draw_workflow(const tenon_page *page, const tenon_json *workflow)
{
    tenon_markup(page->out, "<section><h2>%s <small>version %s</small></h2><p class=lead>%s</p>",
                 tenon_label(workflow, "workflow"), tenon_label(workflow, "schema_version"),
                 tenon_report_summary(page->arena, workflow));
    if (tenon_figure(workflow, "requests") > 0) {
        draw_models(page, workflow);
        tenon_markup(page->out, "<div class=charts><figure><h3>Cost against valid rate</h3>");
        tenon_page_cost_plot(page, tenon_json_get(workflow, "models"), "valid_rate",
                             "valid_rate_interval");
        tenon_markup(page->out, "</figure><figure><h3>Failures over time</h3>");
        tenon_page_timeline(page, tenon_json_get(workflow, "timeline"));
        tenon_markup(page->out, "</figure></div>");
        draw_fields(page, workflow);
    }
    tenon_markup(page->out, "</section>");
}

static int compare_volumes(const void *left, const void *right)
{
    double a = *(const double *)left;
    double b = *(const double *)right;
    return (a < b) - (a > b);
}

/* The fewest requests of a workflow that is shown. */
static double least_volume(const tenon_page *page, const tenon_json *workflows)
{
    double *volumes = workflows->len > WORKFLOWS_SHOWN
                          ? tenon_arena_array(page->arena, workflows->len, sizeof *volumes)
                          : NULL;
    if (!volumes)
        return 0;
    for (size_t i = 0; i < workflows->len; i++)
        volumes[i] = tenon_figure(&workflows->items[i], "requests");
    qsort(volumes, workflows->len, sizeof *volumes, compare_volumes);
    return volumes[WORKFLOWS_SHOWN] + 1;
}

static void draw_workflows(const tenon_page *page)
{
    const tenon_json *workflows = tenon_json_get(page->report, "workflows");
    double least = least_volume(page, workflows);
    size_t left_out = 0;
    for (size_t i = 0; i < workflows->len; i++) {
        if (tenon_figure(&workflows->items[i], "requests") >= least)
            draw_workflow(page, &workflows->items[i]);
        else
            left_out++;
    }
    if (left_out > 0)
        tenon_markup(page->out,
                     "<p class=empty>%zu more workflows and versions have fewer than %s requests "
                     "each. <code>tenon report --json</code> has them all.</p>",
                     left_out, tenon_show_count(page->arena, least));
}

static void draw_header(const tenon_page *page)
{
    const tenon_json *report = page->report;
    const char *tenant = tenon_label(report, "tenant");
    tenon_markup(page->out, "<header><h1>tenon report%s%s</h1><p>", *tenant ? " for " : "", tenant);
    if (tenon_json_count(tenon_json_get(report, "workflows")) == 0) {
        tenon_markup(page->out, "No requests were logged in this period.</p></header>");
        return;
    }
    tenon_markup(page->out, "Requests from <time>%s</time> to <time>%s UTC</time></p></header>",
                 tenon_page_time(page, report, "first_request", TENON_PAGE_MINUTE),
                 tenon_page_time(page, report, "last_request", TENON_PAGE_MINUTE));
    draw_tiles(page);
}

/* Every release has begun its page with these, so keep both within its first 512 bytes. */
#define PAGE_START "<!doctype html>"
#define PAGE_SIGNATURE(command) "<title>tenon " command "</title><style>"

bool tenon_report_is_page(tenon_str start)
{
    return tenon_str_starts_with(start, PAGE_START) &&
           (tenon_str_find(start, TENON_STR(PAGE_SIGNATURE("report"))) ||
            tenon_str_find(start, TENON_STR(PAGE_SIGNATURE("eval"))));
}

void tenon_page_begin(const tenon_page *page, const char *command)
{
    tenon_markup(
        page->out,
        PAGE_START
        "\n<html lang=en><meta charset=utf-8>"
        "<meta name=viewport content='width=device-width,initial-scale=1'>"
        "<meta http-equiv=Content-Security-Policy "
        "content=\"default-src 'none'; style-src 'unsafe-inline'\">" PAGE_SIGNATURE("%s") "\n",
        command);
    tenon_buf_add(page->out, tenon_data_colors);
    tenon_buf_add(page->out, tenon_data_report);
    tenon_markup(page->out, "</style><main>");
}

tenon_status tenon_report_page(tenon_buf *out, const tenon_json *report, tenon_error *err)
{
    tenon_arena arena = TENON_ARENA_INIT;
    const tenon_page page = {out, &arena, report, "valid"};
    tenon_page_begin(&page, "report");
    draw_header(&page);
    tenon_page_matrix(&page);
    draw_workflows(&page);
    tenon_markup(out,
                 "<footer>Made %s UTC by tenon %s. A model's row counts each request that it was "
                 "tried for, so a fallback appears under both models. Whiskers and ranges are 95%% "
                 "Wilson intervals.</footer></main></html>\n",
                 tenon_page_time(&page, report, "generated_at", TENON_PAGE_MINUTE), TENON_VERSION);
    tenon_status status = tenon_arena_check(&arena, err);
    tenon_arena_release(&arena);
    return status == TENON_OK ? tenon_buf_check(out, "the page", err) : status;
}
