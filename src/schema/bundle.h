/* A compiled schema written out again as draft 2020-12, with no reference to any other file. It
 * admits the same values, except that a reference whose target depends on the way there
 * ($dynamicRef) is left out. Titles and descriptions are kept. The results borrow from the schema;
 * check `arena`. */
#ifndef TENON_SCHEMA_BUNDLE_H
#define TENON_SCHEMA_BUNDLE_H

#include "schema/schema.h"

/** One document, with what its references lead to under $defs. */
tenon_json tenon_schema_bundle(tenon_arena *arena, const tenon_schema *schema);

/** An object of named schemas, for a larger document that will hold them at the URI `location`,
 * such as "#/components/schemas/". The root is called `name`, and the others `name`-SOMETHING. */
tenon_json tenon_schema_definitions(tenon_arena *arena, const tenon_schema *schema,
                                    const char *location, const char *name);

#endif
