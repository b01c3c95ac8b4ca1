/* Lifting a reply that is still arriving: where each of its parts will stand in the output. */
#ifndef TENON_COMPILE_PARTIAL_H
#define TENON_COMPILE_PARTIAL_H

#include "compile/compile.h"

/** How one value of a reply is written. Zeroed, it is written as it is. */
typedef struct tenon_writing {
    const struct tenon_shape *shape;
    const struct tenon_form *entries_of; /* it lists the further members of this form */
} tenon_writing;

typedef enum tenon_landing_kind {
    TENON_LANDS_UNKNOWN,  /* nowhere, or where only more of the reply can show */
    TENON_LANDS_IN_PLACE, /* its container is a mere wrapping */
    TENON_LANDS_AS_MEMBER,
    TENON_LANDS_AS_ITEM,
} tenon_landing_kind;

typedef struct tenon_landing {
    tenon_landing_kind kind;
    const tenon_json *key;
    size_t index;
    tenon_writing writing;
    const tenon_json *value; /* of a finished child: the part of it to lift */
} tenon_landing;

/** A child of a container in a reply. */
typedef struct tenon_child {
    const tenon_json *key; /* NULL in an array */
    size_t index;
    const tenon_json *value; /* NULL while it is unfinished */
} tenon_child;

tenon_writing tenon_root_writing(const tenon_compiled *compiled);

/** Where `child` of a container written as `parent` lands. Draws on `*steps`. */
tenon_landing tenon_land(size_t *steps, tenon_arena *scratch, tenon_writing parent,
                         const tenon_child *child);

/** Whether a string written so stands for itself. */
bool tenon_writing_keeps_strings(tenon_writing writing);

/** As tenon_lift(), for one finished value. False when it has no single reading. */
bool tenon_lift_part(tenon_json *out, tenon_arena *arena, const tenon_compiled *compiled,
                     tenon_writing writing, const tenon_json *value);

#endif
