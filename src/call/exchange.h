/* One call to one model: its request, its reply as it arrives, and its record in the result. */
#ifndef TENON_CALL_EXCHANGE_H
#define TENON_CALL_EXCHANGE_H

#include "call/answer.h"
#include "call/call.h"
#include "call/watch.h"

/** It lives in its call's arena, since a repair replays an earlier reply. */
typedef struct tenon_exchange {
    tenon_arena *arena;
    const tenon_call_setup *setup;
    size_t target;
    const tenon_prepared *prepared; /* the target's, or one that has stepped down */
    tenon_attempt_kind kind;
    int64_t sent_ms;
    tenon_events *events;
    bool has_successor; /* were its answer invalid, a repair or another model would follow */

    tenon_conversation conversation;
    tenon_http_request http;
    tenon_digest digest;

    int http_status;
    tenon_decoder *decoder;
    tenon_watch *watch; /* over one edition of a streamed answer */
    unsigned edition;
    tenon_prospect prospect;
    bool aborted;
    tenon_reply reply;
    bool maybe_billed;
    tenon_answer answer;
} tenon_exchange;

/** Build `conversation` from `turns`, with the target's parameters and the request's policy. */
void tenon_exchange_converse(tenon_exchange *exchange, const tenon_turns *turns);

/** Build `http` and `digest` from the conversation. */
tenon_status tenon_exchange_encode(tenon_exchange *exchange, tenon_notes *warnings,
                                   tenon_error *err);

void tenon_exchange_on_head(tenon_exchange *exchange, const tenon_http_head *head);
tenon_intake tenon_exchange_on_bytes(tenon_exchange *exchange, tenon_str bytes);

/** Settle `reply` and `answer`. */
void tenon_exchange_on_end(tenon_exchange *exchange, const tenon_transport_failure *failure);

/** Append it to the result's attempts, with times counted from `started_ms`. */
void tenon_exchange_record(const tenon_exchange *exchange, tenon_result *result, int64_t started_ms,
                           int64_t now_ms);

#endif
