/* The way from the root of an output to one of its values. */
#ifndef TENON_REQUEST_PATH_H
#define TENON_REQUEST_PATH_H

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

/** As a JSON Pointer. */
tenon_str tenon_path_pointer(tenon_arena *arena, const tenon_path *path);

#endif
