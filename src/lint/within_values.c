/* The keywords of numbers, strings and arrays. */
#include <stdio.h>

#include "lint/within.h"
#include "schema/pattern.h"
#include "json/number.h"

bool tenon_within_range(tenon_differ *differ, const char *keyword, tenon_schema_range now,
                        tenon_schema_range old)
{
    if (now.min < old.min)
        tenon_differ_break(differ, "bound_loosened", "min%s fell from %zu to %zu", keyword, old.min,
                           now.min);
    if (now.max > old.max && now.max == SIZE_MAX)
        tenon_differ_break(differ, "bound_loosened", "max%s %zu is gone", keyword, old.max);
    else if (now.max > old.max)
        tenon_differ_break(differ, "bound_loosened", "max%s rose from %zu to %zu", keyword, old.max,
                           now.max);
    return now.min >= old.min && now.max <= old.max;
}

static bool check_bound(tenon_differ *differ, tenon_bound now, tenon_bound old, int side)
{
    static const char *const signs[2][2] = {{">=", ">"}, {"<=", "<"}};
    if (!old.value)
        return true;
    const char *old_sign = signs[side > 0][old.exclusive];
    if (!now.value)
        return tenon_differ_break(differ, "bound_loosened", "need no longer be %s %s", old_sign,
                                  tenon_differ_show(differ, old.value));
    int order = tenon_number_compare(tenon_json_text(now.value), tenon_json_text(old.value));
    if (order == 0 ? now.exclusive || !old.exclusive : (order < 0) == (side > 0))
        return true;
    return tenon_differ_break(differ, "bound_loosened", "was %s %s and is now %s %s", old_sign,
                              tenon_differ_show(differ, old.value), signs[side > 0][now.exclusive],
                              tenon_differ_show(differ, now.value));
}

static bool divides(tenon_differ *differ, const tenon_json *divisor, tenon_str number)
{
    bool multiple = false;
    tenon_status status = tenon_number_is_multiple(&multiple, number, tenon_json_text(divisor));
    differ->prover.arena.failed |= status == TENON_ERR_NOMEM;
    return status == TENON_OK && multiple;
}

static bool check_divisor(tenon_differ *differ, const tenon_outline *outline,
                          const tenon_json *divisor)
{
    if (!divisor ||
        (outline->types == TENON_TYPE_INTEGER && divides(differ, divisor, TENON_STR("1"))))
        return true;
    for (size_t i = 0; i < outline->count; i++) {
        const tenon_json *now = outline->items[i].node->multiple_of;
        if (now && divides(differ, divisor, tenon_json_text(now)))
            return true;
    }
    return tenon_differ_break(differ, "constraint_removed", "need no longer be a multiple of %s",
                              tenon_differ_show(differ, divisor));
}

bool tenon_within_number(tenon_differ *differ, const tenon_outline *outline, tenon_subschema old)
{
    const tenon_schema_node *node = old.node;
    tenon_bound lower = tenon_outline_bound(&differ->prover, outline, -1);
    tenon_bound upper = tenon_outline_bound(&differ->prover, outline, 1);
    bool holds = check_bound(differ, lower, (tenon_bound){node->minimum, false}, -1);
    holds &= check_bound(differ, lower, (tenon_bound){node->exclusive_minimum, true}, -1);
    holds &= check_bound(differ, upper, (tenon_bound){node->maximum, false}, 1);
    holds &= check_bound(differ, upper, (tenon_bound){node->exclusive_maximum, true}, 1);
    holds &= check_divisor(differ, outline, node->multiple_of);
    return holds;
}

