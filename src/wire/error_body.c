/* Providers' error bodies. Their shapes overlap and gateways mix them, so one reader takes all. */
#include "wire/failure.h"
#include "json/builder.h"
#include "json/number.h"
#include "json/writer.h"

enum {
    LONGEST_SEARCHED = 4096
};

typedef struct label {
    const char *name;
    tenon_failure failure;
} label;

/* Codes that say more than the HTTP status does. */
static const label decisive_labels[] = {
    {"insufficient_quota", TENON_FAILURE_QUOTA},
    {"credit_balance_exhausted", TENON_FAILURE_QUOTA},
    {"organization_spend_limit_exceeded", TENON_FAILURE_QUOTA},
    {"project_spend_limit_exceeded", TENON_FAILURE_QUOTA},
    {"organization_usage_limit_exceeded", TENON_FAILURE_QUOTA},
    {"enforced_spend_limit_reached", TENON_FAILURE_QUOTA},
    {"contract_spend_limit_reached", TENON_FAILURE_QUOTA},
    {"billing_error", TENON_FAILURE_QUOTA},
    {"content_filter", TENON_FAILURE_CONTENT_FILTERED},
    {"content_policy_violation", TENON_FAILURE_CONTENT_FILTERED},
    {"bio_policy", TENON_FAILURE_CONTENT_FILTERED},
    {"misalignment_policy_violation", TENON_FAILURE_CONTENT_FILTERED},
    {"image_content_policy_violation", TENON_FAILURE_CONTENT_FILTERED},
    {"json_validate_failed", TENON_FAILURE_MALFORMED_OUTPUT},
    {"tool_use_failed", TENON_FAILURE_TOOL_CALL_MISMATCH},
    {"context_length_exceeded", TENON_FAILURE_CONTEXT_LENGTH},
    {"exceed_context_size_error", TENON_FAILURE_CONTEXT_LENGTH},
    {"model_not_found", TENON_FAILURE_MODEL_NOT_FOUND},
    {"DeploymentNotFound", TENON_FAILURE_MODEL_NOT_FOUND},
    {"invalid_api_key", TENON_FAILURE_AUTHENTICATION},
    {"API_KEY_INVALID", TENON_FAILURE_AUTHENTICATION},
    {0},
};

/* What stands for the status when an error comes inside a 200. */
static const label status_labels[] = {
    {"rate_limit_error", TENON_FAILURE_RATE_LIMITED},
    {"rate_limit_exceeded", TENON_FAILURE_RATE_LIMITED},
    {"slow_down", TENON_FAILURE_RATE_LIMITED},
    {"overloaded_error", TENON_FAILURE_OVERLOADED},
    {"server_is_overloaded", TENON_FAILURE_OVERLOADED},
    {"timeout_error", TENON_FAILURE_TIMEOUT},
    {"authentication_error", TENON_FAILURE_AUTHENTICATION},
    {"permission_error", TENON_FAILURE_PERMISSION},
    {"not_found_error", TENON_FAILURE_NOT_FOUND},
    {"request_too_large", TENON_FAILURE_REQUEST_TOO_LARGE},
    {0},
};

static const char *const schema_words[] = {
    "schema",
    "response_format",
    "text.format",
    "output_config.format",
    "grammar",
    "too many states",
    "tool_choice",
    "tool choice",
    "support tools",
    "support tool use",
    "tools[",
    "tools.",
    "function calling",
    "function_declarations",
    "json mode",
    "structured output",
    NULL,
};
static const char *const length_words[] = {
    "context length",
    "context window",
    "context size",
    "prompt is too long",
    "too many tokens",
    "exceeds the maximum number of tokens",
    NULL,
};
static const char *const quota_words[] = {
    "prepayment credits", "credit balance", "insufficient balance", "calls / month", NULL,
};

tenon_failure tenon_failure_of_status(int status)
{
    switch (status) {
    case 401:
        return TENON_FAILURE_AUTHENTICATION;
    case 402:
        return TENON_FAILURE_QUOTA;
    case 403:
    case 407:
        return TENON_FAILURE_PERMISSION;
    case 404:
    case 405:
        return TENON_FAILURE_NOT_FOUND;
    case 408:
    case 504:
    case 524:
        return TENON_FAILURE_TIMEOUT;
    case 409:
        return TENON_FAILURE_SERVER;
    case 413:
        return TENON_FAILURE_REQUEST_TOO_LARGE;
    case 429:
        return TENON_FAILURE_RATE_LIMITED;
    case 503:
    case 529:
        return TENON_FAILURE_OVERLOADED;
    default:
        if (status >= 500)
            return TENON_FAILURE_SERVER;
        if (status >= 400)
            return TENON_FAILURE_BAD_REQUEST;
        return status >= 300 ? TENON_FAILURE_REDIRECT : TENON_FAILURE_UNEXPECTED_REPLY;
    }
}

static bool mentions_any(tenon_str text, const char *const *words)
{
    for (; *words; words++) {
        if (tenon_wire_mentions(text, *words))
            return true;
    }
    return false;
}

static tenon_failure look_up(const label *labels, const tenon_json *name)
{
    while (labels->name && !tenon_json_is_text(name, labels->name))
        labels++;
    return labels->failure;
}

static tenon_failure labelled(const label *labels, const tenon_json *error)
{
    static const char *const places[] = {"details.error_code", "code", "type"};
    tenon_failure failure = TENON_FAILURE_NONE;
    for (size_t i = 0; !failure && i < TENON_COUNT(places); i++)
        failure = look_up(labels, tenon_json_at_path(error, places[i]));
    return failure;
}

