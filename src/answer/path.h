/* The steps from the root of an output to one of its values. */
#ifndef TENON_ANSWER_PATH_H
#define TENON_ANSWER_PATH_H

#include "base/buf.h"
#include "json/value.h"

typedef struct tenon_step {
    const tenon_json *key; /* NULL for an item */
    size_t index;
} tenon_step;

typedef struct tenon_path {
    tenon_step *items;
    size_t count;
    size_t capacity;
} tenon_path;

/** Append it as a JSON Pointer. */
void tenon_path_write(tenon_buf *pointer, const tenon_path *path);

/** As a JSON Pointer for a note: only the end of a very long one is kept. */
tenon_str tenon_path_pointer(tenon_arena *arena, const tenon_path *path);

#endif
