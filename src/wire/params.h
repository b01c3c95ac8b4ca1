/* Decides which of a conversation's settings go to its model, whatever the wire format. */
#ifndef TENON_WIRE_PARAMS_H
#define TENON_WIRE_PARAMS_H

#include "wire/wire.h"

/** The token cap as it is sent: within what the model takes, and from 1 to INT32_MAX. */
int64_t tenon_wire_token_cap(const tenon_conversation *conversation);

/** The member that carries the cap, or NULL if the wire format has only one name for it. */
const char *tenon_wire_token_cap_field(const tenon_conversation *conversation);

/** Whether a host has rejected this parameter, so that it must not be sent. */
bool tenon_wire_omits(const tenon_conversation *conversation, const char *name);

/** Whether the host is asked to stream its reply. */
bool tenon_wire_streams(const tenon_conversation *conversation);

/** Whether the system text goes at the start of the first user turn. */
bool tenon_wire_folds_system(const tenon_conversation *conversation);

bool tenon_wire_wants_logprobs(const tenon_conversation *conversation);

/** The dotted path in the body for a parameter of the model's `param_fields`, or NULL. */
const char *tenon_wire_param_field(const tenon_conversation *conversation, const char *name);

/** Whether the request offers any tool: the caller's, or the one of the tool mode. */
bool tenon_wire_offers_tools(const tenon_conversation *conversation);

/** Whether `parallel_tool_calls: false` is sent, in the formats that have it. */
bool tenon_wire_switches_off_parallel_calls(const tenon_conversation *conversation);

/** A turn's reasoning state if the model's provider made it, and else NULL. */
const tenon_json *tenon_wire_state_to_send(const tenon_conversation *conversation,
                                           const tenon_turn *turn);

/** Whether the caller has given a `cache_control` to any part of the conversation. */
bool tenon_wire_has_cache_marks(const tenon_conversation *conversation);

/** An object of the parameters that the model takes. Each of the others gets a warning. */
tenon_json tenon_wire_choose_params(tenon_notes *warnings, tenon_arena *arena,
                                    const tenon_conversation *conversation);

/** Warn that a parameter is not sent. In the message, `why` follows the model's name. */
void tenon_wire_warn_left_out(tenon_notes *warnings, tenon_arena *arena,
                              const tenon_conversation *conversation, const char *name,
                              const char *why);

#endif
