/* The subschemas that bind one place in the output whatever the rest of it is: those that no
 * union or conditional stands above. */
#ifndef TENON_ANSWER_SCOPE_H
#define TENON_ANSWER_SCOPE_H

#include "answer/path.h"
#include "schema/schema.h"

enum {
    TENON_SCOPE_NODES = 8,            /* any more are left to the validator */
    TENON_DEEPEST_SCHEMA_WALK = 2048, /* subschemas within subschemas, to spare the stack */
};

typedef struct tenon_scope {
    const tenon_schema_node *nodes[TENON_SCOPE_NODES];
    size_t count;
    bool branches;      /* one of them has a union or a conditional, or some were left out */
    bool is_incomplete; /* some were left out */
    bool forbidden;     /* no value may stand here */
    size_t most_items;
    size_t most_characters;
    const tenon_json *members; /* of an enum, or NULL */
} tenon_scope;

/** Whether a string of so many characters is longer than every member of the enum. */
bool tenon_scope_outgrows_enum(const tenon_scope *scope, size_t characters);

typedef enum tenon_key_role {
    TENON_KEY_UNKNOWN,
    TENON_KEY_OF_MAP,   /* a pattern or a schema for further members gives it a meaning */
    TENON_KEY_DECLARED, /* it is one of the `properties` */
} tenon_key_role;

/** What `key` means in an object at this place, in any branch of a union. Draws on `*steps`; when
 * they run out, every key counts as declared. */
tenon_key_role tenon_scope_key_role(size_t *steps, const tenon_scope *scope, tenon_str key);

/** The one property that an object at this place declares; NULL if it has more or none. */
const tenon_json *tenon_scope_only_property(const tenon_scope *scope);

/** The scope of the list at `path`. False if something outside it may also bind one of its items,
 * such as a union above it with several members that it could be in. */
bool tenon_scope_of_list(tenon_scope *out, const tenon_schema *schema, const tenon_path *path);

tenon_scope tenon_scope_of_root(const tenon_schema *schema);
tenon_scope tenon_scope_below(const tenon_scope *scope, tenon_step step);

#endif
