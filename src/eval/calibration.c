#include "eval/calibration.h"

#include "eval/statistics.h"
#include "report/figures.h"
#include "json/number.h"

enum {
    SCORE_DECIMALS = 12,
    AUROC_DECIMALS = 6,
    CURVE_POINTS = 50,
};

void tenon_eval_put_spending(tenon_arena *arena, tenon_json *object, double cost_usd, double tokens,
                             size_t right)
{
    bool has_tokens = tokens >= 0;
    tenon_put_dollars(arena, object, "cost_usd", cost_usd);
    tenon_put_dollars(arena, object, "cost_per_right_usd",
                      right > 0 ? cost_usd / (double)right : -1);
    tenon_json_set(arena, object, "tokens",
                   has_tokens ? tenon_json_decimal(arena, tokens, 0) : tenon_json_null());
    tenon_json_set(arena, object, "tokens_per_right",
                   has_tokens && right > 0 ? tenon_json_decimal(arena, tokens / (double)right, 1)
                                           : tenon_json_null());
}

/* It is never rounded up, so that the answer whose score it is still passes. */
static tenon_json threshold_of(tenon_arena *arena, double score)
{
    tenon_json rounded = tenon_json_decimal(arena, score, SCORE_DECIMALS);
    double value = 0;
    tenon_json_to_double(&value, &rounded);
    return value > score ? tenon_json_decimal(arena, value - 1e-12, SCORE_DECIMALS) : rounded;
}

static void put_answered(tenon_arena *arena, tenon_json *object, size_t answered, size_t right,
                         size_t rows)
{
    tenon_put_rate(arena, object, "coverage", (int64_t)answered, (int64_t)rows);
    tenon_put_rate(arena, object, "precision", (int64_t)right, (int64_t)answered);
    tenon_put_count(arena, object, "answered", (int64_t)answered);
    tenon_put_count(arena, object, "right", (int64_t)right);
}

typedef struct ranking {
    tenon_ranked_answer *answers;
    size_t count;
    size_t rows;
} ranking;

static tenon_json point_at(tenon_arena *arena, const ranking *ranked, size_t accepted)
{
    tenon_json point = tenon_json_object();
    size_t right = 0;
    for (size_t i = 0; i < accepted; i++)
        right += ranked->answers[i].right;
    tenon_json_set(arena, &point, "min_confidence",
                   threshold_of(arena, ranked->answers[accepted - 1].score));
    put_answered(arena, &point, accepted, right, ranked->rows);
    return point;
}

static tenon_json curve_of(tenon_arena *arena, const ranking *ranked)
{
    tenon_json curve = tenon_json_array();
    size_t step = (ranked->count + CURVE_POINTS - 1) / CURVE_POINTS;
    for (size_t at = 1, next = step; at <= ranked->count; at++) {
        if (at == ranked->count ||
            (at >= next && ranked->answers[at].score != ranked->answers[at - 1].score)) {
            tenon_json_append(arena, &curve, point_at(arena, ranked, at));
            next = at + step;
        }
    }
    return curve;
}

static const char *why_no_threshold(tenon_arena *arena, const ranking *ranked, double target)
{
    size_t needed = tenon_calibration_minimum(target);
    size_t right = 0;
    for (size_t i = 0; i < ranked->count; i++)
        right += ranked->answers[i].right;
    if (ranked->count == 0)
        return "no valid result has a confidence score; run the rows with --confidence auto, and "
               "keep them in a new file";
    if (ranked->count < needed || right < needed)
        return tenon_arena_printf(
            arena,
            "too few rows: to show %s precision takes at least %zu right answers with a score, "
            "and there are %zu",
            tenon_show_rate(arena, target), needed, right);
    return tenon_arena_printf(arena,
                              "no threshold shows %s precision: the confident answers are wrong "
                              "too often, or there are too few rows to tell",
                              tenon_show_rate(arena, target));
}

static void put_threshold(tenon_arena *arena, tenon_json *entry, const ranking *ranked,
                          double target)
{
    size_t accepted = tenon_calibrate(ranked->answers, ranked->count, target);
    tenon_json_set(arena, entry, "target_precision",
                   tenon_json_decimal(arena, target, SCORE_DECIMALS));
    tenon_json_set(arena, entry, "threshold",
                   accepted > 0 ? point_at(arena, ranked, accepted) : tenon_json_null());
    tenon_json_set(
        arena, entry, "threshold_note",
        tenon_json_literal(accepted > 0 ? NULL : why_no_threshold(arena, ranked, target)));
}

