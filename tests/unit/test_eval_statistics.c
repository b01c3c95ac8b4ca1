/* Calibration keeps its promise, and lists are aligned as well as they can be. */
#include <math.h>

#include "eval/statistics.h"
#include "score/align.h"
#include "support/arena.h"

static double next_uniform(uint64_t *seed)
{
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return (double)(*seed >> 11) / 9007199254740992.0;
}

static void binomial_tails_are_exact(void **state)
{
    (void)state;
    assert_true(fabs(tenon_binomial_at_most(0, 5, 0.5) - 1.0 / 32) < 1e-12);
    assert_true(fabs(tenon_binomial_at_most(7, 10, 0.5) - 968.0 / 1024) < 1e-12);
    assert_true(fabs(tenon_binomial_at_most(0, 59, 0.05) - pow(0.95, 59)) < 1e-12);
    assert_true(fabs(tenon_binomial_at_most(500000, 1000001, 0.5) - 0.5) < 1e-6);
}

enum {
    ROWS = 600,
    TRIALS = 1000,
};

/* In how many trials a threshold is found, if every answer is right with the same `chance`. */
static size_t count_thresholds(double chance, double target)
{
    uint64_t seed = 1;
    tenon_ranked_answer answers[ROWS];
    size_t found = 0;
    for (size_t trial = 0; trial < TRIALS; trial++) {
        for (size_t i = 0; i < ROWS; i++)
            answers[i] = (tenon_ranked_answer){(double)(ROWS - i), next_uniform(&seed) < chance};
        found += tenon_calibrate(answers, ROWS, target) > 0;
    }
    return found;
}

/* Just under the target, every threshold is a false promise. Testing each at 5% would make one in
 * about a quarter of the trials. */
static void trying_many_thresholds_stays_honest(void **state)
{
    (void)state;
    assert_in_range(count_thresholds(0.899, 0.9), 0, TRIALS / 20);
    assert_in_range(count_thresholds(0.96, 0.9), TRIALS * 19 / 20, TRIALS);
}

static int64_t best_total(const tenon_weights *weights, size_t row, unsigned taken)
{
    if (row == weights->rows)
        return 0;
    int64_t best = best_total(weights, row + 1, taken);
    for (size_t column = 0; column < weights->columns; column++) {
        if (taken >> column & 1)
            continue;
        int64_t total = weights->cells[row * weights->columns + column] +
                        best_total(weights, row + 1, taken | 1U << column);
        best = total > best ? total : best;
    }
    return best;
}

static void the_alignment_is_the_best_of_all(void **state)
{
    uint64_t seed = 2;
    uint16_t cells[25];
    size_t pairs[5];
    for (size_t trial = 0; trial < 500; trial++) {
        const tenon_weights weights = {cells, 1 + trial % 5, 1 + trial / 5 % 5};
        for (size_t i = 0; i < TENON_COUNT(cells); i++)
            cells[i] = (uint16_t)(next_uniform(&seed) * 4);
        int64_t total = tenon_align_freely(pairs, &weights, *state);
        assert_int_equal(total, best_total(&weights, 0, 0));
        for (size_t row = 0; row < weights.rows; row++)
            total -= pairs[row] == TENON_UNPAIRED ? 0 : cells[row * weights.columns + pairs[row]];
        assert_int_equal(total, 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(binomial_tails_are_exact),
        cmocka_unit_test(trying_many_thresholds_stays_honest),
        arena_test(the_alignment_is_the_best_of_all),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
