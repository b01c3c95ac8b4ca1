/* Lossless corrections to a value, each made only where the schema leaves it one reading. */
#ifndef TENON_REQUEST_MEND_H
#define TENON_REQUEST_MEND_H

#include "request/path.h"
#include "schema/schema.h"

/** Decode the objects, arrays and numbers that came as strings where the schema admits no string,
 * and put enum members in their own letter case, noting each in `recoveries`. `value` itself is
 * not changed. False when there was nothing to do, or the work passed the schema's step limit. */
bool tenon_mend(tenon_json *out, tenon_notes *recoveries, tenon_arena *arena,
                const tenon_schema *schema, const tenon_json *value);

/** Whether tenon_mend() would change `string` at `path`. NULL asks whether it might decode a
 * string that is unfinished; a change of case is not counted, as it keeps the length. */
bool tenon_may_mend(tenon_arena *arena, const tenon_schema *schema, const tenon_path *path,
                    const tenon_json *string);

/** Whether the schema gives `key` a meaning in the root object, so that it is no mere wrapper. */
bool tenon_schema_knows_key(const tenon_schema *schema, tenon_str key);

#endif
