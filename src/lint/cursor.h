/* Lines and columns for many offsets, reading each source once. */
#ifndef TENON_LINT_CURSOR_H
#define TENON_LINT_CURSOR_H

#include "base/error.h"

/** Ready when zeroed. */
typedef struct tenon_cursor {
    const tenon_source *source;
    size_t offset;
    tenon_position position;
} tenon_cursor;

/** Sorts places by file name and then by offset. A cursor moves fastest in this order. */
int tenon_place_order(const tenon_source *a, size_t a_offset, const tenon_source *b,
                      size_t b_offset);

tenon_position tenon_cursor_move(tenon_cursor *cursor, const tenon_source *source, size_t offset);

#endif
