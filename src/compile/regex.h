/* Which patterns a provider can be sent, and in what form. */
#ifndef TENON_COMPILE_REGEX_H
#define TENON_COMPILE_REGEX_H

#include "catalog/dialect.h"
#include "schema/pattern.h"

/** The valid ECMA-262 `pattern` as a string that means the same and that `dialect` takes, or null
 * when there is none. */
tenon_json tenon_regex_for(tenon_arena *arena, const tenon_dialect *dialect, tenon_str pattern,
                           const tenon_pattern *compiled);

#endif
