/* The ways in which a reply can fail, and how providers' errors are mapped to them. */
#ifndef TENON_WIRE_FAILURE_H
#define TENON_WIRE_FAILURE_H

#include "wire/wire.h"

/** failure.c has each one's code, outcome and wording. */
typedef enum tenon_failure {
    TENON_FAILURE_NONE,

    TENON_FAILURE_REFUSED,
    TENON_FAILURE_CONTENT_FILTERED,

    TENON_FAILURE_TOKEN_LIMIT,
    TENON_FAILURE_CUT_OFF,

    TENON_FAILURE_SCHEMA_ENFORCEMENT_FAILED,
    TENON_FAILURE_MALFORMED_OUTPUT,
    TENON_FAILURE_TOOL_CALL_MISMATCH,

    TENON_FAILURE_AUTHENTICATION,
    TENON_FAILURE_PERMISSION,
    TENON_FAILURE_QUOTA,
    TENON_FAILURE_RATE_LIMITED,
    TENON_FAILURE_MODEL_NOT_FOUND,
    TENON_FAILURE_NOT_FOUND,
    TENON_FAILURE_BAD_REQUEST,
    TENON_FAILURE_SCHEMA_REJECTED,
    TENON_FAILURE_CONTEXT_LENGTH,
    TENON_FAILURE_REQUEST_TOO_LARGE,
    TENON_FAILURE_REDIRECT,
    TENON_FAILURE_TIMEOUT,
    TENON_FAILURE_OVERLOADED,
    TENON_FAILURE_SERVER,
    TENON_FAILURE_UNEXPECTED_FINISH,
    TENON_FAILURE_UNEXPECTED_REPLY,
    TENON_FAILURE_MALFORMED_REPLY,
    TENON_FAILURE_EMPTY_REPLY,
    TENON_FAILURE_INCOMPLETE_REPLY,
    TENON_FAILURE_REPLY_TOO_LARGE,
} tenon_failure;

/** What a response's head says about failure. */
typedef struct tenon_response {
    int status;
    bool has_retry_advice; /* the header x-should-retry came, with the value in should_retry */
    bool should_retry;
    int64_t retry_after_ms; /* negative when it names none */
    const char *location;   /* this and the next two may be NULL */
    const char *aws_error_type;
    const char *aws_request_id;
} tenon_response;

tenon_response tenon_response_read(tenon_arena *arena, const tenon_http_head *head);

static inline bool tenon_response_is_success(const tenon_response *response)
{
    return response->status >= 200 && response->status < 300;
}

/** A delay such as "1.5" in milliseconds, where `unit_ms` is what 1 stands for; else negative. */
int64_t tenon_delay_read(tenon_str text, int unit_ms);

typedef struct tenon_provider_error {
    tenon_failure failure;
    tenon_rejection rejection;
    const char *message;
    int64_t retry_after_ms; /* negative when the body names none */
    tenon_str generation;   /* the output that the provider itself rejected, if it shows it */
} tenon_provider_error;

/** Read an error body or event, in any provider's shape, or a string of plain text.
 * The result borrows from `body`. */
tenon_provider_error tenon_failure_read(tenon_arena *arena, const tenon_response *response,
                                        const tenon_conversation *conversation,
                                        const tenon_json *body);

/** The failure with this code; TENON_FAILURE_NONE for any other word, such as "normal". */
tenon_failure tenon_failure_named(const char *code);
tenon_failure tenon_failure_of_status(int status);
tenon_outcome tenon_failure_outcome(tenon_failure failure);

/** How its messages begin, before any word of the provider's. NULL for TENON_FAILURE_NONE. */
const char *tenon_failure_words(tenon_failure failure);

/** A short description of a body that is not in the wire format, such as a web page. */
const char *tenon_failure_summarise(tenon_arena *arena, tenon_str body);

/** Set the reply's outcome, code, message and advice on retrying. */
void tenon_failure_report(tenon_reply *reply, tenon_arena *arena, const tenon_response *response,
                          tenon_failure failure, tenon_str detail);

/** Whether `text` holds `lower_case`, in any letter case; gives where, or NULL. */
const char *tenon_wire_mentions(tenon_str text, const char *lower_case);

#endif
