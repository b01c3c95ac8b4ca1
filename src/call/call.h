/* The state machine of one request. It takes events and gives actions, and has no socket or clock
 * of its own: `now_ms` is any clock that never goes back. */
#ifndef TENON_CALL_CALL_H
#define TENON_CALL_CALL_H

#include "base/transport.h"
#include "call/prepare.h"
#include "call/request.h"

/** One model of the fallback order. */
typedef struct tenon_target {
    const tenon_prepared *prepared;
    const tenon_json *params;
    const char *const *secrets; /* NULL-terminated: what no result may hold */
    const char *key_variable;   /* where its key came from, or NULL */
} tenon_target;

/** All of it is borrowed for the call's life. */
typedef struct tenon_call_setup {
    const tenon_request *request;
    const tenon_turn *turns; /* the user's side of the conversation */
    size_t turn_count;
    const tenon_target *targets; /* at least one */
    size_t target_count;
    const tenon_limits *limits;
    int64_t spent_ms; /* of the deadline, before the call starts */
    uint64_t seed;    /* spreads the retries of requests that fail together */
} tenon_call_setup;

typedef enum tenon_action_kind {
    TENON_ACTION_SEND,     /* then: on_head, on_bytes and on_end */
    TENON_ACTION_WAIT,     /* then: on_wake */
    TENON_ACTION_CALLBACK, /* then: on_verdict */
    TENON_ACTION_DONE,     /* the result is complete */
    TENON_ACTION_FAIL,     /* there is no result: see tenon_call_error() */
} tenon_action_kind;

/** What it points to lasts as long as the call. */
typedef struct tenon_action {
    tenon_action_kind kind;
    int64_t ms; /* the time allowed for a send, or to wait */
    size_t target;
    const tenon_http_request *http;
    const tenon_callback_rule *rule;
    const char *output; /* these two are the callback's arguments */
    const char *context;
} tenon_action;

typedef enum tenon_intake {
    TENON_INTAKE_MORE,
    TENON_INTAKE_ENOUGH, /* the reply is complete */
    TENON_INTAKE_ABORT,  /* hang up: the rest could not make it valid */
} tenon_intake;

typedef struct tenon_call tenon_call;

/** The call fills `result`, which it borrows. NULL when memory has run out. */
tenon_call *tenon_call_new(const tenon_call_setup *setup, tenon_result *result);

/** At any point, which is how a call is cancelled. NULL is allowed. */
void tenon_call_free(tenon_call *call);

tenon_action tenon_call_start(tenon_call *call, int64_t now_ms);
void tenon_call_on_head(tenon_call *call, const tenon_http_head *head);
tenon_intake tenon_call_on_bytes(tenon_call *call, tenon_str bytes);

/** `failure` is NULL when the response arrived whole, or the call wanted no more of it. */
tenon_action tenon_call_on_end(tenon_call *call, int64_t now_ms,
                               const tenon_transport_failure *failure);
tenon_action tenon_call_on_wake(tenon_call *call, int64_t now_ms);

/** `objection` is NULL when the callback passed the output. */
tenon_action tenon_call_on_verdict(tenon_call *call, int64_t now_ms, const char *objection);

const tenon_error *tenon_call_error(const tenon_call *call);

#endif
