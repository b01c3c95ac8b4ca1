/* A hash index over an array that the caller keeps: it maps hashes to positions, and the caller
 * compares the candidates. A zeroed table is empty. */
#ifndef TENON_SCHEMA_HASH_INDEX_H
#define TENON_SCHEMA_HASH_INDEX_H

#include <stdint.h>

#include "json/keys.h"

typedef struct tenon_hash_index_slot {
    uint32_t hash;
    uint32_t place; /* the position plus one; 0 when free */
} tenon_hash_index_slot;

typedef struct tenon_hash_index {
    tenon_hash_index_slot *slots;
    uint32_t mask;
    uint32_t count;
} tenon_hash_index;

typedef struct tenon_hash_index_search {
    uint32_t hash;
    uint32_t probes; /* so far, for callers that meter their work */
    size_t position; /* of the candidate */
} tenon_hash_index_search;

/** Make room for `count` positions in all. False when memory runs out. */
bool tenon_hash_index_reserve(tenon_hash_index *table, tenon_arena *arena, size_t count);

/** Failure is remembered by the arena. */
void tenon_hash_index_add(tenon_hash_index *table, tenon_arena *arena, uint32_t hash,
                          size_t position);

/** Step `search`, which starts with only its hash set, to the next candidate. */
static inline bool tenon_hash_index_next(const tenon_hash_index *table,
                                         tenon_hash_index_search *search)
{
    while (table->slots) {
        tenon_hash_index_slot slot = table->slots[(search->hash + search->probes++) & table->mask];
        if (slot.place == 0)
            break;
        if (slot.hash == search->hash) {
            search->position = slot.place - 1;
            return true;
        }
    }
    return false;
}

static inline uint32_t tenon_hash_word(uint64_t word)
{
    word = (word ^ (word >> 32)) * 0x9E3779B97F4A7C15U;
    return (uint32_t)(word >> 32);
}

static inline uint32_t tenon_hash_text(tenon_str text)
{
    return tenon_hash_word(tenon_hash_bytes(text));
}

#endif
