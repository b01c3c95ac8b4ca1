/* What the files of the Bedrock adapter share. */
#ifndef TENON_WIRE_BEDROCK_H
#define TENON_WIRE_BEDROCK_H

#include "wire/adapter.h"

/* The adapter's hooks for encoding. */
void tenon_bedrock_add_user(tenon_encoder *encoder, const tenon_turn *turn);
void tenon_bedrock_add_assistant(tenon_encoder *encoder, const tenon_turn_parts *parts);
void tenon_bedrock_add_results(tenon_encoder *encoder, const tenon_tool_result *results,
                               size_t count);
void tenon_bedrock_build(tenon_encoder *encoder, tenon_http_request *request);

/** Put the system text and the messages in the body. The messages then start with the user's and
 * alternate, as Converse demands. */
void tenon_bedrock_put_prompt(tenon_encoder *encoder);

/** Append the cache point that stands for `cache_control`, which may be NULL. `place` is one of the
 * names in a model's `cache_points`. If the model lacks it, there is a warning instead. */
void tenon_bedrock_add_cache_point(tenon_encoder *encoder, tenon_json *blocks,
                                   const tenon_json *cache_control, const char *place);

/** Whether a message, which may be NULL, has a block of this kind, such as "toolUse". */
bool tenon_bedrock_has_block(const tenon_json *message, const char *kind);

tenon_json tenon_bedrock_message(tenon_arena *arena, const char *role, tenon_json blocks);
tenon_json tenon_bedrock_call_block(tenon_arena *arena, const tenon_tool_call *call);

/** Whether the model takes its own signed reasoning back. */
bool tenon_bedrock_replays_reasoning(const tenon_model *model);

#endif
