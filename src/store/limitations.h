/* A record's `known_limitations` holds the sentences that its test generated, and any that a person
 * added. The second kind must outlast later tests. */
#ifndef TENON_STORE_LIMITATIONS_H
#define TENON_STORE_LIMITATIONS_H

#include "store/matrix.h"

/** Append `line` to the array `lines`, unless it is there. `line` is borrowed. */
void tenon_limitations_add(tenon_arena *arena, tenon_json *lines, const char *line);

/** Whether each line of `part` is in `lines`. Either may be NULL. */
bool tenon_limitations_include(const tenon_json *lines, const tenon_json *part);

/** Append the limitations that a person added to `record`. They borrow from it. */
void tenon_limitations_add_manual(tenon_arena *arena, tenon_json *lines,
                                  const tenon_matrix_record *record);

#endif
