/* Gives each tool call of a conversation an id that the provider takes, and that no other call has.
 * An id depends only on the calls before it, so it stays the same as the conversation grows. */
#ifndef TENON_WIRE_CALL_IDS_H
#define TENON_WIRE_CALL_IDS_H

#include "base/arena.h"

typedef enum tenon_call_id_rule {
    TENON_CALL_ID_ANY,   /* the provider made it */
    TENON_CALL_ID_TEXT,  /* at most 40 bytes */
    TENON_CALL_ID_WORD,  /* at most 40 letters, digits, underscores and hyphens */
    TENON_CALL_ID_SHORT, /* nine letters and digits, which fit every other rule too */
} tenon_call_id_rule;

/** The ids given so far, as a hash table. */
typedef struct tenon_call_ids {
    tenon_arena *arena;
    const char **slots;
    size_t slot_count;
    size_t count;
} tenon_call_ids;

/** With room for `most` ids. Check the arena. */
tenon_call_ids tenon_call_ids_new(tenon_arena *arena, size_t most);

/** `id` itself if it fits `rule` and is free, and else one made from it. `id` may be NULL. */
const char *tenon_call_ids_fit(tenon_call_ids *ids, const char *id, tenon_call_id_rule rule);

#endif
