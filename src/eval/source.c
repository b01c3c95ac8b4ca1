#include "eval/source.h"

#include <stdlib.h>

#include "report/figures.h"
#include "json/reader.h"

enum {
    MOST_MODELS = 64,
    WRAPPING_LEVELS = 4,
    LONGEST_ID_SHOWN = 80,
    HEXADECIMAL = 16,
};

static bool is_run_of(const tenon_eval_run *run, const char *model)
{
    return tenon_str_equal(tenon_str_of(run->model), tenon_str_of(model));
}

static void add_run(tenon_evaluation *evaluation, tenon_eval_runs *runs, tenon_eval_run *run)
{
    tenon_eval_run **slot = run ? TENON_PUSH(&evaluation->arena, runs) : NULL;
    if (slot)
        *slot = run;
}

/* NULL if there are too many, or memory has run out. */
static tenon_eval_run *run_of(tenon_eval_source *source, const char *model)
{
    for (size_t i = 0; i < source->runs.count; i++) {
        if (is_run_of(source->runs.items[i], model))
            return source->runs.items[i];
    }
    tenon_eval_run *run = source->runs.count < MOST_MODELS
                              ? tenon_eval_new_run(source->evaluation, model, source->name)
                              : NULL;
    add_run(source->evaluation, &source->runs, run);
    return run;
}

void tenon_eval_source_expect(tenon_eval_source *source, const char *model)
{
    run_of(source, model);
}

static const char *answering_model(tenon_arena *arena, const tenon_json *result)
{
    const char *provider = tenon_json_cstr(tenon_json_get(result, "provider"));
    const char *model = tenon_json_cstr(tenon_json_get(result, "model"));
    return provider && model ? tenon_arena_printf(arena, "%s/%s", provider, model) : model;
}

static void score_together(tenon_eval_source *source, size_t row, const tenon_json *result,
                           size_t number)
{
    if (!source->together)
        source->together = tenon_eval_new_run(source->evaluation, NULL, source->name);
    if (!source->together)
        return;
    source->has_rival_models |= source->together->answers[row].line > 0;
    if (!source->has_rival_models)
        tenon_eval_score(source->evaluation, source->together, row, result, number);
}

static tenon_status score(tenon_eval_source *source, size_t row, const tenon_json *result,
                          size_t number, tenon_error *err)
{
    tenon_evaluation *evaluation = source->evaluation;
    const char *asked = tenon_json_cstr(tenon_json_get(tenon_json_get(result, "batch"), "model"));
    tenon_eval_run *run =
        run_of(source, asked ? asked : answering_model(&evaluation->scratch, result));
    if (evaluation->arena.failed)
        return tenon_fail_nomem(err);
    if (!run)
        return tenon_fail(err, TENON_ERR_LIMIT, "%s:%zu: the results name more than %d models",
                          source->name, number, MOST_MODELS);
    if (run->answers[row].line > 0)
        return tenon_fail(err, TENON_ERR_INPUT,
                          "%s:%zu: the id \"%.*s\" has another result of this model on line %u; "
                          "keep one of them",
                          source->name, number, LONGEST_ID_SHOWN, evaluation->labels.items[row].id,
                          run->answers[row].line);
    tenon_eval_score(evaluation, run, row, result, number);
    source->has_rival_models |= asked != NULL;
    if (!source->has_rival_models)
        score_together(source, row, result, number);
    return TENON_OK;
}

static void apply_threshold(const tenon_eval_source *source, tenon_json *result)
{
    if (source->min_confidence > 0 && strcmp(tenon_label(result, "status"), "ok") == 0 &&
        tenon_figure(tenon_json_get(result, "confidence"), "score") < source->min_confidence)
        tenon_json_set(&source->evaluation->scratch, result, "status",
                       tenon_json_literal("low_confidence"));
}

static tenon_status add_result(tenon_eval_source *source, tenon_json *result, size_t number,
                               tenon_error *err)
{
    tenon_evaluation *evaluation = source->evaluation;
    const char *advice =
        source->is_baseline ? "a baseline must be results for the same rows" : "run that row again";
    if (!tenon_json_cstr(tenon_json_get(result, "status")))
        return tenon_fail(err, TENON_ERR_INPUT,
                          "%s:%zu: this is not a result, as it has no \"status\"; give a file that "
                          "`tenon eval -o` or `tenon batch -o` wrote",
                          source->name, number);
    const tenon_json *id = tenon_json_get(result, "id");
    size_t row = source->count++;
    tenon_str shown = id ? tenon_str_clip(tenon_json_text(id), LONGEST_ID_SHOWN)
                         : tenon_str_of(tenon_arena_printf(&evaluation->scratch, "%zu", row + 1));
    if (id ? !tenon_eval_find_label(&row, evaluation, tenon_json_text(id))
           : row >= evaluation->labels.count) {
        source->unlabelled++;
        return !source->is_baseline
                   ? TENON_OK
                   : tenon_fail(err, TENON_ERR_INPUT, "%s:%zu: %s has no row \"%.*s\"; %s",
                                source->name, number, evaluation->name, TENON_STR_ARG(shown),
                                advice);
    }
    const tenon_eval_label *label = &evaluation->labels.items[row];
    const char *content = tenon_label(tenon_json_get(result, "batch"), "content");
    if (*content && strtoull(content, NULL, HEXADECIMAL) != label->content)
        return tenon_fail(err, TENON_ERR_INPUT,
                          "%s:%zu: the result of \"%.*s\" is for another input than %s:%u has; %s",
                          source->name, number, TENON_STR_ARG(shown), evaluation->name, label->line,
                          advice);
    apply_threshold(source, result);
    return score(source, row, result, number, err);
}

