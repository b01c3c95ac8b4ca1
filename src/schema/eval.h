/* The state of one evaluation, shared by the check_*.c files.
 *
 * The first pass only finds the verdict, and stops at the first error. A value that fails is then
 * checked again with `errors` set, and that pass collects a message for each error. Reaching a
 * limit sets `halt`. After that, the checks only unwind, and their results mean nothing. */
#ifndef TENON_SCHEMA_EVAL_H
#define TENON_SCHEMA_EVAL_H

#include "schema/plan.h"
#include "schema/schema.h"

typedef enum tenon_halt {
    TENON_HALT_NONE,
    TENON_HALT_STEPS,
    TENON_HALT_PATTERN,
    TENON_HALT_DIGITS,
    TENON_HALT_DEPTH,
    TENON_HALT_MEMORY,
} tenon_halt;

/** The path from the root value to the one being reported on. It lives on the stack. */
typedef struct tenon_eval_location {
    const struct tenon_eval_location *up;
    const tenon_json *container;
    size_t index;
} tenon_eval_location;

/** The resources entered so far, for dynamic references; it lives on the stack. */
typedef struct tenon_dynamic_scope {
    const struct tenon_dynamic_scope *outer;
    const struct tenon_resource *resource;
} tenon_dynamic_scope;

typedef struct tenon_eval {
    size_t steps;       /* left */
    size_t steps_given; /* in all, so that the difference is the work done */
    tenon_notes *errors;
    unsigned depth;
    tenon_halt halt;
    bool allowance_given;
    bool tie_reported; /* an enclosing union has already reported a tie between its branches */
    size_t errors_left;
    size_t
        repeats_left; /* how many more duplicate errors to skip; unions can repeat them forever */
    const tenon_schema *schema;
    const tenon_json *root;
    tenon_arena *arena;
    const tenon_eval_location *location;
    const tenon_dynamic_scope *scope;
    struct tenon_memo *memo;
} tenon_eval;

/** One bit for each item or member of a value, set once some keyword has evaluated it. A pointer to
 * these is NULL when no unevaluatedItems or unevaluatedProperties needs them. */
typedef uint64_t tenon_evaluated;

static inline void tenon_set_evaluated(tenon_evaluated *evaluated, size_t index)
{
    if (evaluated)
        evaluated[index / 64] |= (uint64_t)1 << (index % 64);
}

/* eval.c */

/** Stop the evaluation. It always gives false, so that a check can return its result. */
bool tenon_eval_halt(tenon_eval *run, tenon_halt reason);

/** Add the extra steps that the root value gets for its size. False if they were already added. */
bool tenon_eval_extend(tenon_eval *run);

/** The steps that it takes to read all of `value` once. */
size_t tenon_eval_weight(const tenon_json *value);

static inline bool tenon_eval_spend(tenon_eval *run, size_t steps)
{
    if (run->steps < steps && (!tenon_eval_extend(run) || run->steps < steps))
        return tenon_eval_halt(run, TENON_HALT_STEPS);
    run->steps -= steps;
    return true;
}

/** Release `scratch`, halting if it has failed. */
void tenon_eval_release(tenon_eval *run, tenon_arena *scratch);

bool tenon_eval_matches(tenon_eval *run, const tenon_pattern *pattern, const tenon_json *string);

/* check.c */

/** `node` must be its own plan.target. */
bool tenon_check_target(tenon_eval *run, const tenon_schema_node *node, const tenon_json *value,
                        tenon_evaluated *evaluated);

static inline bool tenon_check_node(tenon_eval *run, const tenon_schema_node *node,
                                    const tenon_json *value, tenon_evaluated *evaluated)
{
    return tenon_check_target(run, node->plan.target, value, evaluated);
}

/** Check without collecting errors, even during the pass that collects them. */
bool tenon_check_quietly(tenon_eval *run, const tenon_schema_node *node, const tenon_json *value,
                         tenon_evaluated *evaluated);

/** Check the keywords of `node` other than those, such as allOf, that apply a subschema to `value`
 * itself. */
bool tenon_check_own(tenon_eval *run, const tenon_schema_node *node, const tenon_json *value,
                     tenon_evaluated *evaluated);

/** Check the item or member of `container` at `index`. `owner` is the node that applies `node`. */
bool tenon_check_child(tenon_eval *run, const tenon_schema_node *owner,
                       const tenon_schema_node *node, const tenon_json *container, size_t index);

/* check_scalar.c, check_array.c, check_object.c and check_applicator.c */

bool tenon_check_values(tenon_eval *run, const tenon_schema_node *node, const tenon_json *value);
bool tenon_check_number(tenon_eval *run, const tenon_schema_node *node, const tenon_json *value);
bool tenon_check_string(tenon_eval *run, const tenon_schema_node *node, const tenon_json *value);
bool tenon_check_array(tenon_eval *run, const tenon_schema_node *node, const tenon_json *value,
                       tenon_evaluated *evaluated);
bool tenon_check_object(tenon_eval *run, const tenon_schema_node *node, const tenon_json *value,
                        tenon_evaluated *evaluated);
bool tenon_check_dependent_schemas(tenon_eval *run, const tenon_schema_node *node,
                                   const tenon_json *value, tenon_evaluated *evaluated);
bool tenon_check_applicators(tenon_eval *run, const tenon_schema_node *node,
                             const tenon_json *value, tenon_evaluated *evaluated);

/** Compare `len` bytes. Most names are short, so this avoids calling memcmp() for them. */
static inline bool tenon_same_bytes(const char *a, const char *b, size_t len)
{
    if (len > 16)
        return memcmp(a, b, len) == 0;
    if (len >= 8)
        return memcmp(a, b, 8) == 0 && memcmp(a + len - 8, b + len - 8, 8) == 0;
    if (len >= 4)
        return memcmp(a, b, 4) == 0 && memcmp(a + len - 4, b + len - 4, 4) == 0;
    return len == 0 || (a[0] == b[0] && a[len / 2] == b[len / 2] && a[len - 1] == b[len - 1]);
}

/** Whether two short strings are equal. Long ones give false, since comparing them costs steps. */
static inline bool tenon_same_short_string(const tenon_json *a, const tenon_json *b)
{
    return a->len == b->len && a->type == TENON_JSON_STRING && b->type == TENON_JSON_STRING &&
           a->len <= 256 && tenon_same_bytes(a->text, b->text, a->len);
}

static inline bool tenon_is_in_short_enum(const tenon_schema_node *node, const tenon_json *value)
{
    for (size_t i = 0; i < node->enumeration->len; i++)
        if (tenon_same_short_string(&node->enumeration->items[i], value))
            return true;
    return false;
}

/** True if the fast path of `node` proves that `value` is valid. False means that the full check is
 * needed. */
static inline bool tenon_fast_path_accepts(const tenon_schema_fast_path *fast_path,
                                           const tenon_schema_node *node, const tenon_json *value)
{
    int64_t integer;
    if (fast_path->accepts >> value->type & 1)
        return true;
    if (value->type == TENON_JSON_STRING)
        return (value->len >= fast_path->least_bytes && value->len <= fast_path->most_bytes) ||
               (fast_path->has_short_enum && tenon_is_in_short_enum(node, value));
    return value->type == TENON_JSON_NUMBER && fast_path->has_integer_range &&
           tenon_short_integer(&integer, value) && integer >= fast_path->least_integer &&
           integer <= fast_path->greatest_integer;
}

static inline bool tenon_passes_fast_path(const tenon_schema_node *node, const tenon_json *value)
{
    return tenon_fast_path_accepts(&node->plan.fast_path, node, value);
}

#endif