/* Patterns and formats are compared as text: whether one implies another is left open. */
static bool check_text_rule(tenon_differ *differ, const tenon_outline *outline,
                            const tenon_schema_node *before, bool is_pattern)
{
    const tenon_json *old = is_pattern ? before->pattern : before->format;
    bool was_unicode = tenon_pattern_is_unicode(tenon_pattern_of(before));
    bool has_other = false;
    for (size_t i = 0; old && i < outline->count; i++) {
        const tenon_schema_node *node = outline->items[i].node;
        const tenon_json *now = is_pattern ? node->pattern : node->format;
        if (now &&
            (!is_pattern || was_unicode == tenon_pattern_is_unicode(tenon_pattern_of(node))) &&
            tenon_str_equal(tenon_json_text(now), tenon_json_text(old)))
            return true;
        has_other |= node->pattern || node->format;
    }
    if (!old)
        return true;
    differ->doubt += has_other;
    tenon_differ_break(differ, "constraint_removed", "the %s %s is %s",
                       is_pattern ? "pattern" : "format", tenon_differ_show(differ, old),
                       has_other ? "replaced" : "gone");
    differ->doubt -= has_other;
    return false;
}

bool tenon_within_string(tenon_differ *differ, const tenon_outline *outline, tenon_subschema old)
{
    bool holds =
        tenon_within_range(differ, "Length", tenon_outline_length(outline), old.node->length);
    holds &= check_text_rule(differ, outline, old.node, true);
    holds &= check_text_rule(differ, outline, old.node, false);
    return holds;
}

static bool check_contains(tenon_differ *differ, const tenon_outline *outline, tenon_subschema old)
{
    tenon_schema_range wanted = old.node->contains_count;
    tenon_subschema match = {old.node->contains, old.schema};
    if (!match.node || (wanted.min == 0 && wanted.max == SIZE_MAX))
        return true;
    for (size_t i = 0; i < outline->count; i++) {
        const tenon_schema_node *node = outline->items[i].node;
        if (!node->contains || node->contains_count.min < wanted.min ||
            node->contains_count.max > wanted.max)
            continue;
        tenon_outline item = tenon_outline_and(&differ->prover, TENON_OUTLINE_ANY, node->contains,
                                               outline->items[i].schema);
        if (wanted.max == SIZE_MAX ? tenon_within_quietly(differ, item, match)
                                   : tenon_prove_same(&differ->prover, node->contains, match.node))
            return true;
    }
    return tenon_differ_unsure(differ, "the old \"contains\" still holds");
}

static bool check_items(tenon_differ *differ, const tenon_outline *outline, tenon_subschema old)
{
    const tenon_schema_node *node = old.node;
    /* Other keywords may exempt some items from unevaluatedItems; assume that none does. */
    bool unevaluated = !node->items && node->unevaluated_items;
    size_t most = tenon_outline_item_count(outline).max;
    size_t prefix = tenon_outline_prefix_length(outline);
    if (prefix < node->prefix_items.count)
        prefix = node->prefix_items.count;
    bool holds = true;
    for (size_t i = 0; i <= prefix && i < most && tenon_differ_goes_on(differ, holds); i++) {
        bool listed = i < node->prefix_items.count;
        const tenon_schema_node *item = listed        ? node->prefix_items.items[i]
                                        : unevaluated ? node->unevaluated_items
                                                      : node->items;
        char step[24] = "*";
        if (i < prefix)
            snprintf(step, sizeof step, "%zu", i);
        tenon_outline now = tenon_outline_item(&differ->prover, outline, i);
        differ->doubt += unevaluated && !listed;
        if (item && item->types == 0 && !tenon_prove_empty(&differ->prover, now))
            holds = tenon_differ_break(differ, "bound_loosened",
                                       "can now have an item at index %zu", i);
        else
            holds &= tenon_within_at(differ, tenon_str_of(step), now,
                                     (tenon_subschema){item, old.schema});
        differ->doubt -= unevaluated && !listed;
    }
    return holds;
}

bool tenon_within_array(tenon_differ *differ, const tenon_outline *outline, tenon_subschema old)
{
    tenon_schema_range count = tenon_outline_item_count(outline);
    bool holds = tenon_within_range(differ, "Items", count, old.node->item_count);
    bool unique = count.max <= 1;
    for (size_t i = 0; i < outline->count; i++)
        unique |= outline->items[i].node->unique_items;
    if (old.node->unique_items && !unique)
        holds = tenon_differ_break(differ, "constraint_removed", "its items can now repeat");
    if (tenon_differ_goes_on(differ, holds))
        holds &= check_items(differ, outline, old);
    if (tenon_differ_goes_on(differ, holds))
        holds &= check_contains(differ, outline, old);
    return holds;
}
