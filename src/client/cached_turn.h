/* What the cache needs for results that are tool calls or plain text. */
#ifndef TENON_CLIENT_CACHED_TURN_H
#define TENON_CLIENT_CACHED_TURN_H

#include "request/request.h"

/** For the key: what decides whether a call is valid, but may not show in the bytes that are sent.
 * Null for a request without tools. */
tenon_json tenon_cached_turn_key(tenon_arena *arena, const tenon_request *request);

/** Whether each of a kept result's `tool_calls` is still valid. Advice goes in `warnings`. */
bool tenon_cached_calls_pass(tenon_notes *warnings, tenon_arena *arena,
                             const tenon_request *request, const tenon_json *calls);

/** Set the result's calls, content and reasoning state, borrowing from the `kept` result. */
void tenon_cached_turn_restore(tenon_result *result, const tenon_request *request,
                               const tenon_json *kept);

#endif
