/* Lifting one part of a reply. */
#ifndef TENON_COMPILE_LIFT_H
#define TENON_COMPILE_LIFT_H

#include "compile/compile.h"
#include "compile/shape.h"

/** As tenon_lift(), for a value written in `shape`. `errors` may be NULL. */
tenon_verdict tenon_lift_shape(tenon_json *out, tenon_notes *errors, tenon_arena *arena,
                               const tenon_schema *schema, const tenon_shape *shape,
                               const tenon_json *value);

/** Whether `value` is one entry of a map: a string key, a value, and nothing else. */
bool tenon_is_entry(const tenon_json *value);

#endif
