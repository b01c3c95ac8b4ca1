/* Widening each hunk to the function around it. */
#ifndef TENON_REVIEW_FUNCTIONS_H
#define TENON_REVIEW_FUNCTIONS_H

#include "review/diff.h"

/** `wide` is the same diff with git's --function-context. Each of its hunks replaces those of
 * `diff` that it covers, if it fits in `room` bytes and is not much longer than they are. `diff`
 * borrows nothing from it. */
void review_widen(review_diff *diff, tenon_arena *arena, const review_diff *wide, size_t room);

#endif
