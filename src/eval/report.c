#include "eval/report.h"

#include <stdlib.h>

#include "eval/calibration.h"
#include "eval/source.h"
#include "eval/statistics.h"
#include "report/figures.h"
#include "json/number.h"
#include "json/reader.h"

enum {
    P_VALUE_DECIMALS = 12,
    MOST_LOST_IDS = 20,
    WRAPPING_LEVELS = 4,
};

static void put_size(tenon_arena *arena, tenon_json *object, const char *key, size_t count)
{
    tenon_put_count(arena, object, key, (int64_t)count);
}

static void add_counts(tenon_arena *arena, tenon_json *list, const char *path, const size_t *marks)
{
    size_t right = marks[TENON_MARK_RIGHT];
    size_t given = right + marks[TENON_MARK_WRONG] + marks[TENON_MARK_INVENTED];
    size_t wanted = right + marks[TENON_MARK_WRONG] + marks[TENON_MARK_MISSING];
    if (given + wanted + marks[TENON_MARK_EMPTY] == 0)
        return;
    tenon_json field = tenon_json_object();
    tenon_json_set(arena, &field, "path", tenon_json_literal(path));
    for (size_t mark = 0; mark < TENON_MARKS; mark++)
        put_size(arena, &field, tenon_mark_names[mark], marks[mark]);
    tenon_put_rate(arena, &field, "precision", (int64_t)right, (int64_t)given);
    tenon_put_rate(arena, &field, "recall", (int64_t)right, (int64_t)wanted);
    tenon_json_append(arena, list, field);
}

static size_t place_in_schema(const tenon_field *field)
{
    return field->nodes.count > 0 ? field->nodes.items[0]->json->offset : SIZE_MAX;
}

static int compare_fields(const void *left, const void *right)
{
    const tenon_field *a = *(const tenon_field *const *)left;
    const tenon_field *b = *(const tenon_field *const *)right;
    if (place_in_schema(a) != place_in_schema(b))
        return place_in_schema(a) < place_in_schema(b) ? -1 : 1;
    return strcmp(a->path, b->path);
}

/* The fields are listed as the schema has them, whatever the order of the labels' keys. */
static void add_fields(tenon_arena *arena, tenon_json *list, const tenon_eval_run *run,
                       const tenon_field *field)
{
    if (!field)
        return;
    if (field->index < run->fields.count)
        add_counts(arena, list, field->path, run->fields.items[field->index].marks);
    size_t count = field->members.count;
    const void **members = count > 0 ? tenon_arena_array(arena, count, sizeof *members) : NULL;
    for (size_t i = 0; members && i < count; i++)
        members[i] = field->members.items[i];
    if (members)
        qsort(members, count, sizeof *members, compare_fields);
    for (size_t i = 0; members && i < count; i++)
        add_fields(arena, list, run, members[i]);
    add_fields(arena, list, run, field->any_member);
    for (size_t i = 0; i < field->tuple.count; i++)
        add_fields(arena, list, run, field->tuple.items[i]);
    add_fields(arena, list, run, field->any_item);
}

static int compare_confusions(const void *left, const void *right)
{
    const tenon_eval_confusion *a = *(const tenon_eval_confusion *const *)left;
    const tenon_eval_confusion *b = *(const tenon_eval_confusion *const *)right;
    if (a->count != b->count)
        return a->count < b->count ? 1 : -1;
    return (a > b) - (a < b);
}

