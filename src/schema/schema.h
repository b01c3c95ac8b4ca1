/* JSON Schema: compile once to an immutable plan, evaluate many times and from any thread. */
#ifndef TENON_SCHEMA_SCHEMA_H
#define TENON_SCHEMA_SCHEMA_H

#include "base/limits.h"
#include "base/loader.h"
#include "base/notes.h"
#include "schema/node.h"

typedef enum tenon_draft {
    TENON_DRAFT_2020_12,
    TENON_DRAFT_2019_09,
    TENON_DRAFT_7,
    TENON_DRAFT_6,
    TENON_DRAFT_4,
} tenon_draft;

/** From "4", "6", "7", "2019-09" or "2020-12". */
bool tenon_draft_parse(tenon_draft *out, tenon_str name);

/** Maps a URI to a file, or a URI prefix to a folder. */
typedef struct tenon_schema_ref {
    const char *uri;
    const char *path;
} tenon_schema_ref;

/** Zeroed, it gives the defaults. */
typedef struct tenon_schema_options {
    tenon_draft draft; /* for a schema that names none */
    bool no_formats;
    const tenon_schema_ref *refs;
    size_t ref_count;
    /* Reads `refs`, and references relative to the source's name. NULL refuses them all. */
    const tenon_loader *loader;
    const tenon_limits *limits;
} tenon_schema_options;

typedef struct tenon_schema {
    const tenon_schema_node *root;
    const tenon_schema_node *const *nodes; /* by index */
    size_t node_count;
    const tenon_source *const *documents; /* the other files that references brought in */
    size_t document_count;
    size_t pattern_bytes; /* what its patterns hold outside the arena */
    tenon_limits limits;
    bool dynamic; /* it has a dynamic reference, whose target depends on the path taken */
} tenon_schema;

/** The plan lives in `arena` and borrows `json` and `source`. A malformed schema gives
 * TENON_ERR_CONTRACT with its position. */
tenon_status tenon_schema_compile(const tenon_schema **out, tenon_arena *arena,
                                  const tenon_json *json, const tenon_source *source,
                                  const tenon_schema_options *options, tenon_error *err);

typedef enum tenon_verdict {
    TENON_VERDICT_VALID,
    TENON_VERDICT_INVALID,
    TENON_VERDICT_LIMIT, /* the evaluation was given up: invalid, with limit_exceeded alone */
} tenon_verdict;

/** Check `value` against `node`, the root or any other node of `schema`. Errors, with paths from
 * `value`, go to `errors` in `arena`; NULL asks for the verdict alone. If memory runs out the
 * verdict is TENON_VERDICT_LIMIT and the arena has failed. */
tenon_verdict tenon_schema_validate(tenon_notes *errors, tenon_arena *arena,
                                    const tenon_schema *schema, const tenon_schema_node *node,
                                    const tenon_json *value);

/** The same, for callers that validate many parts of one document within one limit. Each call
 * subtracts from `*steps`, which starts at limits.steps. A large value gets extra steps, which do
 * not carry over to the next call. */
tenon_verdict tenon_schema_validate_within(tenon_notes *errors, size_t *steps, tenon_arena *arena,
                                           const tenon_schema *schema,
                                           const tenon_schema_node *node, const tenon_json *value);

/** Whether no keyword under `node` could ever refuse a value. */
bool tenon_schema_asserts_nothing(const tenon_schema_node *node);

#endif
