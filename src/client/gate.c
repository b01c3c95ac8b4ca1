#include "client/gate.h"

#include <event2/event.h>

#include "client/model_order.h"
#include "net/clock.h"

/* Thresholds on the age of the engine's copy of the matrix. */
enum {
    CAN_REFUSE_MS = 100, /* an older copy refuses no request, as a test may have just passed */
    REREAD_MS = 1000,    /* an older copy is read again, while requests go ahead */
    TRUSTED_MS = 5000,   /* with an older copy, requests wait for that read */
};

/* How long a request waits for the read. */
enum {
    WAIT_WITH_COPY_MS = 1000,
    WAIT_PAST_LOCK_MS = 2000,
    WAIT_FOR_DRIFT_MS = 500, /* when the matrix is wanted only to see which model is drifting */
};

static const tenon_matrix no_records;

static void decide(tenon_gate *gate, const tenon_matrix *matrix)
{
    tenon_error error;
    tenon_plan *plan = gate->plan;
    bool decides = tenon_model_order_needs_matrix(plan);
    tenon_status status = tenon_model_order_apply(plan, gate->arena, plan->router,
                                                  decides ? matrix : &no_records, &error);
    if (!decides && matrix->count > 0)
        tenon_model_order_watch(plan, gate->arena, matrix);
    gate->resume(gate->data, status == TENON_OK ? NULL : &error);
}

static void decide_without_matrix(tenon_gate *gate, const char *cause)
{
    const tenon_request *request = gate->plan->setup.request;
    if (!request->policy.qualified_only) {
        decide(gate, &no_records);
        return;
    }
    tenon_error error;
    tenon_error_set(&error, TENON_ERR_UNQUALIFIED,
                    "no model is qualified for %s, as the matrix cannot be read: %s",
                    request->contract->workflow, cause);
    gate->resume(gate->data, &error);
}

static bool has_copy(const tenon_cached_matrix *cached, int64_t now_ms, int64_t younger_than_ms)
{
    return cached->filled && now_ms - cached->filled_ms < younger_than_ms;
}

static void stop_waiting(void *data)
{
    tenon_gate *gate = data;
    const tenon_cached_matrix *cached = gate->cached;
    int64_t now_ms = tenon_clock_steady_ms();
    tenon_gate_leave(gate);
    gate->waited_ms = now_ms - gate->entered_ms;
    if (has_copy(cached, now_ms, TENON_CACHED_MATRIX_TTL_MS))
        decide(gate, &cached->matrix);
    else
        decide_without_matrix(gate, cached->reading ? "the store did not answer in time"
                                                    : cached->job.error.message);
}

static void on_timeout(evutil_socket_t unused, short events, void *gate)
{
    (void)unused;
    (void)events;
    stop_waiting(gate);
}

/* The wait counts from the start of the read, so a store that hangs delays only the first requests.
 */
static int64_t wait_left_ms(const tenon_gate *gate, int64_t now_ms)
{
    const tenon_cached_matrix *cached = gate->cached;
    int64_t allowed = !tenon_model_order_needs_matrix(gate->plan) ? WAIT_FOR_DRIFT_MS
                      : has_copy(cached, now_ms, TENON_CACHED_MATRIX_TTL_MS)
                          ? WAIT_WITH_COPY_MS
                          : gate->engine->config->store_wait_ms + WAIT_PAST_LOCK_MS;
    int64_t left = cached->asked_ms + allowed - now_ms;
    int64_t half_deadline = (int64_t)(gate->plan->setup.request->policy.timeout_seconds * 1000 / 2);
    return !cached->reading ? 0 : left < half_deadline ? left : half_deadline;
}

static void wait_for_read(tenon_gate *gate, int64_t now_ms)
{
    int64_t ms = wait_left_ms(gate, now_ms);
    struct timeval interval = tenon_clock_interval(ms > 0 ? ms : 0);
    gate->timeout = ms > 0 ? evtimer_new(gate->engine->base, on_timeout, gate) : NULL;
    if (!gate->timeout || evtimer_add(gate->timeout, &interval) != 0) {
        stop_waiting(gate);
        return;
    }
    gate->waiter = (tenon_cached_matrix_waiter){.wake = stop_waiting, .data = gate};
    tenon_cached_matrix_wait(gate->cached, &gate->waiter);
}

/* Any copy will do. Only the first read is waited for, and only if there is an order to choose. */
static void enter_to_watch(tenon_gate *gate, int64_t now_ms)
{
    tenon_cached_matrix *cached = gate->cached;
    if (!cached->asked_ms || now_ms - cached->asked_ms >= REREAD_MS)
        tenon_cached_matrix_refresh(cached, tenon_store_writer_worker(gate->engine->store_writer),
                                    now_ms);
    if (gate->plan->setup.target_count == 1)
        decide(gate, &no_records); /* tenon_gate_watch_lone_model() looks later */
    else if (cached->was_read)
        decide(gate, &cached->matrix);
    else
        wait_for_read(gate, now_ms);
}

void tenon_gate_watch_lone_model(const tenon_gate *gate, tenon_result *result)
{
    tenon_plan *plan = gate->plan;
    if (!gate->cached || plan->setup.target_count > 1 || tenon_model_order_needs_matrix(plan))
        return;
    const tenon_cached_matrix *cached = tenon_matrix_cache_find(
        &gate->engine->matrix_cache, result->contract->workflow, tenon_clock_steady_ms());
    if (!cached || cached->matrix.count == 0)
        return;
    plan->warnings = (tenon_notes){0};
    tenon_model_order_watch(plan, gate->arena, &cached->matrix);
    tenon_notes_merge(&result->warnings, &result->arena, &plan->warnings);
}

void tenon_gate_enter(tenon_gate *gate)
{
    tenon_engine *engine = gate->engine;
    const tenon_request *request = gate->plan->setup.request;
    if (!tenon_model_order_is_watched(gate->plan)) {
        decide(gate, &no_records);
        return;
    }
    if (!engine->config->store) {
        decide_without_matrix(gate, "there is no store; set TENON_STORE to a file");
        return;
    }
    int64_t now_ms = gate->entered_ms = tenon_clock_steady_ms();
    tenon_cached_matrix *cached = gate->cached =
        tenon_matrix_cache_find(&engine->matrix_cache, request->contract->workflow, now_ms);
    if (!cached) {
        decide_without_matrix(gate, "out of memory");
        return;
    }
    if (!tenon_model_order_needs_matrix(gate->plan)) {
        enter_to_watch(gate, now_ms);
        return;
    }
    /* A contract that was loaded since the last read may have been tested since then too. */
    bool can_refuse = !cached->reading && cached->asked_for == (uintptr_t)request->contract &&
                      has_copy(cached, now_ms, CAN_REFUSE_MS);
    bool is_usable =
        can_refuse || (has_copy(cached, now_ms, TRUSTED_MS) &&
                       (!request->policy.qualified_only ||
                        tenon_model_order_has_qualified(gate->plan, gate->arena, &cached->matrix)));
    if (!is_usable || now_ms - cached->asked_ms >= REREAD_MS) {
        cached->asked_for = (uintptr_t)request->contract;
        tenon_cached_matrix_refresh(cached, tenon_store_writer_worker(engine->store_writer),
                                    now_ms);
    }
    if (is_usable)
        decide(gate, &cached->matrix);
    else
        wait_for_read(gate, now_ms);
}

void tenon_gate_leave(tenon_gate *gate)
{
    tenon_cached_matrix_leave(&gate->waiter);
    if (gate->timeout)
        event_free(gate->timeout);
    gate->timeout = NULL;
}