static tenon_json confusions_of(tenon_arena *arena, const tenon_eval_run *run)
{
    size_t count = run->confusions.count;
    tenon_json list = tenon_json_array();
    const void **sorted = count > 0 ? tenon_arena_array(arena, count, sizeof *sorted) : NULL;
    if (!sorted)
        return list;
    for (size_t i = 0; i < count; i++)
        sorted[i] = &run->confusions.items[i];
    qsort(sorted, count, sizeof *sorted, compare_confusions);
    for (size_t i = 0; i < count; i++) {
        const tenon_eval_confusion *confusion = sorted[i];
        tenon_json item = tenon_json_object();
        tenon_json_set(arena, &item, "path", tenon_json_literal(confusion->field->path));
        tenon_json_set(arena, &item, "expected", confusion->expected);
        tenon_json_set(arena, &item, "got", confusion->got);
        put_size(arena, &item, "count", confusion->count);
        tenon_json_append(arena, &list, item);
    }
    return list;
}

static tenon_json worst_of(tenon_arena *arena, const tenon_evaluation *evaluation,
                           const tenon_eval_run *run)
{
    tenon_json list = tenon_json_array();
    tenon_limits limits = evaluation->contract->schema->limits;
    limits.nesting = 2 * (limits.nesting + WRAPPING_LEVELS);
    for (size_t i = 0; i < run->worst.count; i++) {
        tenon_json row;
        if (tenon_json_read(&row, arena, tenon_buf_str(&run->worst.items[i].json), &limits, NULL) ==
            TENON_OK)
            tenon_json_append(arena, &list, row);
        else
            arena->failed = true;
    }
    return list;
}

static void add_check(tenon_arena *arena, tenon_json *checks, const char *name, bool passed,
                      const char *message)
{
    tenon_json check = tenon_json_object();
    tenon_json_set(arena, &check, "name", tenon_json_literal(name));
    tenon_json_set(arena, &check, "passed", tenon_json_boolean(passed));
    tenon_json_set(arena, &check, "message", tenon_json_literal(message));
    tenon_json_append(arena, checks, check);
}

static const char *show_accuracy(tenon_arena *arena, const tenon_eval_run *run, size_t rows)
{
    return tenon_show_rate(arena, (double)run->right / (double)rows);
}

/* McNemar's exact test, one-sided. If the two are equally good, each row on which they differ is
 * as likely to be gained as lost. */
static tenon_json compare_with(tenon_arena *arena, tenon_json *checks,
                               const tenon_evaluation *evaluation, const tenon_eval_run *run,
                               const tenon_eval_run *baseline)
{
    size_t rows = evaluation->labels.count;
    size_t lost = 0;
    size_t gained = 0;
    tenon_json lost_ids = tenon_json_array();
    for (size_t row = 0; row < rows; row++) {
        bool was_right = baseline->answers[row].right;
        gained += !was_right && run->answers[row].right;
        if (was_right && !run->answers[row].right && lost++ < MOST_LOST_IDS)
            tenon_json_append(arena, &lost_ids,
                              tenon_eval_label_id(&evaluation->labels.items[row]));
    }
    double p_value = tenon_binomial_at_most(gained, lost + gained, 0.5);
    bool worse = p_value <= TENON_SIGNIFICANCE;
    tenon_json json = tenon_json_object();
    tenon_json_set(arena, &json, "model", tenon_json_literal(baseline->model));
    tenon_put_rate(arena, &json, "accuracy", (int64_t)baseline->right, (int64_t)rows);
    put_size(arena, &json, "lost", lost);
    put_size(arena, &json, "gained", gained);
    tenon_json_set(arena, &json, "p_value", tenon_json_decimal(arena, p_value, P_VALUE_DECIMALS));
    tenon_json_set(arena, &json, "worse", tenon_json_boolean(worse));
    tenon_json_set(arena, &json, "lost_ids", lost_ids);
    add_check(arena, checks, "baseline", !worse,
              tenon_arena_printf(
                  arena,
                  "%s the baseline: %s against %s, with %zu row%s lost and %zu "
                  "gained (p %s %s)",
                  worse ? "worse than" : "not shown to be worse than",
                  show_accuracy(arena, run, rows), show_accuracy(arena, baseline, rows), lost,
                  lost == 1 ? "" : "s", gained, p_value < 0.001 ? "<" : "=",
                  p_value < 0.001 ? "0.001" : tenon_eval_say_score(arena, &json, "p_value")));
    return json;
}

