/* Corrects strings that the schema leaves one meaning, such as "6" where only a number may stand.
 */
#ifndef TENON_ANSWER_COERCE_H
#define TENON_ANSWER_COERCE_H

#include "answer/path.h"
#include "schema/schema.h"

/** Decode the numbers, booleans, objects and arrays that came as strings where the schema admits no
 * string, and put enum members in their own letter case, with notes in `recoveries`. `value` itself
 * is not changed. False when there was nothing to do, or the work passed the schema's step limit.
 */
bool tenon_coerce(tenon_json *out, tenon_notes *recoveries, tenon_arena *arena,
                  const tenon_schema *schema, const tenon_json *value);

/** Whether tenon_coerce() would change `string` at `path`. NULL asks whether it might decode a
 * string that is unfinished; a change of case is not counted, as it keeps the length. Draws on
 * `*steps`, and says yes when they run out. */
bool tenon_may_coerce(size_t *steps, tenon_arena *arena, const tenon_schema *schema,
                      const tenon_path *path, const tenon_json *string);

/** Whether `value`, or for NULL some string, could stand at `path`, going by type, enum and const
 * alone. In doubt the answer is yes. */
bool tenon_schema_may_hold(tenon_arena *arena, const tenon_schema *schema, const tenon_path *path,
                           const tenon_json *value);

#endif
