/* The fields of a schema, and how each is matched. A field is a path into an output, with "*" for
 * any item of a list or any key of a map. Schemas can be recursive, so a field is made when a value
 * first reaches it. */
#ifndef TENON_SCORE_FIELD_H
#define TENON_SCORE_FIELD_H

#include "schema/schema.h"

#define TENON_MATCH_KEYWORD "x-tenon-match"

typedef enum tenon_match {
    TENON_MATCH_DEFAULT,
    TENON_MATCH_EXACT,
    TENON_MATCH_TEXT,
    TENON_MATCH_IGNORE,
    TENON_MATCH_TOLERANCE,
    TENON_MATCH_UNORDERED,
} tenon_match;

typedef struct tenon_field tenon_field;

typedef struct tenon_fields {
    tenon_field **items;
    size_t count;
    size_t capacity;
} tenon_fields;

struct tenon_field {
    const char *path;
    tenon_str name; /* the last step of the path, unescaped */
    size_t index;   /* in the scorer's `fields` */
    struct {
        const tenon_schema_node **items; /* those that may apply, through references and unions */
        size_t count;
        size_t capacity;
    } nodes;
    size_t declaration_count; /* how many of them, at the start, its parent names directly */

    tenon_match match;           /* its own or its parent's, and never UNORDERED */
    const tenon_json *tolerance; /* with TENON_MATCH_TOLERANCE */
    bool unordered;
    bool is_choice;     /* the schema lists its values */
    bool has_syntax;    /* a format or a pattern, so it is not free text */
    bool is_decimal;    /* a string here is a number */
    size_t tuple_count; /* how many items at the start of a list have a schema of their own */

    tenon_fields members;
    tenon_hash_index member_index;
    tenon_fields tuple;
    tenon_field *any_member;
    tenon_field *any_item;
};

/** It grows as it is used, so threads must not share one. */
typedef struct tenon_scorer {
    tenon_arena *arena; /* check it after each use */
    const tenon_schema *schema;
    tenon_field *root;   /* NULL if memory has run out */
    tenon_fields fields; /* in the order in which they were met */
    /* An expected object is complete, so a member that it lacks is invented and not unlabelled. */
    bool whole;
} tenon_scorer;

void tenon_scorer_open(tenon_scorer *scorer, tenon_arena *arena, const tenon_schema *schema);

/* These give NULL only when memory has run out, or `field` is NULL. */
tenon_field *tenon_field_member(tenon_scorer *scorer, tenon_field *field, tenon_str name);
tenon_field *tenon_field_item(tenon_scorer *scorer, tenon_field *field, size_t index);

/** The subschema that `node` itself gives the member `name`, or NULL. */
const tenon_schema_node *tenon_member_schema(const tenon_schema_node *node, tenon_str name);

/** Fail with TENON_ERR_CONTRACT at the first x-tenon-match that is malformed or cannot apply. */
tenon_status tenon_match_check(const tenon_schema *schema, tenon_arena *arena, tenon_error *err);

#endif
