/* A result as the assistant's turn in the caller's conversation. */
#ifndef TENON_REQUEST_MESSAGE_H
#define TENON_REQUEST_MESSAGE_H

#include "request/call.h"

/** Set the result's tool calls, content and reasoning state from the call that it describes, and
 * deliver what is left of a streamed text. */
void tenon_result_take_turn(tenon_result *result, const tenon_call *call);

/** The message to append to the conversation, in the shape of OpenAI's Chat Completions; null
 * unless the result `has_message` and is ok. It borrows from `result`. */
tenon_json tenon_result_message(tenon_arena *arena, const tenon_result *result);

#endif
