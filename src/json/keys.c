#include "json/keys.h"

#include <stdlib.h>

enum {
    NARROW = 24, /* up to this many keys, a 64-bit filter beats a table */
    PROBES_PER_KEY = 8,
};

static int compare_members(const void *left, const void *right)
{
    const tenon_json_member *a = *(const tenon_json_member *const *)left;
    const tenon_json_member *b = *(const tenon_json_member *const *)right;
    if (a->key.len != b->key.len)
        return a->key.len < b->key.len ? -1 : 1;
    int order = memcmp(a->key.text, b->key.text, a->key.len);
    return order != 0 ? order : (a > b) - (a < b);
}

const tenon_json_member **tenon_json_sorted_members(tenon_arena *arena, const tenon_json *object)
{
    const tenon_json_member **sorted = tenon_arena_array(arena, object->len, sizeof *sorted);
    if (!sorted)
        return NULL;
    for (size_t i = 0; i < object->len; i++)
        sorted[i] = &object->members[i];
    qsort(sorted, object->len, sizeof *sorted, compare_members);
    return sorted;
}

static bool same_key(const tenon_json_member *a, const tenon_json_member *b)
{
    return tenon_str_equal(tenon_json_key(a), tenon_json_key(b));
}

static const tenon_json *repeated_by_filter(const tenon_json *object)
{
    uint64_t seen = 0;
    for (size_t i = 0; i < object->len; i++) {
        const tenon_json_member *member = &object->members[i];
        const unsigned char *key = (const unsigned char *)member->key.text;
        size_t len = member->key.len;
        uint64_t bit = (uint64_t)1 << ((len * 9 + key[0] + key[len / 2] * (size_t)5) % 64);
        for (size_t j = 0; (seen & bit) && j < i; j++) {
            if (same_key(member, &object->members[j]))
                return &member->key;
        }
        seen |= bit;
    }
    return NULL;
}

static const tenon_json *repeated_by_sorting(const tenon_json *object, tenon_arena *scratch)
{
    const tenon_json_member **sorted = tenon_json_sorted_members(scratch, object);
    const tenon_json_member *first = NULL;
    for (size_t i = 1; sorted && i < object->len; i++) {
        if (same_key(sorted[i - 1], sorted[i]) && (!first || sorted[i] < first))
            first = sorted[i];
    }
    return first ? &first->key : NULL;
}

/* A slot holds a member's index plus one in the bits of `mask`, and hash bits in the rest. Keys
 * that were chosen to collide use up the probes, and are then sorted instead. */
static const tenon_json *repeated_by_table(const tenon_json *object, tenon_arena *scratch)
{
    uint32_t mask = 63;
    while (mask / 2 < object->len)
        mask = mask * 2 + 1;
    uint32_t *slots = tenon_arena_array(scratch, (size_t)mask + 1, sizeof *slots);
    size_t probes = (size_t)object->len * PROBES_PER_KEY;
    for (uint32_t i = 0; slots && i < object->len; i++) {
        const tenon_json_member *member = &object->members[i];
        uint64_t hash = tenon_hash_bytes(tenon_json_key(member));
        uint32_t tag = (uint32_t)(hash >> 32) & ~mask;
        uint32_t at = (uint32_t)hash & mask;
        for (; slots[at] != 0; at = (at + 1) & mask) {
            if ((slots[at] & ~mask) == tag &&
                same_key(member, &object->members[(slots[at] & mask) - 1]))
                return &member->key;
            if (--probes == 0)
                return repeated_by_sorting(object, scratch);
        }
        slots[at] = tag | (i + 1);
    }
    return NULL;
}

const tenon_json *tenon_json_repeated_key(const tenon_json *object, tenon_arena *scratch)
{
    return object->len <= NARROW ? repeated_by_filter(object) : repeated_by_table(object, scratch);
}
