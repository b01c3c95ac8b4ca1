/* The adaptations that hosts have accepted, by tenant, endpoint, model and contract, so that later
 * requests do not pay for the same rejection. Threads may share it. */
#ifndef TENON_CLIENT_ADAPTATION_CACHE_H
#define TENON_CLIENT_ADAPTATION_CACHE_H

#include "base/lru.h"
#include "client/plan.h"

/** Release it with tenon_lru_release(). */
void tenon_adaptation_cache_init(tenon_lru *cache);

/** Fill `remembered` and `stepped_down` of the plan's targets. They last as long as `arena`, which
 * the caller checks. */
void tenon_adaptation_cache_recall(tenon_lru *cache, tenon_plan *plan, tenon_arena *arena,
                                   tenon_router *router, int64_t now_ms);

/** Remember what `attempt`, which is one of this plan's, has learned, if anything. */
void tenon_adaptation_cache_learn(tenon_lru *cache, const tenon_plan *plan,
                                  const tenon_attempt *attempt, int64_t now_ms);

#endif
