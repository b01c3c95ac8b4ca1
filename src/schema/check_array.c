/* The keywords of arrays. */
#include "schema/explain.h"
#include "schema/lookahead.h"

/* Hashes are computed a batch ahead of their use, so that the slots of a large table can be
 * prefetched. */
#define BATCH 16

static bool check_count(tenon_eval *run, tenon_schema_range range, size_t count)
{
    if (count > range.max)
        return TENON_EXPLAIN(run, "array_too_long", "must have at most %zu item%s, but has %zu",
                             range.max, tenon_plural(range.max), count);
    return count >= range.min ||
           TENON_EXPLAIN(run, "array_too_short", "must have at least %zu item%s, but has %zu",
                         range.min, tenon_plural(range.min), count);
}

static bool has_long_enum(const tenon_schema_node *items, const tenon_json *array)
{
    const tenon_schema_plan *plan = &items->plan.target->plan;
    return plan->listed_strings_pass && tenon_lookahead_pays(&plan->enum_table, array);
}

static bool is_as_guessed(tenon_lookahead *ahead, const tenon_json *item)
{
    size_t guess = tenon_lookahead_next(ahead);
    return tenon_same_short_string(&ahead->node->enumeration->items[guess], item);
}

static bool check_items(tenon_eval *run, const tenon_schema_node *node, const tenon_json *value,
                        tenon_evaluated *evaluated)
{
    size_t prefix = node->prefix_items.count;
    bool valid = true;
    const bool long_enum = node->items && prefix == 0 && has_long_enum(node->items, value);
    tenon_lookahead ahead;
    if (long_enum)
        tenon_lookahead_start(&ahead, node->items->plan.target, value);
    size_t i = 0;
    for (; i < value->len && (valid || run->errors); i++) {
        const tenon_schema_node *item = i < prefix ? node->prefix_items.items[i] : node->items;
        if (!item)
            break;
        tenon_set_evaluated(evaluated, i);
        if (long_enum && is_as_guessed(&ahead, &value->items[i]))
            continue;
        if (!tenon_passes_fast_path(item->plan.target, &value->items[i]))
            valid &= tenon_check_child(run, node, item, value, i);
    }
    return tenon_eval_spend(run, i) && valid;
}

static bool check_contains(tenon_eval *run, const tenon_schema_node *node, const tenon_json *value,
                           tenon_evaluated *evaluated)
{
    tenon_schema_range range = node->contains_count;
    size_t enough = evaluated || range.max != SIZE_MAX ? SIZE_MAX : range.min;
    size_t count = 0;
    if (!node->plan.contains_evaluates)
        evaluated = NULL;
    for (size_t i = 0; i < value->len && count < enough && !run->halt; i++) {
        if (tenon_check_quietly(run, node->contains, &value->items[i], NULL)) {
            tenon_set_evaluated(evaluated, i);
            count++;
        }
    }
    if (count >= range.min && count <= range.max)
        return true;
    bool few = count < range.min;
    size_t bound = few ? range.min : range.max;
    return TENON_EXPLAIN(run, few ? "too_few_matches" : "too_many_matches",
                         "must have %s %zu item%s matching %s, but has %zu",
                         few ? "at least" : "at most", bound, tenon_plural(bound),
                         tenon_explain_keyword(run, node->contains->json), count);
}

static bool check_unseen(tenon_eval *run, tenon_hash_index *seen, tenon_arena *scratch,
                         const tenon_json *array, size_t index, uint32_t hash)
{
    const tenon_json *item = &array->items[index];
    tenon_hash_index_search search = {.hash = hash};
    while (tenon_hash_index_next(seen, &search)) {
        if (!tenon_eval_spend(run, tenon_eval_weight(item)))
            return false;
        if (tenon_json_equal(&array->items[search.position], item, scratch))
            return TENON_EXPLAIN(run, "duplicate_items",
                                 "items must be unique, but those at %zu and %zu are both %s",
                                 search.position, index, tenon_explain_value(run, item));
    }
    tenon_hash_index_add(seen, scratch, hash, index);
    return tenon_eval_spend(run, search.probes);
}

__attribute__((noinline)) /* keeps its buffers off the recursion's stack */
static bool
check_unique(tenon_eval *run, const tenon_json *array)
{
    if (!tenon_eval_spend(run, 2 * tenon_eval_weight(array)))
        return false;
    tenon_arena scratch = TENON_ARENA_INIT;
    tenon_hash_index_slot few[2 * BATCH] = {0};
    tenon_hash_index seen = {.slots = few, .mask = TENON_COUNT(few) - 1};
    bool valid = tenon_hash_index_reserve(&seen, &scratch, array->len);
    for (size_t start = 0; valid && start < array->len; start += BATCH) {
        size_t count = array->len - start < BATCH ? array->len - start : BATCH;
        uint32_t hashes[BATCH];
        for (size_t i = 0; i < count; i++) {
            hashes[i] = tenon_hash_value(&array->items[start + i]);
            __builtin_prefetch(&seen.slots[hashes[i] & seen.mask]);
        }
        for (size_t i = 0; valid && i < count; i++)
            valid = check_unseen(run, &seen, &scratch, array, start + i, hashes[i]);
    }
    tenon_eval_release(run, &scratch);
    return valid;
}

bool tenon_check_array(tenon_eval *run, const tenon_schema_node *node, const tenon_json *value,
                       tenon_evaluated *evaluated)
{
    bool valid = check_count(run, node->item_count, value->len);
    if (valid || run->errors)
        valid &= check_items(run, node, value, evaluated);
    if (node->contains && (valid || run->errors))
        valid &= check_contains(run, node, value, evaluated);
    if (node->unique_items && value->len > 1 && (valid || run->errors))
        valid &= check_unique(run, value);
    return valid;
}
