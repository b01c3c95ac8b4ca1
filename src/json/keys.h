/* Sorting an object's keys and finding repeats, in less than quadratic time for any input. */
#ifndef TENON_JSON_KEYS_H
#define TENON_JSON_KEYS_H

#include "base/hash.h"
#include "json/value.h"

static inline tenon_str tenon_json_key(const tenon_json_member *member)
{
    return (tenon_str){member->key.text, member->key.len};
}

/** The members ordered by key, equal keys as written; NULL if `arena` fails. */
const tenon_json_member **tenon_json_sorted_members(tenon_arena *arena, const tenon_json *object);

/** The first key that an earlier member also has, or NULL. Check `scratch` for failure. */
const tenon_json *tenon_json_repeated_key(const tenon_json *object, tenon_arena *scratch);

#endif
