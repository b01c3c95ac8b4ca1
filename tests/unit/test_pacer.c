/* The pacer against simulated providers, on a clock that the test sets. */
#include "support/unit.h"

#include "request/pacer.h"

enum {
    MOST_WORKERS = 64,
    MOST_ROWS = 3000,
    REFUSAL_MS = 2,
};

typedef enum limit_kind {
    FIXED_WINDOW,
    SLIDING_WINDOW,
    BUCKET,
    EVERY_OTHER_CALL,
} limit_kind;

typedef struct simulation {
    limit_kind kind;
    int64_t limit; /* calls in a window; 0 for none */
    int64_t window_ms;
    int64_t lifted_ms; /* when the limit ends; 0 for never */
    bool names_delay;
    int64_t answer_ms;
    int64_t workers;
    int64_t rows;
    int64_t tokens; /* that each call uses */
    tenon_pacer pacer;

    double bucket_empty_ms;
    int64_t accepted_at[MOST_ROWS];
    int64_t accepted;
    int64_t refusals;
    int64_t ended_ms;
} simulation;

typedef struct worker {
    tenon_ticket ticket;
    int64_t wake_ms;
    int64_t refused_for_ms; /* 0 if its call was accepted */
    bool has_row;
} worker;

/* 0 if a call is accepted now, and else how long until one would be. */
static int64_t time_to_room(simulation *run, int64_t now)
{
    if (run->limit == 0 || (run->lifted_ms > 0 && now >= run->lifted_ms))
        return 0;
    if (run->kind == EVERY_OTHER_CALL)
        return (run->accepted + run->refusals) % 2;
    if (run->kind == BUCKET) {
        double next = run->bucket_empty_ms + (double)run->window_ms / (double)run->limit;
        double full = (double)(now - run->window_ms);
        if (next > (double)now)
            return (int64_t)next + 1 - now;
        run->bucket_empty_ms = next > full ? next : full;
        return 0;
    }
    if (run->accepted < run->limit)
        return 0;
    int64_t oldest = run->accepted_at[run->accepted - run->limit];
    int64_t opens =
        oldest - (run->kind == FIXED_WINDOW ? oldest % run->window_ms : 0) + run->window_ms;
    return opens > now ? opens - now : 0;
}

static void end_call(simulation *run, worker *self, int64_t now)
{
    int64_t named = run->names_delay ? (self->refused_for_ms + 999) / 1000 * 1000 : -1;
    if (self->refused_for_ms > 0) {
        tenon_pacer_refused(&run->pacer, &self->ticket, now, named);
        self->wake_ms = now + (named >= 0 ? named : 400);
    } else {
        tenon_pacer_end(&run->pacer, &self->ticket, run->tokens);
        self->has_row = false;
        run->ended_ms = now;
    }
}

static void try_call(simulation *run, worker *self, int64_t now)
{
    if (self->ticket.state != TENON_TICKET_WAITING)
        self->ticket = (tenon_ticket){.model = "m", .input_tokens = 100};
    self->wake_ms = now + tenon_pacer_ask(&run->pacer, &self->ticket, now, 300000);
    if (self->wake_ms > now)
        return;
    self->refused_for_ms = time_to_room(run, now);
    self->wake_ms = now + (self->refused_for_ms > 0 ? REFUSAL_MS : run->answer_ms);
    if (self->refused_for_ms > 0)
        run->refusals++;
    else
        run->accepted_at[run->accepted++] = now;
}

static void simulate(simulation *run)
{
    worker workers[MOST_WORKERS] = {0};
    int64_t started = 0;
    run->bucket_empty_ms = (double)-run->window_ms;
    pthread_mutex_init(&run->pacer.lock, NULL);
    for (;;) {
        worker *next = NULL;
        for (worker *each = workers; each < workers + run->workers; each++) {
            if ((each->has_row || started < run->rows) && (!next || each->wake_ms < next->wake_ms))
                next = each;
        }
        if (!next)
            return;
        started += !next->has_row;
        next->has_row = true;
        if (next->ticket.state == TENON_TICKET_SENT)
            end_call(run, next, next->wake_ms);
        else
            try_call(run, next, next->wake_ms);
    }
}

static void a_limit_of_any_kind_draws_few_refusals(void **state)
{
    (void)state;
    for (int i = 0; i < 3 * 2 * 3 * 2; i++) {
        simulation run = {.kind = (limit_kind)(i % 3),
                          .limit = 20,
                          .window_ms = 1000,
                          .names_delay = i / 3 % 2,
                          .workers = (int64_t[]){8, 32, 64}[i / 6 % 3],
                          .answer_ms = i / 18 ? 200 : 5,
                          .rows = 300};
        simulate(&run);
        assert_in_range(run.refusals, 1, 59);
        assert_in_range(run.ended_ms, 13000, 23000);
    }
}

