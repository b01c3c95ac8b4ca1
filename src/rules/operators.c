/* What operators and functions make of values. Each pays for the work that it does. */
#include <ctype.h>

#include "rules/arithmetic.h"
#include "rules/evaluate.h"
#include "schema/pattern.h"
#include "json/number.h"

enum {
    DIGITS_PER_STEP = 8,
    BYTES_PER_STEP = 32,
    PATTERN_STEPS = 5000, /* to compile one, and as many again for each hundred bytes */
};

/* A term with the values of its operands. */
typedef struct call {
    tenon_rule_evaluation *e;
    const tenon_term *term;
    const tenon_json *values;
} call;

static bool mistyped(const call *c, size_t operand, const char *wanted)
{
    return tenon_evaluation_mistyped(c->e, c->term->operands.items[operand], &c->values[operand],
                                     wanted);
}

static bool need(const call *c, size_t operand, tenon_json_type type)
{
    static const char *const names[] = {
        [TENON_JSON_BOOLEAN] = "true or false", [TENON_JSON_NUMBER] = "a number",
        [TENON_JSON_STRING] = "a string",       [TENON_JSON_ARRAY] = "a list",
        [TENON_JSON_OBJECT] = "an object",
    };
    return c->values[operand].type == type || mistyped(c, operand, names[type]);
}

static bool need_both(const call *c, tenon_json_type type)
{
    return need(c, 0, type) && need(c, 1, type);
}

/* Pay for reading all of a value. Lists can share their items, so it may be far larger than the
 * steps that built it. */
static bool pay_to_read(tenon_rule_evaluation *e, const tenon_json *value)
{
    size_t per_step = value->type == TENON_JSON_NUMBER ? DIGITS_PER_STEP : BYTES_PER_STEP;
    bool paid = tenon_evaluation_spend(e, 1 + tenon_json_text(value).len / per_step);
    for (size_t i = 0; paid && value->type == TENON_JSON_ARRAY && i < value->len; i++)
        paid = pay_to_read(e, &value->items[i]);
    for (size_t i = 0; paid && value->type == TENON_JSON_OBJECT && i < value->len; i++)
        paid = pay_to_read(e, &value->members[i].key) && pay_to_read(e, &value->members[i].value);
    return paid;
}

static bool is_numeric(const tenon_json *value)
{
    return (value->flags & TENON_RULE_NUMERIC) != 0;
}

/* Replace `value` with the number that it spells, if it is a numeral. */
static bool read_numeral(tenon_json *value, tenon_rule_evaluation *e)
{
    if (value->type != TENON_JSON_STRING)
        return true;
    if (!tenon_evaluation_spend(e, value->len / DIGITS_PER_STEP))
        return false;
    if (!tenon_is_numeral(value))
        return true;
    char *text = tenon_evaluation_alloc(e, (size_t)value->len + 2);
    if (text)
        *value = tenon_numeral_value(text, value);
    return text != NULL;
}

static bool read_if_numeric(tenon_json *value, tenon_rule_evaluation *e)
{
    return !is_numeric(value) || read_numeral(value, e);
}

/* Read the operands of an ordering or of arithmetic. Beside a numeric field, a numeral from
 * anywhere is a number too. `+` still joins a numeral to text that is not from such a field. */
static bool read_operands(tenon_json *values, tenon_rule_evaluation *e, const tenon_term *term)
{
    if (term->op == TENON_OP_NEGATE)
        return read_if_numeric(values, e);
    if (!is_numeric(&values[0]) && !is_numeric(&values[1]))
        return true;
    tenon_json read[2] = {values[0], values[1]};
    if (!read_numeral(&read[0], e) || !read_numeral(&read[1], e))
        return false;
    for (size_t i = 0; term->op == TENON_OP_ADD && i < 2; i++)
        if (read[i].type == TENON_JSON_STRING && !is_numeric(&read[i]))
            return true;
    memcpy(values, read, sizeof read);
    return true;
}

static bool equal(bool *out, tenon_rule_evaluation *e, tenon_json left, tenon_json right);

static bool equal_lists(bool *out, tenon_rule_evaluation *e, const tenon_json *a,
                        const tenon_json *b)
{
    *out = a->len == b->len;
    for (size_t i = 0; *out && i < a->len; i++)
        if (!equal(out, e, tenon_rule_item(a, i), tenon_rule_item(b, i)))
            return false;
    return tenon_evaluation_spend(e, 1);
}

