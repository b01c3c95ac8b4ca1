#include "schema/lookahead.h"

#include "schema/plan.h"

enum {
    GAP = TENON_LOOKAHEAD_RING / 4, /* children between one stage and the next */
    MOST_PROBES = 8,
};

/* The place of the child that is `stage` gaps behind the lead, or NULL if there is none. */
static uint32_t *place_at(tenon_lookahead *ahead, size_t stage)
{
    size_t child = ahead->lead - stage * GAP;
    return child < ahead->container->len ? &ahead->ring[child % TENON_LOOKAHEAD_RING] : NULL;
}

static uint32_t likely_position(const tenon_hash_index *table, uint32_t hash)
{
    for (uint32_t probe = 0; probe < MOST_PROBES; probe++) {
        tenon_hash_index_slot slot = table->slots[(hash + probe) & table->mask];
        if (slot.place == 0)
            break;
        if (slot.hash == hash)
            return slot.place - 1;
    }
    return 0;
}

/* A record may lie across two cache lines. */
static void prefetch(const void *record, size_t size)
{
    __builtin_prefetch(record);
    __builtin_prefetch((const char *)record + size - 1);
}

size_t tenon_lookahead_next(tenon_lookahead *ahead)
{
    const tenon_schema_plan *plan = &ahead->node->plan;
    bool by_key = ahead->container->type == TENON_JSON_OBJECT;
    const tenon_hash_index *table = by_key ? &plan->field_table : &plan->enum_table;
    const tenon_json *listed = by_key ? NULL : ahead->node->enumeration->items;

    uint32_t *place = place_at(ahead, 0);
    if (place) {
        const tenon_json *child = by_key ? &ahead->container->members[ahead->lead].key
                                         : &ahead->container->items[ahead->lead];
        bool quick = child->type == TENON_JSON_STRING && child->len <= TENON_LOOKAHEAD_LONGEST;
        *place = quick ? tenon_hash_value(child) : 0;
        __builtin_prefetch(&table->slots[*place & table->mask]);
    }
    place = place_at(ahead, 1);
    if (place) {
        *place = likely_position(table, *place);
        if (by_key)
            prefetch(&plan->fields[*place], sizeof *plan->fields);
        else
            prefetch(&listed[*place], sizeof *listed);
    }
    place = place_at(ahead, 2);
    if (place)
        __builtin_prefetch(by_key ? plan->fields[*place].name.ptr : listed[*place].text);
    place = place_at(ahead, 3);
    ahead->lead++;
    return place ? *place : 0;
}

void tenon_lookahead_start(tenon_lookahead *ahead, const tenon_schema_node *node,
                           const tenon_json *container)
{
    *ahead = (tenon_lookahead){.node = node, .container = container};
    while (ahead->lead < (size_t)3 * GAP)
        tenon_lookahead_next(ahead);
}
