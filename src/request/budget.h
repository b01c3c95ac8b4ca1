/* A request's one budget of calls and time. Retries, repairs, adaptations and fallbacks all spend
 * from it, in every chain of the request. */
#ifndef TENON_REQUEST_BUDGET_H
#define TENON_REQUEST_BUDGET_H

#include <stdatomic.h>

#include "contract/policy.h"

/** The counts are atomic because a chain may judge a large reply, and go on, on another thread. */
typedef struct tenon_budget {
    int64_t started_ms;
    int64_t deadline_ms;
    int64_t postponed_ms; /* the most that any of its shares has been postponed */
    _Atomic int64_t calls_left;
    _Atomic int64_t reserved_calls; /* the sum over its shares */
} tenon_budget;

void tenon_budget_init(tenon_budget *budget, const tenon_policy *policy, int64_t started_ms);

/** Spend one call. False when none is left. */
bool tenon_budget_take_call(tenon_budget *budget);

/** What one chain may spend on its current model. */
typedef struct tenon_share {
    tenon_budget *budget;
    int64_t deadline_ms;    /* the end of this model's part of the time */
    int64_t reserved_calls; /* one for each later model of this chain */
    int64_t postponed_ms;
    uint64_t jitter;
} tenon_share;

/** Divide what is left between the next model and the `later_models`. False when nothing is. */
bool tenon_share_open(tenon_share *share, int64_t now_ms, size_t later_models);

/** Give the reserved calls back to the request's other chains. */
void tenon_share_close(tenon_share *share);

/** The chain has waited `ms` for its turn to call, which does not count against the deadline. Waits
 * that several chains spend side by side count once. */
void tenon_share_postpone(tenon_share *share, int64_t ms);

/** The calls that no chain has reserved for a later model. */
int64_t tenon_share_calls_left(const tenon_share *share);

/** The policy key that forbids another call to this model at `at_ms`, or NULL if none does. */
const char *tenon_share_limit_reached(const tenon_share *share, int64_t at_ms);

/** The wait before a retry when the provider named none, after `earlier` retries. */
int64_t tenon_share_backoff_ms(tenon_share *share, int64_t earlier);

/** The wait after a rate limit, or a negative number if the deadline comes first. `named_ms` is the
 * provider's delay, negative for none, and `earlier` counts the waits so far. The refused call is
 * given back, and the model's part of the time starts again after the wait. */
int64_t tenon_share_wait_out(tenon_share *share, int64_t now_ms, int64_t named_ms, int64_t earlier);

#endif
