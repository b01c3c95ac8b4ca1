/* How many tokens an input has, going by its size. tenon has no tokenizer. */
#ifndef TENON_REQUEST_TOKEN_COUNT_H
#define TENON_REQUEST_TOKEN_COUNT_H

#include "request/prepare.h"

typedef struct tenon_token_range {
    int64_t low;
    int64_t likely;
    int64_t high;
} tenon_token_range;

/** Of `turns`, and of `other_bytes` of text beside them. */
tenon_token_range tenon_count_tokens(const tenon_turn *turns, size_t count, size_t other_bytes);

/** Of all that a call sends: the system text, the schema, the tools, the examples and the turns.
 * Check `arena`. */
tenon_token_range tenon_count_input(tenon_arena *arena, const tenon_prepared *prepared,
                                    const tenon_conversation *conversation);

#endif
