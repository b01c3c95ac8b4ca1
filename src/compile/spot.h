/* Positions in a reply that is still arriving: what each stands for in the canonical value. Start
 * at the root, and take one step for each array or object that the reader has open. */
#ifndef TENON_COMPILE_SPOT_H
#define TENON_COMPILE_SPOT_H

#include "compile/compile.h"

enum {
    TENON_SPOT_NODES = 8
};

typedef enum tenon_spot_kind {
    TENON_SPOT_WHOLE,   /* the root, or the same value inside its wrapper */
    TENON_SPOT_CHILD,   /* a member or an element of the canonical value */
    TENON_SPOT_PASSAGE, /* only part of the encoding, though children lie inside it */
    TENON_SPOT_UNKNOWN, /* its meaning depends on what is still to come; so does all inside it */
} tenon_spot_kind;

/** A small value that borrows the compiled schema and its key. */
typedef struct tenon_spot {
    tenon_spot_kind kind;
    size_t depth; /* in the canonical value: 1 for a top-level member or element */
    /* Subschemas that the value here must pass, whatever any union or conditional decides. It may
     * have to pass others too. */
    const tenon_schema_node *nodes[TENON_SPOT_NODES];
    size_t node_count;

    /* Private to this folder. */
    const tenon_schema *schema;
    const struct tenon_shape *shape; /* NULL where values are sent as they are */
    const struct tenon_slot *slot;
    const struct tenon_form *owner; /* of a passage, or of an entry of a map */
    tenon_str key;
    size_t index; /* SIZE_MAX for a member */
} tenon_spot;

tenon_spot tenon_spot_root(const tenon_compiled *compiled);

/** The child of an object of the reply under `key`; or, if that is NULL, of an array at `index`. */
tenon_spot tenon_spot_enter(tenon_arena *scratch, const tenon_spot *parent, const tenon_json *key,
                            size_t index);

/** Whether a string or an array of `type` sent here is the canonical one, with its own characters
 * or number of items, so that `nodes` can judge it before it ends. */
bool tenon_spot_is_verbatim(const tenon_spot *spot, tenon_json_type type);

/** Append the step that leads to `spot` in a JSON Pointer into the canonical value. Only a
 * TENON_SPOT_CHILD has one, and the entry of a map not until it is lifted. */
void tenon_spot_add_step(tenon_buf *path, const tenon_spot *spot);

/** Lift the finished value `sent` of a TENON_SPOT_CHILD, and append its step to `path`. False when
 * it stands for an absent member or has no single reading, and for any other kind of spot. */
bool tenon_spot_lift(tenon_json *out, tenon_buf *path, tenon_arena *arena, const tenon_spot *spot,
                     const tenon_json *sent);

#endif
