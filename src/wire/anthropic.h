/* What anthropic.c takes from anthropic_request.c. */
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

#endif
