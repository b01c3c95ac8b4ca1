/* The decisions that need the whole graph of shapes. */
#ifndef TENON_COMPILE_FINALIZE_H
#define TENON_COMPILE_FINALIZE_H

#include "compile/shape.h"

/** Decide how optional members and item counts are sent, part the branches that could be confused,
 * and wrap the root if it must be. False when the plan recurses in a way that `dialect` refuses. */
bool tenon_finalize_plan(tenon_lift_plan *plan, tenon_arena *arena, const tenon_dialect *dialect);

/** Box each branch of a union that could be mistaken for another which lifts differently. */
void tenon_separate_branches(tenon_lift_plan *plan, tenon_arena *arena);

/** Put each object of a union that starts like another under a key of its own. */
void tenon_separate_first_keys(tenon_lift_plan *plan, tenon_arena *arena);

#endif
