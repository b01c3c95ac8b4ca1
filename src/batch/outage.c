#include "batch/outage.h"

/* The errors that say nothing about the row that met them. A rate limit ends a row only when it has
 * outlasted the deadline. */
static const char *const outage_codes[] = {
    "authentication_failed",
    "credentials_unavailable",
    "permission_denied",
    "quota_exceeded",
    "rate_limited",
    "model_not_found",
    "schema_rejected",
    "not_found",
    "unexpected_reply",
    "redirect_not_followed",
    "connection_failed",
    "proxy_failed",
    "tls_failed",
    "overloaded",
    "server_error",
    "provider_timeout",
    "timeout",
    "connection_lost",
    "malformed_reply",
};

static bool is_outage(const tenon_attempt *attempt)
{
    for (size_t i = 0; attempt->errors.count > 0 && i < TENON_COUNT(outage_codes); i++) {
        if (strcmp(attempt->errors.items[0].code, outage_codes[i]) == 0)
            return true;
    }
    return false;
}

static bool no_model_answered(const tenon_result *result)
{
    for (size_t i = 0; i < result->attempts.count; i++) {
        if (!is_outage(&result->attempts.items[i]))
            return false;
    }
    return true;
}

void tenon_outage_observe(tenon_outage *outage, tenon_arena *arena, const tenon_result *result)
{
    if (result->cached || outage->cause)
        return;
    outage->streak = no_model_answered(result) ? outage->streak + 1 : 0;
    if (outage->streak == TENON_OUTAGE_STREAK)
        outage->cause =
            tenon_arena_printf(arena, "%s/%s: %s", result->answer->provider, result->answer->model,
                               result->answer->errors.items[0].message);
}
