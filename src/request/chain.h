/* The state machine that pursues one answer through retries, adaptations, repairs and fallbacks. It
 * takes events and gives actions, and has no socket or clock of its own: `now_ms` is from any clock
 * that never goes back. */
#ifndef TENON_REQUEST_CHAIN_H
#define TENON_REQUEST_CHAIN_H

#include "base/transport.h"
#include "contract/nearest.h"
#include "request/budget.h"
#include "request/request.h"
#include "request/target.h"

/** Told of each call as it ends, on any thread. After a provider's error, true means that the next
 * model is better than a retry. */
typedef struct tenon_health_hook {
    bool (*after_call)(void *data, tenon_attempt *attempt, int64_t now_ms); /* or NULL */
    void *data;
} tenon_health_hook;

/** All of it is borrowed for the chain's life. */
typedef struct tenon_chain_setup {
    const tenon_request *request;
    const tenon_turn *turns; /* the user's side of the conversation */
    size_t turn_count;
    tenon_examples nearest;      /* picked for this input */
    const tenon_target *targets; /* at least one */
    size_t target_count;
    const tenon_limits *limits;
    uint64_t seed;             /* spreads the retries of requests that fail together */
    struct tenon_voter *voter; /* NULL unless the chain only votes: request/scoring.h */
    tenon_health_hook health;
    bool unpaced; /* the request's pacer is not asked */
} tenon_chain_setup;

/** The setup's `turn_count` turns, as `target` gets them. */
static inline const tenon_turn *tenon_target_turns(const tenon_chain_setup *setup,
                                                   const tenon_target *target)
{
    return target->turns ? target->turns : setup->turns;
}

typedef struct tenon_chain tenon_chain;

typedef enum tenon_action_kind {
    TENON_ACTION_SEND,        /* then: on_credentials, on_head, on_bytes and on_end */
    TENON_ACTION_WAIT,        /* then: on_wake */
    TENON_ACTION_CALLBACK,    /* then: on_verdict */
    TENON_ACTION_AWAIT_VOTES, /* then, once every voter is done: on_votes */
    TENON_ACTION_DONE,        /* the result is complete */
    TENON_ACTION_FAIL,        /* there is no result: see tenon_chain_error() */
} tenon_action_kind;

/** What it points to lasts as long as the chain. */
typedef struct tenon_action {
    tenon_action_kind kind;
    int64_t ms;         /* the time allowed for a send, or to wait */
    int64_t attempt_ms; /* the time that a send may go without progress; 0 for no limit */
    size_t target;
    const tenon_http_request *http;
    const tenon_callback_rule *rule;
    const char *output; /* these two are the callback's arguments */
    const char *context;
    /* With a send or a wait for votes: further chains to start. This chain owns them. */
    tenon_chain *const *voters;
    size_t voter_count;
} tenon_action;

/** The chain fills `result` and spends from `budget`, which other chains may share. It borrows
 * both. NULL when memory has run out. */
tenon_chain *tenon_chain_new(const tenon_chain_setup *setup, tenon_budget *budget,
                             tenon_result *result);

/** At any point, which is how a chain is cancelled. NULL is allowed. */
void tenon_chain_free(tenon_chain *chain);

tenon_action tenon_chain_start(tenon_chain *chain, int64_t now_ms);

/** The credentials that the send really uses. From now on, no result of the chain holds one of
 * `secrets`, which ends with NULL. `origin` may be NULL. Both are borrowed for this call only. */
void tenon_chain_on_credentials(tenon_chain *chain, const char *const *secrets, const char *origin);

void tenon_chain_on_head(tenon_chain *chain, const tenon_http_head *head);

/** After a head that rejects the credentials: the next send will have new ones. */
void tenon_chain_on_credentials_renewed(tenon_chain *chain);

tenon_flow tenon_chain_on_bytes(tenon_chain *chain, tenon_str bytes);

/** As tenon_decoder_progress(), for the send in flight. */
size_t tenon_chain_progress(const tenon_chain *chain);

/** `failure` is NULL when the response arrived whole, or the chain wanted no more of it. */
tenon_action tenon_chain_on_end(tenon_chain *chain, int64_t now_ms,
                                const tenon_transport_failure *failure);
tenon_action tenon_chain_on_wake(tenon_chain *chain, int64_t now_ms);

/** `objection` is NULL when the callback passed the output. */
tenon_action tenon_chain_on_verdict(tenon_chain *chain, int64_t now_ms, const char *objection);

tenon_action tenon_chain_on_votes(tenon_chain *chain, int64_t now_ms);

/** The chain will not go on. Put in its result the attempts that its voters have made. */
void tenon_chain_abandon(tenon_chain *chain);

const tenon_error *tenon_chain_error(const tenon_chain *chain);

#endif
