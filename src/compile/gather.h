/* Collecting the nodes that make one view. One gathering is open at a time. */
#ifndef TENON_COMPILE_GATHER_H
#define TENON_COMPILE_GATHER_H

#include "compile/view.h"

typedef struct tenon_gathering {
    tenon_views *views;
    tenon_parts parts;
    tenon_place place;
} tenon_gathering;

tenon_gathering tenon_gather_begin(tenon_views *views);

/** Add `node`, which may be NULL, and all that applies to the same value through it. */
void tenon_gather_node(tenon_gathering *gathering, const tenon_schema_node *node, bool conditional);

/** Add a part of another view as it is. */
void tenon_gather_part(tenon_gathering *gathering, tenon_part part);

tenon_place tenon_gather_end(tenon_gathering *gathering);

/** Draw on the budget. */
void tenon_views_spend(tenon_views *views, size_t work);

/** Both texts, as two paragraphs unless one is empty or they are the same. */
tenon_str tenon_paragraphs(tenon_arena *arena, tenon_str first, tenon_str second);

#endif
