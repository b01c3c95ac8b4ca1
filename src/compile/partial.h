/* Lifting a reply that is still arriving: where each of its parts will stand in the output. */
#ifndef TENON_COMPILE_PARTIAL_H
#define TENON_COMPILE_PARTIAL_H

#include "compile/compile.h"

/** How one value of a reply is written. Zeroed, it is written as it is. */
typedef struct tenon_layout {
    const struct tenon_shape *shape;
    const struct tenon_form *entries_of; /* it lists the further members of this form */
} tenon_layout;

typedef enum tenon_placement_kind {
    TENON_PLACE_UNKNOWN,   /* it has no place, or only more of the reply can show it */
    TENON_PLACE_OF_PARENT, /* its container was added by lowering, and is not in the output */
    TENON_PLACE_MEMBER,
    TENON_PLACE_ITEM,
} tenon_placement_kind;

typedef struct tenon_placement {
    tenon_placement_kind kind;
    const tenon_json *key;
    size_t index;
    tenon_layout layout;
    const tenon_json *value; /* of a finished child: the part of it to lift */
} tenon_placement;

/** A child of a container in a reply. */
typedef struct tenon_child {
    const tenon_json *key; /* NULL in an array */
    size_t index;
    const tenon_json *value; /* NULL while it is unfinished */
    bool is_present;         /* it is unfinished, but is not the mark of an absent member */
} tenon_child;

tenon_layout tenon_root_layout(const tenon_compiled *compiled);

/** The place in the output of `child`, whose container is written as `parent`. Draws on `*steps`.
 */
tenon_placement tenon_place_child(size_t *steps, tenon_arena *scratch, tenon_layout parent,
                                  const tenon_child *child);

/** Whether an object with this first key, or NULL if it has none yet, may mean an absent member. */
bool tenon_may_mark_absence(const tenon_json *first_key);

/** Whether a string in this layout reaches the output unchanged. */
bool tenon_layout_keeps_strings(tenon_layout layout);

/** As tenon_lift(), for one finished value. False when it has no single reading. */
bool tenon_lift_part(tenon_json *out, tenon_arena *arena, const tenon_compiled *compiled,
                     tenon_layout layout, const tenon_json *value);

#endif
