/* The proof behind a diff: that each value of a new outline is valid under an old subschema. Every
 * check here gives whether it holds, and records a change where it does not. */
#ifndef TENON_LINT_WITHIN_H
#define TENON_LINT_WITHIN_H

#include "lint/diff.h"
#include "lint/prover.h"

typedef struct tenon_differ {
    tenon_prover prover;
    tenon_arena *arena;
    tenon_changes *changes;
    tenon_buf path;
    const tenon_schema_node *place; /* of the new schema: the nearest to the value at `path` */
    unsigned quiet;                 /* above 0 while an alternative is only being tried */
    unsigned doubt;                 /* above 0 while what is found may be a false alarm */
    /* True while one `not` is compared with another. A nested comparison of that kind is refused,
     * because it could use an open claim about the same value to prove itself. */
    bool negating;
    bool values_only; /* a field that is gone is no change, so long as it was optional */
} tenon_differ;

/** A NULL `old.node` admits everything. */
bool tenon_within(tenon_differ *differ, tenon_outline outline, tenon_subschema old);

/** The same, recording nothing. */
bool tenon_within_quietly(tenon_differ *differ, tenon_outline outline, tenon_subschema old);

/** The same for the member or item named `step`. */
bool tenon_within_at(tenon_differ *differ, tenon_str step, tenon_outline outline,
                     tenon_subschema old);

/* The keywords of one type, for an outline that has only that type. */
bool tenon_within_number(tenon_differ *differ, const tenon_outline *outline, tenon_subschema old);
bool tenon_within_string(tenon_differ *differ, const tenon_outline *outline, tenon_subschema old);
bool tenon_within_array(tenon_differ *differ, const tenon_outline *outline, tenon_subschema old);
bool tenon_within_object(tenon_differ *differ, const tenon_outline *outline, tenon_subschema old);

/** `keyword` is such as "Length", for minLength and maxLength. */
bool tenon_within_range(tenon_differ *differ, const char *keyword, tenon_schema_range now,
                        tenon_schema_range old);

/** Record a change at the current path, and give false. */
bool tenon_differ_break(tenon_differ *differ, const char *code, const char *format, ...)
    TENON_PRINTF(3, 4);

/** Record that `question`, which follows "cannot tell whether", is open, and give false. */
bool tenon_differ_unsure(tenon_differ *differ, const char *question);

/** A value for a message; it costs nothing while the differ is quiet. */
const char *tenon_differ_show(tenon_differ *differ, const tenon_json *value);

/** Whether to go on checking. When nothing is being recorded, the first failure ends the check. */
static inline bool tenon_differ_goes_on(const tenon_differ *differ, bool holds)
{
    return holds || (differ->quiet == 0 && differ->prover.steps > 0);
}

#endif
