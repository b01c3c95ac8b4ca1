/* A call's dealings with its request's pacer. Without a pacer these do nothing. */
#ifndef TENON_REQUEST_PACING_H
#define TENON_REQUEST_PACING_H

#include "request/call.h"

/** Gives 0 if the encoded call may go now, and else how long to wait before asking again. The time
 * that it has waited for its turn is added to the deadlines. */
int64_t tenon_call_pace(tenon_call *call, tenon_share *share, int64_t now_ms);

/** `attempt` is the call's record, or NULL if it was cut short or never made. `call` may be NULL.
 */
void tenon_call_end_pacing(tenon_call *call, const tenon_attempt *attempt, int64_t now_ms);

#endif
