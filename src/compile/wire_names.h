/* Other spellings for the property names and enum members that a provider refuses. */
#ifndef TENON_COMPILE_WIRE_NAMES_H
#define TENON_COMPILE_WIRE_NAMES_H

#include "catalog/dialect.h"
#include "compile/map.h"

/** Whether `text` may be an enum member. */
bool tenon_literal_is_allowed(const tenon_dialect *dialect, tenon_str text);

/** Whether `name` may name a property; `names` is a TENON_NAMES_*. */
bool tenon_name_is_allowed(const tenon_dialect *dialect, unsigned names, tenon_str name);

/* These give an allowed string that resembles `text` and that `taken` does not hold. */
tenon_json tenon_respell_literal(tenon_arena *arena, const tenon_dialect *dialect,
                                 const tenon_map *taken, tenon_str text);
tenon_json tenon_respell_name(tenon_arena *arena, unsigned names, const tenon_map *taken,
                              tenon_str text);

#endif
