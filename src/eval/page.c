/* The HTML page of an evaluation. */
#include "report/page.h"

#include <math.h>

#include "eval/report.h"

enum {
    CONFUSIONS_SHOWN = 12,
    MISTAKES_SHOWN = 6,
    COLOURS = 8,
    STEPS = 4,
};

static const tenon_mark counted_marks[] = {TENON_MARK_RIGHT, TENON_MARK_WRONG, TENON_MARK_MISSING,
                                           TENON_MARK_INVENTED};

static const char *cost_at(const tenon_page *page, const tenon_json *object)
{
    return tenon_show_dollars(page->arena, tenon_figure(object, "cost_per_right_usd"));
}

static void draw_cell(const tenon_page *page, const char *title, const char *text)
{
    bool is_nil = strcmp(text, "0") == 0 || strcmp(text, "-") == 0;
    tenon_markup(page->out, "<td class='%s' data-title='%s'>%s</td>", is_nil ? "nil" : "", title,
                 text);
}

static void begin_table(const tenon_page *page, const char *const *headings)
{
    tenon_markup(page->out, "<div class=scroll><table class=models><thead><tr>");
    for (; *headings; headings++)
        tenon_markup(page->out, "<th>%s</th>", *headings);
    tenon_markup(page->out, "</tr></thead><tbody>");
}

static void begin_model_row(const tenon_page *page, size_t index)
{
    tenon_markup(page->out, "<tr><th scope=row>");
    tenon_page_badge(page, index);
    tenon_markup(page->out, "%s</th>", tenon_label(&page->report->items[index], "model"));
}

static void draw_tiles(const tenon_page *page)
{
    const tenon_json *best = &page->report->items[0];
    for (size_t i = 1; i < page->report->len; i++) {
        if (tenon_figure(&page->report->items[i], "right") > tenon_figure(best, "right"))
            best = &page->report->items[i];
    }
    tenon_markup(page->out, "<div class=tiles>");
    tenon_page_tile(page, page->report->len > 1 ? "Best accuracy" : "Accuracy",
                    tenon_page_rate(page, best, "accuracy"), tenon_label(best, "model"));
    tenon_page_tile(
        page, "Valid but wrong",
        tenon_show_count(page->arena, tenon_figure(best, "valid") - tenon_figure(best, "right")),
        tenon_arena_printf(page->arena, "of its %s rows", tenon_page_count(page, best, "rows")));
    tenon_page_tile(
        page, "Failed or absent",
        tenon_show_count(page->arena, tenon_figure(best, "rows") - tenon_figure(best, "valid")),
        "these count as wrong");
    tenon_page_tile(page, "Cost of a right answer", cost_at(page, best),
                    tenon_figure(best, "tokens_per_right") < 0
                        ? ""
                        : tenon_arena_printf(page->arena, "%s tokens",
                                             tenon_page_count(page, best, "tokens_per_right")));
    tenon_markup(page->out, "</div>");
}

static void draw_models(const tenon_page *page)
{
    static const char *const headings[] = {"Model", "Valid",        "Right",      "Accuracy", "",
                                           "AUROC", "Tokens/right", "Cost/right", NULL};
    begin_table(page, headings);
    for (size_t i = 0; i < page->report->len; i++) {
        const tenon_json *entry = &page->report->items[i];
        const tenon_json *interval = tenon_json_get(entry, "accuracy_interval");
        begin_model_row(page, i);
        draw_cell(page, "Valid", tenon_page_count(page, entry, "valid"));
        draw_cell(page, "Right", tenon_page_count(page, entry, "right"));
        draw_cell(page, "Accuracy", tenon_page_rate(page, entry, "accuracy"));
        tenon_markup(page->out,
                     "<td class=wide title='%s'><span class='range c%zu'><i style='left:%.2f%%;"
                     "right:%.2f%%'></i><i style='left:%.2f%%'></i></span></td>",
                     tenon_show_estimate(page->arena, entry, "accuracy", "accuracy_interval"),
                     i % COLOURS, 100 * tenon_figure_at(interval, 0),
                     100 - 100 * tenon_figure_at(interval, 1),
                     100 * tenon_figure(entry, "accuracy"));
        draw_cell(page, "AUROC", tenon_eval_say_score(page->arena, entry, "auroc"));
        draw_cell(page, "Tokens/right", tenon_page_count(page, entry, "tokens_per_right"));
        draw_cell(page, "Cost/right", cost_at(page, entry));
        tenon_markup(page->out, "</tr>");
    }
    tenon_markup(page->out, "</tbody></table></div>");
}

