/* Prefetching, for many look-ups in a table that is larger than the processor's cache. A look-up is
 * three dependent loads, each of which would stall, so each is started several look-ups early. */
#ifndef TENON_SCHEMA_LOOKAHEAD_H
#define TENON_SCHEMA_LOOKAHEAD_H

#include "schema/node.h"

enum {
    TENON_LOOKAHEAD_RING = 32,
    TENON_LOOKAHEAD_FROM = 2048,   /* the smallest table that is prefetched, in entries */
    TENON_LOOKAHEAD_LONGEST = 256, /* the most bytes that are hashed at no cost in steps */
};

typedef struct tenon_lookahead {
    const tenon_schema_node *node;
    const tenon_json *container;
    size_t lead;                         /* the child that is hashed next */
    uint32_t ring[TENON_LOOKAHEAD_RING]; /* for each child on its way: a hash, then a position */
} tenon_lookahead;

static inline bool tenon_lookahead_pays(const tenon_hash_index *table, const tenon_json *container)
{
    return table->count >= TENON_LOOKAHEAD_FROM && container->len >= TENON_LOOKAHEAD_RING;
}

/** Prepare to look up an object's keys in the fields of `node`, or an array's items in its enum. */
void tenon_lookahead_start(tenon_lookahead *ahead, const tenon_schema_node *node,
                           const tenon_json *container);

/** A guess at the position of the next child. It is within the list, and the caller compares. */
size_t tenon_lookahead_next(tenon_lookahead *ahead);

#endif
