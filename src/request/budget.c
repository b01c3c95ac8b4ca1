#include "request/budget.h"

enum {
    FIRST_BACKOFF_MS = 500,
    MOST_DOUBLINGS = 4,
    NAMED_DELAY_FLOOR_DIVISOR = 10,
};

void tenon_budget_init(tenon_budget *budget, const tenon_policy *policy, int64_t started_ms)
{
    const double year_ms = 365 * 24 * 3600e3;
    double ms = policy->timeout_seconds * 1000;
    budget->started_ms = started_ms;
    budget->deadline_ms = started_ms + (ms < 1 ? 1 : (int64_t)(ms < year_ms ? ms : year_ms));
    budget->postponed_ms = 0;
    atomic_init(&budget->calls_left, policy->max_calls);
    atomic_init(&budget->reserved_calls, 0);
}

bool tenon_budget_take_call(tenon_budget *budget)
{
    int64_t left = budget->calls_left;
    while (left > 0) {
        if (atomic_compare_exchange_weak(&budget->calls_left, &left, left - 1))
            return true;
    }
    return false;
}

void tenon_share_close(tenon_share *share)
{
    share->budget->reserved_calls -= share->reserved_calls;
    share->reserved_calls = 0;
}

void tenon_share_postpone(tenon_share *share, int64_t ms)
{
    tenon_budget *budget = share->budget;
    share->deadline_ms += ms;
    share->postponed_ms += ms;
    if (share->postponed_ms > budget->postponed_ms) {
        budget->deadline_ms += share->postponed_ms - budget->postponed_ms;
        budget->postponed_ms = share->postponed_ms;
    }
}

int64_t tenon_share_calls_left(const tenon_share *share)
{
    return share->budget->calls_left - share->budget->reserved_calls;
}

/* A model's first call may take one that another chain has reserved: a call that can be made now is
 * worth more than a fallback that may never be needed. */
bool tenon_share_open(tenon_share *share, int64_t now_ms, size_t later_models)
{
    tenon_budget *budget = share->budget;
    tenon_share_close(share);
    if (budget->calls_left < 1 || now_ms >= budget->deadline_ms)
        return false;
    int64_t spare = tenon_share_calls_left(share) - 1;
    if (spare > 0)
        share->reserved_calls = (int64_t)later_models < spare ? (int64_t)later_models : spare;
    budget->reserved_calls += share->reserved_calls;
    share->deadline_ms = now_ms + (budget->deadline_ms - now_ms) / (share->reserved_calls + 1);
    return true;
}

const char *tenon_share_limit_reached(const tenon_share *share, int64_t at_ms)
{
    if (tenon_share_calls_left(share) < 1)
        return "max_calls";
    return at_ms >= share->deadline_ms ? "timeout_seconds" : NULL;
}

int64_t tenon_share_backoff_ms(tenon_share *share, int64_t earlier)
{
    int64_t full = (int64_t)FIRST_BACKOFF_MS
                   << (earlier < MOST_DOUBLINGS ? earlier : MOST_DOUBLINGS);
    share->jitter = share->jitter * 6364136223846793005U + 1442695040888963407U;
    return full - (int64_t)(share->jitter >> 33) % (full / 4);
}

int64_t tenon_share_wait_out(tenon_share *share, int64_t now_ms, int64_t named_ms, int64_t earlier)
{
    int64_t delay = tenon_share_backoff_ms(share, earlier);
    /* A provider that keeps naming no delay at all must not be called in a tight loop. */
    int64_t shortest = delay / NAMED_DELAY_FLOOR_DIVISOR;
    if (named_ms >= 0)
        delay = named_ms > shortest ? named_ms : shortest;
    if (delay >= share->budget->deadline_ms - now_ms)
        return -1;
    share->budget->calls_left++;
    tenon_share_open(share, now_ms + delay, (size_t)share->reserved_calls);
    return delay;
}
