/* Which value keywords a dialect is sent. */
#ifndef TENON_COMPILE_BOUNDS_H
#define TENON_COMPILE_BOUNDS_H

#include "compile/shape.h"

/* Each function takes keywords from the form's view, and adds those that the dialect can send to
 * the form's `rules` and `enforced`. */
void tenon_bound_number(tenon_form *form, tenon_arena *arena, const tenon_dialect *dialect);
void tenon_bound_string(tenon_form *form, tenon_arena *arena, const tenon_dialect *dialect);
void tenon_bound_count(tenon_form *form, tenon_arena *arena, const tenon_dialect *dialect,
                       tenon_schema_range count);

bool tenon_dialect_takes(const tenon_dialect *dialect, tenon_keyword keyword);

#endif
