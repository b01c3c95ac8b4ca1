/* Numerals: strings such as "19.99" in a field whose schema admits a number or a string. */
#ifndef TENON_RULES_NUMERAL_H
#define TENON_RULES_NUMERAL_H

#include "json/value.h"

/* A bit of a value's `flags`, set only on the copies that an evaluation holds. It marks a value
 * that came from such a field, or a list whose items did. */
enum {
    TENON_RULE_NUMERIC = 128
};

/** Whether `value` is a string that spells a decimal number, as "+1", "007", ".5" and "1e3" do. */
bool tenon_is_numeral(const tenon_json *value);

/** Write a numeral as a JSON number to `text`, which holds two bytes more than the numeral. */
tenon_json tenon_numeral_value(char *text, const tenon_json *numeral);

/** An item of a list, marked if the list is. */
static inline tenon_json tenon_rule_item(const tenon_json *list, size_t index)
{
    tenon_json item = list->items[index];
    if (item.type == TENON_JSON_STRING || item.type == TENON_JSON_NUMBER)
        item.flags |= list->flags & TENON_RULE_NUMERIC;
    return item;
}

#endif
