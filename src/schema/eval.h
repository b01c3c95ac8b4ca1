/* The state of one evaluation, shared by the check_*.c files.
 *
 * A value is first checked for the verdict alone, stopping at the first fault. Only one that fails
 * is checked again with `errors` set, which keeps going and words each fault. A limit sets `halt`;
 * from then on what the checks return means nothing, and they only unwind. */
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

/** The way from the root value to the one being reported on; it lives on the stack. */
typedef struct tenon_trail {
    const struct tenon_trail *up;
    const tenon_json *container;
    size_t index;
} tenon_trail;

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
    bool tie_told; /* a union above has said that its branch is only a guess */
    size_t errors_left;
    size_t repeats_left; /* of errors that were already said, which fan-out makes endless */
    const tenon_schema *schema;
    const tenon_json *root;
    tenon_arena *arena;
    const tenon_trail *trail;
    const tenon_dynamic_scope *scope;
    struct tenon_memo *memo;
} tenon_eval;

/** One bit for each item or member of a value, set once some keyword has evaluated it. NULL when
 * no unevaluatedItems or unevaluatedProperties is waiting to know. */
typedef uint64_t tenon_marks;

static inline void tenon_mark(tenon_marks *marks, size_t index)
{
    if (marks)
        marks[index / 64] |= (uint64_t)1 << (index % 64);
}

/* eval.c */

/** Gives false, for the caller to pass on. */
bool tenon_eval_halt(tenon_eval *run, tenon_halt reason);

/** Add the allowance for the size of the root value. False if that has been done. */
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
                        tenon_marks *marks);

static inline bool tenon_check_node(tenon_eval *run, const tenon_schema_node *node,
                                    const tenon_json *value, tenon_marks *marks)
{
    return tenon_check_target(run, node->plan.target, value, marks);
}

/** For the verdict alone, even while errors are being collected. */
bool tenon_check_quietly(tenon_eval *run, const tenon_schema_node *node, const tenon_json *value,
                         tenon_marks *marks);

/** The keywords of `node` that apply no subschema to `value` itself. */
bool tenon_check_own(tenon_eval *run, const tenon_schema_node *node, const tenon_json *value,
                     tenon_marks *marks);

/** The item or member of `container` at `index`. `owner` is the node that applies `node`. */
bool tenon_check_child(tenon_eval *run, const tenon_schema_node *owner,
                       const tenon_schema_node *node, const tenon_json *container, size_t index);

/* check_scalar.c, check_array.c, check_object.c and check_applicator.c */

bool tenon_check_values(tenon_eval *run, const tenon_schema_node *node, const tenon_json *value);
bool tenon_check_number(tenon_eval *run, const tenon_schema_node *node, const tenon_json *value);
bool tenon_check_string(tenon_eval *run, const tenon_schema_node *node, const tenon_json *value);
bool tenon_check_array(tenon_eval *run, const tenon_schema_node *node, const tenon_json *value,
                       tenon_marks *marks);
bool tenon_check_object(tenon_eval *run, const tenon_schema_node *node, const tenon_json *value,
                        tenon_marks *marks);
bool tenon_check_dependent_schemas(tenon_eval *run, const tenon_schema_node *node,
                                   const tenon_json *value, tenon_marks *marks);
bool tenon_check_applicators(tenon_eval *run, const tenon_schema_node *node,
                             const tenon_json *value, tenon_marks *marks);

/** Equal lengths of text, compared without a call: names are short. */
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

/** False for strings so long that comparing them has to be paid for in steps. */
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

/** True if `value` plainly passes the target `node`, whose gist this is; false means only "look
 * closer". */
static inline bool tenon_passes_gist(const tenon_schema_gist *gist, const tenon_schema_node *node,
                                     const tenon_json *value)
{
    int64_t integer;
    if (gist->accepts >> value->type & 1)
        return true;
    if (value->type == TENON_JSON_STRING)
        return (value->len >= gist->least_bytes && value->len <= gist->most_bytes) ||
               (gist->has_short_enum && tenon_is_in_short_enum(node, value));
    return value->type == TENON_JSON_NUMBER && gist->has_integer_range &&
           tenon_short_integer(&integer, value) && integer >= gist->least_integer &&
           integer <= gist->greatest_integer;
}

static inline bool tenon_passes_at_a_glance(const tenon_schema_node *node, const tenon_json *value)
{
    return tenon_passes_gist(&node->plan.gist, node, value);
}

#endif