static bool equal(bool *out, tenon_rule_evaluation *e, tenon_json left, tenon_json right)
{
    const tenon_json *a = &left;
    const tenon_json *b = &right;
    *out = false;
    if (a->type == TENON_JSON_ARRAY && b->type == TENON_JSON_ARRAY)
        return equal_lists(out, e, a, b);
    /* Against other text a numeral stays text, so that code == "007" means what it says. */
    bool as_numbers = (a->type == TENON_JSON_NUMBER || is_numeric(a)) &&
                      (b->type == TENON_JSON_NUMBER || is_numeric(b));
    if (as_numbers && (!read_numeral(&left, e) || !read_numeral(&right, e)))
        return false;
    if (a->type != b->type || (a->type != TENON_JSON_NUMBER && a->len != b->len))
        return tenon_evaluation_spend(e, 1);
    if (!pay_to_read(e, a) || !pay_to_read(e, b))
        return false;
    *out = tenon_json_equal(a, b, &e->scratch);
    return true;
}

/* Two such texts, like two dates in one format, are in the same order as their numbers. */
static bool differ_only_in_digits(const tenon_json *a, const tenon_json *b)
{
    bool alike = a->len == b->len;
    for (size_t i = 0; alike && i < a->len; i++)
        alike = a->text[i] == b->text[i] ||
                (isdigit((unsigned char)a->text[i]) && isdigit((unsigned char)b->text[i]));
    return alike;
}

static bool compare(bool *out, const call *c)
{
    const tenon_json *a = &c->values[0];
    const tenon_json *b = &c->values[1];
    if (a->type != TENON_JSON_NUMBER && a->type != TENON_JSON_STRING)
        return mistyped(c, 0, b->type == TENON_JSON_STRING ? "a string" : "a number");
    /* When the types differ, the message blames the operand that is not a constant. */
    bool left_is_meant = !c->term->operands.items[1]->constant ||
                         (b->type != TENON_JSON_NUMBER && b->type != TENON_JSON_STRING);
    if (!need_both(c, left_is_meant ? a->type : b->type) || !pay_to_read(c->e, a) ||
        !pay_to_read(c->e, b))
        return false;
    int order;
    if (a->type == TENON_JSON_NUMBER) {
        order = tenon_number_compare(tenon_json_text(a), tenon_json_text(b));
    } else if (is_numeric(a) && is_numeric(b) && !differ_only_in_digits(a, b)) {
        return mistyped(c, 0, "a number"); /* as text, "$1000" would come before "$20" */
    } else {
        order = memcmp(a->text, b->text, a->len < b->len ? a->len : b->len);
        order = order != 0 ? order : (a->len > b->len) - (a->len < b->len);
    }
    tenon_op op = c->term->op;
    if (order == 0)
        *out = op == TENON_OP_AT_MOST || op == TENON_OP_AT_LEAST;
    else
        *out = (order < 0) == (op == TENON_OP_LESS || op == TENON_OP_AT_MOST);
    return true;
}

static bool find_member(const tenon_json **out, tenon_rule_evaluation *e, const tenon_json *object,
                        const tenon_json *key)
{
    *out = NULL;
    if (!tenon_evaluation_spend(e, object->len * (1 + (size_t)key->len / BYTES_PER_STEP) / 4))
        return false;
    *out = tenon_json_find(object, tenon_json_text(key));
    return true;
}

/* The child that a field or an index names, or NULL. */
static bool find_child(const tenon_json **out, const call *c)
{
    const tenon_json *parent = &c->values[0];
    const tenon_json *key = &c->values[1];
    *out = NULL;
    if (key->type == TENON_JSON_STRING)
        return need(c, 0, TENON_JSON_OBJECT) && find_member(out, c->e, parent, key);
    if (parent->type == TENON_JSON_OBJECT)
        return mistyped(c, 1, "a string");
    if (!need(c, 0, TENON_JSON_ARRAY) || !need(c, 1, TENON_JSON_NUMBER) || !pay_to_read(c->e, key))
        return false;
    int64_t index = 0;
    if (tenon_json_to_int64(&index, key) && index >= 0 && index < parent->len)
        *out = &parent->items[index];
    return true;
}

