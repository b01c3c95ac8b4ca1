#include "cli/batch/blocker.h"

/* A rate limit ends a row only when it has outlasted the deadline. */
static const char *const shared_codes[] = {
    "authentication_failed", "permission_denied", "quota_exceeded", "rate_limited",
    "model_not_found",       "schema_rejected",   "not_found",      "unexpected_reply",
    "redirect_not_followed", "connection_failed", "proxy_failed",   "tls_failed",
};

static bool is_shared(const tenon_attempt *attempt)
{
    for (size_t i = 0; attempt->errors.count > 0 && i < TENON_COUNT(shared_codes); i++) {
        if (strcmp(attempt->errors.items[0].code, shared_codes[i]) == 0)
            return true;
    }
    return false;
}

static bool stops_every_model(const tenon_result *result)
{
    for (size_t i = 0; i < result->attempts.count; i++) {
        if (!is_shared(&result->attempts.items[i]))
            return false;
    }
    return true;
}

void batch_blocker_add(batch_blocker *blocker, tenon_arena *arena, const tenon_result *result)
{
    if (result->cached || blocker->cause)
        return;
    blocker->streak = stops_every_model(result) ? blocker->streak + 1 : 0;
    if (blocker->streak == BATCH_BLOCKING_STREAK)
        blocker->cause =
            tenon_arena_printf(arena, "%s/%s: %s", result->answer->provider, result->answer->model,
                               result->answer->errors.items[0].message);
}
