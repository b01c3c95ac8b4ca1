#include "report/page.h"

#include <stdlib.h>

#include "base/timestamp.h"
#include "report/name_set.h"
#include "report/report.h"
#include "store/log.h"

extern const tenon_str tenon_data_colors; /* data/colors.css */
extern const tenon_str tenon_data_page;   /* data/page.css */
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

const char *tenon_page_count(const tenon_page *page, const tenon_json *object, const char *key)
{
    return tenon_show_count(page->arena, tenon_figure(object, key));
}

const char *tenon_page_rate(const tenon_page *page, const tenon_json *object, const char *key)
{
    return tenon_show_rate(page->arena, tenon_figure(object, key));
}

double tenon_page_volume(const tenon_json *figures)
{
    return tenon_figure(figures, "requests") + tenon_figure(figures, TENON_REJECTED);
}

int64_t tenon_page_ms(const tenon_json *object, const char *key)
{
    int64_t ms;
    return tenon_timestamp_parse(&ms, tenon_label(object, key)) ? ms : 0;
}

void tenon_page_tile(const tenon_page *page, const char *title, const char *figure,
                     const char *note)
{
    tenon_markup(page->out, "<div><span>%s</span><b>%s</b><small>%s</small></div>", title, figure,
                 note);
}

void tenon_page_search(const tenon_page *page, const tenon_json *workflow,
                       const tenon_page_param *search)
{
    if (!page->has_links)
        return;
    const tenon_page_param *const parts[] = {
        TENON_SEARCH({"of", tenon_json_cstr(tenon_json_get(workflow, "workflow"))},
                     {"version", tenon_json_cstr(tenon_json_get(workflow, "schema_version"))}),
        search};
    tenon_markup(page->out, " data-requests='");
    for (size_t i = 0; i < TENON_COUNT(parts); i++) {
        for (const tenon_page_param *param = parts[i]; param->name; param++) {
            if (!param->value)
                continue;
            tenon_markup(page->out, "%s=", param->name);
            tenon_buf_percent_encode(page->out, tenon_str_of(param->value), "/:");
            tenon_markup(page->out, "&amp;");
        }
    }
    tenon_markup(page->out, "'");
}

size_t tenon_page_model_number(const tenon_page *page, const char *model, size_t otherwise)
{
    const char **found = page->model_count > 0
                             ? bsearch((const void *)&model, (const void *)page->models,
                                       page->model_count, sizeof model, tenon_compare_names)
                             : NULL;
    return found ? (size_t)(found - page->models) : otherwise;
}

static void add_models(tenon_name_set *names, tenon_arena *arena, const tenon_json *rows)
{
    for (size_t i = 0; i < tenon_json_count(rows); i++)
        tenon_name_set_add(names, arena, tenon_label(&rows->items[i], "model"));
}

static tenon_page page_of(tenon_buf *out, tenon_arena *arena, const tenon_json *report)
{
    static const char *const lists[] = {"models", "shadows", "audits"};
    const tenon_json *workflows = tenon_json_get(report, "workflows");
    tenon_name_set names = {0};
    add_models(&names, arena, tenon_json_get(report, "matrix"));
    for (size_t i = 0; i < workflows->len; i++) {
        for (size_t j = 0; j < TENON_COUNT(lists); j++)
            add_models(&names, arena, tenon_json_get(&workflows->items[i], lists[j]));
    }
    if (names.count > 0)
        qsort((void *)names.items, names.count, sizeof *names.items, tenon_compare_names);
    return (tenon_page){out, arena, report, "valid", "style", names.items, names.count, false};
}

static bool has_traffic(const tenon_page *page)
{
    return *tenon_label(page->report, "first_request");
}

static void draw_header(const tenon_page *page)
{
    const tenon_json *report = page->report;
    const char *tenant = tenon_label(report, "tenant");
    tenon_markup(page->out, "<header><h1>tenon report%s%s</h1><p>", *tenant ? " for " : "", tenant);
    if (has_traffic(page))
        tenon_markup(page->out, "Requests from <time>%s</time> to <time>%s UTC</time></p></header>",
                     tenon_page_time(page, report, "first_request", TENON_PAGE_MINUTE),
                     tenon_page_time(page, report, "last_request", TENON_PAGE_MINUTE));
    else
        tenon_markup(
            page->out,
            "No requests were logged in this period. To make one, run <code>tenon run "
            "CONTRACT INPUT</code>, or send one to <code>tenon serve</code>.</p></header>");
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
    tenon_buf_add(page->out, tenon_data_page);
    tenon_buf_add(page->out, tenon_data_report);
    tenon_markup(page->out, "</style><main>");
}

static tenon_status finish(const tenon_page *page, tenon_error *err)
{
    tenon_status status = tenon_arena_check(page->arena, err);
    tenon_arena_release(page->arena);
    return status == TENON_OK ? tenon_buf_check(page->out, "the page", err) : status;
}

#define HOW_TO_READ                                                                                \
    "A model's row counts each request that it was tried for, so a fallback appears under both "   \
    "models. Whiskers and ranges are 95%% Wilson intervals. Times are in UTC."

tenon_status tenon_report_page(tenon_buf *out, const tenon_json *report, tenon_error *err)
{
    tenon_arena arena = TENON_ARENA_INIT;
    const tenon_page page = page_of(out, &arena, report);
    tenon_page_begin(&page, "report");
    draw_header(&page);
    if (has_traffic(&page)) {
        tenon_page_totals(&page);
        tenon_page_alerts(&page);
    }
    tenon_page_matrix(&page);
    tenon_page_workflows(&page);
    tenon_markup(out,
                 "<footer>Made %s UTC by tenon %s. " HOW_TO_READ
                 " For another period, use <code>--since</code> and <code>--before</code>, or the "
                 "console of <code>tenon ui</code>.</footer></main></html>\n",
                 tenon_page_time(&page, report, "generated_at", TENON_PAGE_MINUTE), TENON_VERSION);
    return finish(&page, err);
}

tenon_status tenon_report_fragment(tenon_buf *out, const tenon_json *report, tenon_error *err)
{
    tenon_arena arena = TENON_ARENA_INIT;
    tenon_page page = page_of(out, &arena, report);
    page.style = "data-style";
    page.has_links = true;
    if (has_traffic(&page)) {
        tenon_page_totals(&page);
        tenon_page_alerts(&page);
        tenon_page_workflows(&page);
        tenon_markup(out, "<footer>" HOW_TO_READ "</footer>");
    }
    return finish(&page, err);
}
