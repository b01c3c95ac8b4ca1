/* Messages in the shape of Chat Completions, which other formats have borrowed. */
#ifndef TENON_WIRE_CHAT_H
#define TENON_WIRE_CHAT_H

#include "wire/adapter.h"

void tenon_chat_add_system(tenon_encoder *encoder, tenon_str text);
void tenon_chat_add_user(tenon_encoder *encoder, const tenon_turn *turn);
void tenon_chat_add_assistant(tenon_encoder *encoder, const tenon_turn_parts *parts);
void tenon_chat_add_results(tenon_encoder *encoder, const tenon_tool_result *results, size_t count);

/** An assistant's message with its text and its reasoning, but not its calls. */
tenon_json tenon_chat_message(const tenon_encoder *encoder, const tenon_turn_parts *parts);

/** The `tools` of a request. Each strict tool says so if `with_strict` is set. */
tenon_json tenon_chat_tools(const tenon_encoder *encoder, bool with_strict);

/** "auto", "required" or "none". */
tenon_json tenon_chat_choice_word(tenon_tool_choice_kind kind);

/** Switch off parallel calls, if that is asked for and the host has the switch. */
void tenon_chat_put_single_call(tenon_encoder *encoder);

/** Append the text of a `content`, which is a string or a list of typed parts. */
void tenon_chat_read_content(tenon_decoder *decoder, const tenon_json *content);

/** Read a call, or a piece of one, into the block that `index` names. */
void tenon_chat_read_call(tenon_decoder *decoder, const tenon_json *call, int64_t index);

/** Read `tool_calls`: a message's list of whole calls, or a delta's pieces. */
void tenon_chat_read_calls(tenon_decoder *decoder, const tenon_json *calls, bool whole);

/** Keep a member of the message for the replay: text or a list, whole or in pieces. `name` is
 * borrowed, and each has its own `slot`. `value` may be NULL. */
void tenon_chat_save_field(tenon_decoder *decoder, const char *name, size_t slot,
                           const tenon_json *value);

/** One assistant message: the text, the calls and the members that were kept. */
tenon_json tenon_chat_replay(tenon_decoder *decoder);

/** A member that was kept, or a call's signature. */
tenon_json tenon_chat_state_of(tenon_decoder *decoder, const tenon_block *block);

#endif
