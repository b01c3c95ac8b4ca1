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

/** The number of `name`, or the count of names if it is none of them. */
static inline size_t tenon_name_set_find(const tenon_name_set *set, const char *name)
{
    for (tenon_hash_index_search search = {.hash = tenon_hash_text(tenon_str_of(name))};
         set->items && tenon_hash_index_next(&set->index, &search);) {
        if (strcmp(set->items[search.position], name) == 0)
            return search.position;
    }
    return set->count;
}

/** The number of `name`, which is copied into `arena` if it is new. */
static inline size_t tenon_name_set_add(tenon_name_set *set, tenon_arena *arena, const char *name)
{
    size_t number = tenon_name_set_find(set, name);
    const char **slot = number == set->count ? TENON_PUSH(arena, set) : NULL;
    if (slot) {
        *slot = tenon_arena_strdup(arena, name);
        tenon_hash_index_add(&set->index, arena, tenon_hash_text(tenon_str_of(name)), number);
    }
    return number;
}

/** For sorting and searching an array of names. */
static inline int tenon_compare_names(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

#endif
