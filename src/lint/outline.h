/* What is known about one value: every subschema that it must satisfy. An outline may leave out a
 * constraint but never invents one, so what is proved of an outline holds for the real values. */
#ifndef TENON_LINT_OUTLINE_H
#define TENON_LINT_OUTLINE_H

#include "schema/merge.h"
#include "schema/schema.h"

typedef struct tenon_prover tenon_prover;

/** A node with the plan that can evaluate it. */
typedef struct tenon_subschema {
    const tenon_schema_node *node;
    const tenon_schema *schema;
} tenon_subschema;

/* For anyOf and oneOf: no branch is taken yet, or none will be. Else 1 + the branch's index. */
#define TENON_BRANCH_PENDING ((uint32_t)0)
#define TENON_BRANCH_IGNORED UINT32_MAX

typedef struct tenon_conjunct {
    const tenon_schema_node *node;
    const tenon_schema *schema;
    uint32_t any_of;
    uint32_t one_of;
} tenon_conjunct;

/** Immutable: the functions below give new outlines in the prover's arena. */
typedef struct tenon_outline {
    tenon_conjunct *items; /* with every $ref and allOf followed */
    size_t count;
    size_t capacity;
    unsigned types;
    size_t ways; /* how many outlines the unions taken so far have made of this value */
} tenon_outline;

#define TENON_OUTLINE_ANY ((tenon_outline){.types = TENON_TYPE_ANY, .ways = 1})

/** `outline` that also satisfies `node`, which may be NULL. */
tenon_outline tenon_outline_and(tenon_prover *prover, tenon_outline outline,
                                const tenon_schema_node *node, const tenon_schema *schema);

tenon_outline tenon_outline_only(tenon_outline outline, unsigned types);

/** The branches of the first pending anyOf or oneOf, or NULL. */
const tenon_schema_list *tenon_outline_union(const tenon_outline *outline);

/** Whether taking each of those branches would multiply the outlines of one value too far. */
bool tenon_outline_splits_too_far(const tenon_outline *outline);

/** `outline` with that union's branch at `index` taken; past the last branch, with it ignored. */
tenon_outline tenon_outline_take(tenon_prover *prover, const tenon_outline *outline, size_t index);

/** A list that holds every value of the outline, and perhaps more; false if there is none. */
bool tenon_outline_values(tenon_json *out, const tenon_outline *outline);

/** False only when `value` is surely not of this outline. */
bool tenon_outline_may_be(tenon_prover *prover, const tenon_outline *outline,
                          const tenon_json *value);

/** The tightest bound; `side` is 1 for the upper and -1 for the lower. Exclusive bounds on
 * integers are made inclusive where that is easy. */
tenon_bound tenon_outline_bound(tenon_prover *prover, const tenon_outline *outline, int side);

tenon_schema_range tenon_outline_length(const tenon_outline *outline);
tenon_schema_range tenon_outline_item_count(const tenon_outline *outline);
tenon_schema_range tenon_outline_property_count(tenon_prover *prover, const tenon_outline *outline);

/** From this index on, every item has the same outline. */
size_t tenon_outline_prefix_length(const tenon_outline *outline);
tenon_outline tenon_outline_item(tenon_prover *prover, const tenon_outline *outline, size_t index);

/** The first entry of some part's `properties` with this name, or NULL. */
const tenon_schema_entry *tenon_outline_declares(const tenon_outline *outline, tenon_str name);
bool tenon_outline_requires(tenon_prover *prover, const tenon_outline *outline, tenon_str name);
tenon_outline tenon_outline_property(tenon_prover *prover, const tenon_outline *outline,
                                     tenon_str name);

/** A property that no part declares, whose name matches `pattern` (a key of some part's
 * patternProperties), or for NULL matches none of them. */
tenon_outline tenon_outline_undeclared(tenon_prover *prover, const tenon_outline *outline,
                                       const tenon_json *pattern);

/** What the names of properties must satisfy. */
tenon_outline tenon_outline_names(tenon_prover *prover, const tenon_outline *outline);

/** The entry whose key is this text, or NULL. */
const tenon_schema_entry *tenon_entries_find(const tenon_schema_entries *entries, tenon_str key);

#endif
