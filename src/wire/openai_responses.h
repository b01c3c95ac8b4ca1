/* What openai_responses.c takes from openai_responses_request.c. */
#ifndef TENON_WIRE_OPENAI_RESPONSES_H
#define TENON_WIRE_OPENAI_RESPONSES_H

#include "wire/adapter.h"

/** The members of a reasoning item that go back. NULL-terminated. */
extern const char *const tenon_responses_reasoning_keys[];

bool tenon_responses_is_reasoning(const tenon_json *item);

/** The cap as it is sent, since the API has a least one. */
int64_t tenon_responses_token_cap(const tenon_conversation *conversation);

void tenon_responses_add_user(tenon_encoder *encoder, const tenon_turn *turn);
void tenon_responses_add_assistant(tenon_encoder *encoder, const tenon_turn_parts *parts);
void tenon_responses_add_results(tenon_encoder *encoder, const tenon_tool_result *results,
                                 size_t count);
void tenon_responses_build(tenon_encoder *encoder, tenon_http_request *request);

#endif
