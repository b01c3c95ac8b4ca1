/* One call to one model: its request, its reply as it arrives, and its record in the result. */
#ifndef TENON_REQUEST_CALL_H
#define TENON_REQUEST_CALL_H

#include "answer/answer.h"
#include "request/adaptation.h"
#include "request/chain.h"
#include "request/events.h"
#include "request/pacer.h"

/** It lives in its chain's arena, since a repair replays an earlier reply. */
typedef struct tenon_call {
    tenon_arena *arena;
    const tenon_chain_setup *setup;
    size_t target;
    const tenon_prepared *prepared; /* the target's, or one that has stepped down */
    tenon_attempt_kind kind;
    int64_t sent_ms;
    tenon_events *events;
    bool has_successor; /* were its answer invalid, a repair or another model would follow */

    tenon_conversation conversation;
    int64_t token_cap; /* as in its attempt */
    tenon_http_request http;
    tenon_digest digest;
    const char *const *secrets; /* NULL-terminated: what its attempt may not hold */
    const char *key_origin;     /* where its credentials came from, or NULL */

    /* Under a limit on money: request/spending.h. */
    double reserved_usd;
    int64_t waited_ms;
    bool awaits_money;
    bool got_credentials; /* until then, nothing of it is sent */

    /* Under a pacer: request/pacing.h. */
    tenon_ticket ticket;
    int64_t asked_ms;

    int http_status;
    tenon_decoder *decoder;
    tenon_stream_check *stream_check; /* a new one each time that the answer starts again */
    unsigned restarts;
    tenon_stream_state stream_state;
    bool aborted;
    bool streamed_text; /* some of its text has gone out */
    tenon_reply reply;
    bool maybe_billed;
    tenon_answer answer;
} tenon_call;

/** What a model is given for `turns`, apart from its parameters and token cap. Check `arena`. */
tenon_conversation tenon_setup_conversation(tenon_arena *arena, const tenon_chain_setup *setup,
                                            const tenon_prepared *prepared, const tenon_turn *turns,
                                            size_t turn_count);

/** Build `conversation` from `turns`, with the parameters and token cap of `approach`. */
void tenon_call_converse(tenon_call *call, const tenon_approach *approach,
                         const tenon_turns *turns);

/** Build `http` and `digest` from the conversation. */
tenon_status tenon_call_encode(tenon_call *call, tenon_notes *warnings, tenon_error *err);

void tenon_call_on_head(tenon_call *call, const tenon_http_head *head);
tenon_flow tenon_call_on_bytes(tenon_call *call, tenon_str bytes);

/** Fill `reply` and `answer`. */
void tenon_call_on_end(tenon_call *call, const tenon_transport_failure *failure);

/** The turn that asks for a repair of its answer. */
tenon_turn tenon_call_repair_turn(const tenon_call *call);

/** Append it to the result's attempts, with times counted from `started_ms`. The result then holds
 * the only copy of the raw reply. */
void tenon_call_record(tenon_call *call, tenon_result *result, int64_t started_ms, int64_t now_ms);

#endif
