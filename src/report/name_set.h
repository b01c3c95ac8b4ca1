/* Distinct names, numbered in the order in which they were added. A zeroed set is empty. */
#ifndef TENON_REPORT_NAME_SET_H
#define TENON_REPORT_NAME_SET_H

#include "schema/hash_index.h"

typedef struct tenon_name_set {
    const char **items;
    size_t count;
    size_t capacity;
    tenon_hash_index index;
} tenon_name_set;

/** The number of `name`, which is copied into `arena` if it is new. */
static inline size_t tenon_name_set_add(tenon_name_set *set, tenon_arena *arena, const char *name)
{
    uint32_t hash = tenon_hash_text(tenon_str_of(name));
    for (tenon_hash_index_search search = {.hash = hash};
         set->items && tenon_hash_index_next(&set->index, &search);) {
        if (strcmp(set->items[search.position], name) == 0)
            return search.position;
    }
    size_t number = set->count;
    const char **slot = TENON_PUSH(arena, set);
    if (slot) {
        *slot = tenon_arena_copy(arena, tenon_str_of(name)).ptr;
        tenon_hash_index_add(&set->index, arena, hash, number);
    }
    return number;
}

#endif
