/* The codes of failure, and their one-line messages. */
#include "wire/failure.h"

#include "base/buf.h"

enum {
    LONGEST_DETAIL = 500,
    LONGEST_SUMMARY = 160,
    SEARCHED_FOR_TITLE = 8192,
};

typedef struct failure_kind {
    const char *code;
    const char *words;
    tenon_outcome outcome;
    bool transient;
} failure_kind;

#define REFUSAL TENON_OUTCOME_REFUSAL
#define TRUNCATED TENON_OUTCOME_TRUNCATED
#define INVALID TENON_OUTCOME_INVALID
#define PROVIDER_ERROR TENON_OUTCOME_PROVIDER_ERROR
#define KIND(name, its_code, its_outcome, its_words)                                               \
    [TENON_FAILURE_##name] = {.code = (its_code), .words = (its_words), .outcome = (its_outcome)}
#define TRANSIENT(name, its_code, its_words)                                                       \
    [TENON_FAILURE_##name] = {                                                                     \
        .code = (its_code), .words = (its_words), .outcome = PROVIDER_ERROR, .transient = true}

static const failure_kind kinds[] = {
    KIND(NONE, NULL, TENON_OUTCOME_OK, NULL),
    KIND(REFUSED, "refused", REFUSAL, "the model refused"),
    KIND(CONTENT_FILTERED, "content_filtered", REFUSAL, "the provider's filter blocked it"),
    KIND(TOKEN_LIMIT, "token_limit", TRUNCATED,
         "the reply reached the token limit; raise max_output_tokens"),
    KIND(CUT_OFF, "cut_off", TRUNCATED, "the reply was cut off"),
    KIND(SCHEMA_ENFORCEMENT_FAILED, "schema_enforcement_failed", INVALID,
         "the provider could not keep the reply to the schema"),
    KIND(MALFORMED_OUTPUT, "malformed_json", INVALID, "the provider rejected the model's output"),
    KIND(TOOL_CALL_MISMATCH, "tool_call_mismatch", INVALID,
         "the provider rejected the model's tool call"),
    KIND(AUTHENTICATION, "authentication_failed", PROVIDER_ERROR, "the API key was not accepted"),
    KIND(PERMISSION, "permission_denied", PROVIDER_ERROR, "access was denied"),
    KIND(QUOTA, "quota_exceeded", PROVIDER_ERROR, "the account's quota or credit is used up"),
    TRANSIENT(RATE_LIMITED, "rate_limited", "the rate limit was reached"),
    KIND(MODEL_NOT_FOUND, "model_not_found", PROVIDER_ERROR, "no such model; check its name"),
    KIND(NOT_FOUND, "not_found", PROVIDER_ERROR, "nothing is at this address; check the base URL"),
    KIND(BAD_REQUEST, "bad_request", PROVIDER_ERROR, "the request was rejected"),
    KIND(SCHEMA_REJECTED, "schema_rejected", PROVIDER_ERROR, "the schema or the mode was rejected"),
    KIND(CONTEXT_LENGTH, "context_length_exceeded", PROVIDER_ERROR,
         "the input is too long for the model's context"),
    KIND(REQUEST_TOO_LARGE, "request_too_large", PROVIDER_ERROR, "the request is too large"),
    KIND(REDIRECT, "redirect_not_followed", PROVIDER_ERROR,
         "a redirect was not followed; set the base URL to the final address"),
    TRANSIENT(TIMEOUT, "provider_timeout", "the provider timed out"),
    TRANSIENT(OVERLOADED, "overloaded", "the provider is overloaded or unavailable"),
    TRANSIENT(SERVER, "server_error", "the provider failed"),
    KIND(UNEXPECTED_FINISH, "unexpected_finish", PROVIDER_ERROR,
         "the reply ended for an unexpected reason"),
    KIND(UNEXPECTED_REPLY, "unexpected_reply", PROVIDER_ERROR,
         "the reply is not in this provider's format; check the base URL"),
    TRANSIENT(MALFORMED_REPLY, "malformed_reply", "the provider's reply cannot be read"),
    TRANSIENT(EMPTY_REPLY, "empty_reply", "the reply holds no answer"),
    TRANSIENT(INCOMPLETE_REPLY, "incomplete_reply", "the reply stopped before its end"),
    KIND(REPLY_TOO_LARGE, "reply_too_large", PROVIDER_ERROR, "the reply is too large"),
};

tenon_outcome tenon_failure_outcome(tenon_failure failure)
{
    return kinds[failure].outcome;
}

const char *tenon_failure_words(tenon_failure failure)
{
    return kinds[failure].words;
}

tenon_failure tenon_failure_named(const char *code)
{
    for (size_t i = 0; i < TENON_COUNT(kinds); i++) {
        if (kinds[i].code && strcmp(kinds[i].code, code) == 0)
            return (tenon_failure)i;
    }
    return TENON_FAILURE_NONE;
}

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

const char *tenon_wire_mentions(tenon_str text, const char *lower_case)
{
    size_t len = strlen(lower_case);
    for (size_t at = 0; at + len <= text.len; at++) {
        size_t same = 0;
        for (; same < len; same++) {
            char c = text.ptr[at + same];
            if ((c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c) != lower_case[same])
                break;
        }
        if (same == len)
            return text.ptr + at;
    }
    return NULL;
}

/* Spaces, and the C0, DEL and C1 controls that a terminal would obey. */
static size_t blank_at(tenon_str text, size_t at)
{
    unsigned char c = (unsigned char)text.ptr[at];
    if (c == 0xC2 && (unsigned char)text.ptr[at + 1] < 0xA0)
        return 2;
    return c <= ' ' || c == 0x7F;
}

/* A provider's words, safe on one line. Only whole words are kept, so that an API key that it
 * echoes is either left out or whole, and can then be found and hidden. */
static void add_words(tenon_buf *line, tenon_str text, size_t most)
{
    text = tenon_str_trim(text);
    tenon_str kept = tenon_str_clip(text, most);
    kept.len = tenon_str_utf8_prefix(kept);
    bool cut = kept.len < text.len;
    while (cut && kept.len > 0 && !strchr(" \n\",", kept.ptr[kept.len - 1]))
        kept.len--;
    bool gap = false;
    for (size_t at = 0; at < kept.len;) {
        size_t blank = blank_at(kept, at);
        if (!blank && gap)
            tenon_buf_putc(line, ' ');
        if (!blank)
            tenon_buf_putc(line, kept.ptr[at]);
        gap = blank > 0;
        at += blank ? blank : 1;
    }
    if (cut)
        tenon_buf_puts(line, "...");
}

static tenon_str title_of(tenon_str page)
{
    const char *open = tenon_wire_mentions(page, "<title>");
    if (!open)
        return TENON_STR("");
    tenon_str rest = tenon_str_skip(page, (size_t)(open - page.ptr) + strlen("<title>"));
    const char *close = tenon_str_find(rest, TENON_STR("<"));
    return tenon_str_trim((tenon_str){rest.ptr, close ? (size_t)(close - rest.ptr) : 0});
}

const char *tenon_failure_summarise(tenon_arena *arena, tenon_str body)
{
    body = tenon_str_trim(tenon_str_without_bom(body));
    if (body.len == 0)
        return "the body is empty";
    if (tenon_str_utf8_prefix(tenon_str_clip(body, LONGEST_SUMMARY)) <
        tenon_str_clip(body, LONGEST_SUMMARY).len)
        return "the body is not text";
    tenon_buf line = TENON_BUF_INIT;
    if (body.ptr[0] == '<') {
        tenon_str title = title_of(tenon_str_clip(body, SEARCHED_FOR_TITLE));
        tenon_buf_puts(&line, title.len ? "an HTML page titled \"" : "an HTML page");
        add_words(&line, title, LONGEST_SUMMARY);
        tenon_buf_puts(&line, title.len ? "\" came, not JSON" : " came, not JSON");
    } else {
        add_words(&line, body, LONGEST_SUMMARY);
    }
    return tenon_buf_finish(&line, arena).ptr;
}

void tenon_failure_report(tenon_reply *reply, tenon_arena *arena, const tenon_response *response,
                          tenon_failure failure, tenon_str detail)
{
    const failure_kind *kind = &kinds[failure];
    bool accepted = tenon_response_is_success(response);
    bool is_provider_error = kind->outcome == TENON_OUTCOME_PROVIDER_ERROR;
    reply->outcome = kind->outcome;
    reply->code = kind->code;
    reply->transient = kind->transient;
    if (is_provider_error && !accepted && response->has_retry_advice)
        reply->transient = response->should_retry;
    reply->retry_after_ms = is_provider_error ? response->retry_after_ms : -1;
    reply->rejection = (tenon_rejection){0};
    reply->hit_token_limit = failure == TENON_FAILURE_TOKEN_LIMIT;

    if (failure == TENON_FAILURE_REDIRECT)
        detail = tenon_str_of(response->location);
    tenon_buf line = TENON_BUF_INIT;
    tenon_buf_puts(&line, kind->words);
    if (!accepted)
        tenon_buf_printf(&line, " (HTTP %d)", response->status);
    if (tenon_str_trim(detail).len > 0) {
        tenon_buf_puts(&line, ": ");
        add_words(&line, detail, LONGEST_DETAIL);
    }
    reply->message = tenon_buf_finish(&line, arena).ptr;
}
