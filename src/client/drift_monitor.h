/* Gathers what an engine's requests show of their tested models, and hands it to the store in
 * batches (store/drift.h). Only the loop's thread may use it, so it takes no lock. */
#ifndef TENON_CLIENT_DRIFT_MONITOR_H
#define TENON_CLIENT_DRIFT_MONITOR_H

#include "client/engine.h"
#include "client/plan.h"

/** Count the answer of the first model that gave one, if that model has a record. */
void tenon_drift_count(tenon_engine *engine, const tenon_plan *plan, const tenon_result *result);

/** The request would go first to the drifting model at `index`. Gives whether it should. */
bool tenon_drift_take_turn(tenon_engine *engine, const tenon_plan *plan, size_t index);

/** Send what is left. Call it before the engine's store writer is freed. */
void tenon_drift_monitor_flush(tenon_engine *engine);

/** After the store writer has been freed. */
void tenon_drift_monitor_free(tenon_engine *engine);

#endif