/* The bottom of the precision axis, which leaves STEPS round steps up to 100%. It is negative if no
 * model has a curve. */
static double lowest_precision(const tenon_page *page)
{
    double target = tenon_figure(&page->report->items[0], "target_precision");
    double lowest = target > 0 ? fmin(target, 0.99) : 0.99;
    size_t points = 0;
    for (size_t i = 0; i < page->report->len; i++) {
        const tenon_json *curve = tenon_json_get(&page->report->items[i], "curve");
        for (size_t k = 0; k < curve->len; k++, points++)
            lowest = fmin(lowest, tenon_figure(&curve->items[k], "precision"));
    }
    return points > 0 ? floor(lowest * 5) / 5 : -1;
}

static double height_of(double precision, double low)
{
    return 100 * (precision - low) / (1 - low);
}

static void draw_curve(const tenon_page *page, size_t index, double low)
{
    const tenon_json *entry = &page->report->items[index];
    const tenon_json *curve = tenon_json_get(entry, "curve");
    const tenon_json *threshold = tenon_json_get(entry, "threshold");
    if (curve->len == 0)
        return;
    tenon_markup(
        page->out,
        "<svg viewBox='0 0 100 100' preserveAspectRatio=none><polyline class=c%zu points='",
        index % COLOURS);
    for (size_t k = 0; k < curve->len; k++)
        tenon_markup(page->out, "%.2f,%.2f ", 100 * tenon_figure(&curve->items[k], "coverage"),
                     100 - height_of(tenon_figure(&curve->items[k], "precision"), low));
    const tenon_json *point =
        tenon_json_is(threshold, TENON_JSON_OBJECT) ? threshold : &curve->items[curve->len - 1];
    tenon_markup(page->out, "'/></svg><span class=dot style='left:%.2f%%;bottom:%.2f%%'>",
                 100 * tenon_figure(point, "coverage"),
                 height_of(tenon_figure(point, "precision"), low));
    tenon_page_badge(page, index);
    tenon_markup(page->out, "</span>");
}

static void draw_curves(const tenon_page *page)
{
    double low = lowest_precision(page);
    double target = tenon_figure(&page->report->items[0], "target_precision");
    if (low < 0) {
        tenon_markup(page->out, "<p class=empty>No result has a confidence score.</p>");
        return;
    }
    tenon_markup(page->out, "<div class=plot>");
    for (int i = 0; i <= STEPS; i++) {
        double share = (double)i / STEPS;
        tenon_markup(page->out,
                     "<div class=rule style='bottom:%.2f%%'><span>%s</span></div>"
                     "<span class=tick style='left:%.2f%%'>%s</span>",
                     100 * share,
                     tenon_show_rate(page->arena, round((low + share * (1 - low)) * 1e6) / 1e6),
                     100 * share, tenon_show_rate(page->arena, share));
    }
    if (target > 0)
        tenon_markup(page->out,
                     "<svg viewBox='0 0 100 100' preserveAspectRatio=none>"
                     "<polyline class=target points='0,%.2f 100,%.2f'/></svg>",
                     100 - height_of(target, low), 100 - height_of(target, low));
    for (size_t i = 0; i < page->report->len; i++)
        draw_curve(page, i, low);
    tenon_markup(page->out, "</div><p class=axis>Share of rows answered, most confident first</p>");
    if (target > 0)
        tenon_markup(page->out, "<ul class=legend><li>The dashed line is the target. A number "
                                "stands at its model's threshold, if it has one.</li></ul>");
}

static void draw_cascade(const tenon_page *page)
{
    static const char *const headings[] = {"Model",    "min_confidence", "Asked",
                                           "Answered", "Precision",      NULL};
    const tenon_json *last = &page->report->items[page->report->len - 1];
    const tenon_json *stages = tenon_json_get(tenon_json_get(last, "cascade"), "stages");
    if (!stages)
        return;
    tenon_markup(page->out, "<section><h2>Cascade</h2><p class=lead>%s</p>",
                 tenon_eval_say_cascade(page->arena, last));
    begin_table(page, headings);
    for (size_t i = 0; i < stages->len; i++) {
        const tenon_json *stage = &stages->items[i];
        begin_model_row(page, i);
        draw_cell(page, "Threshold",
                  tenon_figure(stage, "min_confidence") < 0
                      ? "-"
                      : tenon_eval_say_value(page->arena, stage, "min_confidence"));
        draw_cell(page, "Asked", tenon_page_count(page, stage, "asked"));
        draw_cell(page, "Answered", tenon_page_count(page, stage, "answered"));
        draw_cell(page, "Precision", tenon_page_rate(page, stage, "precision"));
        tenon_markup(page->out, "</tr>");
    }
    tenon_markup(page->out, "</tbody></table></div></section>");
}

