#include "compile/map.h"

#include <stdint.h>

typedef struct tenon_map_entry {
    tenon_str key;
    const void *value;
} entry;

static entry *entry_for(const tenon_map *table, tenon_str key)
{
    uint64_t hash = 0xcbf29ce484222325U; /* FNV-1a */
    for (size_t i = 0; i < key.len; i++)
        hash = (hash ^ (unsigned char)key.ptr[i]) * 0x100000001b3U;
    size_t mask = table->capacity - 1;
    size_t at = (size_t)(hash ^ (hash >> 32)) & mask;
    while (table->entries[at].value && !tenon_str_equal(table->entries[at].key, key))
        at = (at + 1) & mask;
    return &table->entries[at];
}

void *tenon_map_get(const tenon_map *table, tenon_str key)
{
    return table->count ? (void *)entry_for(table, key)->value : NULL;
}

void tenon_map_put(tenon_map *table, tenon_arena *arena, tenon_str key, const void *value)
{
    if (table->count * 2 >= table->capacity) {
        tenon_map grown = {.count = table->count,
                           .capacity = table->capacity ? table->capacity * 4 : 8};
        grown.entries = tenon_arena_array(arena, grown.capacity, sizeof *grown.entries);
        if (!grown.entries)
            return;
        for (size_t i = 0; i < table->capacity; i++)
            if (table->entries[i].value)
                *entry_for(&grown, table->entries[i].key) = table->entries[i];
        *table = grown;
    }
    entry *place = entry_for(table, key);
    table->count += !place->value;
    *place = (entry){key, value};
}
