/* Reading a node's plan, for the planner and the evaluator. */
#ifndef TENON_SCHEMA_PLAN_H
#define TENON_SCHEMA_PLAN_H

#include "schema/node.h"

#define TENON_JSON_TYPES_ALL 63U

/** The types, as bits of 1 << tenon_json_type, for which `node` has a type-specific keyword. */
unsigned tenon_plan_constrained(const tenon_schema_node *node);

const tenon_schema_field *tenon_plan_field(const tenon_schema_plan *plan, tenon_str name);

static inline bool tenon_range_is_open(tenon_schema_range range)
{
    return range.min == 0 && range.max == SIZE_MAX;
}

/** Whether a number is written as at most 18 digits and a sign, as nearly all integers are. */
static inline bool tenon_short_integer(int64_t *out, const tenon_json *number)
{
    bool negative = number->text[0] == '-';
    int64_t magnitude = 0;
    if (number->len > 18U + negative)
        return false;
    for (size_t i = negative; i < number->len; i++) {
        unsigned digit = (unsigned)(number->text[i] - '0');
        if (digit > 9)
            return false;
        magnitude = magnitude * 10 + digit;
    }
    *out = negative ? -magnitude : magnitude;
    return true;
}

static inline uint32_t tenon_hash_value(const tenon_json *value)
{
    return value->type == TENON_JSON_STRING ? tenon_hash_text((tenon_str){value->text, value->len})
                                            : tenon_hash_word(tenon_json_hash(value));
}

#endif