static void draw_fields(const tenon_page *page, const tenon_json *fields)
{
    static const char *const headings[] = {"Field",    "",          "Right",  "Wrong", "Missing",
                                           "Invented", "Precision", "Recall", NULL};
    begin_table(page, headings);
    for (size_t i = 0; i < fields->len; i++) {
        const tenon_json *field = &fields->items[i];
        tenon_markup(page->out,
                     "<tr><th scope=row><code>%s</code></th><td class=wide><span class=share>",
                     tenon_eval_say_path(field));
        for (size_t k = 0; k < TENON_COUNT(counted_marks); k++) {
            const char *name = tenon_mark_names[counted_marks[k]];
            tenon_markup(page->out, "<i class=%s style='flex:%.2f'></i>", name,
                         tenon_figure(field, name));
        }
        tenon_markup(page->out, "</span></td>");
        for (size_t k = 0; k < TENON_COUNT(counted_marks); k++)
            draw_cell(page, headings[2 + k],
                      tenon_page_count(page, field, tenon_mark_names[counted_marks[k]]));
        draw_cell(page, "Precision", tenon_page_rate(page, field, "precision"));
        draw_cell(page, "Recall", tenon_page_rate(page, field, "recall"));
        tenon_markup(page->out, "</tr>");
    }
    tenon_markup(page->out, "</tbody></table></div><ul class=legend>");
    for (size_t k = 0; k < TENON_COUNT(counted_marks); k++)
        tenon_markup(page->out, "<li><i class='key %s'></i>%s</li>",
                     tenon_mark_names[counted_marks[k]], headings[2 + k]);
    tenon_markup(page->out, "</ul>");
}

static void draw_confusions(const tenon_page *page, const tenon_json *confusions)
{
    if (confusions->len == 0)
        return;
    tenon_markup(page->out, "<h3>The choices that are confused most</h3><ol class=fields>");
    for (size_t i = 0; i < confusions->len && i < CONFUSIONS_SHOWN; i++) {
        const tenon_json *item = &confusions->items[i];
        tenon_markup(page->out,
                     "<li><span><small>%s: expected</small> <code>%s</code><small>, got</small> "
                     "<code>%s</code></span><span class=meter><i style='width:%.2f%%'></i></span>"
                     "<b>%s</b></li>",
                     tenon_eval_say_path(item), tenon_eval_say_value(page->arena, item, "expected"),
                     tenon_eval_say_value(page->arena, item, "got"),
                     100 * tenon_figure(item, "count") /
                         tenon_figure(&confusions->items[0], "count"),
                     tenon_page_count(page, item, "count"));
    }
    tenon_markup(page->out, "</ol>");
}

static void draw_mistakes(const tenon_page *page, const tenon_json *row)
{
    const tenon_json *mistakes = tenon_json_get(row, "mistakes");
    double hidden = tenon_figure(row, "mistake_count") - MISTAKES_SHOWN;
    tenon_markup(page->out, "<table class=mistakes><thead><tr><th>Field</th><th>Expected</th>"
                            "<th>Got</th></tr></thead><tbody>");
    for (size_t i = 0; i < mistakes->len && i < MISTAKES_SHOWN; i++) {
        const tenon_json *mistake = &mistakes->items[i];
        tenon_markup(page->out, "<tr><td><i class='key %s'></i>%s</td><td>%s</td><td>%s</td></tr>",
                     tenon_label(mistake, "kind"), tenon_eval_say_path(mistake),
                     tenon_eval_say_value(page->arena, mistake, "expected"),
                     tenon_eval_say_value(page->arena, mistake, "got"));
    }
    tenon_markup(page->out, "</tbody></table>");
    if (hidden > 0)
        tenon_markup(page->out, "<p>and %s more</p>", tenon_show_count(page->arena, hidden));
}

