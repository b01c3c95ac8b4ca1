/* The errors, warnings and recoveries that a result reports. */
#ifndef TENON_BASE_NOTES_H
#define TENON_BASE_NOTES_H

#include "base/arena.h"

typedef struct tenon_note {
    const char *code; /* snake_case, and stable across releases */
    tenon_str path;   /* a JSON Pointer into the output; empty for all of it */
    const char *message;
} tenon_note;

typedef struct tenon_notes {
    tenon_note *items;
    size_t count;
    size_t capacity;
} tenon_notes;

/** `code` must outlive `arena`; the rest is copied into it. */
void tenon_notes_add(tenon_notes *notes, tenon_arena *arena, const char *code, tenon_str path,
                     const char *format, ...) TENON_PRINTF(5, 6);

/** Copy each of `more` that `notes` does not hold already. */
void tenon_notes_merge(tenon_notes *notes, tenon_arena *arena, const tenon_notes *more);

#endif