static bool is_member(bool *out, const call *c)
{
    const tenon_json *collection = &c->values[1];
    const tenon_json *found = NULL;
    *out = false;
    if (collection->type == TENON_JSON_OBJECT) {
        if (!need(c, 0, TENON_JSON_STRING) || !find_member(&found, c->e, collection, c->values))
            return false;
        *out = found != NULL;
        return true;
    }
    if (!need(c, 1, TENON_JSON_ARRAY))
        return false;
    for (size_t i = 0; i < collection->len && !*out; i++) {
        if (!equal(out, c->e, c->values[0], tenon_rule_item(collection, i)))
            return false;
    }
    return true;
}

static bool halt_for(tenon_rule_evaluation *e, tenon_status status, tenon_rule_halt limit)
{
    return status == TENON_OK ||
           tenon_evaluation_halt(e, status == TENON_ERR_NOMEM ? TENON_RULE_HALT_NOMEM : limit);
}

static bool matches(bool *out, const call *c)
{
    tenon_rule_evaluation *e = c->e;
    const tenon_pattern *pattern = c->term->pattern;
    tenon_arena compiled = TENON_ARENA_INIT;
    tenon_status status = TENON_OK;
    if (!pattern) {
        if (!tenon_evaluation_spend(e, PATTERN_STEPS * (1 + (size_t)c->values[1].len / 100)))
            return false;
        status =
            tenon_pattern_compile(&pattern, &compiled, tenon_json_text(&c->values[1]), false, NULL);
    }
    if (status == TENON_OK)
        status = tenon_pattern_match(out, &e->steps, pattern, tenon_json_text(c->values));
    tenon_arena_release(&compiled);
    if (status == TENON_ERR_CONTRACT)
        return tenon_evaluation_fault(e, c->term->operands.items[1], "is not a valid pattern");
    return halt_for(e, status, TENON_RULE_HALT_STEPS);
}

static bool test_strings(bool *out, const call *c)
{
    if (!need_both(c, TENON_JSON_STRING))
        return false;
    if (c->term->op == TENON_OP_MATCHES)
        return matches(out, c);
    tenon_str text = tenon_json_text(&c->values[0]);
    tenon_str part = tenon_json_text(&c->values[1]);
    bool anywhere = c->term->op == TENON_OP_CONTAINS;
    if (!tenon_evaluation_spend(c->e, anywhere ? text.len / 8 : part.len / BYTES_PER_STEP))
        return false;
    if (part.len > text.len)
        *out = false;
    else if (anywhere)
        *out = tenon_str_find(text, part) != NULL;
    else if (c->term->op == TENON_OP_STARTS_WITH)
        *out = tenon_str_equal((tenon_str){text.ptr, part.len}, part);
    else
        *out = tenon_str_equal(tenon_str_skip(text, text.len - part.len), part);
    return true;
}

static bool test(bool *out, const call *c)
{
    switch (c->term->op) {
    case TENON_OP_EQUAL:
    case TENON_OP_UNEQUAL:
        if (!equal(out, c->e, c->values[0], c->values[1]))
            return false;
        *out = *out == (c->term->op == TENON_OP_EQUAL);
        return true;
    case TENON_OP_LESS:
    case TENON_OP_AT_MOST:
    case TENON_OP_GREATER:
    case TENON_OP_AT_LEAST:
        return compare(out, c);
    case TENON_OP_IN:
        return is_member(out, c);
    default:
        return test_strings(out, c);
    }
}

static bool calculate(tenon_json *out, tenon_rule_evaluation *e, tenon_op op, const tenon_json *a,
                      const tenon_json *b)
{
    if (!pay_to_read(e, a) || !pay_to_read(e, b))
        return false;
    tenon_decimal left = tenon_decimal_parse(tenon_json_text(a));
    tenon_decimal right = tenon_decimal_parse(tenon_json_text(b));
    if (op == TENON_OP_SUBTRACT)
        right.negative = !right.negative;
    size_t cost = 0;
    tenon_status status = op == TENON_OP_MULTIPLY
                              ? tenon_decimal_multiply(out, &cost, &e->scratch, &left, &right)
                              : tenon_decimal_add(out, &cost, &e->scratch, &left, &right);
    return halt_for(e, status, TENON_RULE_HALT_DIGITS) && tenon_evaluation_spend(e, cost);
}

static const tenon_json zero = {.type = TENON_JSON_NUMBER, .len = 1, .text = "0"};

