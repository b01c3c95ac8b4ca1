/* The one budget of calls and time that retries, repair and fallback share. */
#ifndef TENON_REQUEST_BUDGET_H
#define TENON_REQUEST_BUDGET_H

#include "contract/policy.h"

typedef struct tenon_budget {
    int64_t calls_left;
    int64_t deadline_ms;
    int64_t model_deadline_ms; /* the end of the current model's share */
    int64_t reserved_calls;    /* one for each later model */
    uint64_t jitter;
} tenon_budget;

tenon_budget tenon_budget_new(const tenon_policy *policy, int64_t now_ms, uint64_t seed);

/** Give the next model its share. False when nothing is left for it. */
bool tenon_budget_open_model(tenon_budget *budget, int64_t now_ms, size_t later_models);

/** The policy key that forbids another call to this model at `at_ms`, or NULL if none does. */
const char *tenon_budget_obstacle(const tenon_budget *budget, int64_t at_ms);

/** How long to wait before a retry, when `earlier` have been made and the provider named no delay.
 */
int64_t tenon_budget_backoff_ms(tenon_budget *budget, int64_t earlier);

/** How long to wait after a rate limit, when there have been `earlier` such waits and the provider
 * named `named_ms` (negative for none); negative if the deadline comes first. The refused call is
 * given back, and the model's share of time starts anew after the wait. */
int64_t tenon_budget_wait_out(tenon_budget *budget, int64_t now_ms, int64_t named_ms,
                              int64_t earlier);

#endif
