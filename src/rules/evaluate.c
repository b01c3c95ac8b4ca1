#include "rules/evaluate.h"

#include "json/keys.h"

void *tenon_evaluation_alloc(tenon_rule_evaluation *e, size_t size)
{
    if (!tenon_evaluation_spend(e, size / 8))
        return NULL;
    void *memory = tenon_arena_alloc(&e->scratch, size + 1);
    if (!memory)
        tenon_evaluation_halt(e, TENON_RULE_HALT_NOMEM);
    return memory;
}

bool tenon_evaluation_mistyped(tenon_rule_evaluation *e, const tenon_term *term,
                               const tenon_json *value, const char *wanted)
{
    static const char *const problems[] = {
        [TENON_JSON_NULL] = "is null",       [TENON_JSON_BOOLEAN] = "is a boolean",
        [TENON_JSON_NUMBER] = "is a number", [TENON_JSON_STRING] = "is a string",
        [TENON_JSON_ARRAY] = "is a list",    [TENON_JSON_OBJECT] = "is an object",
    };
    e->fault = (tenon_rule_fault){term, problems[value->type], wanted};
    return false;
}

static bool evaluate_condition(bool *out, tenon_rule_evaluation *e, const tenon_term *term)
{
    tenon_json value;
    *out = false;
    if (!tenon_evaluate(&value, e, term))
        return false;
    *out = value.len != 0;
    return value.type == TENON_JSON_BOOLEAN ||
           tenon_evaluation_mistyped(e, term, &value, "true or false");
}

/* &&, ||, all and exists, over the operands or over `range`. As in CEL, one condition that decides
 * the answer outweighs any that cannot be evaluated, in whatever order they come. */
static bool evaluate_logic(tenon_json *out, tenon_rule_evaluation *e, const tenon_term *term,
                           const tenon_json *range)
{
    bool decisive = term->op == TENON_OP_OR || term->op == TENON_OP_EXISTS;
    tenon_rule_fault first_fault = {0};
    for (size_t i = 0; i < (range ? range->len : term->operands.count); i++) {
        if (range)
            e->variables[term->slot] = tenon_range_at(range, i);
        bool holds;
        if (evaluate_condition(&holds, e, term->operands.items[range ? 1 : i])) {
            *out = tenon_json_boolean(decisive);
            if (holds == decisive)
                return true;
        } else if (e->halt) {
            return false;
        } else if (!first_fault.term) {
            first_fault = e->fault;
        }
    }
    e->fault = first_fault;
    *out = tenon_json_boolean(!decisive);
    return !first_fault.term;
}

/* filter, map and exists_one. */
static bool evaluate_each(tenon_json *out, tenon_rule_evaluation *e, const tenon_term *term,
                          const tenon_json *range)
{
    const tenon_term *body = term->operands.items[1];
    tenon_json list = tenon_json_array();
    for (size_t i = 0; i < range->len; i++) {
        tenon_json item = e->variables[term->slot] = tenon_range_at(range, i);
        bool keep = true;
        if (term->op == TENON_OP_MAP ? !tenon_evaluate(&item, e, body)
                                     : !evaluate_condition(&keep, e, body))
            return false;
        if (keep && !list.items)
            list.items = tenon_evaluation_alloc(e, (range->len - i) * sizeof *list.items);
        if (keep && !list.items)
            return false;
        if (keep)
            list.items[list.len++] = item;
    }
    *out = term->op == TENON_OP_EXISTS_ONE ? tenon_json_boolean(list.len == 1) : list;
    return true;
}

static bool evaluate_comprehension(tenon_json *out, tenon_rule_evaluation *e,
                                   const tenon_term *term)
{
    tenon_json range;
    if (!tenon_evaluate(&range, e, term->operands.items[0]))
        return false;
    if (range.type != TENON_JSON_ARRAY && range.type != TENON_JSON_OBJECT)
        return tenon_evaluation_mistyped(e, term->operands.items[0], &range, "a list");
    bool logical = term->op == TENON_OP_ALL || term->op == TENON_OP_EXISTS;
    return logical ? evaluate_logic(out, e, term, &range) : evaluate_each(out, e, term, &range);
}

