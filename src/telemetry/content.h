/* Prompts and replies in the message format of the GenAI conventions, for those who opt in. Each
 * function gives null when there is nothing to show. Nothing here is redacted yet. */
#ifndef TENON_TELEMETRY_CONTENT_H
#define TENON_TELEMETRY_CONTENT_H

#include "wire/wire.h"

tenon_json tenon_content_system(tenon_arena *arena, const tenon_conversation *conversation);

/** An attachment is named, without its bytes. */
tenon_json tenon_content_input(tenon_arena *arena, const tenon_conversation *conversation);
tenon_json tenon_content_output(tenon_arena *arena, const tenon_reply *reply);
tenon_json tenon_content_tools(tenon_arena *arena, const tenon_conversation *conversation);

#endif