/* Two files may hold results of the same model, as when prompts are compared. */
static const char *name_of(tenon_arena *arena, const tenon_evaluation *evaluation,
                           const tenon_eval_run *run)
{
    for (size_t i = 0; run->model && i < evaluation->runs.count; i++) {
        const tenon_eval_run *other = evaluation->runs.items[i];
        if (other != run && tenon_str_is(tenon_str_of(other->model), run->model))
            return tenon_arena_printf(arena, "%s (%s)", run->model, run->source);
    }
    return run->model ? run->model : run->source;
}

static tenon_json entry_of(tenon_arena *arena, const tenon_evaluation *evaluation,
                           const tenon_eval_run *run, const tenon_eval_run *baseline,
                           tenon_eval_goals goals)
{
    size_t rows = evaluation->labels.count;
    tenon_json entry = tenon_json_object();
    tenon_json fields = tenon_json_array();
    tenon_json checks = tenon_json_array();
    tenon_json_set(arena, &entry, "model", tenon_json_literal(name_of(arena, evaluation, run)));
    put_size(arena, &entry, "rows", rows);
    put_size(arena, &entry, "valid", run->valid);
    put_size(arena, &entry, "right", run->right);
    put_size(arena, &entry, "absent", rows - run->results);
    put_size(arena, &entry, "cached", run->cached);
    tenon_put_rate(arena, &entry, "accuracy", (int64_t)run->right, (int64_t)rows);
    tenon_put_interval(arena, &entry, "accuracy_interval", (int64_t)run->right, (int64_t)rows);
    tenon_eval_put_spending(arena, &entry, run->cost_unknown ? -1 : run->cost_usd,
                            run->tokens_unknown ? -1 : run->tokens, run->right);
    add_fields(arena, &fields, run, evaluation->scorer.root);
    tenon_json_set(arena, &entry, "fields", fields);
    tenon_json_set(arena, &entry, "confusions", confusions_of(arena, run));
    tenon_json_set(arena, &entry, "worst", worst_of(arena, evaluation, run));
    tenon_eval_put_confidence(arena, &entry, evaluation, run, goals.target_precision);
    if (goals.min_accuracy > 0) {
        bool passed = (double)run->right / (double)rows >= goals.min_accuracy;
        add_check(arena, &checks, "min_accuracy", passed,
                  tenon_arena_printf(arena, "the accuracy of %s (%zu of %zu) %s the minimum of %s",
                                     show_accuracy(arena, run, rows), run->right, rows,
                                     passed ? "meets" : "is below",
                                     tenon_show_rate(arena, goals.min_accuracy)));
    }
    if (baseline)
        tenon_json_set(arena, &entry, "baseline",
                       compare_with(arena, &checks, evaluation, run, baseline));
    tenon_json_set(arena, &entry, "checks", checks);
    return entry;
}

tenon_status tenon_eval_report(tenon_json *out, tenon_arena *arena,
                               const tenon_evaluation *evaluation, tenon_eval_goals goals,
                               tenon_error *err)
{
    *out = tenon_json_array();
    for (size_t i = 0; i < evaluation->runs.count; i++) {
        const tenon_eval_run *run = evaluation->runs.items[i];
        const tenon_eval_run *baseline;
        tenon_status status = tenon_eval_baseline_for(&baseline, evaluation, run->model, err);
        if (status != TENON_OK)
            return status;
        tenon_json_append(arena, out, entry_of(arena, evaluation, run, baseline, goals));
    }
    if (!arena->failed && out->len > 1 && goals.target_precision > 0)
        tenon_json_set(arena, &out->items[out->len - 1], "cascade",
                       tenon_eval_cascade(arena, evaluation, out));
    return tenon_arena_check(arena, err);
}
