/* The facts of many rows as one text, which is a segment's data (store/segments.h). */
#ifndef TENON_REPORT_PACKING_H
#define TENON_REPORT_PACKING_H

#include "base/buf.h"
#include "report/facts.h"
#include "report/name_set.h"

/** Raise it when the text or the meaning of a fact changes. Readers skip any other. */
enum {
    TENON_PACKING_VERSION = 1
};

/** Writes to `out` or, if that is NULL, reads from `rest`. Set those and `arena`, and zero the
 * other members. */
typedef struct tenon_packing {
    tenon_arena *arena;
    tenon_buf *out;
    const char *rest;
    bool damaged; /* `rest` was not written by tenon_packing_write() */

    int64_t seq; /* of the last row */
    int64_t time;
    tenon_name_set names;
} tenon_packing;

void tenon_packing_write(tenon_packing *packing, const tenon_facts *facts);

/** False at the end, at damage, or when the arena has failed. */
bool tenon_packing_read(tenon_facts *out, tenon_packing *packing);

#endif
