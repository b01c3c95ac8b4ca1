/* The state that the stages of one tenon_schema_compile() share. read.c turns JSON into nodes,
 * resource.c gives them URIs, reference.c resolves references, and plan.c prepares the nodes for
 * evaluation. */
#ifndef TENON_SCHEMA_BUILD_H
#define TENON_SCHEMA_BUILD_H

#include "schema/keyword.h"

typedef struct tenon_anchor {
    const char *name; /* "" for $recursiveAnchor */
    const tenon_schema_node *node;
} tenon_anchor;

/** A document, or a subschema with a base URI of its own. */
typedef struct tenon_resource {
    const char *uri;
    const tenon_source *source;
    const tenon_schema_node *root;
    const struct tenon_resource *outer;
    tenon_schema_dialect dialect;
    struct {
        tenon_anchor *items;
        size_t count;
        size_t capacity;
    } dynamic_anchors;
} tenon_resource;

/** What a URI names: a resource's root or, with a fragment, an anchor. */
typedef struct tenon_name {
    const char *uri;
    tenon_schema_node *node;
    bool ambiguous;
} tenon_name;

typedef struct tenon_reference {
    tenon_schema_node *from;
    const tenon_json *text;
    bool dynamic;
} tenon_reference;

#define TENON_INDEXED(type)                                                                        \
    struct {                                                                                       \
        type *items; /* NOLINT(bugprone-macro-parentheses) */                                      \
        size_t count;                                                                              \
        size_t capacity;                                                                           \
        tenon_hash_index table;                                                                    \
    }

typedef struct tenon_build {
    tenon_arena *arena;  /* holds the compiled schema */
    tenon_arena scratch; /* released when the build ends */
    const tenon_schema_options *options;
    tenon_schema *schema;
    tenon_error *err;
    size_t bytes_loaded;
    TENON_INDEXED(tenon_schema_node *) nodes; /* by the address of their JSON */
    TENON_INDEXED(tenon_name) names;
    TENON_INDEXED(tenon_schema_entry) patterns;
    TENON_INDEXED(struct tenon_member_place) members; /* of large objects, for JSON Pointers */
    struct {
        tenon_reference *items;
        size_t count;
        size_t capacity;
    } references;
    struct {
        const tenon_source **items;
        size_t count;
        size_t capacity;
    } documents;
} tenon_build;

/* Report a malformed schema, at the position of `json` in the document of `node`. */
#define tenon_build_fail(build, node, json, ...)                                                   \
    tenon_fail_at((build)->err, TENON_ERR_CONTRACT, (node)->source, (json)->offset, __VA_ARGS__)

/** TENON_ERR_NOMEM if either arena has failed. */
tenon_status tenon_build_check(const tenon_build *build);

/** A short excerpt of `json` that is safe to print in a message. */
const char *tenon_build_quote(tenon_build *build, const tenon_json *json);

/* read.c */

/** Read a whole document whose URI is `uri`. It is read in `dialect` unless it has a $schema. */
tenon_status tenon_build_document(tenon_schema_node **out, tenon_build *build,
                                  const tenon_json *json, const tenon_source *source,
                                  const char *uri, tenon_schema_dialect dialect);

/** Read the subschema at the JSON Pointer `step` under `parent`. `step` must be in the plan. */
tenon_status tenon_build_subschema(const tenon_schema_node **out, tenon_build *build,
                                   const tenon_schema_node *parent, tenon_str step,
                                   const tenon_json *json);

/** The node that was read from `json`, or NULL. */
tenon_schema_node *tenon_build_node_of(const tenon_build *build, const tenon_json *json);

/* keyword_shape.c */

/** Fail unless `value` is what `keyword` takes. Subschemas are checked as they are read. */
tenon_status tenon_build_check_shape(tenon_build *build, const tenon_schema_node *node,
                                     const tenon_schema_keyword *keyword, const tenon_json *value);

/** The TENON_TYPE_* bits of one name in `type`; 0 if it is none. */
unsigned tenon_type_of_name(const tenon_json *name);

/* resource.c */

/** Read $schema, $id and the anchors. This may give `node` a resource of its own. */
tenon_status tenon_build_identify(tenon_build *build, tenon_schema_node *node);

void tenon_build_add_name(tenon_build *build, const char *uri, tenon_schema_node *node);
tenon_name *tenon_build_find_name(const tenon_build *build, const char *uri);

/** Whether `node` is a $ref in a draft that ignores whatever stands beside one. */
bool tenon_build_is_lone_ref(const tenon_schema_node *node);

/* load.c */

/** The base URI of a schema that has no $id. */
const char *tenon_build_default_base(tenon_build *build, const tenon_source *source);

/** The file that the options map `uri` to, or NULL. */
const char *tenon_build_mapped_path(tenon_build *build, const char *uri);

/** Read the file that `at`, in the document of `node`, asks for. */
tenon_status tenon_build_read_file(const tenon_json **json, const tenon_source **source,
                                   tenon_build *build, const char *path,
                                   const tenon_schema_node *node, const tenon_json *at);

/** Load the document at `uri`. `written` is that URI as it appears in `reference`. */
tenon_status tenon_build_load(tenon_schema_node **out, tenon_build *build,
                              const tenon_reference *reference, tenon_str written, const char *uri);

/* reference.c */

/** Resolve every reference. Refuse a cycle that never enters a property or an item. */
tenon_status tenon_build_link(tenon_build *build);

/* plan.c */

tenon_status tenon_build_plan(tenon_build *build);

#endif
