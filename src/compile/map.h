/* A hash table in an arena, from borrowed bytes to a pointer. A zeroed table is empty. */
#ifndef TENON_COMPILE_MAP_H
#define TENON_COMPILE_MAP_H

#include "base/arena.h"

typedef struct tenon_map {
    struct tenon_map_entry *entries;
    size_t count;
    size_t capacity;
} tenon_map;

/** The bytes of a struct without padding, as a key. */
#define TENON_MAP_KEY(object) ((tenon_str){(const char *)&(object), sizeof(object)})

/** NULL when `key` is absent. */
void *tenon_map_get(const tenon_map *table, tenon_str key);

/** Add or replace `key`, which is borrowed. `value` is not NULL. Failure is left in `arena`. */
void tenon_map_put(tenon_map *table, tenon_arena *arena, tenon_str key, const void *value);

#endif
