/* The sizes of a lowered schema, against a dialect's limits. */
#ifndef TENON_COMPILE_MEASURE_H
#define TENON_COMPILE_MEASURE_H

#include "catalog/dialect.h"

/** Each limit that `schema` is past, as a phrase such as "30 optional properties (the limit is
 * 24)"; NULL when there is none. */
const char *tenon_measure_excess(tenon_arena *arena, const tenon_dialect *dialect,
                                 const tenon_json *schema);

/** Count `schema` in `sizes`, which may hold those of other schemas. */
void tenon_measure_add(size_t sizes[TENON_MEASURE_COUNT], tenon_arena *arena,
                       const tenon_dialect *dialect, const tenon_json *schema);

/** As tenon_measure_excess(), for such sizes. */
const char *tenon_sizes_excess(tenon_arena *arena, const tenon_dialect *dialect,
                               const size_t sizes[TENON_MEASURE_COUNT]);

#endif
