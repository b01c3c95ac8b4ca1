/* Reasoning state: what a provider needs back with one of its turns, beyond the text and the calls.
 * It is an array with one entry for each part of the reply, in order:
 *
 *   {"text": LENGTH, "state": ...}   a text of that many bytes
 *   {"call": NAME, "state": ...}     a call of that tool
 *   {"state": ...}                   anything else, such as a thinking block
 *
 * Each `state` is an object of the adapter's own. The caller keeps the array and may have changed
 * it, so an adapter sends on only the members that it knows. */
#ifndef TENON_WIRE_REASONING_STATE_H
#define TENON_WIRE_REASONING_STATE_H

#include "wire/decoder.h"

/** One part of an assistant's turn that is to be sent. */
typedef struct tenon_turn_part {
    tenon_block_kind kind;
    tenon_str text;
    tenon_cache_marks marks; /* in `text` */
    const tenon_tool_call *call;
    const tenon_json *state; /* or NULL */
} tenon_turn_part;

typedef struct tenon_turn_parts {
    tenon_turn_part *items;
    size_t count;
    size_t capacity;
} tenon_turn_parts;

/** The state of a finished reply, or NULL if nothing has to go back. */
const tenon_json *tenon_reasoning_state_of_reply(tenon_decoder *decoder);

/** The turn's text and calls, each in its place among the entries of `state`, which may be NULL.
 * Nothing of the turn is lost if the two do not agree. An empty text gives no part. */
tenon_turn_parts tenon_turn_parts_of(tenon_arena *arena, const tenon_turn *turn,
                                     const tenon_json *state);

/** Copy to `*object` those members of `state` that `keys`, which ends with NULL, names. */
void tenon_reasoning_state_copy(tenon_arena *arena, tenon_json *object, const tenon_json *state,
                                const char *const *keys);

#endif
