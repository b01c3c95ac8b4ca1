/* Turns the views of a schema into shapes that a dialect can express. */
#ifndef TENON_COMPILE_LOWER_H
#define TENON_COMPILE_LOWER_H

#include "compile/shape.h"

typedef struct tenon_lowering {
    tenon_views *views;
    const tenon_dialect *dialect;
    unsigned names; /* a TENON_NAMES_* */
    /* How often a recursive definition is written inside itself before the rest goes as text, or 0
     * to keep the recursion. */
    size_t unrolled;

    /* The walk's own. */
    tenon_arena *arena;
    tenon_lift_plan *plan;
    tenon_map memos;
    size_t depth;
} tenon_lowering;

/** The plan, in the views' arena. NULL when that has failed or the views' budget is spent. */
tenon_lift_plan *tenon_lower(tenon_lowering *lowering);

/* Between the walker's files. */

/** NULL only when the walk has failed. */
tenon_shape *tenon_lower_view(tenon_lowering *lowering, tenon_view *view);

/** Fill in `form`, which is new, from `view`. */
void tenon_lower_object(tenon_lowering *lowering, tenon_form *form, tenon_view *view);
void tenon_lower_array(tenon_lowering *lowering, tenon_form *form, tenon_view *view);

/** Make `form` one that gives no structure: free where the dialect allows, else text. */
void tenon_lower_freely(tenon_lowering *lowering, tenon_form *form);

/** Add `value` to a form of literals, spelt as JSON text that `taken` does not hold. */
void tenon_lower_as_spelling(tenon_lowering *lowering, tenon_form *form, tenon_map *taken,
                             const tenon_json *value);

#endif
