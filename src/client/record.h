/* Records a request. Before its calls, it looks in the cache. After them, it writes the log row,
 * the cache entry, the case and the spans. A failure here is a warning in the result. */
#ifndef TENON_CLIENT_RECORD_H
#define TENON_CLIENT_RECORD_H

#include "client/engine.h"
#include "client/plan.h"

/** The warning of a result that should have a case and has none. */
#define TENON_NOT_QUEUED "review_not_queued"

typedef struct tenon_record {
    tenon_engine *engine;
    tenon_summary summary;
    tenon_result *result;
    tenon_digest cache_key; /* empty when the cache is not used */
    size_t first_warning;   /* of the call's own */
    int64_t started_ms;
    bool written;

    /* While the job waits for the store. */
    tenon_store_op *op;
    struct event *timer;
    void (*resume)(void *data);
    void *data;
} tenon_record;

/** The secrets of all of a request's models, ending with NULL. Check `arena`. */
const char *const *tenon_record_secrets(tenon_arena *arena, const tenon_chain_setup *setup);

/** On any thread. It borrows its arguments, and allocates from `arena`. */
tenon_status tenon_record_init(tenon_record *record, tenon_arena *arena, tenon_engine *engine,
                               const tenon_plan *plan, tenon_result *result, tenon_error *err);

/* The rest are for the loop's thread. `resume` is called once, perhaps at once. */

/** The plan's targets are final. On resuming, the result is complete if it is `cached`. */
void tenon_record_open(tenon_record *record, void (*resume)(void *data), void *data);

/** Take the cached answer out of the result again, which leaves it as after a miss. */
void tenon_record_reject_hit(tenon_record *record);

/** The result is complete, and its call not yet freed. On resuming, it may be handed over. */
void tenon_record_write(tenon_record *record, void (*resume)(void *data), void *data);

/** Stop waiting. If the request `called` a model and has not been written, log it as cancelled. */
void tenon_record_close(tenon_record *record, bool called);

/** Log that the gate refused the request, in place of opening the record. It does not wait. */
void tenon_record_refusal(tenon_record *record);

#endif
