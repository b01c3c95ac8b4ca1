/* How the parts of an evaluation's report are put into words. */
#include "eval/report.h"
#include "report/figures.h"
#include "json/number.h"
#include "json/writer.h"

enum {
    LONGEST_VALUE_SHOWN = 80
};

static const char *say_rate(tenon_arena *arena, const tenon_json *object, const char *key)
{
    return tenon_show_rate(arena, tenon_figure(object, key));
}

const char *tenon_eval_say_threshold(tenon_arena *arena, const tenon_json *entry)
{
    const tenon_json *threshold = tenon_json_get(entry, "threshold");
    if (!tenon_json_is(threshold, TENON_JSON_OBJECT))
        return tenon_json_cstr(tenon_json_get(entry, "threshold_note"));
    return tenon_arena_printf(
        arena,
        "min_confidence %s answers %s of the rows, and %s of those are right. With 95%% "
        "confidence, at least %s will be right on inputs like these",
        tenon_eval_say_value(arena, threshold, "min_confidence"),
        say_rate(arena, threshold, "coverage"), say_rate(arena, threshold, "precision"),
        say_rate(arena, entry, "target_precision"));
}

const char *tenon_eval_say_cascade(tenon_arena *arena, const tenon_json *entry)
{
    const tenon_json *cascade = tenon_json_get(entry, "cascade");
    if (!cascade)
        return NULL;
    if (tenon_figure(cascade, "answered") <= 0)
        return "No model has a threshold, so a cascade would answer nothing.";
    double cost = tenon_figure(cascade, "cost_per_right_usd");
    double tokens = tenon_figure(cascade, "tokens_per_right");
    return tenon_arena_printf(
        arena,
        "Asked in this order, the models would answer %s of the rows, and %s of those would be "
        "right. A right answer would take %s tokens and cost %s.",
        say_rate(arena, cascade, "coverage"),
        tenon_show_estimate(arena, cascade, "precision", "precision_interval"),
        tokens >= 0 ? tenon_show_count(arena, tokens) : "an unknown number of",
        cost >= 0 ? tenon_show_dollars(arena, cost) : "an unknown amount");
}

const char *tenon_eval_say_gaps(tenon_arena *arena, const tenon_json *entry)
{
    const char *const notes[][2] = {
        {"absent", "Rows with no result, which count as wrong"},
        {"cached", "Results from the cache, which add nothing to the cost and tokens"},
    };
    tenon_buf text = TENON_BUF_INIT;
    for (size_t i = 0; i < TENON_COUNT(notes); i++) {
        double count = tenon_figure(entry, notes[i][0]);
        if (count > 0)
            tenon_buf_printf(&text, "%s%s: %s.", text.len ? " " : "", notes[i][1],
                             tenon_show_count(arena, count));
    }
    return text.len > 0 ? tenon_buf_finish(&text, arena).ptr : NULL;
}

const char *tenon_eval_say_failure(tenon_arena *arena, const tenon_json *row)
{
    const char *status = tenon_label(row, "status");
    const char *error = tenon_label(row, "error");
    if (strcmp(status, "ok") == 0)
        return NULL;
    return *status ? tenon_arena_printf(arena, "%s%s%s", status, *error ? ": " : "", error)
                   : "no result";
}

const char *tenon_eval_say_value(tenon_arena *arena, const tenon_json *object, const char *key)
{
    const tenon_json *value = tenon_json_get(object, key);
    return !value || value->type == TENON_JSON_NULL
               ? "nothing"
               : tenon_json_excerpt(arena, value, LONGEST_VALUE_SHOWN);
}

const char *tenon_eval_say_path(const tenon_json *object)
{
    return *tenon_label(object, "path") ? tenon_label(object, "path") : "(the output)";
}

const char *tenon_eval_say_score(tenon_arena *arena, const tenon_json *object, const char *key)
{
    double score = tenon_figure(object, key);
    return score < 0
               ? "-"
               : tenon_json_dump(arena, (tenon_json[]){tenon_json_decimal(arena, score, 3)}).ptr;
}