/* Google's errors carry a list of typed details. */
static void read_details(tenon_provider_error *out, const tenon_json *details)
{
    for (size_t i = 0; i < tenon_json_count(details); i++) {
        const tenon_json *detail = tenon_json_at(details, i);
        tenon_str delay = tenon_json_text(tenon_json_get(detail, "retryDelay"));
        if (tenon_str_ends_with(delay, "s"))
            out->retry_after_ms = tenon_delay_read((tenon_str){delay.ptr, delay.len - 1}, 1000);
        if (!out->failure)
            out->failure = look_up(decisive_labels, tenon_json_get(detail, "reason"));
        const tenon_json *violations = tenon_json_get(detail, "violations");
        for (size_t j = 0; j < tenon_json_count(violations); j++) {
            const tenon_json *quota = tenon_json_get(tenon_json_at(violations, j), "quotaId");
            if (tenon_wire_mentions(tenon_json_text(quota), "perday"))
                out->failure = TENON_FAILURE_QUOTA;
        }
    }
}

static const char *message_of(tenon_arena *arena, const tenon_json *error)
{
    const tenon_json *message = tenon_json_at_path(error, "message");
    if (!message)
        message = tenon_json_at_path(error, "detail");
    if (!message)
        message = error;
    const char *text = tenon_json_cstr(message);
    if (!text)
        text = tenon_json_excerpt(arena, message, LONGEST_SEARCHED);
    /* A router's own message says only that the model's host failed. */
    const tenon_json *raw = tenon_json_at_path(error, "metadata.raw");
    if (!tenon_json_cstr(raw))
        return text;
    tenon_json upstream = tenon_json_parse_or_null(arena, tenon_json_text(raw));
    const char *cause = tenon_json_cstr(tenon_json_at_path(&upstream, "error.message"));
    return tenon_arena_printf(arena, "%s: %s", text, cause ? cause : raw->text);
}

static tenon_failure by_status(const tenon_response *response, const tenon_json *error)
{
    if (!tenon_response_is_success(response))
        return tenon_failure_of_status(response->status);
    static const char *const places[] = {"code", "status_code"};
    for (size_t i = 0; i < TENON_COUNT(places); i++) {
        int64_t status;
        if (tenon_json_to_int64(&status, tenon_json_get(error, places[i])) && status >= 400 &&
            status < 600)
            return tenon_failure_of_status((int)status);
    }
    tenon_failure failure = labelled(status_labels, error);
    if (failure)
        return failure;
    tenon_str code = tenon_json_text(tenon_json_get(error, "code"));
    tenon_str type = tenon_json_text(tenon_json_get(error, "type"));
    bool ours = tenon_str_starts_with(code, "invalid") || tenon_str_starts_with(type, "invalid") ||
                tenon_wire_mentions(code, "image");
    return ours ? TENON_FAILURE_BAD_REQUEST : TENON_FAILURE_SERVER;
}

/* Where providers have no code for a cause that changes what to do next, only words tell. */
static tenon_failure by_words(tenon_failure failure, const tenon_conversation *conversation,
                              const tenon_json *error, tenon_str message)
{
    tenon_str param = tenon_json_text(tenon_json_get(error, "param"));
    bool rejected = failure == TENON_FAILURE_BAD_REQUEST;
    bool constrained = conversation->mode != TENON_MODE_PROMPT;
    if ((rejected || failure == TENON_FAILURE_RATE_LIMITED) && mentions_any(message, quota_words))
        return TENON_FAILURE_QUOTA;
    if (rejected && mentions_any(message, length_words))
        return TENON_FAILURE_CONTEXT_LENGTH;
    if (constrained && rejected &&
        (mentions_any(message, schema_words) || mentions_any(param, schema_words)))
        return TENON_FAILURE_SCHEMA_REJECTED;
    if (constrained && failure == TENON_FAILURE_SERVER &&
        tenon_wire_mentions(message, "invalid json schema"))
        return TENON_FAILURE_SCHEMA_REJECTED;
    if (constrained && failure == TENON_FAILURE_NOT_FOUND &&
        tenon_wire_mentions(message, "no endpoints found that"))
        return TENON_FAILURE_SCHEMA_REJECTED;
    if (failure == TENON_FAILURE_NOT_FOUND && tenon_wire_mentions(message, "model"))
        return TENON_FAILURE_MODEL_NOT_FOUND;
    return failure;
}

tenon_provider_error tenon_failure_read(tenon_arena *arena, const tenon_response *response,
                                        const tenon_conversation *conversation,
                                        const tenon_json *body)
{
    const tenon_json *error = tenon_json_at_path(body, "error");
    if (!error || (error->type != TENON_JSON_OBJECT && tenon_json_at_path(body, "message")))
        error = body;
    tenon_provider_error out = {
        .failure = labelled(decisive_labels, error),
        .message = message_of(arena, error),
        .retry_after_ms = -1,
        .generation = tenon_json_text(tenon_json_get(error, "failed_generation")),
    };
    read_details(&out, tenon_json_get(error, "details"));
    if (!out.failure)
        out.failure = by_words(by_status(response, error), conversation, error,
                               tenon_str_clip(tenon_str_of(out.message), LONGEST_SEARCHED));
    return out;
}