static void draw_worst(const tenon_page *page, const tenon_json *worst)
{
    if (worst->len == 0)
        return;
    tenon_markup(page->out, "<h3>The worst rows</h3><div class=records>");
    for (const tenon_json *row = worst->items; row < worst->items + worst->len; row++) {
        const char *failure = tenon_eval_say_failure(page->arena, row);
        tenon_markup(page->out, "<div class=record><h4>%s <small>line %s",
                     tenon_arena_copy(page->arena, tenon_json_text(tenon_json_get(row, "id"))).ptr,
                     tenon_page_count(page, row, "line"));
        if (tenon_figure(row, "confidence") >= 0)
            tenon_markup(page->out, ", confidence %s",
                         tenon_eval_say_score(page->arena, row, "confidence"));
        tenon_markup(page->out, "</small></h4><p>%s</p>", tenon_label(row, "input"));
        if (failure)
            tenon_markup(page->out, "<div class=note>%s</div>", failure);
        else
            draw_mistakes(page, row);
        tenon_markup(page->out, "</div>");
    }
    tenon_markup(page->out, "</div>");
}

static void draw_entry(const tenon_page *page, size_t index)
{
    const tenon_json *entry = &page->report->items[index];
    const char *gaps = tenon_eval_say_gaps(page->arena, entry);
    tenon_markup(page->out, "<section><h2>");
    tenon_page_badge(page, index);
    tenon_markup(page->out, "%s</h2><p class=lead>%s of %s rows are right: %s. %s</p>",
                 tenon_label(entry, "model"), tenon_page_count(page, entry, "right"),
                 tenon_page_count(page, entry, "rows"),
                 tenon_show_estimate(page->arena, entry, "accuracy", "accuracy_interval"),
                 gaps ? gaps : "");
    draw_fields(page, tenon_json_get(entry, "fields"));
    draw_confusions(page, tenon_json_get(entry, "confusions"));
    draw_worst(page, tenon_json_get(entry, "worst"));
    tenon_markup(page->out, "</section>");
}

static void draw_note(const tenon_page *page, size_t index, const char *colour, const char *title,
                      const char *text)
{
    tenon_markup(page->out, "<p class=note>");
    tenon_page_badge(page, index);
    tenon_markup(page->out, "<span class='pill %s'>%s</span> %s.</p>", colour, title, text);
}

static void draw_conclusions(const tenon_page *page, size_t index)
{
    const tenon_json *entry = &page->report->items[index];
    const tenon_json *checks = tenon_json_get(entry, "checks");
    const char *threshold = tenon_eval_say_threshold(page->arena, entry);
    for (size_t i = 0; i < checks->len; i++) {
        bool passed = tenon_json_is_true(tenon_json_get(&checks->items[i], "passed"));
        draw_note(page, index, passed ? "good" : "worst", passed ? "passed" : "failed",
                  tenon_label(&checks->items[i], "message"));
    }
    if (threshold)
        draw_note(page, index, *tenon_label(entry, "threshold_note") ? "near" : "good", "threshold",
                  threshold);
}

tenon_status tenon_eval_page(tenon_buf *out, const tenon_evaluation *evaluation,
                             const tenon_json *report, tenon_error *err)
{
    tenon_arena arena = TENON_ARENA_INIT;
    const tenon_page page = {out, &arena, report, "right", .style = "style"};
    tenon_page_begin(&page, "eval");
    tenon_markup(out,
                 "<header><h1>tenon eval: %s</h1><p>Version %s, on the rows of %s</p></header>",
                 evaluation->contract->workflow, evaluation->contract->version, evaluation->name);
    draw_tiles(&page);
    tenon_markup(out, "<section><h2>Models</h2>");
    draw_models(&page);
    for (size_t i = 0; i < report->len; i++)
        draw_conclusions(&page, i);
    tenon_markup(out, "<div class=charts><figure><h3>Cost against accuracy</h3>");
    tenon_page_cost_plot(&page, report, "accuracy", "accuracy_interval");
    tenon_markup(out, "</figure><figure><h3>Precision against the share answered</h3>");
    draw_curves(&page);
    tenon_markup(out, "</figure></div></section>");
    draw_cascade(&page);
    for (size_t i = 0; i < report->len; i++)
        draw_entry(&page, i);
    tenon_markup(
        out,
        "<footer>Made by tenon %s. A row is right if every labelled field is. Whiskers and "
        "ranges are 95%% Wilson intervals. A confidence score is not a probability."
        "</footer></main></html>\n",
        TENON_VERSION);
    tenon_status status = tenon_arena_check(&arena, err);
    tenon_arena_release(&arena);
    return status == TENON_OK ? tenon_buf_check(out, "the page", err) : status;
}
