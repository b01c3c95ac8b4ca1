/* Matches a reply's tokens with the text of its answer. They need not join up to that text: a host
 * may also list reasoning, a fence or an end marker, and may damage a character that two tokens
 * share. */
#ifndef TENON_CONFIDENCE_TOKEN_MAP_H
#define TENON_CONFIDENCE_TOKEN_MAP_H

#include "wire/wire.h"

typedef struct tenon_token_map {
    const tenon_token *tokens;
    size_t token_count;
    size_t *token_starts; /* in the joined tokens; one more than `token_count` */
    size_t *places;       /* there, of each byte of the text and of its end */
    size_t text_len;
} tenon_token_map;

/** `text` runs from the start of the value to the end of the answer's text. False if the tokens do
 * not spell it. */
bool tenon_token_map_build(tenon_token_map *out, tenon_arena *arena, const tenon_reply *reply,
                           const tenon_signals *signals, tenon_str text);

/** The summed log-probability of each token that holds one of these bytes of the text. An empty
 * token goes with the byte after it. NAN if one has none. */
double tenon_token_map_logprob(const tenon_token_map *map, size_t start, size_t end);

#endif
