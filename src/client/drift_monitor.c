#include "client/drift_monitor.h"

#include <event2/event.h>
#include <stdlib.h>

#include "base/memory.h"
#include "confidence/confidence.h"
#include "net/clock.h"
#include "store/drift.h"
#include "store/driver.h"

enum {
    FLUSH_MS = 500,
    FAILURES_TO_HURRY = 4, /* in a row */
    MOST_EVENTS = 8192,    /* in a batch; more are dropped while the store is slow */
    PROBE_EVERY = 25,
    TURN_SLOTS = 256,
    LONGEST_RESPONSE_MODEL = 256,
};

typedef struct drift_batch {
    tenon_arena arena;
    tenon_drift_update *items;
    size_t count;
    size_t capacity;
    size_t events;
    bool changed; /* some model's state, once it is written */
} drift_batch;

struct tenon_drift_monitor {
    tenon_engine *engine;
    struct event *timer;
    drift_batch pending;
    bool is_due;
    size_t failures; /* in a row */

    /* The batch is the worker's while it is being written. */
    bool writing;
    drift_batch written;
    tenon_store_job job;
};

static void flush(tenon_drift_monitor *monitor);

/* Each update has a transaction of its own, so that replicas never lock rows in different orders.
 * A store that has just kept the log waiting is not waited for again. */
static tenon_status write_batch(tenon_store_job *job, tenon_store *store, tenon_error *err)
{
    drift_batch *batch = &((tenon_drift_monitor *)job->data)->written;
    tenon_status status = TENON_OK;
    for (size_t i = 0; status == TENON_OK && !store->locked && i < batch->count; i++) {
        bool changed;
        status = tenon_drift_write(&changed, store, &batch->items[i], err);
        batch->changed |= changed;
    }
    return status;
}

static void after_write(tenon_store_job *job)
{
    tenon_drift_monitor *monitor = job->data;
    if (monitor->written.changed)
        tenon_engine_refresh_matrix(monitor->engine);
    tenon_arena_release(&monitor->written.arena);
    monitor->writing = false;
    if (monitor->is_due)
        flush(monitor);
}

static void flush(tenon_drift_monitor *monitor)
{
    monitor->is_due = monitor->writing;
    if (monitor->writing || monitor->pending.events == 0)
        return;
    monitor->written = monitor->pending;
    monitor->pending = (drift_batch){0};
    monitor->job = (tenon_store_job){.run = write_batch, .done = after_write, .data = monitor};
    monitor->writing = !monitor->written.arena.failed &&
                       tenon_store_worker_submit(
                           tenon_store_writer_worker(monitor->engine->store_writer), &monitor->job);
    if (!monitor->writing)
        tenon_arena_release(&monitor->written.arena);
}

static void on_timer(evutil_socket_t unused, short events, void *monitor)
{
    (void)unused;
    (void)events;
    flush(monitor);
}

static tenon_drift_monitor *monitor_of(tenon_engine *engine)
{
    if (engine->drift)
        return engine->drift;
    tenon_drift_monitor *monitor = calloc(1, sizeof *monitor);
    struct event *timer = monitor ? evtimer_new(engine->base, on_timer, monitor) : NULL;
    if (!timer) {
        free(monitor);
        return NULL;
    }
    monitor->engine = engine;
    monitor->timer = timer;
    return engine->drift = monitor;
}

static const char *copy(drift_batch *batch, const char *text)
{
    return tenon_arena_strdup(&batch->arena, text);
}

static tenon_drift_update *update_of(drift_batch *batch, const tenon_tested *tested,
                                     const char *model)
{
    for (size_t i = 0; i < batch->count; i++) {
        tenon_drift_update *update = &batch->items[i];
        if (update->tested == tested->time && strcmp(update->model, model) == 0 &&
            strcmp(update->workflow, tested->workflow) == 0 &&
            update->tested_rate.valid == tested->rate.valid)
            return update;
    }
    tenon_drift_update *added = TENON_PUSH(&batch->arena, batch);
    if (added)
        *added = (tenon_drift_update){.workflow = copy(batch, tested->workflow),
                                      .model = copy(batch, model),
                                      .tested = tested->time,
                                      .tested_rate = tested->rate};
    return added;
}

static void note_response_model(drift_batch *batch, tenon_drift_update *update,
                                const tenon_tested *tested, const char *name)
{
    if (tenon_response_model_is_known(&tested->response_models, name))
        update->answering_as = "";
    else if (!tenon_str_is(tenon_str_of(update->answering_as), name))
        update->answering_as =
            tenon_arena_copy(&batch->arena,
                             tenon_str_clip(tenon_str_of(name), LONGEST_RESPONSE_MODEL))
                .ptr;
}

