#include "eval/statistics.h"

#include <math.h>
#include <stdlib.h>

enum {
    MOST_STARTS = 8
};

static int compare_scores(const void *left, const void *right)
{
    double a = ((const tenon_ranked_answer *)left)->score;
    double b = ((const tenon_ranked_answer *)right)->score;
    return (a < b) - (a > b);
}

void tenon_rank_answers(tenon_ranked_answer *answers, size_t count)
{
    if (count > 0)
        qsort(answers, count, sizeof *answers, compare_scores);
}

/* Move `*at` past the answers that share its score, and give how many of them are wrong. */
static size_t take_tie(const tenon_ranked_answer *answers, size_t count, size_t *at)
{
    size_t wrong = 0;
    for (double score = answers[*at].score; *at < count && answers[*at].score == score; ++*at)
        wrong += !answers[*at].right;
    return wrong;
}

double tenon_auroc(const tenon_ranked_answer *answers, size_t count)
{
    double right = 0;
    double wrong = 0;
    double wins = 0;
    for (size_t at = 0; at < count;) {
        size_t start = at;
        double tied_wrong = (double)take_tie(answers, count, &at);
        double tied_right = (double)(at - start) - tied_wrong;
        wins += tied_wrong * (right + tied_right / 2);
        right += tied_right;
        wrong += tied_wrong;
    }
    return right > 0 && wrong > 0 ? wins / (right * wrong) : -1;
}

static size_t least_answers(double target, double level)
{
    return (size_t)ceil(log(level) / log(target));
}

size_t tenon_calibration_minimum(double target)
{
    return least_answers(target, TENON_SIGNIFICANCE);
}

/* The most starts that fit, if the first is where a perfect record passes, each later one is at
 * twice as many answers, and the last is at all of them. It depends on the number of answers alone,
 * and never on their labels. */
static size_t count_starts(size_t count, double target)
{
    size_t starts = MOST_STARTS;
    while (starts > 1 &&
           least_answers(target, TENON_SIGNIFICANCE / (double)starts) >= count >> (starts - 2))
        starts--;
    return starts;
}

/* Testing every threshold at 5% and keeping the best would promise too much. This is fixed-sequence
 * testing from several starts. The 5% is split among the starts. From each, the threshold is
 * lowered for as long as the exact binomial test passes, and a sequence that reaches the next start
 * unbroken hands its share on. So all the thresholds that pass are sound together. */
size_t tenon_calibrate(const tenon_ranked_answer *answers, size_t count, double target)
{
    size_t starts = count_starts(count, target);
    double share = TENON_SIGNIFICANCE / (double)starts;
    size_t next_start = least_answers(target, share);
    size_t accepted = 0;
    size_t wrong = 0;
    double level = 0;
    for (size_t at = 0; at < count;) {
        wrong += take_tie(answers, count, &at);
        for (; starts > 0 && (at >= next_start || at == count); starts--, next_start *= 2)
            level += share;
        if (level > 0 && tenon_binomial_at_most(wrong, at, 1 - target) <= level)
            accepted = at;
        else
            level = 0;
    }
    return accepted;
}
