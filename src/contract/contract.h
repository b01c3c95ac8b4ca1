/* A loaded contract. Immutable and reference-counted, so threads may share it. */
#ifndef TENON_CONTRACT_CONTRACT_H
#define TENON_CONTRACT_CONTRACT_H

#include <stdatomic.h>

#include "base/digest.h"
#include "contract/policy.h"
#include "evidence/evidence.h"
#include "rules/rules.h"

typedef struct tenon_example {
    tenon_str input;
    const tenon_json *vars; /* or NULL */
    const tenon_json *output;
    size_t bytes; /* of its text, for estimates of cost; set only for a labelled row */
} tenon_example;

/** Where a model that came from an alias stands in it (catalog/aliases.h). */
typedef struct tenon_alias_place {
    size_t group;  /* the same for the deployments of one alias; 0 for any other model */
    double weight; /* its share of the alias's first calls */
} tenon_alias_place;

typedef struct tenon_model_entry {
    const char *id;           /* provider/model, or an alias */
    const tenon_json *params; /* overrides the contract's params; may be NULL */
    double weight;            /* its share of the first calls; 0 without one */
    bool has_min_confidence;  /* which then overrides the policy's */
    double min_confidence;
    tenon_alias_place alias;
} tenon_model_entry;

typedef struct tenon_contract_test {
    const char *name;
    tenon_str input;
    const tenon_json *context; /* this and the next three may be NULL */
    const tenon_json *vars;
    const tenon_json *attachments; /* paths, relative to the contract */
    const tenon_expression *expect;
    const tenon_json *expected; /* a label, or NULL */
    tenon_outcome status;
    /* The tool that must be called, whose arguments stand for the output; or NULL. */
    const struct tenon_contract *tool;
} tenon_contract_test;

enum {
    TENON_MOST_TOOLS = 128
};

/** A tool that a model may call. */
typedef struct tenon_tool {
    /* Its name, and the schema and rules of its arguments. This is a part of the contract that
     * lists the tool, and has no references of its own. */
    const struct tenon_contract *contract;
    tenon_str description;
    const tenon_json *cache_control; /* or NULL */
} tenon_tool;

/** What the final answer is. The contract's key `output` names the last two. */
typedef enum tenon_output_kind {
    TENON_OUTPUT_SCHEMA,
    TENON_OUTPUT_TEXT,        /* `schema` then accepts anything, and is never used */
    TENON_OUTPUT_JSON_OBJECT, /* `schema` then accepts any object */
} tenon_output_kind;

typedef struct tenon_contract {
    tenon_arena arena;
    atomic_size_t references;
    const tenon_source *source;
    const tenon_json *document;
    bool bare;               /* the file is a JSON Schema alone */
    tenon_json dependencies; /* the options and files that it was read with: contract/snapshot.h */

    const char
        *name; /* valid for every provider: 1 to 64 of [A-Za-z0-9_-], starting with a letter or _ */
    /* What its results and records are filed under. It is the name, unless that comes from a file
     * name with characters outside ASCII. Then a dot and a hash of the file name follow. */
    const char *workflow;
    const char *version;
    bool version_is_explicit;
    tenon_digest sha256; /* of `meaning`, so layout and comments do not count */
    tenon_json meaning;  /* the contract's content, by its keys */

    tenon_str instructions;
    const struct tenon_template *prompt;
    const tenon_json *params; /* an object */
    tenon_output_kind output;
    const tenon_schema *schema;
    const tenon_tool *tools;
    size_t tool_count;
    const tenon_evidence_marks *evidence; /* or NULL */
    tenon_policy policy;

    const tenon_example *examples;
    size_t example_count;
    const struct tenon_nearest *nearest; /* or NULL: contract/nearest.h */
    const char *labels_path;             /* of their file, or NULL */
    const tenon_rule *rules;
    size_t rule_count;
    const tenon_model_entry *models;
    size_t model_count;
    const tenon_contract_test *tests;
    size_t test_count;
} tenon_contract;

/** Load a contract or a bare schema. `source` is copied, and its name is the path from which
 * options->loader reads the files that it names. The caller owns one reference. */
tenon_status tenon_contract_read(tenon_contract **out, const tenon_source *source,
                                 const tenon_schema_options *options, tenon_error *err);

tenon_contract *tenon_contract_retain(const tenon_contract *contract);

/** The memory that it holds. */
size_t tenon_contract_bytes(const tenon_contract *contract);

/** Drop one reference. NULL is allowed. */
void tenon_contract_release(tenon_contract *contract);

/** Append the user's turn. `vars` is an object or NULL; a string goes in as it is, and any other
 * value as JSON. A missing variable gives TENON_ERR_INPUT. What goes in is never expanded again. */
tenon_status tenon_contract_prompt(tenon_buf *out, const tenon_contract *contract, tenon_str input,
                                   const tenon_json *vars, tenon_error *err);

/** The contract's name within a workflow. */
tenon_str tenon_workflow_name(const char *workflow);

/** Whether what is filed under `workflow` is the contract's. The first release filed everything
 * under the name alone, so that counts too. */
bool tenon_contract_has_workflow(const tenon_contract *contract, const char *workflow);

/** Whether two contracts have one name only because their different file names were made to fit. */
bool tenon_contract_names_collide(const tenon_contract *a, const tenon_contract *b);

/** NULL if it lists no tool of that name. */
const tenon_tool *tenon_contract_tool(const tenon_contract *contract, tenon_str name);

/** Whether the prompt has {{input}}. */
bool tenon_contract_takes_input(const tenon_contract *contract);

/** The name in the prompt's {{vars.NAME}} at `index`, counting repeats; empty past the last. */
tenon_str tenon_contract_variable(const tenon_contract *contract, size_t index);

typedef struct tenon_validation {
    tenon_verdict verdict;
    tenon_notes errors;
    tenon_notes advice; /* advisory rules that failed; they leave the verdict valid */
    bool schema_passed;
    bool sensitive;            /* a binding rule with `repairable: false` failed */
    bool next_model;           /* one with `on_fail: next_model` failed; `sensitive` overrides it */
    tenon_notes silent_advice; /* as `advice`, for those with `repairable: false` */
    tenon_json evidence; /* where the marked values are in the input; null if none was looked for */
} tenon_validation;

/** Validate `value` against the schema and then, if that passes, against the input and every rule.
 * `context` may be NULL. So may `input`, for a made-up value; the checks that read it are then left
 * out. Check `arena` afterwards. */
void tenon_contract_validate(tenon_validation *out, tenon_arena *arena,
                             const tenon_contract *contract, const tenon_json *value,
                             const tenon_json *context, const tenon_input *input);

/** The same for an array of {name, arguments}, against the tools of `toolset`. It is what
 * tenon_contract_validate() does with anything but a string, where the answer is plain text. */
void tenon_contract_validate_calls(tenon_validation *out, tenon_arena *arena,
                                   const tenon_contract *toolset, const tenon_json *calls,
                                   const tenon_json *context, const tenon_input *input);

/** Check one member of `params`: its name, type and range. Fails with TENON_ERR_USAGE. */
tenon_status tenon_param_check(tenon_str name, const tenon_json *value, tenon_error *err);

#endif