static void add_event(tenon_drift_monitor *monitor, const tenon_plan *plan, size_t index,
                      tenon_drift_event_kind kind, const char *response_model)
{
    drift_batch *batch = &monitor->pending;
    const tenon_tested *tested = plan->candidates[index].tested;
    const char *tenant = plan->setup.request->tenant;
    if (batch->events == MOST_EVENTS)
        return;
    /* The batch outlives the request, so it is not charged to it. */
    tenon_memory_account *previous = tenon_memory_enter(NULL);
    tenon_drift_update *update = update_of(batch, tested, plan->targets[index].prepared->model->id);
    tenon_drift_event *event = update ? TENON_PUSH(&batch->arena, &update->events) : NULL;
    if (event)
        *event = (tenon_drift_event){tenant ? copy(batch, tenant) : "", kind};
    if (event && response_model)
        note_response_model(batch, update, tested, response_model);
    tenon_memory_leave(previous);
    if (batch->events++ == 0) {
        struct timeval interval = tenon_clock_interval(FLUSH_MS);
        evtimer_add(monitor->timer, &interval);
    }
    if (batch->events == MOST_EVENTS / 2)
        flush(monitor);
}

static bool is_live(const tenon_request *request)
{
    return !request->test && !request->scored;
}

static bool has_doubt(const tenon_attempt *attempt, const char *doubt)
{
    return attempt->doubt && strcmp(attempt->doubt, doubt) == 0;
}

/* The attempt that says how the first model to answer did, after its repairs; or NULL if none does.
 * Later models are left out, because they get only the inputs that were too hard for that one. */
static const tenon_attempt *deciding_attempt(const tenon_result *result)
{
    const tenon_attempt *valid = NULL;
    const tenon_attempt *last = NULL;
    for (size_t i = 0; i < result->attempts.count; i++) {
        const tenon_attempt *attempt = &result->attempts.items[i];
        if (last ? attempt->target != last->target
                 : attempt->outcome == TENON_OUTCOME_PROVIDER_ERROR)
            continue;
        if (has_doubt(attempt, TENON_LOW_CONFIDENCE))
            return NULL;
        last = attempt;
        valid = attempt->outcome == TENON_OUTCOME_OK ? attempt : valid;
    }
    if (valid || !last)
        return valid;
    bool is_excused =
        last->outcome == TENON_OUTCOME_PROVIDER_ERROR || has_doubt(last, "not_in_input");
    return is_excused ? NULL : last;
}

void tenon_drift_count(tenon_engine *engine, const tenon_plan *plan, const tenon_result *result)
{
    const tenon_request *request = plan->setup.request;
    const tenon_attempt *attempt =
        result->cached || !is_live(request) ? NULL : deciding_attempt(result);
    const tenon_tested *tested = attempt ? plan->candidates[attempt->target].tested : NULL;
    if (!tested || (attempt->outcome == TENON_OUTCOME_TRUNCATED && tested->cap_lowered))
        return;
    tenon_drift_monitor *monitor = monitor_of(engine);
    if (!monitor)
        return;
    bool valid = attempt->outcome == TENON_OUTCOME_OK;
    add_event(monitor, plan, attempt->target, valid ? TENON_DRIFT_VALID : TENON_DRIFT_FAILED,
              attempt->response_model);
    monitor->failures = valid || tested->drift_flag ? 0 : monitor->failures + 1;
    if (monitor->failures == FAILURES_TO_HURRY) {
        monitor->failures = 0;
        flush(monitor);
    }
}

/* A process counts each flag's turns once for all of its engines, which would otherwise probe at
 * the same time. It goes on from the store's count, so that processes that each make one request
 * probe as often as one that makes them all. A slot holds the flag, with the count in its low byte.
 */
static bool is_turn_to_probe(const tenon_tested *tested)
{
    static _Atomic uint64_t slots[TURN_SLOTS];
    _Atomic uint64_t *slot = &slots[tested->drift_flag % TURN_SLOTS];
    uint64_t flag = tested->drift_flag & ~(uint64_t)UINT8_MAX;
    uint64_t seen = *slot;
    uint64_t turn;
    do {
        bool is_known = (seen ^ flag) <= UINT8_MAX;
        turn = ((is_known ? seen & UINT8_MAX : (uint64_t)tested->drift_turns) + 1) % PROBE_EVERY;
    } while (!atomic_compare_exchange_weak(slot, &seen, flag | turn));
    return turn == 0;
}

bool tenon_drift_take_turn(tenon_engine *engine, const tenon_plan *plan, size_t index)
{
    tenon_drift_monitor *monitor = is_live(plan->setup.request) ? monitor_of(engine) : NULL;
    if (!monitor)
        return false;
    add_event(monitor, plan, index, TENON_DRIFT_TURN, NULL);
    return is_turn_to_probe(plan->candidates[index].tested);
}

void tenon_drift_monitor_flush(tenon_engine *engine)
{
    if (engine->drift)
        flush(engine->drift);
}

void tenon_drift_monitor_free(tenon_engine *engine)
{
    if (!engine->drift)
        return;
    event_free(engine->drift->timer);
    tenon_arena_release(&engine->drift->pending.arena);
    free(engine->drift);
}
