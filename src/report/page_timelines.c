/* The charts over time: each model's own valid rate, and the failures that callers saw. */
#include <math.h>

#include "report/page.h"
#include "report/wording.h"
#include "store/log.h"
#include "store/table.h"

static const char *time_text(const tenon_page *page, int64_t ms)
{
    tenon_json time = tenon_store_table_time_json(page->arena, ms);
    return time.type == TENON_JSON_STRING ? time.text : "";
}

static double period_width(const tenon_page *page)
{
    return 100 / tenon_figure(page->report, "periods");
}

/* How far along the axis the period with this time begins. */
static double place_of(const tenon_page *page, int64_t ms)
{
    double seconds = (double)(ms - tenon_page_ms(page->report, "timeline_start")) / 1000;
    return floor(seconds / tenon_figure(page->report, "period_seconds")) * period_width(page);
}

static const char *period_name(const tenon_page *page)
{
    double minutes = tenon_figure(page->report, "period_seconds") / 60;
    const char *unit = minutes < 60 ? "minute" : minutes < 1440 ? "hour" : "day";
    double count = minutes < 60 ? minutes : minutes < 1440 ? minutes / 60 : minutes / 1440;
    return count == 1 ? unit : tenon_arena_printf(page->arena, "%.0f %ss", count, unit);
}

static void end_plot(const tenon_page *page)
{
    bool with_hour = tenon_figure(page->report, "period_seconds") < 2 * 3600;
    tenon_markup(
        page->out, "<span class='tick first'>%s</span><span class='tick last'>%s</span></div>",
        tenon_report_time(page->arena, tenon_label(page->report, "timeline_start"), with_hour),
        tenon_report_time(page->arena, tenon_label(page->report, "last_request"), with_hour));
}

/* A column that spans the period, and leads to its requests. The caller closes it. */
static void begin_period(const tenon_page *page, const tenon_json *workflow, const char *model,
                         const tenon_json *period, const char *what)
{
    int64_t start = tenon_page_ms(period, "start");
    int64_t end = start + (int64_t)tenon_figure(page->report, "period_seconds") * 1000;
    int64_t since = tenon_page_ms(page->report, "since");
    int64_t before = tenon_page_ms(page->report, "before");
    tenon_markup(page->out, "<a class=bar %s='left:%.2f%%;width:%.2f%%' title='%s: %s'",
                 page->style, tenon_figure(period, "period") * period_width(page),
                 period_width(page),
                 tenon_report_time(page->arena, tenon_label(period, "start"), true), what);
    tenon_page_search(page, workflow,
                      TENON_SEARCH({"model", model},
                                   {"from", time_text(page, since > start ? since : start)},
                                   {"to", time_text(page, before && before < end ? before : end)}));
    tenon_markup(page->out, ">");
}

/* The line breaks where the model had no request. */
static void draw_line(const tenon_page *page, const tenon_json *periods, double low)
{
    double last = -2;
    tenon_markup(page->out, "<svg viewBox='0 0 100 100' preserveAspectRatio=none><path d='");
    for (size_t i = 0; i < periods->len; i++) {
        double number = tenon_figure(&periods->items[i], "period");
        double rate = tenon_figure(&periods->items[i], "valid_rate");
        if (rate < 0)
            continue;
        tenon_markup(page->out, "%s%.2f %.2f", number - last > 1 ? "M" : "L",
                     (number + 0.5) * period_width(page), 100 * (1 - rate) / (1 - low));
        last = number;
    }
    tenon_markup(page->out, "'/></svg>");
}

static void draw_model(const tenon_page *page, const tenon_json *workflow, const tenon_json *model,
                       double step)
{
    tenon_arena *arena = page->arena;
    const char *name = tenon_label(model, "model");
    const tenon_json *periods = tenon_json_get(model, "timeline");
    const tenon_json *drop = tenon_json_get(model, "drop");
    double low = 1 - TENON_PAGE_STEPS * step;
    size_t number = tenon_page_model_number(page, name, 0);
    tenon_markup(page->out, "<figure class=c%zu><figcaption><span>", number % TENON_PAGE_COLOURS);
    tenon_page_badge(page, number);
    tenon_markup(page->out, "%s</span>", name);
    if (tenon_page_ms(drop, "start"))
        tenon_markup(page->out, "<span class='pill %s'>%s</span>",
                     tenon_page_ms(drop, "end") ? "near" : "worst",
                     tenon_page_ms(drop, "end") ? "recovered" : "dropped");
    tenon_markup(page->out, "</figcaption><div class='plot short'>");
    if (tenon_page_ms(drop, "start")) {
        double left = place_of(page, tenon_page_ms(drop, "start"));
        double right =
            tenon_page_ms(drop, "end") ? place_of(page, tenon_page_ms(drop, "end")) : 100;
        tenon_markup(page->out, "<i class=dip %s='left:%.2f%%;width:%.2f%%'></i>", page->style,
                     left, fmax(right - left, period_width(page)));
    }
    tenon_page_rate_axis(page, low, step);
    draw_line(page, periods, low);
    for (const tenon_json *at = periods->items; at < periods->items + periods->len; at++) {
        double rate = tenon_figure(at, "valid_rate");
        if (rate < 0)
            continue;
        begin_period(page, workflow, name, at,
                     tenon_arena_printf(arena, "%s valid, of %s", tenon_show_rate(arena, rate),
                                        tenon_show_count(arena, tenon_figure(at, "requests"))));
        tenon_markup(page->out, "<b %s='bottom:%.2f%%'></b></a>", page->style,
                     100 * (rate - low) / (1 - low));
    }
    end_plot(page);
    tenon_markup(page->out, "</figure>");
}

