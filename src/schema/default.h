/* `x-tenon-default`: what rules and the scorer take for a field that an answer leaves out. */
#ifndef TENON_SCHEMA_DEFAULT_H
#define TENON_SCHEMA_DEFAULT_H

#include "schema/schema.h"

/** The marked default of the field `name`, or NULL. `nodes` are those that may apply to the object.
 * It is not known which member of a union that is, so all of them must agree. */
const tenon_json *tenon_schema_default(tenon_schema_list nodes, tenon_str name,
                                       tenon_arena *scratch);

#endif
