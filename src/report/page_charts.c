/* The charts are boxes placed by percentages, so their text keeps its size at any width. */
#include <math.h>

#include "report/page.h"

enum {
    STEPS = 4,
    COLOURS = 8,
};

void tenon_page_badge(const tenon_page *page, size_t index)
{
    tenon_markup(page->out, "<b class='badge c%zu'>%zu</b>", index % COLOURS, index + 1);
}

/* The least of 1, 2, 2.5 and 5 times a power of ten that covers `span` in STEPS steps. */
static double round_step(double span)
{
    static const double multiples[] = {1, 2, 2.5, 5};
    double unit = pow(10, floor(log10(span / STEPS)));
    for (size_t i = 0; i < TENON_COUNT(multiples); i++) {
        if (multiples[i] * unit * STEPS >= span * (1 - 1e-9))
            return multiples[i] * unit;
    }
    return 10 * unit;
}

static void draw_rate_axis(const tenon_page *page, double low, double step)
{
    for (int i = 0; i <= STEPS; i++)
        tenon_markup(page->out, "<div class=rule style='bottom:%.2f%%'><span>%s</span></div>",
                     100.0 * i / STEPS,
                     tenon_show_rate(page->arena, round((low + i * step) * 1e6) / 1e6));
}

/* Costs that differ a hundredfold would pile up at one end of a linear axis. */
typedef struct cost_axis {
    bool logarithmic;
    double low; /* powers of ten, if it is */
    double high;
} cost_axis;

static cost_axis cost_axis_of(double least, double most)
{
    if (least > 0 && most > 30 * least)
        return (cost_axis){true, floor(log10(least)), ceil(log10(most))};
    return (cost_axis){false, 0, most > 0 ? STEPS * round_step(most * 1.05) : 0};
}

static double place_on(cost_axis axis, double cost)
{
    double value = axis.logarithmic ? log10(cost) : cost;
    return axis.high > axis.low ? 5 + 90 * (value - axis.low) / (axis.high - axis.low) : 50;
}

static void draw_cost_axis(const tenon_page *page, cost_axis axis)
{
    double span = axis.high - axis.low;
    double step = axis.logarithmic ? ceil(span / STEPS) : span / STEPS;
    for (int i = 0; i <= STEPS && i * step <= span * (1 + 1e-9) && (i == 0 || span > 0); i++) {
        double cost = axis.logarithmic ? pow(10, axis.low + i * step) : i * step;
        tenon_markup(page->out, "<span class=tick style='left:%.2f%%'>%s</span>",
                     place_on(axis, cost), tenon_show_dollars(page->arena, cost * 1000));
    }
}

static double interval_end(const tenon_json *model, const char *interval, size_t end)
{
    return fmin(fmax(tenon_figure_at(tenon_json_get(model, interval), end), 0), 1);
}

static double cost_of(const tenon_page *page, const tenon_json *model)
{
    return tenon_figure(model, tenon_arena_printf(page->arena, "cost_per_%s_usd", page->goal));
}

static void draw_legend(const tenon_page *page, const tenon_json *models)
{
    tenon_markup(page->out, "<ul class=legend>");
    for (size_t i = 0; i < models->len; i++) {
        const tenon_json *model = &models->items[i];
        const char *why = cost_of(page, model) >= 0 ? ""
                          : tenon_figure(model, page->goal) > 0
                              ? " (no price)"
                              : tenon_arena_printf(page->arena, " (nothing %s)", page->goal);
        tenon_markup(page->out, "<li>");
        tenon_page_badge(page, i);
        tenon_markup(page->out, "%s%s</li>", tenon_label(model, "model"), why);
    }
    tenon_markup(page->out, "</ul>");
}

/* Dots that would hide each other are set side by side. */
static size_t dots_beneath(const tenon_page *page, const tenon_json *models, size_t index,
                           const char *rate, cost_axis axis, double height)
{
    const tenon_json *model = &models->items[index];
    double x = place_on(axis, cost_of(page, model));
    size_t count = 0;
    for (const tenon_json *other = models->items; other < model; other++) {
        double cost = cost_of(page, other);
        count += cost >= 0 && fabs(place_on(axis, cost) - x) < 2.5 &&
                 fabs(tenon_figure(other, rate) - tenon_figure(model, rate)) < height * 0.06;
    }
    return count;
}

