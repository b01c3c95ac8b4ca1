/* A compiled schema written out again, as one 2020-12 document whatever drafts and files it came
 * from. Nothing is lowered. */
#ifndef TENON_COMPILE_RESTATE_H
#define TENON_COMPILE_RESTATE_H

#include "catalog/dialect.h"
#include "compile/keywords.h"
#include "compile/map.h"
#include "schema/schema.h"

/** The whole schema, with every reference's target under $defs. With a `wrapper`, it is that
 * property of an object. With a `dialect`, patterns that a provider may refuse become descriptions,
 * and references follow its `inline_refs`. */
tenon_json tenon_restate(tenon_arena *arena, const tenon_schema *schema, const char *wrapper,
                         const tenon_dialect *dialect);

/** Some keywords of `node`, for a description: references are written out in place, and what is
 * too deep or too long to be of use there is "...". */
tenon_json tenon_restate_briefly(tenon_arena *arena, const tenon_schema_node *node,
                                 tenon_keywords keywords);

/** A name under $defs for `node`, which may be NULL, that `taken` did not hold and now does. It
 * has only letters and digits, as some grammars make a rule's name of it. */
const char *tenon_definition_name(tenon_arena *arena, tenon_map *taken,
                                  const tenon_schema_node *node);

#endif
