/* Repeatable choices, so that a schema always gives the same test cases. */
#ifndef TENON_QUALIFY_RANDOM_H
#define TENON_QUALIFY_RANDOM_H

#include "schema/hash_index.h"

typedef struct tenon_random {
    uint64_t state;
} tenon_random;

/** From 0 to `bound` - 1; 0 when `bound` is 0. */
static inline size_t tenon_random_below(tenon_random *rng, size_t bound)
{
    rng->state = rng->state * 6364136223846793005U + 1442695040888963407U;
    return bound ? tenon_hash_word(rng->state) % bound : 0;
}

#endif