tenon_status tenon_eval_source_add(tenon_eval_source *source, tenon_str line, size_t number,
                                   tenon_error *err)
{
    tenon_evaluation *evaluation = source->evaluation;
    tenon_limits limits = evaluation->contract->schema->limits;
    tenon_json result;
    tenon_error cause;
    limits.nesting += WRAPPING_LEVELS;
    tenon_status status = tenon_json_read(&result, &evaluation->scratch, line, &limits, &cause);
    if (status == TENON_OK)
        status = add_result(source, &result, number, err);
    else
        status = tenon_fail(err, status == TENON_ERR_SYNTAX ? TENON_ERR_INPUT : status,
                            "%s:%zu: %s (results are JSON Lines: one object a line)", source->name,
                            number, cause.message);
    return tenon_eval_check(evaluation, err) == TENON_OK ? status : TENON_ERR_NOMEM;
}

static tenon_status count_absent_rows(const tenon_eval_source *source, tenon_eval_run *run,
                                      tenon_error *err)
{
    tenon_evaluation *evaluation = source->evaluation;
    tenon_status status = TENON_OK;
    for (size_t row = 0; status == TENON_OK && row < evaluation->labels.count; row++) {
        const tenon_eval_label *label = &evaluation->labels.items[row];
        if (run->answers[row].line > 0)
            continue;
        if (source->is_baseline)
            return tenon_fail(err, TENON_ERR_INPUT,
                              "%s:%u: %s has no result for the row \"%.*s\"; a baseline must be "
                              "results for the same rows",
                              evaluation->name, label->line, source->name, LONGEST_ID_SHOWN,
                              label->id);
        tenon_eval_score(evaluation, run, row, NULL, 0);
        status = tenon_eval_check(evaluation, err);
    }
    return status;
}

static const char *join_names(const tenon_eval_source *source)
{
    tenon_buf names = TENON_BUF_INIT;
    for (size_t i = 0; i < source->runs.count; i++) {
        if (source->runs.items[i]->model)
            tenon_buf_printf(&names, "%s%s", names.len ? " + " : "", source->runs.items[i]->model);
    }
    tenon_str joined = tenon_buf_finish(&names, &source->evaluation->arena);
    return joined.len > 0 ? joined.ptr : NULL;
}

tenon_status tenon_eval_source_end(tenon_eval_source *source, tenon_error *err)
{
    tenon_evaluation *evaluation = source->evaluation;
    tenon_eval_runs runs = source->runs;
    tenon_status status = tenon_eval_check(evaluation, err);
    if (status == TENON_OK && runs.count == 0)
        return tenon_fail(err, TENON_ERR_INPUT, "%s has no result with the id of a row in %s",
                          source->name, evaluation->name);
    if (source->together && !source->has_rival_models) {
        source->together->model = join_names(source);
        runs = (tenon_eval_runs){.items = &source->together, .count = 1};
    }
    for (size_t i = 0; status == TENON_OK && i < runs.count; i++) {
        /* A row that never reached a model names none. It counts as absent for each of them. */
        if (!runs.items[i]->model && runs.count > 1)
            continue;
        status = count_absent_rows(source, runs.items[i], err);
        if (status == TENON_OK)
            add_run(evaluation, source->is_baseline ? &evaluation->baselines : &evaluation->runs,
                    runs.items[i]);
    }
    return status == TENON_OK ? tenon_eval_check(evaluation, err) : status;
}

tenon_status tenon_eval_baseline_for(const tenon_eval_run **out, const tenon_evaluation *evaluation,
                                     const char *model, tenon_error *err)
{
    const tenon_eval_runs *baselines = &evaluation->baselines;
    *out = NULL;
    for (size_t i = 0; i < baselines->count; i++) {
        if (baselines->count == 1 || is_run_of(baselines->items[i], model)) {
            *out = baselines->items[i];
            return TENON_OK;
        }
    }
    if (baselines->count == 0)
        return TENON_OK;
    return tenon_fail(err, TENON_ERR_INPUT,
                      "%s has the results of several models, but none of %s; give a baseline of "
                      "that model, or of a single one",
                      baselines->items[0]->source, model ? model : "this one");
}
