/* enum and const, and the keywords of numbers and strings. */
#include "schema/explain.h"
#include "schema/format.h"
#include "json/number.h"

static bool is_equal(tenon_eval *run, const tenon_json *wanted, const tenon_json *value)
{
    if (wanted->type != value->type)
        return false;
    if (value->type == TENON_JSON_STRING)
        return wanted->len == value->len && tenon_eval_spend(run, value->len / 256) &&
               tenon_same_bytes(wanted->text, value->text, value->len);
    if (!tenon_eval_spend(run, tenon_eval_weight(wanted) + value->len / 16))
        return false;
    tenon_arena scratch = TENON_ARENA_INIT;
    bool equal = tenon_json_equal(wanted, value, &scratch);
    tenon_eval_release(run, &scratch);
    return equal;
}

static bool is_in_enum(tenon_eval *run, const tenon_schema_node *node, const tenon_json *value)
{
    const tenon_json *allowed = node->enumeration;
    if (!node->plan.enum_table.slots) {
        for (size_t i = 0; i < allowed->len; i++)
            if (allowed->items[i].len == value->len && is_equal(run, &allowed->items[i], value))
                return true;
        return false;
    }
    if (!tenon_eval_spend(run, tenon_eval_weight(value)))
        return false;
    tenon_hash_index_search search = {.hash = tenon_hash_value(value)};
    while (tenon_hash_index_next(&node->plan.enum_table, &search))
        if (is_equal(run, &allowed->items[search.position], value))
            return true;
    return false;
}

bool tenon_check_values(tenon_eval *run, const tenon_schema_node *node, const tenon_json *value)
{
    if (node->constant && !is_equal(run, node->constant, value))
        return TENON_EXPLAIN(run, "invalid_const", "must be %s, not %s",
                             tenon_explain_keyword(run, node->constant),
                             tenon_explain_value(run, value));
    return !node->enumeration || is_in_enum(run, node, value) ||
           tenon_explain_enum(run, node->enumeration, value);
}

/* `side` is -1 for a lower bound and 1 for an upper one. */
static bool check_bound(tenon_eval *run, const tenon_json *value, const tenon_json *bound, int side,
                        bool exclusive)
{
    static const char *const words[2][2] = {{"at least", "greater than"}, {"at most", "less than"}};
    if (!bound)
        return true;
    if (!tenon_eval_spend(run, 1 + ((size_t)value->len + bound->len) / 16))
        return false;
    int order = tenon_number_compare(tenon_json_text(value), tenon_json_text(bound));
    if (order == 0 ? !exclusive : (order > 0) != (side > 0))
        return true;
    return TENON_EXPLAIN(run, side > 0 ? "number_too_large" : "number_too_small",
                         "must be %s %s, not %s", words[side > 0][exclusive],
                         tenon_explain_value(run, bound), tenon_explain_value(run, value));
}

static bool check_multiple(tenon_eval *run, const tenon_json *value, const tenon_json *divisor)
{
    bool is_multiple = false;
    size_t digits = (size_t)value->len + divisor->len;
    if (!tenon_eval_spend(run, 4 + digits + digits * digits / 1024))
        return false;
    tenon_status status =
        tenon_number_is_multiple(&is_multiple, tenon_json_text(value), tenon_json_text(divisor));
    if (status != TENON_OK)
        return tenon_eval_halt(run,
                               status == TENON_ERR_NOMEM ? TENON_HALT_MEMORY : TENON_HALT_DIGITS);
    return is_multiple ||
           TENON_EXPLAIN(run, "not_multiple_of", "must be a multiple of %s, not %s",
                         tenon_explain_value(run, divisor), tenon_explain_value(run, value));
}

bool tenon_check_number(tenon_eval *run, const tenon_schema_node *node, const tenon_json *value)
{
    if (tenon_passes_fast_path(node, value))
        return true;
    if (!tenon_eval_spend(run, value->len / 16))
        return false;
    if (!(node->types & TENON_TYPE_FRACTION) && !tenon_number_is_integer(tenon_json_text(value)))
        return tenon_explain_type(run, node->types, value);
    bool valid = check_bound(run, value, node->minimum, -1, false) &&
                 check_bound(run, value, node->exclusive_minimum, -1, true) &&
                 check_bound(run, value, node->maximum, 1, false) &&
                 check_bound(run, value, node->exclusive_maximum, 1, true);
    if (node->multiple_of && (valid || run->errors))
        valid &= check_multiple(run, value, node->multiple_of);
    return valid;
}

static bool check_length(tenon_eval *run, tenon_schema_range range, const tenon_json *value)
{
    if (value->len <= range.max && ((size_t)value->len + 3) / 4 >= range.min)
        return true;
    if (!tenon_eval_spend(run, value->len / 64))
        return false;
    size_t length = value->len;
    if (!(value->flags & TENON_JSON_ASCII))
        for (size_t i = 0; i < value->len; i++)
            length -= ((unsigned char)value->text[i] & 0xC0) == 0x80;
    if (length > range.max)
        return TENON_EXPLAIN(run, "string_too_long",
                             "must have at most %zu character%s, but has %zu", range.max,
                             tenon_plural(range.max), length);
    return length >= range.min ||
           TENON_EXPLAIN(run, "string_too_short", "must have at least %zu character%s, but has %zu",
                         range.min, tenon_plural(range.min), length);
}

static bool check_format(tenon_eval *run, const tenon_schema_format *format,
                         const tenon_json *value)
{
    if (!tenon_eval_spend(run, (1 + value->len / 2) *
                                   (format->check ? (size_t)1 : TENON_REGEX_FORMAT_COST)))
        return false;
    bool out_of_memory = false;
    bool valid = tenon_format_accepts(format, tenon_json_text(value), &out_of_memory);
    if (out_of_memory)
        return tenon_eval_halt(run, TENON_HALT_MEMORY);
    return valid || TENON_EXPLAIN(run, "invalid_format", "must be %s, not %s", format->words,
                                  tenon_explain_value(run, value));
}

bool tenon_check_string(tenon_eval *run, const tenon_schema_node *node, const tenon_json *value)
{
    bool valid = check_length(run, node->length, value);
    if (node->plan.format && (valid || run->errors))
        valid &= check_format(run, node->plan.format, value);
    if (node->pattern && (valid || run->errors) &&
        !tenon_eval_matches(run, node->plan.pattern, value))
        return TENON_EXPLAIN(run, "pattern_mismatch", "must match the pattern %s, but is %s",
                             tenon_explain_keyword(run, node->pattern),
                             tenon_explain_value(run, value));
    return valid;
}
