#include "schema/hash_index.h"

static void place(tenon_hash_index *table, tenon_hash_index_slot slot)
{
    uint32_t at = slot.hash & table->mask;
    while (table->slots[at].place != 0)
        at = (at + 1) & table->mask;
    table->slots[at] = slot;
    table->count++;
}

bool tenon_hash_index_reserve(tenon_hash_index *table, tenon_arena *arena, size_t count)
{
    if (table->slots && count * 2 <= (size_t)table->mask + 1)
        return true;
    size_t size = 8;
    while (size < count * 2)
        size *= 2;
    tenon_hash_index grown = {.slots = tenon_arena_array(arena, size, sizeof *grown.slots),
                              .mask = (uint32_t)(size - 1)};
    if (!grown.slots)
        return false;
    for (size_t i = 0; table->slots && i <= table->mask; i++)
        if (table->slots[i].place != 0)
            place(&grown, table->slots[i]);
    *table = grown;
    return true;
}

void tenon_hash_index_add(tenon_hash_index *table, tenon_arena *arena, uint32_t hash,
                          size_t position)
{
    if (tenon_hash_index_reserve(table, arena, (size_t)table->count + 1))
        place(table, (tenon_hash_index_slot){hash, (uint32_t)position + 1});
}
