/* Files that users write, in YAML or JSON, as one tree with offsets into the source. */
#ifndef TENON_JSON_DOCUMENT_H
#define TENON_JSON_DOCUMENT_H

#include "base/limits.h"
#include "json/value.h"

/** A source named *.json is read as JSON, and any other as YAML 1.2, which JSON text also is.
 * A failure's message starts "name:line:column: ". An empty document is null. */
tenon_status tenon_document_read(tenon_json *out, tenon_arena *arena, const tenon_source *source,
                                 const tenon_limits *limits, tenon_error *err);

/** Fail at the first key of `object` that is not in the NULL-terminated `known`, suggesting the
 * nearest. `what` names the object, as in "policy"; `status` is what to fail with. */
tenon_status tenon_document_check_keys(const tenon_json *object, const char *const *known,
                                       const char *what, const tenon_source *source,
                                       tenon_status status, tenon_error *err);

#endif
