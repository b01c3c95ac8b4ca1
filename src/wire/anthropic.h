/* What anthropic.c and the Bedrock adapter take from anthropic_request.c. */
#ifndef TENON_WIRE_ANTHROPIC_H
#define TENON_WIRE_ANTHROPIC_H

#include "wire/adapter.h"

/* The later version of the API is not used, because under it no model takes temperature or top_p.
 */
#define TENON_ANTHROPIC_VERSION "2023-06-01"

bool tenon_anthropic_is_thinking(const tenon_json *block);

void tenon_anthropic_add_user(tenon_encoder *encoder, const tenon_turn *turn);
void tenon_anthropic_add_assistant(tenon_encoder *encoder, const tenon_turn_parts *parts);
void tenon_anthropic_add_results(tenon_encoder *encoder, const tenon_tool_result *results,
                                 size_t count);
void tenon_anthropic_build(tenon_encoder *encoder, tenon_http_request *request);

/** The `tool_choice` member for the encoder's choice. */
tenon_json tenon_anthropic_tool_choice(const tenon_encoder *encoder);

/** Leave out each parameter that Claude does not take together with the rest of the request.
 * `lacks_thinking` says that it ends within a run of tool calls that began without thinking. */
void tenon_anthropic_settle_params(tenon_encoder *encoder, bool lacks_thinking);

#endif