static bool evaluate_list(tenon_json *out, tenon_rule_evaluation *e, const tenon_term *term)
{
    *out = tenon_json_array();
    out->items = tenon_evaluation_alloc(e, term->operands.count * sizeof *out->items);
    for (; out->items && out->len < term->operands.count; out->len++) {
        if (!tenon_evaluate(&out->items[out->len], e, term->operands.items[out->len]))
            return false;
    }
    return out->items != NULL;
}

static bool evaluate_object(tenon_json *out, tenon_rule_evaluation *e, const tenon_term *term)
{
    if (!evaluate_list(out, e, term))
        return false;
    for (size_t i = 0; i < out->len; i += 2) {
        if (out->items[i].type != TENON_JSON_STRING)
            return tenon_evaluation_mistyped(e, term->operands.items[i], &out->items[i],
                                             "a string");
        if (!tenon_evaluation_spend(e, out->items[i].len / 8))
            return false;
    }
    out->type = TENON_JSON_OBJECT;
    out->len /= 2;
    return !tenon_json_repeated_key(out, &e->scratch) ||
           tenon_evaluation_fault(e, term, "repeats a key");
}

static bool evaluate_operator(tenon_json *out, tenon_rule_evaluation *e, const tenon_term *term)
{
    /* has(context.x) is how a rule asks whether a context was given at all. */
    if (term->op == TENON_OP_HAS && term->operands.items[0]->op == TENON_OP_CONTEXT &&
        !e->context) {
        *out = tenon_json_boolean(false);
        return true;
    }
    tenon_json values[2];
    for (size_t i = 0; i < term->operands.count; i++) {
        if (!tenon_evaluate(&values[i], e, term->operands.items[i]))
            return false;
    }
    return tenon_operate(out, e, term, values);
}

static bool evaluate_term(tenon_json *out, tenon_rule_evaluation *e, const tenon_term *term)
{
    *out = term->literal;
    if (!tenon_evaluation_spend(e, 1))
        return false;
    bool holds;
    switch (term->op) {
    case TENON_OP_LITERAL:
        return true;
    case TENON_OP_OUTPUT:
        *out = *e->output;
        return true;
    case TENON_OP_CONTEXT:
        if (!e->context)
            return tenon_evaluation_fault(e, term, "was not given");
        *out = *e->context;
        return true;
    case TENON_OP_INPUT:
        *out = (tenon_json){
            .type = TENON_JSON_STRING, .len = (uint32_t)e->input.len, .text = e->input.ptr};
        return e->input.ptr || tenon_evaluation_fault(e, term, "was not given");
    case TENON_OP_VARIABLE:
        *out = e->variables[term->slot];
        return true;
    case TENON_OP_LIST:
        return evaluate_list(out, e, term);
    case TENON_OP_OBJECT:
        return evaluate_object(out, e, term);
    case TENON_OP_AND:
    case TENON_OP_OR:
        return evaluate_logic(out, e, term, NULL);
    case TENON_OP_NOT:
        if (!evaluate_condition(&holds, e, term->operands.items[0]))
            return false;
        *out = tenon_json_boolean(!holds);
        return true;
    case TENON_OP_CHOICE:
        return evaluate_condition(&holds, e, term->operands.items[0]) &&
               tenon_evaluate(out, e, term->operands.items[holds ? 1 : 2]);
    default:
        return tenon_op_is_comprehension(term->op) ? evaluate_comprehension(out, e, term)
                                                   : evaluate_operator(out, e, term);
    }
}

bool tenon_evaluate(tenon_json *out, tenon_rule_evaluation *e, const tenon_term *term)
{
    if (!evaluate_term(out, e, term))
        return false;
    if (out->type == TENON_JSON_ARRAY ? term->numeric_items : term->numeric)
        out->flags |= TENON_RULE_NUMERIC;
    return true;
}
