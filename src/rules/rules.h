/* Semantic rules: loop-free expressions over an output that has passed its schema. */
#ifndef TENON_RULES_RULES_H
#define TENON_RULES_RULES_H

#include "schema/schema.h"

/** Immutable, so threads may share it. */
typedef struct tenon_expression tenon_expression;

/** Parse the string node `text` of `source` into `arena`, and check the fields that it reads from
 * `output` against `schema`, unless that is NULL. Fails with TENON_ERR_CONTRACT and a position. */
tenon_status tenon_expression_compile(const tenon_expression **out, tenon_arena *arena,
                                      const tenon_json *text, const tenon_source *source,
                                      const tenon_schema *schema, tenon_error *err);

typedef struct tenon_rule {
    const char *name;
    const char *message;
    const tenon_json *text; /* the check as written */
    const tenon_expression *check;
    bool repairable; /* false for `on_fail: stop` */
    bool next_model;
    bool advisory;
} tenon_rule;

/** Evaluate one rule, drawing on `*steps`; `context` and the pointer of `input` may be NULL. A rule
 * that is false or cannot be evaluated adds one semantic_rule_failed to `errors`, whose message
 * names the rule and shows nothing of `context`. One that is given up adds one limit_exceeded.
 * `errors` and the rule's message may be NULL. If memory runs out the verdict is
 * TENON_VERDICT_LIMIT and `arena` has failed. */
tenon_verdict tenon_rule_check(tenon_notes *errors, size_t *steps, tenon_arena *arena,
                               const tenon_rule *rule, const tenon_json *output,
                               const tenon_json *context, tenon_str input);

/** Whether the expression reads `context`. */
bool tenon_expression_uses_context(const tenon_expression *expression);

/** Whether it reads `input`. */
bool tenon_expression_uses_input(const tenon_expression *expression);

/** Whether it reads this entry of some node's `properties`. */
bool tenon_expression_reads(const tenon_expression *expression, const tenon_schema_entry *property);

#endif
