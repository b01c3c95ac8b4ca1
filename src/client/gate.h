/* The routing gate of one job. It gets the matrix without blocking, and then filters and orders the
 * models. */
#ifndef TENON_CLIENT_GATE_H
#define TENON_CLIENT_GATE_H

#include "client/engine.h"
#include "client/plan.h"

typedef struct tenon_gate {
    /* Set by the caller, and borrowed. */
    tenon_engine *engine;
    tenon_plan *plan;
    tenon_arena *arena;
    /* It is called once, possibly before tenon_gate_enter() returns, and may free the gate.
     * `refusal` is NULL if the request may go ahead. */
    void (*resume)(void *data, const tenon_error *refusal);
    void *data;

    int64_t waited_ms;
    int64_t entered_ms;
    tenon_cached_matrix *cached;
    tenon_cached_matrix_waiter waiter;
    struct event *timeout;
} tenon_gate;

/** Call this on the event loop's thread. */
void tenon_gate_enter(tenon_gate *gate);

/** Once the result is complete. A request with one model and no gate does not wait for the matrix,
 * so its model's record is looked for only now. */
void tenon_gate_watch_lone_model(const tenon_gate *gate, tenon_result *result);

/** Stop waiting. A zeroed gate is allowed. */
void tenon_gate_leave(tenon_gate *gate);

#endif
