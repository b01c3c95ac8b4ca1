/* Pairs the items of two lists so that the pairs' weights add up to the most. */
#ifndef TENON_SCORE_ALIGN_H
#define TENON_SCORE_ALIGN_H

#include <stdint.h>

#include "base/arena.h"

#define TENON_UNPAIRED SIZE_MAX

typedef struct tenon_weights {
    const uint16_t *cells; /* row by row */
    size_t rows;
    size_t columns;
} tenon_weights;

/* Each sets `pairs[row]` to a column or to TENON_UNPAIRED, and gives the total weight. Check
 * `scratch` afterwards. */

/** In any order. It makes no pair of weight 0. */
int64_t tenon_align_freely(size_t *pairs, const tenon_weights *weights, tenon_arena *scratch);

/** Keeping the order of both lists. Items that face each other are paired even at weight 0. */
int64_t tenon_align_in_order(size_t *pairs, const tenon_weights *weights, tenon_arena *scratch);

#endif