void tenon_page_cost_plot(const tenon_page *page, const tenon_json *models, const char *rate,
                          const char *interval)
{
    double least = INFINITY;
    double most = -1;
    double worst = 0.98;
    for (size_t i = 0; i < models->len; i++) {
        double cost = cost_of(page, &models->items[i]);
        if (cost < 0)
            continue;
        least = fmin(least, cost);
        most = fmax(most, cost);
        worst = fmin(worst, interval_end(&models->items[i], interval, 0));
    }
    if (most < 0) {
        tenon_markup(page->out, "<p class=empty>No model has both a price and a %s result.</p>",
                     page->goal);
        return;
    }
    cost_axis axis = cost_axis_of(least, most);
    double height = STEPS * round_step(fmin((1 - worst) * 1.05, 1));
    double low = 1 - height;
    tenon_markup(page->out, "<div class=plot>");
    draw_rate_axis(page, low, height / STEPS);
    draw_cost_axis(page, axis);
    for (size_t i = 0; i < models->len; i++) {
        const tenon_json *model = &models->items[i];
        double cost = cost_of(page, model);
        if (cost < 0)
            continue;
        size_t shift = 22 * dots_beneath(page, models, i, rate, axis, height);
        tenon_markup(page->out,
                     "<i class='whisker c%zu' style='left:calc(%.2f%% + "
                     "%zupx);bottom:%.2f%%;top:%.2f%%'></i>"
                     "<span class=dot style='left:calc(%.2f%% + %zupx);bottom:%.2f%%' title='%s: "
                     "%s, %s each'>",
                     i % COLOURS, place_on(axis, cost), shift,
                     100 * (interval_end(model, interval, 0) - low) / height,
                     100 * (1 - interval_end(model, interval, 1)) / height, place_on(axis, cost),
                     shift, 100 * (tenon_figure(model, rate) - low) / height,
                     tenon_label(model, "model"),
                     tenon_show_estimate(page->arena, model, rate, interval),
                     tenon_show_dollars(page->arena, cost));
        tenon_page_badge(page, i);
        tenon_markup(page->out, "</span>");
    }
    tenon_markup(page->out, "</div><p class=axis>Cost of 1,000 %s results%s</p>", page->goal,
                 axis.logarithmic ? " (log scale)" : "");
    draw_legend(page, models);
}

static const char *const failures[][2] = {{"invalid", "Invalid"},
                                          {"truncated", "Truncated"},
                                          {"refusal", "Refusal"},
                                          {"provider_error", "Provider error"}};

static double failed_share(const tenon_json *period)
{
    return 1 - tenon_figure(period, "ok") / tenon_figure(period, "requests");
}

static void draw_period(const tenon_page *page, const tenon_json *period, double width, double top)
{
    tenon_arena *arena = page->arena;
    double requests = tenon_figure(period, "requests");
    tenon_markup(page->out,
                 "<div class=bar style='left:%.2f%%;width:%.2f%%' title='%s: %s of %s failed'>",
                 tenon_figure(period, "period") * width, width,
                 tenon_page_time(page, period, "start", TENON_PAGE_MINUTE),
                 tenon_show_count(arena, requests - tenon_figure(period, "ok")),
                 tenon_show_count(arena, requests));
    for (size_t i = 0; i < TENON_COUNT(failures); i++) {
        double count = tenon_figure(period, failures[i][0]);
        if (count > 0)
            tenon_markup(page->out, "<i class=%s style='height:%.2f%%'></i>", failures[i][0],
                         100 * count / requests / top);
    }
    tenon_markup(page->out, "</div>");
}

static const char *period_name(const tenon_page *page)
{
    double minutes = tenon_figure(page->report, "period_seconds") / 60;
    const char *unit = minutes < 60 ? "minute" : minutes < 1440 ? "hour" : "day";
    double count = minutes < 60 ? minutes : minutes < 1440 ? minutes / 60 : minutes / 1440;
    return count == 1 ? unit : tenon_arena_printf(page->arena, "%.0f %ss", count, unit);
}

void tenon_page_timeline(const tenon_page *page, const tenon_json *periods)
{
    double worst = 0;
    for (size_t i = 0; i < periods->len; i++)
        worst = fmax(worst, failed_share(&periods->items[i]));
    if (worst <= 0) {
        tenon_markup(page->out, "<p class=empty>No request failed.</p>");
        return;
    }
    double step = round_step(fmax(worst, 0.004));
    double width = 100 / tenon_figure(page->report, "periods");
    size_t len = tenon_figure(page->report, "period_seconds") < 6 * 3600 ? TENON_PAGE_MINUTE
                                                                         : TENON_PAGE_DAY;
    tenon_markup(page->out, "<div class=plot>");
    draw_rate_axis(page, 0, step);
    for (size_t i = 0; i < periods->len; i++)
        draw_period(page, &periods->items[i], width, step * STEPS);
    tenon_markup(page->out,
                 "<span class='tick first'>%s</span><span class='tick last'>%s</span></div>"
                 "<p class=axis>Share of requests, each %s</p><ul class=legend>",
                 tenon_page_time(page, page->report, "timeline_start", len),
                 tenon_page_time(page, page->report, "last_request", len), period_name(page));
    for (size_t i = 0; i < TENON_COUNT(failures); i++)
        tenon_markup(page->out, "<li><i class='key %s'></i>%s</li>", failures[i][0],
                     failures[i][1]);
    tenon_markup(page->out, "</ul>");
}
