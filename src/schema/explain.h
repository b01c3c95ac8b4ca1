/* Writes validation errors for a person, or for a model's repair. The functions that return a bool
 * always return false, so that a check can return their result. They do nothing else unless errors
 * are being collected. */
#ifndef TENON_SCHEMA_EXPLAIN_H
#define TENON_SCHEMA_EXPLAIN_H

#include "schema/eval.h"

/* The arguments are evaluated only when they will be used. */
#define TENON_EXPLAIN(run, code, ...)                                                              \
    ((run)->errors ? tenon_explain((run), (code), __VA_ARGS__) : false)

bool tenon_explain(tenon_eval *run, const char *code, const char *format, ...) TENON_PRINTF(3, 4);

/** A short excerpt of a value, or a longer one of part of the schema. */
const char *tenon_explain_value(tenon_eval *run, const tenon_json *value);
const char *tenon_explain_keyword(tenon_eval *run, const tenon_json *keyword);

/** `types` is what would have been allowed. */
bool tenon_explain_type(tenon_eval *run, unsigned types, const tenon_json *value);

/** `allowed` is an array. */
bool tenon_explain_enum(tenon_eval *run, const tenon_json *allowed, const tenon_json *value);

/** Report the current item or member, to which `owner` applies the schema `false`. */
bool tenon_explain_unexpected(tenon_eval *run, const tenon_schema_node *owner);

/** Report that none of `branches`, the anyOf or oneOf of `node`, passed. It is in
 * explain_union.c. */
bool tenon_explain_union(tenon_eval *run, const tenon_schema_node *node,
                         const tenon_schema_list *branches, const tenon_json *value);

void tenon_explain_halt(tenon_notes *errors, const tenon_eval *run);

#endif
