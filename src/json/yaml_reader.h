/* YAML 1.2 with the core schema, as a JSON tree. Callers use json/document.h. */
#ifndef TENON_JSON_YAML_READER_H
#define TENON_JSON_YAML_READER_H

#include "base/limits.h"
#include "json/value.h"

/** `source` must be UTF-8. */
tenon_status tenon_yaml_read(tenon_json *out, tenon_arena *arena, const tenon_source *source,
                             const tenon_limits *limits, tenon_error *err);

/** The value of a scalar. `tag` is NULL for one whose text decides its type. `*fault` is set when
 * JSON cannot hold it. */
tenon_json tenon_yaml_scalar(const char **fault, tenon_arena *arena, tenon_str text,
                             const char *tag);

#endif
