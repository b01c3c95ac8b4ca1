/* The subschemas that bind one place in the output whatever the rest of it is: those that no
 * union or conditional stands above. */
#ifndef TENON_REQUEST_SCOPE_H
#define TENON_REQUEST_SCOPE_H

#include "request/mend.h"

enum {
    TENON_SCOPE_NODES = 8 /* any more are left to the validator */
};

typedef struct tenon_scope {
    const tenon_schema_node *nodes[TENON_SCOPE_NODES];
    size_t count;
    bool branches;  /* one of them has a union or a conditional, or some were left out */
    bool forbidden; /* no value may stand here */
    size_t most_items;
    size_t most_characters;
    const tenon_json *members; /* of an enum, or NULL */
} tenon_scope;

/** Whether a string of so many characters is longer than every member of the enum. */
bool tenon_scope_outgrows_enum(const tenon_scope *scope, size_t characters);

tenon_scope tenon_scope_of_root(const tenon_schema *schema);
tenon_scope tenon_scope_below(const tenon_scope *scope, tenon_step step);

#endif
