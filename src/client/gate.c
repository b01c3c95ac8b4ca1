#include "client/gate.h"

#include <event2/event.h>

#include "client/model_order.h"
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
        tenon_model_order_apply(gate->plan, gate->arena, gate->engine->router, matrix, &error);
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

static bool has_copy(const tenon_cached_matrix *cached, int64_t now_ms, int64_t younger_than_ms)
{
    return cached->filled && now_ms - cached->filled_ms < younger_than_ms;
}

static void go_on(void *data)
{
    tenon_gate *gate = data;
    const tenon_cached_matrix *cached = gate->cached;
    int64_t now_ms = tenon_clock_steady_ms();
    tenon_gate_leave(gate);
    gate->waited_ms = now_ms - gate->entered_ms;
    if (has_copy(cached, now_ms, TENON_CACHED_MATRIX_TTL_MS))
        decide(gate, &cached->matrix);
    else
        do_without(gate, cached->reading ? "the store did not answer in time"
                                         : cached->job.error.message);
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
    const tenon_cached_matrix *cached = gate->cached;
    int64_t whole = has_copy(cached, now_ms, TENON_CACHED_MATRIX_TTL_MS)
                        ? WITH_A_COPY_MS
                        : gate->engine->config->store_wait_ms + BEYOND_A_LOCK_MS;
    int64_t left = cached->asked_ms + whole - now_ms;
    int64_t share = (int64_t)(gate->plan->setup.request->policy.timeout_seconds * 1000 / 2);
    return !cached->reading ? 0 : left < share ? left : share;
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
    gate->waiter = (tenon_cached_matrix_waiter){.wake = go_on, .data = gate};
    tenon_cached_matrix_wait(gate->cached, &gate->waiter);
}

void tenon_gate_enter(tenon_gate *gate)
{
    tenon_engine *engine = gate->engine;
    const tenon_request *request = gate->plan->setup.request;
    if (!tenon_model_order_needs_matrix(gate->plan)) {
        decide(gate, &no_records);
        return;
    }
    if (!engine->config->store) {
        do_without(gate, "there is no store; set TENON_STORE to a file");
        return;
    }
    int64_t now_ms = gate->entered_ms = tenon_clock_steady_ms();
    tenon_cached_matrix *cached = gate->cached =
        tenon_matrix_cache_find(&engine->matrix_cache, request->contract->name, now_ms);
    if (!cached) {
        do_without(gate, "out of memory");
        return;
    }
    bool will_do = has_copy(cached, now_ms, REFUSES_MS) ||
                   (has_copy(cached, now_ms, TRUSTED_MS) &&
                    (!request->policy.qualified_only ||
                     tenon_model_order_has_qualified(gate->plan, gate->arena, &cached->matrix)));
    if (!will_do || now_ms - cached->asked_ms >= REREAD_MS)
        tenon_cached_matrix_refresh(cached, tenon_store_writer_worker(engine->store_writer),
                                    now_ms);
    if (will_do)
        decide(gate, &cached->matrix);
    else
        wait_for_read(gate, now_ms);
}

void tenon_gate_leave(tenon_gate *gate)
{
    tenon_cached_matrix_leave(&gate->waiter);
    if (gate->patience)
        event_free(gate->patience);
    gate->patience = NULL;
}
