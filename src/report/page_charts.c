/* The charts are boxes placed by percentages, so their text keeps its size at any width. */
#include <math.h>

#include "report/page.h"

void tenon_page_badge(const tenon_page *page, size_t index)
{
    tenon_markup(page->out, "<b class='badge c%zu'>%zu</b>", index % TENON_PAGE_COLOURS, index + 1);
}

double tenon_page_step(double span)
{
    static const double multiples[] = {1, 2, 2.5, 5};
    double unit = pow(10, floor(log10(span / TENON_PAGE_STEPS)));
    for (size_t i = 0; i < TENON_COUNT(multiples); i++) {
        if (multiples[i] * unit * TENON_PAGE_STEPS >= span * (1 - 1e-9))
            return multiples[i] * unit;
    }
    return 10 * unit;
}

void tenon_page_rate_axis(const tenon_page *page, double low, double step)
{
    for (int i = 0; i <= TENON_PAGE_STEPS; i++)
        tenon_markup(page->out, "<div class='rule%s' %s='bottom:%.2f%%'><span>%s</span></div>",
                     i % 2 ? " minor" : "", page->style, 100.0 * i / TENON_PAGE_STEPS,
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
    return (cost_axis){false, 0, most > 0 ? TENON_PAGE_STEPS * tenon_page_step(most * 1.05) : 0};
}

static double place_on(cost_axis axis, double cost)
{
    double value = axis.logarithmic ? log10(cost) : cost;
    return axis.high > axis.low ? 5 + 90 * (value - axis.low) / (axis.high - axis.low) : 50;
}

static void draw_cost_axis(const tenon_page *page, cost_axis axis)
{
    double span = axis.high - axis.low;
    double step = axis.logarithmic ? ceil(span / TENON_PAGE_STEPS) : span / TENON_PAGE_STEPS;
    for (int i = 0; i <= TENON_PAGE_STEPS && i * step <= span * (1 + 1e-9) && (i == 0 || span > 0);
         i++) {
        double cost = axis.logarithmic ? pow(10, axis.low + i * step) : i * step;
        tenon_markup(page->out, "<span class='tick%s' %s='left:%.2f%%'>%s</span>",
                     i % 2 && span > step ? " minor" : "", page->style, place_on(axis, cost),
                     tenon_show_dollars(page->arena, cost * 1000));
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
        const char *why = cost_of(page, model) >= 0
                              ? tenon_json_is_true(tenon_json_get(model, "cost_is_lower_bound"))
                                    ? " (may cost more)"
                                    : ""
                          : tenon_figure(model, page->goal) > 0
                              ? " (cost unknown)"
                              : tenon_arena_printf(page->arena, " (nothing %s)", page->goal);
        tenon_markup(page->out, "<li>");
        tenon_page_badge(page, tenon_page_model_number(page, tenon_label(model, "model"), i));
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
        if (cost < 0 || tenon_figure(&models->items[i], rate) < 0)
            continue;
        least = fmin(least, cost);
        most = fmax(most, cost);
        worst = fmin(worst, interval_end(&models->items[i], interval, 0));
    }
    if (most < 0) {
        tenon_markup(page->out,
                     "<p class=empty>No model has both a known cost and a %s result.</p>",
                     page->goal);
        return;
    }
    cost_axis axis = cost_axis_of(least, most);
    double height = TENON_PAGE_STEPS * tenon_page_step(fmin((1 - worst) * 1.05, 1));
    double low = 1 - height;
    tenon_markup(page->out, "<div class=plot>");
    tenon_page_rate_axis(page, low, height / TENON_PAGE_STEPS);
    draw_cost_axis(page, axis);
    for (size_t i = 0; i < models->len; i++) {
        const tenon_json *model = &models->items[i];
        double cost = cost_of(page, model);
        if (cost < 0 || tenon_figure(&models->items[i], rate) < 0)
            continue;
        size_t shift = 22 * dots_beneath(page, models, i, rate, axis, height);
        size_t number = tenon_page_model_number(page, tenon_label(model, "model"), i);
        tenon_markup(
            page->out,
            "<i class='whisker c%zu' %s='left:calc(%.2f%% + %zupx);bottom:%.2f%%;top:%.2f%%'></i>",
            number % TENON_PAGE_COLOURS, page->style, place_on(axis, cost), shift,
            100 * (interval_end(model, interval, 0) - low) / height,
            100 * (1 - interval_end(model, interval, 1)) / height);
        tenon_markup(
            page->out,
            "<span class=dot %s='left:calc(%.2f%% + %zupx);bottom:%.2f%%' title='%s: %s, %s each'>",
            page->style, place_on(axis, cost), shift,
            100 * (tenon_figure(model, rate) - low) / height, tenon_label(model, "model"),
            tenon_show_estimate(page->arena, model, rate, interval),
            tenon_show_dollars(page->arena, cost));
        tenon_page_badge(page, number);
        tenon_markup(page->out, "</span>");
    }
    tenon_markup(page->out, "</div><p class=axis>Cost of 1,000 %s results%s</p>", page->goal,
                 axis.logarithmic ? " (log scale)" : "");
    draw_legend(page, models);
}
