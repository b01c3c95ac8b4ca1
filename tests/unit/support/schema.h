/* Schemas and values written with ' for ", so that tables of them can be read. */
#ifndef TENON_TESTS_SCHEMA_H
#define TENON_TESTS_SCHEMA_H

#include "schema/schema.h"
#include "support/arena.h"

const char *requoted(tenon_arena *arena, const char *text);

/** Compile `text` as the file s.json. `options` and `err` may be NULL. */
tenon_status compile_schema(const tenon_schema **out, tenon_arena *arena, const char *text,
                            const tenon_schema_options *options, tenon_error *err);

/** The errors of `value`, a line each as "code path: message"; "" if it is valid. */
const char *errors_of(tenon_arena *arena, const char *schema, const char *value,
                      const tenon_schema_options *options);

#endif
