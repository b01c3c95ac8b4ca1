#include "request/budget.h"

enum {
    FIRST_BACKOFF_MS = 500,
    MOST_DOUBLINGS = 4,
    NAMED_DELAY_FLOOR_DIVISOR = 10,
};

tenon_budget tenon_budget_new(const tenon_policy *policy, int64_t now_ms, uint64_t seed)
{
    const double year_ms = 365 * 24 * 3600e3;
    double ms = policy->timeout_seconds * 1000;
    return (tenon_budget){
        .calls_left = policy->max_calls,
        .deadline_ms = now_ms + (ms < 1 ? 1 : (int64_t)(ms < year_ms ? ms : year_ms)),
        .jitter = seed,
    };
}

bool tenon_budget_open_model(tenon_budget *budget, int64_t now_ms, size_t later_models)
{
    if (budget->calls_left < 1 || now_ms >= budget->deadline_ms)
        return false;
    int64_t reachable = budget->calls_left - 1;
    budget->reserved_calls = (int64_t)later_models < reachable ? (int64_t)later_models : reachable;
    budget->model_deadline_ms =
        now_ms + (budget->deadline_ms - now_ms) / (budget->reserved_calls + 1);
    return true;
}

const char *tenon_budget_obstacle(const tenon_budget *budget, int64_t at_ms)
{
    if (budget->calls_left <= budget->reserved_calls)
        return "max_calls";
    return at_ms >= budget->model_deadline_ms ? "timeout_seconds" : NULL;
}

int64_t tenon_budget_backoff_ms(tenon_budget *budget, int64_t earlier)
{
    int64_t full = (int64_t)FIRST_BACKOFF_MS
                   << (earlier < MOST_DOUBLINGS ? earlier : MOST_DOUBLINGS);
    budget->jitter = budget->jitter * 6364136223846793005U + 1442695040888963407U;
    return full - (int64_t)(budget->jitter >> 33) % (full / 4);
}

int64_t tenon_budget_wait_out(tenon_budget *budget, int64_t now_ms, int64_t named_ms,
                              int64_t earlier)
{
    int64_t delay = tenon_budget_backoff_ms(budget, earlier);
    /* A provider that keeps naming no delay at all must not be called in a tight loop. */
    int64_t shortest = delay / NAMED_DELAY_FLOOR_DIVISOR;
    if (named_ms >= 0)
        delay = named_ms > shortest ? named_ms : shortest;
    if (delay >= budget->deadline_ms - now_ms)
        return -1;
    budget->calls_left++;
    tenon_budget_open_model(budget, now_ms + delay, (size_t)budget->reserved_calls);
    return delay;
}
