#include "wire/call_ids.h"

#include "base/hash.h"

enum {
    LONGEST_ID = 40,
    SHORT_ID = 9,
    SLOTS_PER_ID = 4,
    /* Ids that were chosen to collide in the table are replaced, so that a search stays short. */
    LONGEST_SEARCH = 64,
};

#define ALPHANUMERICS "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

tenon_call_ids tenon_call_ids_new(tenon_arena *arena, size_t most)
{
    tenon_call_ids ids = {.arena = arena, .slot_count = most * SLOTS_PER_ID};
    if (most > 0)
        ids.slots = tenon_arena_array(arena, ids.slot_count, sizeof *ids.slots);
    return ids;
}

static bool fits(tenon_str id, tenon_call_id_rule rule)
{
    if (id.len == 0 || rule == TENON_CALL_ID_ANY)
        return id.len > 0;
    if (rule == TENON_CALL_ID_SHORT)
        return id.len == SHORT_ID && strspn(id.ptr, ALPHANUMERICS) == id.len;
    return id.len <= LONGEST_ID &&
           (rule == TENON_CALL_ID_TEXT || strspn(id.ptr, ALPHANUMERICS "_-") == id.len);
}

/* False if the id is taken. */
static bool take(tenon_call_ids *ids, const char *id)
{
    size_t start = tenon_hash_bytes(tenon_str_of(id)) % ids->slot_count;
    for (size_t i = 0; i < LONGEST_SEARCH; i++) {
        const char **slot = &ids->slots[(start + i) % ids->slot_count];
        if (!*slot) {
            *slot = id;
            ids->count++;
            return true;
        }
        if (strcmp(*slot, id) == 0)
            break;
    }
    return false;
}

static const char *short_id(tenon_arena *arena, uint64_t hash)
{
    const size_t base = sizeof ALPHANUMERICS - 1;
    char id[SHORT_ID];
    for (size_t i = 0; i < SHORT_ID; i++, hash /= base)
        id[i] = ALPHANUMERICS[hash % base];
    return tenon_arena_copy(arena, (tenon_str){id, SHORT_ID}).ptr;
}

const char *tenon_call_ids_fit(tenon_call_ids *ids, const char *id, tenon_call_id_rule rule)
{
    if (!ids->slots || (fits(tenon_str_of(id), rule) && take(ids, id)))
        return id;
    uint64_t hash = tenon_hash_bytes(tenon_str_of(id));
    const char *made = short_id(ids->arena, hash);
    for (uint64_t tries = 1; !ids->arena->failed && !take(ids, made); tries++) {
        hash = tenon_hash_mix(tenon_hash_mix(hash, ids->count), tries);
        made = short_id(ids->arena, hash);
    }
    return made;
}
