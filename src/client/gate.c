#include "client/gate.h"

#include <event2/event.h>

#include "client/lineup.h"
#include "net/clock.h"

/* By the age of the engine's copy of the matrix. */
enum {
    REFUSES_MS = 100,  /* an older copy turns no request away: a test may have just passed */
    REREAD_MS = 1000,  /* from then on it is read again, while requests go ahead */
    TRUSTED_MS = 5000, /* from then on they wait for that */
};

/* How long they wait. */
enum {
    WITH_A_COPY_MS = 1000,
    BEYOND_A_LOCK_MS = 2000,
};

static const tenon_matrix no_records;

static void decide(tenon_gate *gate, const tenon_matrix *matrix)
{
    tenon_error error;
    tenon_status status =
        tenon_lineup_apply(gate->plan, gate->arena, gate->engine->router, matrix, &error);
    gate->resume(gate->data, status == TENON_OK ? NULL : &error);
}

static void do_without(tenon_gate *gate, const char *cause)
{
    const tenon_request *request = gate->plan->setup.request;
    if (!request->policy.qualified_only) {
        decide(gate, &no_records);
        return;
    }
    tenon_error error;
    tenon_error_set(&error, TENON_ERR_UNQUALIFIED,
                    "no model is qualified for %s, as the matrix cannot be read: %s",
                    request->contract->name, cause);
    gate->resume(gate->data, &error);
}

static bool has_copy(const tenon_shelf *shelf, int64_t now_ms, int64_t younger_than_ms)
{
    return shelf->filled && now_ms - shelf->filled_ms < younger_than_ms;
}

static void go_on(void *data)
{
    tenon_gate *gate = data;
    const tenon_shelf *shelf = gate->shelf;
    int64_t now_ms = tenon_clock_steady_ms();
    tenon_gate_leave(gate);
    gate->waited_ms = now_ms - gate->entered_ms;
    if (has_copy(shelf, now_ms, TENON_SHELF_LIFE_MS))
        decide(gate, &shelf->matrix);
    else
        do_without(gate,
                   shelf->reading ? "the store did not answer in time" : shelf->job.error.message);
}

static void on_impatience(evutil_socket_t unused, short events, void *gate)
{
    (void)unused;
    (void)events;
    go_on(gate);
}

/* Counted from the start of the read, so that a store that hangs delays only the first requests. */
static int64_t patience_left(const tenon_gate *gate, int64_t now_ms)
{
    const tenon_shelf *shelf = gate->shelf;
    int64_t whole = has_copy(shelf, now_ms, TENON_SHELF_LIFE_MS)
                        ? WITH_A_COPY_MS
                        : gate->engine->config->store_wait_ms + BEYOND_A_LOCK_MS;
    int64_t left = shelf->asked_ms + whole - now_ms;
    int64_t share = (int64_t)(gate->plan->setup.request->policy.timeout_seconds * 1000 / 2);
    return !shelf->reading ? 0 : left < share ? left : share;
}

static void wait_for_read(tenon_gate *gate, int64_t now_ms)
{
    int64_t ms = patience_left(gate, now_ms);
    struct timeval interval = tenon_clock_interval(ms > 0 ? ms : 0);
    gate->patience = ms > 0 ? evtimer_new(gate->engine->base, on_impatience, gate) : NULL;
    if (!gate->patience || evtimer_add(gate->patience, &interval) != 0) {
        go_on(gate);
        return;
    }
    gate->waiter = (tenon_shelf_waiter){.wake = go_on, .data = gate};
    tenon_shelf_wait(gate->shelf, &gate->waiter);
}

void tenon_gate_enter(tenon_gate *gate)
{
    tenon_engine *engine = gate->engine;
    const tenon_request *request = gate->plan->setup.request;
    if (!tenon_lineup_needs_matrix(gate->plan)) {
        decide(gate, &no_records);
        return;
    }
    if (!engine->config->store) {
        do_without(gate, "there is no store; set TENON_STORE to a file");
        return;
    }
    int64_t now_ms = gate->entered_ms = tenon_clock_steady_ms();
    tenon_shelf *shelf = gate->shelf =
        tenon_shelves_find(&engine->shelves, request->contract->name, now_ms);
    if (!shelf) {
        do_without(gate, "out of memory");
        return;
    }
    bool will_do = has_copy(shelf, now_ms, REFUSES_MS) ||
                   (has_copy(shelf, now_ms, TRUSTED_MS) &&
                    (!request->policy.qualified_only ||
                     tenon_lineup_has_qualified(gate->plan, gate->arena, &shelf->matrix)));
    if (!will_do || now_ms - shelf->asked_ms >= REREAD_MS)
        tenon_shelf_refill(shelf, tenon_keeper_worker(engine->keeper), now_ms);
    if (will_do)
        decide(gate, &shelf->matrix);
    else
        wait_for_read(gate, now_ms);
}

void tenon_gate_leave(tenon_gate *gate)
{
    tenon_shelf_leave(&gate->waiter);
    if (gate->patience)
        event_free(gate->patience);
    gate->patience = NULL;
}
