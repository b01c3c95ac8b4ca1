/* Shadow requests: a copy of a request goes to the policy's candidate model, and a row in the store
 * says how its answer compared. A shadow has a chain of its own and is no job, so it never meets
 * the gate, the breakers, the cache, the queue, the log or the caller. Only the loop's thread may
 * call these. */
#ifndef TENON_CLIENT_SHADOW_H
#define TENON_CLIENT_SHADOW_H

#include "client/engine.h"
#include "client/plan.h"

/** The plan's first call is being sent. If the request is drawn for a shadow, copy it, and send the
 * copy on a later turn of the loop. `result` is the request's own, which is still empty. */
void tenon_shadow_begin(tenon_engine *engine, const tenon_plan *plan, const tenon_result *result);

/** The plan's request has ended. `result` is NULL if it has none, which cancels its shadow. */
void tenon_shadow_take_result(tenon_engine *engine, const tenon_plan *plan,
                              const tenon_result *result);

/** Once the engine has no jobs: run the loop for up to a second, and cancel the shadows that are
 * still under way. Their rows are written when the store writer is freed. */
void tenon_shadows_finish(tenon_engine *engine);

#endif