static bool sum(tenon_json *out, const call *c)
{
    *out = zero;
    if (!need(c, 0, TENON_JSON_ARRAY))
        return false;
    for (size_t i = 0; i < c->values->len; i++) {
        tenon_json item = tenon_rule_item(c->values, i);
        if (!read_if_numeric(&item, c->e))
            return false;
        if (item.type != TENON_JSON_NUMBER)
            return tenon_evaluation_fault(c->e, c->term->operands.items[0],
                                          "has an item that is not a number");
        if (!calculate(out, c->e, TENON_OP_ADD, out, &item))
            return false;
    }
    return true;
}

static bool concatenate(tenon_json *out, const call *c)
{
    const tenon_json *a = &c->values[0];
    const tenon_json *b = &c->values[1];
    size_t size = a->type == TENON_JSON_ARRAY ? sizeof(tenon_json) : 1;
    size_t len = (size_t)a->len + b->len;
    if (!need(c, 1, a->type))
        return false;
    if (len > INT32_MAX)
        return tenon_evaluation_halt(c->e, TENON_RULE_HALT_STEPS);
    char *joined = tenon_evaluation_alloc(c->e, len * size + 1);
    if (!joined)
        return false;
    if (a->len > 0)
        memcpy(joined, a->text, a->len * size);
    if (b->len > 0)
        memcpy(joined + a->len * size, b->text, b->len * size);
    joined[len * size] = '\0';
    *out = (tenon_json){.type = a->type, .len = (uint32_t)len, .text = joined};
    for (size_t i = 0; out->type == TENON_JSON_ARRAY && i < len; i++)
        out->items[i] = i < a->len ? tenon_rule_item(a, i) : tenon_rule_item(b, i - a->len);
    return true;
}

static bool size_of(tenon_json *out, const call *c)
{
    const tenon_json *value = c->values;
    size_t size = value->len;
    if (value->type < TENON_JSON_STRING)
        return mistyped(c, 0, "a string, a list or an object");
    bool counted = value->type == TENON_JSON_STRING && !(value->flags & TENON_JSON_ASCII);
    if (!tenon_evaluation_spend(c->e, 4 + (counted ? size / BYTES_PER_STEP : 0)))
        return false;
    for (size_t i = 0; counted && i < value->len; i++)
        size -= ((unsigned char)value->text[i] & 0xC0) == 0x80;
    *out = tenon_json_integer(&c->e->scratch, (int64_t)size);
    return true;
}

static bool takes_numbers(tenon_op op)
{
    return (op >= TENON_OP_NEGATE && op <= TENON_OP_MULTIPLY) ||
           (op >= TENON_OP_LESS && op <= TENON_OP_AT_LEAST);
}

bool tenon_operate(tenon_json *out, tenon_rule_evaluation *e, const tenon_term *term,
                   tenon_json *values)
{
    if (takes_numbers(term->op) && !read_operands(values, e, term))
        return false;
    const call *c = &(call){e, term, values};
    const tenon_json *child = NULL;
    bool holds = false;
    if (tenon_op_is_test(term->op)) {
        bool done = test(&holds, c);
        *out = tenon_json_boolean(holds);
        return done;
    }
    switch (term->op) {
    case TENON_OP_INDEX:
    case TENON_OP_HAS:
        if (!find_child(&child, c))
            return false;
        if (!child && term->op == TENON_OP_INDEX)
            child = term->fallback;
        if (!child && term->op == TENON_OP_INDEX)
            return tenon_evaluation_fault(e, term, "is absent");
        if (term->op == TENON_OP_HAS)
            *out = tenon_json_boolean(child != NULL);
        else if (values->type == TENON_JSON_ARRAY)
            *out = tenon_rule_item(values, (size_t)(child - values->items));
        else
            *out = *child;
        return true;
    case TENON_OP_SIZE:
        return size_of(out, c);
    case TENON_OP_SUM:
        return sum(out, c);
    case TENON_OP_LOWER_ASCII:
    case TENON_OP_TRIM:
        return need(c, 0, TENON_JSON_STRING) && tenon_change_text(out, e, term->op, values);
    case TENON_OP_NEGATE:
        return need(c, 0, TENON_JSON_NUMBER) && calculate(out, e, TENON_OP_SUBTRACT, &zero, values);
    default:
        if (term->op == TENON_OP_ADD &&
            (values->type == TENON_JSON_STRING || values->type == TENON_JSON_ARRAY))
            return concatenate(out, c);
        return need_both(c, TENON_JSON_NUMBER) &&
               calculate(out, e, term->op, &values[0], &values[1]);
    }
}
