/* Repeatable choices, so that a schema always gives the same test cases. */
#ifndef TENON_QUALIFY_DICE_H
#define TENON_QUALIFY_DICE_H

#include "schema/hash_index.h"

typedef struct tenon_dice {
    uint64_t state;
} tenon_dice;

/** From 0 to `sides` - 1; 0 when there are no sides. */
static inline size_t tenon_dice_roll(tenon_dice *dice, size_t sides)
{
    dice->state = dice->state * 6364136223846793005U + 1442695040888963407U;
    return sides ? tenon_hash_word(dice->state) % sides : 0;
}

#endif
