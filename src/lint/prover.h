/* Proofs about schemas, within one budget of steps. Each answers true only when it is sure. */
#ifndef TENON_LINT_PROVER_H
#define TENON_LINT_PROVER_H

#include "lint/outline.h"

typedef enum tenon_claim_kind {
    TENON_CLAIM_SAME,
    TENON_CLAIM_EMPTY,
    TENON_CLAIM_WITHIN,
    TENON_CLAIM_SEEN, /* not a proof: a mark for walks that visit each outline once */
    TENON_CLAIM_KINDS,
} tenon_claim_kind;

typedef enum tenon_claim_state {
    TENON_CLAIM_UNTRIED,
    TENON_CLAIM_HOLDS,
    TENON_CLAIM_FAILS,
} tenon_claim_state;

/** A statement that is proved once and remembered. It is assumed to hold while it is being proved.
 * That is sound by induction, because a recursive schema returns to it only for a smaller value. */
typedef struct tenon_claim {
    tenon_claim_kind kind;
    tenon_outline outline;
    const void *subjects[2];
    uint64_t hash;
    tenon_claim_state state;
    bool reported;
    const char *why_empty;
    struct tenon_claim *next;    /* in its bucket */
    struct tenon_claim *earlier; /* the claim of its kind that was opened before it */
} tenon_claim;

struct tenon_prover {
    tenon_arena arena;
    tenon_arena scratch;
    size_t steps;
    size_t depth;
    bool gave_up; /* some answer was "not sure" only for want of steps, depth or memory */
    bool dynamic; /* a subschema cannot be evaluated alone, since $dynamicRef needs its scope */
    const char *why_empty; /* after tenon_prove_empty(): the last contradiction met */
    tenon_claim **buckets;
    size_t bucket_count;
    size_t claim_count;
    tenon_claim *opened[TENON_CLAIM_KINDS];
};

/** `other` may be NULL. */
void tenon_prover_init(tenon_prover *prover, const tenon_schema *schema, const tenon_schema *other);

/** Gives TENON_ERR_NOMEM if memory ran out at any point. */
tenon_status tenon_prover_finish(tenon_prover *prover, tenon_error *err);

/** False once the budget has run out. */
bool tenon_prover_spend(tenon_prover *prover, size_t steps);

/** TENON_VERDICT_LIMIT stands for "not sure". */
tenon_verdict tenon_prover_validate(tenon_prover *prover, tenon_subschema against,
                                    const tenon_json *value);

/** The same for a name against a member of patternProperties. */
tenon_verdict tenon_prover_match(tenon_prover *prover, const tenon_schema_entry *entry,
                                 tenon_str name);

/** Find or add a claim; `outline` may be NULL. NULL when the prover has to give up. */
tenon_claim *tenon_claim_find(tenon_prover *prover, tenon_claim_kind kind,
                              const tenon_outline *outline, const void *first, const void *second);

void tenon_claim_open(tenon_prover *prover, tenon_claim *claim);

/** Gives `holds`. If it is false, all that was proved by assuming the claim is forgotten. */
bool tenon_claim_close(tenon_prover *prover, tenon_claim *claim, bool holds);

/** Whether two subschemas assert the same things in the same way. Both may be NULL. */
bool tenon_prove_same(tenon_prover *prover, const tenon_schema_node *a, const tenon_schema_node *b);
bool tenon_prove_same_list(tenon_prover *prover, const tenon_schema_list *a,
                           const tenon_schema_list *b);

/** Whether no value has this outline. */
bool tenon_prove_empty(tenon_prover *prover, tenon_outline outline);

/** The sets of TENON_TYPE_* bits that keywords tell apart, ending with 0. */
extern const unsigned tenon_value_kinds[];

#endif
