/* A parsed expression. */
#ifndef TENON_RULES_TERM_H
#define TENON_RULES_TERM_H

#include "rules/rules.h"

enum {
    TENON_TERM_DEPTH = 100 /* every walk over terms recurses */
};

typedef enum tenon_op {
    TENON_OP_LITERAL,
    TENON_OP_OUTPUT,
    TENON_OP_CONTEXT,
    TENON_OP_INPUT,
    TENON_OP_VARIABLE,
    TENON_OP_LIST,
    TENON_OP_OBJECT, /* keys and values in turn */
    TENON_OP_INDEX,  /* a.b is a["b"] */
    TENON_OP_HAS,    /* has the operands of the index that it tests */
    TENON_OP_NOT,
    TENON_OP_AND, /* these two have any number of operands */
    TENON_OP_OR,
    TENON_OP_CHOICE,
    TENON_OP_NEGATE,
    TENON_OP_ADD,
    TENON_OP_SUBTRACT,
    TENON_OP_MULTIPLY,
    TENON_OP_SIZE,
    TENON_OP_SUM,
    TENON_OP_LOWER_ASCII,
    TENON_OP_TRIM,
    /* Tests of two values. */
    TENON_OP_EQUAL,
    TENON_OP_UNEQUAL,
    TENON_OP_LESS,
    TENON_OP_AT_MOST,
    TENON_OP_GREATER,
    TENON_OP_AT_LEAST,
    TENON_OP_IN,
    TENON_OP_CONTAINS,
    TENON_OP_STARTS_WITH,
    TENON_OP_ENDS_WITH,
    TENON_OP_MATCHES,
    /* Comprehensions: a range, and a body that sees each of its items in `slot`. */
    TENON_OP_ALL,
    TENON_OP_EXISTS,
    TENON_OP_EXISTS_ONE,
    TENON_OP_FILTER,
    TENON_OP_MAP,
} tenon_op;

static inline bool tenon_op_is_test(tenon_op op)
{
    return op >= TENON_OP_EQUAL && op <= TENON_OP_MATCHES;
}

static inline bool tenon_op_is_comprehension(tenon_op op)
{
    return op >= TENON_OP_ALL;
}

typedef struct tenon_term {
    tenon_op op;
    tenon_str text; /* as written */
    struct {
        struct tenon_term **items;
        size_t count;
        size_t capacity;
    } operands;
    tenon_json literal;
    const tenon_pattern *pattern; /* of `matches`, when it is a literal */
    const tenon_json *fallback;   /* what an absent field reads as, from x-tenon-default; or NULL */
    size_t slot;
    size_t height;
    bool secret;        /* it depends on `context`, so no message may show its value */
    bool reads_input;   /* which messages do not repeat, as the model has it already */
    bool numeric;       /* the schema admits a number or a string here: see numeral.h */
    bool numeric_items; /* the same, for the items of a list here */
    bool constant;      /* it reads nothing, so its text says all there is to say */
} tenon_term;

typedef struct tenon_rule_fields {
    const tenon_schema_entry **items;
    size_t count;
    size_t capacity;
} tenon_rule_fields;

struct tenon_expression {
    tenon_term *root;
    tenon_rule_fields reads;
};

/* These two fail with err->offset counted from the start of the expression's text. */

tenon_status tenon_term_parse(tenon_term **out, tenon_arena *arena, tenon_str text,
                              tenon_error *err);

/** Refuse a field that `schema` does not have, and list those that it does in `reads`. Also sets
 * `fallback`, `numeric` and `numeric_items` on the terms. */
tenon_status tenon_term_check_fields(tenon_rule_fields *reads, tenon_arena *arena, tenon_term *root,
                                     const char *start, const tenon_schema *schema,
                                     tenon_error *err);

/** The term's text for a message: on one line, and cut if it is long. */
const char *tenon_term_quote(tenon_arena *arena, const tenon_term *term);

#endif
