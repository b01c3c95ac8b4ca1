/* Walks a turn in the order in which the caller mixed its files and its text. */
#ifndef TENON_WIRE_SECTIONS_H
#define TENON_WIRE_SECTIONS_H

#include "wire/wire.h"

/** Start with only `turn` set. */
typedef struct tenon_sections {
    const tenon_turn *turn;
    tenon_turn current; /* some files, then the text up to the next file, with its marks */
    size_t files_done;
    size_t text_done;
    size_t marks_done;
    bool has_begun;
} tenon_sections;

/** Move `current` to the next section, of which there is at least one. False after the last. */
bool tenon_sections_next(tenon_sections *sections, tenon_arena *arena);

#endif
