/* What in a contract will not carry over to its providers, or invites a bad answer. */
#ifndef TENON_LINT_LINT_H
#define TENON_LINT_LINT_H

#include "catalog/catalog.h"
#include "contract/contract.h"

typedef enum tenon_severity {
    TENON_SEVERITY_OFF,
    TENON_SEVERITY_WARNING,
    TENON_SEVERITY_ERROR,
} tenon_severity;

const char *tenon_severity_name(tenon_severity severity);

typedef struct tenon_lint_rule {
    const char *id; /* snake_case, and stable across releases */
    tenon_severity severity;
    const char *summary;
    const char *fix;
} tenon_lint_rule;

/** The rule at `index`, or NULL past the last. */
const tenon_lint_rule *tenon_lint_rule_at(size_t index);

typedef struct tenon_finding {
    const tenon_lint_rule *rule;
    tenon_severity severity; /* as the contract sets it; never off */
    const char *file;
    tenon_position position;
    tenon_str path; /* a JSON Pointer into the schema as written */
    const char *message;
    tenon_json providers; /* the names of those affected */
    tenon_json models;    /* the same, as provider/model */
} tenon_finding;

/** Ready when zeroed. */
typedef struct tenon_findings {
    tenon_finding *items;
    size_t count;
    size_t capacity;
    size_t errors;
    size_t waived; /* not among the items */
} tenon_findings;

typedef struct tenon_lint_options {
    const tenon_catalog *catalog;
    /* The targets are the first of these that is given: `models`, the contract's models,
     * `default_model`, and the default models of the four main providers. */
    const char *const *models;
    size_t model_count;
    const char *default_model;
    /* An object from models to the limitations that people recorded for them, or NULL. Those of a
     * model that is no target count only when the targets are the main providers' models. */
    const tenon_json *limitations;
} tenon_lint_options;

/** Append the contract's findings, in the order of its text, and then those of each tool. They live
 * in `arena` and borrow from neither the contract nor the options. An unknown rule or severity
 * gives TENON_ERR_CONTRACT, and an unknown provider TENON_ERR_CONFIG. */
tenon_status tenon_lint(tenon_findings *findings, tenon_arena *arena,
                        const tenon_contract *contract, const tenon_lint_options *options,
                        tenon_error *err);

#endif
