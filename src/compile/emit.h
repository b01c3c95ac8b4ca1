/* A plan written out as the schema that the provider receives. */
#ifndef TENON_COMPILE_EMIT_H
#define TENON_COMPILE_EMIT_H

#include "compile/shape.h"

/** False when it would be far larger than `schema`, as where shared definitions must be copied. */
bool tenon_emit(tenon_json *out, tenon_arena *arena, const tenon_lift_plan *plan,
                const tenon_dialect *dialect, const tenon_schema *schema);

#endif
