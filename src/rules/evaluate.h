/* Evaluating terms: evaluate.c walks them, operators.c works on their values, and explain.c says
 * why a rule came out false. */
#ifndef TENON_RULES_EVALUATE_H
#define TENON_RULES_EVALUATE_H

#include "rules/numeral.h"
#include "rules/term.h"

/** Why a term has no value. It becomes a message only if no && or || overlooks it. */
typedef struct tenon_rule_fault {
    const tenon_term *term;
    const char *problem; /* follows the term's text */
    const char *wanted;  /* when the problem is its type */
} tenon_rule_fault;

/** What ends the whole evaluation. */
typedef enum tenon_rule_halt {
    TENON_RULE_HALT_NONE,
    TENON_RULE_HALT_STEPS,
    TENON_RULE_HALT_DIGITS,
    TENON_RULE_HALT_NOMEM,
} tenon_rule_halt;

typedef struct tenon_rule_evaluation {
    tenon_arena scratch;
    size_t steps;
    const tenon_json *output;
    const tenon_json *context;
    tenon_str input;
    tenon_json *variables; /* TENON_TERM_DEPTH of them */
    tenon_rule_fault fault;
    tenon_rule_halt halt;
} tenon_rule_evaluation;

/* Each function that gives false has set `halt` or `fault`. */

bool tenon_evaluate(tenon_json *out, tenon_rule_evaluation *e, const tenon_term *term);

/** Apply an operator or function to the `values` of its one or two operands, which it may change.
 */
bool tenon_operate(tenon_json *out, tenon_rule_evaluation *e, const tenon_term *term,
                   tenon_json *values);

/** Apply lowerAscii or trim to a string. */
bool tenon_change_text(tenon_json *out, tenon_rule_evaluation *e, tenon_op op,
                       const tenon_json *string);

/** Memory, like time, is paid for in steps. NULL halts. */
void *tenon_evaluation_alloc(tenon_rule_evaluation *e, size_t size);

bool tenon_evaluation_mistyped(tenon_rule_evaluation *e, const tenon_term *term,
                               const tenon_json *value, const char *wanted);

static inline bool tenon_evaluation_fault(tenon_rule_evaluation *e, const tenon_term *term,
                                          const char *problem)
{
    e->fault = (tenon_rule_fault){term, problem, NULL};
    return false;
}

static inline bool tenon_evaluation_halt(tenon_rule_evaluation *e, tenon_rule_halt halt)
{
    e->halt = halt;
    return false;
}

static inline bool tenon_evaluation_spend(tenon_rule_evaluation *e, size_t steps)
{
    bool enough = steps <= e->steps;
    e->steps = enough ? e->steps - steps : 0;
    return enough || tenon_evaluation_halt(e, TENON_RULE_HALT_STEPS);
}

/** What a comprehension sees of `range`: the items of a list, or the keys of an object. */
static inline tenon_json tenon_range_at(const tenon_json *range, size_t index)
{
    return range->type == TENON_JSON_ARRAY ? tenon_rule_item(range, index)
                                           : range->members[index].key;
}

/** Append the values that made `term` false to `facts`, and to `path` the JSON Pointer of the one
 * item at fault, if there is one. Neither shows anything of `context`. */
void tenon_term_explain(tenon_buf *facts, tenon_buf *path, tenon_rule_evaluation *e,
                        const tenon_term *term);

#endif