void tenon_eval_put_confidence(tenon_arena *arena, tenon_json *entry,
                               const tenon_evaluation *evaluation, const tenon_eval_run *run,
                               double target)
{
    tenon_arena scratch = TENON_ARENA_INIT;
    ranking ranked = {.rows = evaluation->labels.count};
    ranked.answers = tenon_arena_array(&scratch, ranked.rows, sizeof *ranked.answers);
    for (size_t row = 0; ranked.answers && row < ranked.rows; row++) {
        const tenon_eval_answer *answer = &run->answers[row];
        if (answer->has_score)
            ranked.answers[ranked.count++] = (tenon_ranked_answer){answer->score, answer->right};
    }
    if (ranked.answers) {
        tenon_rank_answers(ranked.answers, ranked.count);
        double auroc = tenon_auroc(ranked.answers, ranked.count);
        tenon_json_set(arena, entry, "auroc",
                       auroc >= 0 ? tenon_json_decimal(arena, auroc, AUROC_DECIMALS)
                                  : tenon_json_null());
        tenon_json_set(arena, entry, "curve", curve_of(arena, &ranked));
        if (target > 0)
            put_threshold(arena, entry, &ranked, target);
    }
    arena->failed |= scratch.failed;
    tenon_arena_release(&scratch);
}

typedef struct cascade {
    bool *is_answered; /* for each row */
    size_t rows;
    size_t answered;
    size_t right;
    double cost_usd;
    double tokens;
    bool cost_unknown;
    bool tokens_unknown;
} cascade;

/* A model with no threshold is not called, since none of its answers could be trusted. */
static tenon_json add_stage(tenon_arena *arena, cascade *total, const tenon_eval_run *run,
                            const tenon_json *entry)
{
    const tenon_json *threshold =
        tenon_json_get(tenon_json_get(entry, "threshold"), "min_confidence");
    double least = 0;
    size_t asked = tenon_json_to_double(&least, threshold) ? total->rows - total->answered : 0;
    size_t answered = 0;
    size_t right = 0;
    for (size_t row = 0; asked > 0 && row < total->rows; row++) {
        const tenon_eval_answer *answer = &run->answers[row];
        if (total->is_answered[row])
            continue;
        total->cost_usd += answer->cost_usd;
        total->tokens += answer->tokens;
        total->is_answered[row] = answer->has_score && answer->score >= least;
        answered += total->is_answered[row];
        right += total->is_answered[row] && answer->right;
    }
    total->cost_unknown |= asked > 0 && run->cost_unknown;
    total->tokens_unknown |= asked > 0 && run->tokens_unknown;
    total->answered += answered;
    total->right += right;
    tenon_json stage = tenon_json_object();
    tenon_json_set(arena, &stage, "model", tenon_json_literal(tenon_label(entry, "model")));
    tenon_json_set(arena, &stage, "min_confidence", threshold ? *threshold : tenon_json_null());
    tenon_put_count(arena, &stage, "asked", (int64_t)asked);
    put_answered(arena, &stage, answered, right, total->rows);
    return stage;
}

tenon_json tenon_eval_cascade(tenon_arena *arena, const tenon_evaluation *evaluation,
                              const tenon_json *entries)
{
    cascade total = {.rows = evaluation->labels.count};
    tenon_json stages = tenon_json_array();
    tenon_json json = tenon_json_object();
    total.is_answered = tenon_arena_array(arena, total.rows, sizeof *total.is_answered);
    for (size_t i = 0; total.is_answered && i < evaluation->runs.count; i++)
        tenon_json_append(
            arena, &stages,
            add_stage(arena, &total, evaluation->runs.items[i], tenon_json_at(entries, i)));
    put_answered(arena, &json, total.answered, total.right, total.rows);
    tenon_put_interval(arena, &json, "precision_interval", (int64_t)total.right,
                       (int64_t)total.answered);
    tenon_eval_put_spending(arena, &json, total.cost_unknown ? -1 : total.cost_usd,
                            total.tokens_unknown ? -1 : total.tokens, total.right);
    tenon_json_set(arena, &json, "stages", stages);
    return json;
}
