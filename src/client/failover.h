/* The order in which a request tries its deployments, by their weights, their drift and their
 * circuit breakers. It is settled after the cache has missed, so that it never changes the
 * request's cache key. */
#ifndef TENON_CLIENT_FAILOVER_H
#define TENON_CLIENT_FAILOVER_H

#include "client/engine.h"
#include "client/plan.h"

#define TENON_BREAKER_WARNING "breaker_open"

/** Draw the first deployment of each alias, and put the drifting ones behind the rest. Those whose
 * breakers are open go last, each with a warning in `result`. The plan's chain then reports its
 * calls to the engine's breakers, which must outlive `arena`. Check `arena`. */
void tenon_failover_order(tenon_plan *plan, tenon_arena *arena, tenon_engine *engine,
                          tenon_result *result);

#endif
