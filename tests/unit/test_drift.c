/* The rule for drift, on simulated traffic. Give a number of requests as the argument to print the
 * figures of docs/guides/drift.md. */
#include <stdio.h>
#include <stdlib.h>

#include "store/drift_window.h"
#include "support/arena.h"

static const tenon_rate perfect = {20, 20};

static bool is_valid(uint64_t *seed, double rate)
{
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return (double)(*seed >> 11) / 9007199254740992.0 < rate;
}

static void add(tenon_drift_window *window, size_t count, uint16_t tenant, bool valid,
                tenon_rate tested)
{
    for (size_t i = 0; i < count; i++)
        tenon_drift_window_add(window, (tenon_drift_answer){tenant, valid}, tested);
}

/* The answers at `rate` until the window's state changes, or `most`. */
static size_t answers_to_change(tenon_drift_window *window, uint64_t *seed, double rate,
                                tenon_rate tested, size_t most)
{
    size_t count = 0;
    for (bool before = window->drifting; window->drifting == before && count < most; count++)
        add(window, 1, 0, is_valid(seed, rate), tested);
    return count;
}

static size_t count_alarms(double rate, size_t requests)
{
    uint64_t seed = 1;
    size_t alarms = 0;
    while (requests > 0) {
        tenon_drift_window window = {0};
        requests -= answers_to_change(&window, &seed, rate, perfect, requests);
        alarms += window.drifting;
    }
    return alarms;
}

/* After a full window of valid answers, which is the slowest case. */
static double mean_answers_to_notice(double rate, tenon_rate tested, size_t trials)
{
    uint64_t seed = 1;
    size_t total = 0;
    for (size_t i = 0; i < trials; i++) {
        tenon_drift_window window = {0};
        add(&window, TENON_DRIFT_WINDOW, 0, true, tested);
        total += answers_to_change(&window, &seed, rate, tested, 100000);
    }
    return (double)total / (double)trials;
}

static void a_total_failure_is_noticed_whatever_the_record(void **state)
{
    (void)state;
    static const tenon_rate records[] = {{1, 1},   {4, 4},       {19, 20}, {20, 20},
                                         {10, 20}, {1000, 1000}, {7, 20}};
    for (size_t i = 0; i < TENON_COUNT(records); i++)
        assert_true(mean_answers_to_notice(0, records[i], 1) <= 50);
    assert_true(mean_answers_to_notice(0, perfect, 1) == 14);
}

static void a_partial_failure_is_noticed_and_a_healthy_model_is_left_alone(void **state)
{
    (void)state;
    assert_true(mean_answers_to_notice(0.4, perfect, 50) < 50);
    assert_true(mean_answers_to_notice(0.65, perfect, 20) < 300);
    assert_int_equal(count_alarms(0.97, 100000), 0);
    assert_int_equal(count_alarms(0.9, 100000), 0);
}

static void a_trifle_below_a_large_record_is_no_drop(void **state)
{
    (void)state;
    const tenon_rate large = {1000000, 1000000};
    assert_false(tenon_rate_dropped((tenon_rate){960000, 1000000}, large));
    assert_true(tenon_rate_dropped((tenon_rate){940000, 1000000}, large));
    assert_false(tenon_rate_dropped((tenon_rate){0, 0}, large));
    assert_false(tenon_rate_dropped((tenon_rate){0, 100}, (tenon_rate){0, 0}));
}

static void it_comes_back_after_a_run_that_matches_its_record(void **state)
{
    (void)state;
    tenon_drift_window window = {0};
    add(&window, 8, 0, false, perfect);
    assert_true(window.drifting && window.evidence.valid == 0 && window.evidence.total == 8);
    add(&window, 14, 0, true, perfect);
    add(&window, 1, 0, false, perfect);
    add(&window, 14, 0, true, perfect);
    assert_true(window.drifting);
    add(&window, 1, 0, true, perfect);
    add(&window, 1, 0, false, perfect); /* the old failures no longer count */
    assert_false(window.drifting);
}

static void no_single_tenant_makes_the_pool_drift(void **state)
{
    (void)state;
    /* Tenant 2 is healthy, but at the lower shares it has more failures than tenant 1. */
    for (size_t every = 1; every <= 21; every += 5) {
        tenon_drift_window pool = {.pooled = true};
        uint64_t seed = every;
        for (size_t i = 0; i < 3000; i++) {
            bool hostile = i % every == 0;
            add(&pool, 1, hostile ? 1 : 2, !hostile && is_valid(&seed, 0.9), perfect);
            assert_false(pool.drifting);
        }
    }
}

static void tenants_that_fail_together_make_the_pool_drift(void **state)
{
    (void)state;
    for (size_t tenants = 2; tenants <= 40; tenants++) {
        tenon_drift_window pool = {.pooled = true};
        for (size_t i = 0; i < TENON_DRIFT_WINDOW + 20; i++)
            add(&pool, 1, (uint16_t)(i % tenants), i < TENON_DRIFT_WINDOW, perfect);
        assert_true(pool.drifting);
    }
}

static int print_figures(size_t requests)
{
    static const double healthy[] = {0.97, 0.9, 0.85, 0.8};
    static const double failing[] = {0.7, 0.6, 0.4, 0};
    for (size_t i = 0; i < TENON_COUNT(healthy); i++)
        printf("%.0f%% valid: %zu alarms in %zu requests\n", healthy[i] * 100,
               count_alarms(healthy[i], requests), requests);
    for (size_t i = 0; i < TENON_COUNT(failing); i++)
        printf("%.0f%% valid: noticed after %.0f requests\n", failing[i] * 100,
               mean_answers_to_notice(failing[i], perfect, 1000));
    return 0;
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_total_failure_is_noticed_whatever_the_record),
        cmocka_unit_test(a_partial_failure_is_noticed_and_a_healthy_model_is_left_alone),
        cmocka_unit_test(a_trifle_below_a_large_record_is_no_drop),
        cmocka_unit_test(it_comes_back_after_a_run_that_matches_its_record),
        cmocka_unit_test(no_single_tenant_makes_the_pool_drift),
        cmocka_unit_test(tenants_that_fail_together_make_the_pool_drift),
    };
    return argc > 1 ? print_figures(strtoul(argv[1], NULL, 10))
                    : cmocka_run_group_tests(tests, NULL, NULL);
}
