/* Equality and hashing of JSON values. */
#include "json/decimal.h"
#include "json/keys.h"
#include "json/number.h"

enum {
    SEARCHED_UP_TO = 16 /* members; wider objects are sorted */
};

static bool equal_by_search(const tenon_json *a, const tenon_json *b, tenon_arena *scratch)
{
    for (size_t i = 0; i < a->len; i++) {
        const tenon_json *other = tenon_json_find(b, tenon_json_key(&a->members[i]));
        if (!other || !tenon_json_equal(&a->members[i].value, other, scratch))
            return false;
    }
    return true;
}

static bool equal_by_sorting(const tenon_json *a, const tenon_json *b, tenon_arena *scratch)
{
    const tenon_json_member **left = tenon_json_sorted_members(scratch, a);
    const tenon_json_member **right = tenon_json_sorted_members(scratch, b);
    if (!left || !right)
        return false;
    for (size_t i = 0; i < a->len; i++) {
        if (!tenon_str_equal(tenon_json_key(left[i]), tenon_json_key(right[i])) ||
            !tenon_json_equal(&left[i]->value, &right[i]->value, scratch))
            return false;
    }
    return true;
}

static bool equal_objects(const tenon_json *a, const tenon_json *b, tenon_arena *scratch)
{
    tenon_json left = *a;
    tenon_json right = *b;
    for (; left.len > 0; left.len--, right.len--, left.members++, right.members++) {
        if (!tenon_str_equal(tenon_json_key(left.members), tenon_json_key(right.members)))
            break;
        if (!tenon_json_equal(&left.members->value, &right.members->value, scratch))
            return false;
    }
    return left.len <= SEARCHED_UP_TO ? equal_by_search(&left, &right, scratch)
                                      : equal_by_sorting(&left, &right, scratch);
}

static bool equal_arrays(const tenon_json *a, const tenon_json *b, tenon_arena *scratch)
{
    for (size_t i = 0; i < a->len; i++) {
        if (!tenon_json_equal(&a->items[i], &b->items[i], scratch))
            return false;
    }
    return true;
}

bool tenon_json_equal(const tenon_json *a, const tenon_json *b, tenon_arena *scratch)
{
    if (!a || !b)
        return a == b;
    if (a->type != b->type)
        return false;
    switch (a->type) {
    case TENON_JSON_NUMBER:
        return tenon_number_compare(tenon_json_text(a), tenon_json_text(b)) == 0;
    case TENON_JSON_STRING:
        return tenon_str_equal(tenon_json_text(a), tenon_json_text(b));
    case TENON_JSON_ARRAY:
        return a->len == b->len && equal_arrays(a, b, scratch);
    case TENON_JSON_OBJECT:
        return a->len == b->len && equal_objects(a, b, scratch);
    default:
        return a->len == b->len;
    }
}

static uint64_t combine(uint64_t hash, uint64_t more)
{
    hash = (hash * 31 + more) * 0xD6E8FEB86659FD93U;
    return hash ^ (hash >> 29);
}

static uint64_t hash_number(tenon_str text)
{
    tenon_decimal number = tenon_decimal_parse(text);
    /* The power of ten may overflow, but it does so in the same way for equal numbers. */
    uint64_t power = 0;
    for (size_t i = 0; i < number.exponent.len; i++)
        power = power * 10 + (uint64_t)(number.exponent.ptr[i] - '0');
    power = (number.exponent_negative ? 0 - power : power) + (uint64_t)number.shift;
    uint64_t hash = combine(power, number.negative);
    for (size_t i = 0; i < number.count; i++)
        hash = combine(hash, tenon_decimal_digit(&number, i));
    return hash;
}

uint64_t tenon_json_hash(const tenon_json *node)
{
    if (!node)
        return 0;
    uint64_t hash = 0;
    switch (node->type) {
    case TENON_JSON_NUMBER:
        hash = hash_number(tenon_json_text(node));
        break;
    case TENON_JSON_STRING:
        return tenon_hash_bytes(tenon_json_text(node));
    case TENON_JSON_ARRAY:
        for (size_t i = 0; i < node->len; i++)
            hash = combine(hash, tenon_json_hash(&node->items[i]));
        break;
    case TENON_JSON_OBJECT:
        for (size_t i = 0; i < node->len; i++)
            hash += combine(tenon_json_hash(&node->members[i].key),
                            tenon_json_hash(&node->members[i].value));
        break;
    default:
        hash = node->len;
    }
    return combine(hash, (uint64_t)node->type + 1);
}