void tenon_page_model_timelines(const tenon_page *page, const tenon_json *workflow)
{
    const tenon_json *models = tenon_json_get(workflow, "models");
    double worst = 2;
    for (size_t i = 0; i < models->len; i++) {
        const tenon_json *periods = tenon_json_get(&models->items[i], "timeline");
        for (size_t j = 0; j < periods->len; j++) {
            double rate = tenon_figure(&periods->items[j], "valid_rate");
            worst = rate >= 0 ? fmin(worst, rate) : worst;
        }
    }
    if (worst > 1)
        return;
    tenon_markup(page->out,
                 "<h3>Each model over time <small>Its own valid rate, each %s, whether or not a "
                 "fallback saved the request</small></h3><div class=trends>",
                 period_name(page));
    for (size_t i = 0; i < models->len; i++) {
        if (tenon_figure(&models->items[i], "valid_rate") >= 0)
            draw_model(page, workflow, &models->items[i], tenon_page_step(fmax(1 - worst, 0.1)));
    }
    tenon_markup(page->out, "</div>");
}

static const char *const failures[][2] = {{"invalid", "Invalid"},
                                          {"truncated", "Cut"},
                                          {"refusal", "Refusal"},
                                          {"provider_error", "Provider error"},
                                          {TENON_REJECTED, "Refused by tenon"}};

static void draw_failures(const tenon_page *page, const tenon_json *workflow,
                          const tenon_json *period, double top)
{
    tenon_arena *arena = page->arena;
    double requests = tenon_page_volume(period);
    begin_period(page, workflow, NULL, period,
                 tenon_arena_printf(arena, "%s of %s failed",
                                    tenon_show_count(arena, requests - tenon_figure(period, "ok")),
                                    tenon_show_count(arena, requests)));
    for (size_t i = 0; i < TENON_COUNT(failures); i++) {
        double count = tenon_figure(period, failures[i][0]);
        if (count > 0)
            tenon_markup(page->out, "<i class=%s %s='height:%.2f%%'></i>", failures[i][0],
                         page->style, 100 * count / requests / top);
    }
    tenon_markup(page->out, "</a>");
}

static bool any_model_failed(const tenon_json *models)
{
    for (size_t i = 0; i < models->len; i++) {
        if (fabs(tenon_figure(&models->items[i], "valid_rate")) < 1)
            return true;
    }
    return false;
}

void tenon_page_failure_timeline(const tenon_page *page, const tenon_json *workflow)
{
    const tenon_json *periods = tenon_json_get(workflow, "timeline");
    double worst = 0;
    for (size_t i = 0; i < periods->len; i++)
        worst = fmax(worst, 1 - tenon_figure(&periods->items[i], "ok") /
                                    tenon_page_volume(&periods->items[i]));
    if (worst <= 0) {
        tenon_markup(page->out, "<p class=empty>%s</p>",
                     any_model_failed(tenon_json_get(workflow, "models"))
                         ? "Models failed, but a fallback saved each of those requests."
                         : "No request failed.");
        return;
    }
    double step = tenon_page_step(fmax(worst, 0.004));
    tenon_markup(page->out, "<div class=plot>");
    tenon_page_rate_axis(page, 0, step);
    for (size_t i = 0; i < periods->len; i++)
        draw_failures(page, workflow, &periods->items[i], step * TENON_PAGE_STEPS);
    end_plot(page);
    tenon_markup(page->out, "<p class=axis>Share of requests, each %s</p><ul class=legend>",
                 period_name(page));
    for (size_t i = 0; i < TENON_COUNT(failures); i++) {
        size_t at = 0;
        while (at < periods->len && tenon_figure(&periods->items[at], failures[i][0]) <= 0)
            at++;
        if (at < periods->len)
            tenon_markup(page->out, "<li><i class='key %s'></i>%s</li>", failures[i][0],
                         failures[i][1]);
    }
    tenon_markup(page->out, "</ul>");
}
