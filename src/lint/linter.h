/* The state of one contract being linted, shared by the files that hold the checks. */
#ifndef TENON_LINT_LINTER_H
#define TENON_LINT_LINTER_H

#include "compile/tools.h"
#include "lint/lint.h"
#include "lint/prover.h"

typedef enum tenon_rule_id {
    TENON_LINT_UNSATISFIABLE,
    TENON_LINT_OPEN_OBJECT,
    TENON_LINT_UNBOUNDED_ARRAY,
    TENON_LINT_UNBOUNDED_STRING,
    TENON_LINT_UNTYPED_VALUE,
    TENON_LINT_ROUTING_WITHOUT_ENUM,
    TENON_LINT_UNMAPPED_COMPOSITION,
    TENON_LINT_PROVIDER_LIMIT,
    TENON_LINT_UNSUPPORTED_MODE,
    TENON_LINT_TOO_COMPLEX,
    TENON_LINT_CLASSIFICATION_WITHOUT_ENUM,
    TENON_LINT_AMBIGUOUS_OPTIONAL,
    TENON_LINT_MISSING_TYPE,
    TENON_LINT_MISSPELT_KEYWORD,
    TENON_LINT_INEFFECTIVE_NULLABLE,
    TENON_LINT_UNFILLED_PLACEHOLDER,
    TENON_LINT_LOCAL_CONSTRAINT,
    TENON_LINT_UNENFORCED_SCHEMA,
    TENON_LINT_RECURSION,
    TENON_LINT_MANY_OPTIONAL,
    TENON_LINT_UNFORCED_TOOL,
    TENON_LINT_ROUNDED_NUMBER,
    TENON_LINT_REASONING_FIELD,
    TENON_LINT_ENUM_CASE,
    TENON_LINT_OPTIONAL_BEFORE_REQUIRED,
    TENON_LINT_TEXT_ENDS_ITEM,
    TENON_LINT_RETIRING_MODEL,
    TENON_LINT_RULE_COUNT,
} tenon_rule_id;

typedef struct tenon_lint_target {
    const tenon_model *model;
    const struct tenon_compiled *compiled; /* NULL when it lacks the contract's mode */
    tenon_tool_sizes sizes;                /* of the answer and the tools linted so far */
} tenon_lint_target;

/** Where a finding points. */
typedef struct tenon_lint_site {
    const tenon_schema_node *node;
    const char *keyword;          /* or NULL for the subschema as a whole */
    const tenon_schema_node *use; /* a subschema that led to it and may waive it too, or NULL */
    const tenon_json *setting;    /* a value of the contract to point at instead, or NULL */
    bool only_warns; /* the rule is a warning here, unless the contract sets its severity */
} tenon_lint_site;

/** One finding for one target, or for all. */
typedef struct tenon_lint_hit {
    tenon_rule_id rule;
    tenon_severity severity;
    const tenon_schema_node *node;
    const tenon_source *source;
    size_t offset;
    const char *message;
    const tenon_lint_target *target; /* NULL for all */
} tenon_lint_hit;

typedef struct tenon_linter {
    tenon_prover prover;
    tenon_arena *arena; /* the prover's */
    const tenon_contract *contract;
    const char *tool; /* the name of the one whose schema `contract` has, or NULL */
    tenon_lint_target *targets;
    size_t target_count;
    const tenon_json **names; /* by node index: its key in `properties`, or NULL */
    struct {
        tenon_lint_hit *items;
        size_t count;
        size_t capacity;
    } hits;
} tenon_linter;

/** Record a finding. A NULL `target` stands for all. */
void tenon_lint_report(tenon_linter *linter, tenon_rule_id rule, tenon_lint_site site,
                       const tenon_lint_target *target, const char *format, ...) TENON_PRINTF(5, 6);

/** Fail at the first unknown rule or severity in `lint` or an `x-tenon-lint`. */
tenon_status tenon_lint_check_settings(const tenon_contract *contract, tenon_error *err);

tenon_severity tenon_lint_severity(const tenon_contract *contract, tenon_rule_id rule,
                                   tenon_lint_site site);

/** One value of the output, with a branch taken of each of its unions. */
typedef struct tenon_lint_value {
    tenon_outline outline;
    tenon_lint_site site;
    const tenon_json *name;           /* of its field, or of the list that it is in; or NULL */
    const tenon_schema_node *routing; /* the subschema that marks it so, or NULL */
    bool is_item;
    bool in_bounded_list; /* it is an item of a list that has maxItems */
} tenon_lint_value;

/** Call the three checks below on every value and field that an output can have. */
void tenon_lint_walk(tenon_linter *linter);

/** `kind` is one of tenon_value_kinds. */
void tenon_lint_check_value(tenon_linter *linter, const tenon_lint_value *value, unsigned kind);
void tenon_lint_check_traps(tenon_linter *linter, const tenon_lint_value *value, unsigned kind);
void tenon_lint_check_field(tenon_linter *linter, const tenon_outline *object,
                            const tenon_schema_entry *entry, const tenon_outline *field);

/** Whether a string of this outline has no listed values, format or pattern. */
bool tenon_lint_is_prose(const tenon_outline *outline);

/** A name as lower-case words, each with a space before and after it. */
tenon_str tenon_lint_words(tenon_arena *arena, tenon_str name);

void tenon_lint_check_spelling(tenon_linter *linter, const tenon_schema_node *node);

void tenon_lint_check_nullable(tenon_linter *linter, const tenon_schema_node *node);

void tenon_lint_check_placeholders(tenon_linter *linter);

/** Report each limit on depth or size in the array `sentences` that the schema is past. */
void tenon_lint_check_limitations(tenon_linter *linter, const tenon_lint_target *target,
                                  const tenon_json *sentences);

/** Compile for `target`, and report what the compiler could not hand to the provider. */
tenon_status tenon_lint_check_target(tenon_linter *linter, tenon_lint_target *target,
                                     tenon_error *err);

#endif