static void a_limit_for_each_minute_is_used_well(void **state)
{
    (void)state;
    for (int i = 0; i < 3 * 2; i++) {
        simulation run = {.kind = (limit_kind)(i % 3),
                          .limit = 500,
                          .window_ms = 60000,
                          .names_delay = i / 3,
                          .workers = 32,
                          .answer_ms = 1000,
                          .rows = 3000};
        simulate(&run);
        assert_in_range(run.refusals, 1, 100);
        assert_in_range(run.ended_ms, 290000, 350000);
    }
}

static void it_speeds_up_when_the_limit_is_gone(void **state)
{
    (void)state;
    simulation run = {.limit = 20,
                      .window_ms = 1000,
                      .lifted_ms = 3000,
                      .workers = 8,
                      .answer_ms = 5,
                      .rows = 3000};
    simulate(&run);
    assert_in_range(run.ended_ms, 3000, 15000);
}

static void refusals_at_any_rate_do_not_stop_it(void **state)
{
    (void)state;
    simulation run = {
        .kind = EVERY_OTHER_CALL, .limit = 1, .workers = 8, .answer_ms = 5, .rows = 100};
    simulate(&run);
    assert_in_range(run.ended_ms, 1, 110000);
}

static void calls_keep_to_a_set_rate(void **state)
{
    (void)state;
    for (int64_t gap = 1; gap <= 10000; gap *= 10) {
        simulation run = {.workers = 32,
                          .answer_ms = 5,
                          .rows = 301,
                          .pacer.calls_per_minute = 60000.0 / (double)gap};
        simulate(&run);
        assert_in_range(run.accepted_at[300], 300 * gap - 5, 300 * gap + 5);
        for (int i = 1; i < 301; i++)
            assert_true(run.accepted_at[i] - run.accepted_at[i - 1] >= gap - 5);
    }
}

static void tokens_count_as_reported_whatever_the_estimate(void **state)
{
    (void)state;
    for (int64_t tokens = 30; tokens <= 3000; tokens *= 10) {
        simulation run = {.workers = 8,
                          .answer_ms = 50,
                          .rows = 101,
                          .tokens = tokens,
                          .pacer.tokens_per_minute = 60000};
        simulate(&run);
        assert_in_range(run.accepted_at[100], 99 * tokens, 100 * tokens + 250);
    }
}

static void a_pause_holds_only_its_model_and_spares_the_deadline(void **state)
{
    (void)state;
    tenon_pacer pacer = TENON_PACER_INIT;
    tenon_ticket tickets[] = {{.model = "a"}, {.model = "a"}, {.model = "b"}};
    int64_t now = 0;
    assert_int_equal(tenon_pacer_ask(&pacer, &tickets[0], now, 10000), 0);
    tenon_pacer_refused(&pacer, &tickets[0], now, 60000);
    assert_int_equal(tenon_pacer_ask(&pacer, &tickets[2], now, 10000), 0);
    for (int64_t wait; (wait = tenon_pacer_ask(&pacer, &tickets[1], now, 10000 - now)) > 0;)
        now += wait;
    assert_in_range(now, 4500, 5000);
}

static void a_cancelled_call_gives_up_its_place(void **state)
{
    (void)state;
    tenon_pacer pacer = TENON_PACER_INIT;
    tenon_ticket tickets[] = {{.model = "a"}, {.model = "a"}, {.model = "a"}};
    pacer.calls_per_minute = 60;
    for (size_t i = 0; i < 3; i++)
        assert_int_equal(tenon_pacer_ask(&pacer, &tickets[i], 100, 1000) > 0, i > 0);
    assert_true(tenon_pacer_ask(&pacer, &tickets[2], 1100, 1000) > 0);
    tenon_pacer_end(&pacer, &tickets[1], -1);
    assert_int_equal(tenon_pacer_ask(&pacer, &tickets[2], 1100, 1000), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_limit_of_any_kind_draws_few_refusals),
        cmocka_unit_test(a_limit_for_each_minute_is_used_well),
        cmocka_unit_test(it_speeds_up_when_the_limit_is_gone),
        cmocka_unit_test(refusals_at_any_rate_do_not_stop_it),
        cmocka_unit_test(calls_keep_to_a_set_rate),
        cmocka_unit_test(tokens_count_as_reported_whatever_the_estimate),
        cmocka_unit_test(a_pause_holds_only_its_model_and_spares_the_deadline),
        cmocka_unit_test(a_cancelled_call_gives_up_its_place),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
