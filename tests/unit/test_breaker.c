/* The circuit breaker and the periods of budgets, on a clock that the test sets. */
#include "support/unit.h"

#include "base/timestamp.h"
#include "client/breaker.h"
#include "store/spend.h"
#include "store/table.h"

static const tenon_breaker_settings settings = {.failures = 2, .open_ms = 100};
static const tenon_breaker_caller anyone = {.allowed_ms = 1000};

/* A NULL `code` is an answer. */
static void count(tenon_breaker *breaker, const char *code, int64_t sent_ms, int64_t now_ms,
                  int64_t retry_after_ms)
{
    tenon_note error = {.code = code};
    const tenon_attempt attempt = {
        .outcome = code ? TENON_OUTCOME_PROVIDER_ERROR : TENON_OUTCOME_OK,
        .errors = {&error, code != NULL, 1},
        .retry_after_ms = retry_after_ms,
        .latency_ms = now_ms - sent_ms,
    };
    tenon_breaker_count(breaker, &settings, &anyone, &attempt, now_ms);
}

static void assert_open_until(tenon_breaker *breaker, int64_t ms)
{
    assert_int_equal(tenon_breaker_look(breaker, &anyone, ms - 1).state, TENON_BREAKER_OPEN);
    assert_int_equal(tenon_breaker_look(breaker, &anyone, ms).state, TENON_BREAKER_HALF_OPEN);
}

static void failed_probes_lengthen_the_pause_up_to_a_limit(void **state)
{
    (void)state;
    tenon_breakers *breakers = tenon_breakers_new();
    tenon_breaker *breaker = tenon_breakers_find(breakers, "a/m", "url");
    count(breaker, "timeout", 0, 1, -1);
    count(breaker, NULL, 1, 2, -1);
    count(breaker, "timeout", 2, 3, -1);
    assert_int_equal(tenon_breaker_look(breaker, &anyone, 3).state, TENON_BREAKER_CLOSED);
    const int64_t pauses[] = {100, 200, 400, 400};
    int64_t now_ms = 10;
    for (size_t i = 0; i < TENON_COUNT(pauses); now_ms += pauses[i++]) {
        count(breaker, "timeout", now_ms, now_ms, -1);
        assert_open_until(breaker, now_ms + pauses[i]);
    }
    tenon_breakers_free(breakers);
}

static void calls_from_before_it_opened_neither_close_nor_prolong_it(void **state)
{
    (void)state;
    tenon_breakers *breakers = tenon_breakers_new();
    tenon_breaker *breaker = tenon_breakers_find(breakers, "a/m", "url");
    count(breaker, "rate_limited", 0, 10, 500);
    count(breaker, NULL, 5, 20, -1);
    count(breaker, "rate_limited", 5, 30, 900);
    assert_open_until(breaker, 510);
    count(breaker, "rate_limited", 510, 520, INT64_MAX);
    assert_open_until(breaker, 520 + 300000);
    tenon_breaker *moved = tenon_breakers_find(breakers, "a/m", "another url");
    assert_int_equal(tenon_breaker_look(moved, &anyone, 600).state, TENON_BREAKER_CLOSED);
    tenon_breakers_free(breakers);
}

static int64_t time_of(const char *text)
{
    int64_t ms = 0;
    assert_true(tenon_timestamp_parse(&ms, text));
    return ms;
}

static void a_period_is_a_day_or_a_month_in_utc(void **state)
{
    (void)state;
    static const struct {
        const char *now;
        bool monthly;
        const char *start;
        const char *end;
    } cases[] = {
        {"2026-12-31T23:59:59.999Z", false, "2026-12-31", "2027-01-01"},
        {"2026-12-31T23:59:59.999Z", true, "2026-12-01", "2027-01-01"},
        {"2027-02-01", true, "2027-02-01", "2027-03-01"},
        {"2028-02-29T12:00:00Z", true, "2028-02-01", "2028-03-01"},
    };
    for (size_t i = 0; i < TENON_COUNT(cases); i++) {
        tenon_period period = tenon_period_at(time_of(cases[i].now), cases[i].monthly);
        assert_int_equal(period.start_ms, time_of(cases[i].start));
        assert_int_equal(period.end_ms, time_of(cases[i].end));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(failed_probes_lengthen_the_pause_up_to_a_limit),
        cmocka_unit_test(calls_from_before_it_opened_neither_close_nor_prolong_it),
        cmocka_unit_test(a_period_is_a_day_or_a_month_in_utc),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
