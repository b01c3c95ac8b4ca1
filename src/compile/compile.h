/* A schema as one model will be asked for it: the mode, the lowered schema, who enforces each
 * constraint, and the plan that lifts replies back. */
#ifndef TENON_COMPILE_COMPILE_H
#define TENON_COMPILE_COMPILE_H

#include "catalog/catalog.h"
#include "catalog/keyword.h"
#include "schema/schema.h"

/** Raised whenever the same schema and dialect would give other bytes, and whenever the wording of
 * the system prompt changes. */
#define TENON_COMPILER_VERSION "2"

typedef struct tenon_constraint {
    tenon_str path; /* a JSON Pointer into the schema as written */
    const tenon_schema_node *node;
    tenon_keyword id;
    const char *keyword; /* as the schema spells it */
    bool by_provider;    /* if it does as it is asked; else it is checked only locally */
    bool
        narrowed; /* the model is offered less than the schema allows; `keyword` may be unwritten */
    const char *note; /* how it was lowered or narrowed, or NULL */
} tenon_constraint;

/** Immutable, so threads may share it. */
typedef struct tenon_compiled {
    const tenon_schema *canonical;
    tenon_mode mode;              /* never auto */
    const tenon_dialect *dialect; /* NULL in the json and prompt modes */
    bool strict;
    const tenon_json *schema; /* what the provider receives */
    const tenon_json *shown;  /* the same for the prompt, without any padding */
    const tenon_constraint *constraints;
    size_t constraint_count;
    tenon_notes warnings; /* such as why `auto` stepped down */
    /* What the first mode tried had too much of, as "12 levels of objects (the limit is 10)". */
    const char *excess;
    unsigned root_types;
    const struct tenon_lift_plan *plan; /* NULL when replies need no lifting */
} tenon_compiled;

/** Compile into `arena`, borrowing `schema` and `model`. TENON_MODE_AUTO takes the strongest mode
 * that the model and the schema allow, other than the bits of `avoided`. Any other mode is obeyed,
 * or refused with TENON_ERR_USAGE when the model lacks it. */
tenon_status tenon_compile(const tenon_compiled **out, tenon_arena *arena,
                           const tenon_schema *schema, const tenon_model *model, tenon_mode mode,
                           unsigned avoided, tenon_error *err);

/** Turn a reply back into the canonical shape; `*out` borrows from `reply` and lives in `arena`.
 * A part that does not have its lowered shape passes through unchanged, for the validator to
 * judge. A reply with no single reading, such as a repeated map key, is invalid, with `errors`. */
tenon_verdict tenon_lift(tenon_json *out, tenon_notes *errors, tenon_arena *arena,
                         const tenon_compiled *compiled, const tenon_json *reply);

/** The inverse: a valid value as the provider would send it, for few-shot examples. False when the
 * lowered schema cannot say it, which the ledger reports as a narrowing. The faulty parts of an
 * invalid value stay as they are. */
bool tenon_lower_value(tenon_json *out, tenon_arena *arena, const tenon_compiled *compiled,
                       const tenon_json *value);

/** Whether the provider is asked to enforce `constraint`, and is known to do so. */
bool tenon_provider_enforces(const tenon_compiled *compiled, const tenon_constraint *constraint);

/** The TENON_TYPE_* bits that a reply may have at its root before it is lifted. */
unsigned tenon_compiled_root_types(const tenon_compiled *compiled);

#endif
