/* The state of one contract being loaded, shared by the files that read its parts. */
#ifndef TENON_CONTRACT_LOAD_H
#define TENON_CONTRACT_LOAD_H

#include "contract/contract.h"

/** It remembers its first failure, after which the readers below do nothing. */
typedef struct tenon_load {
    tenon_contract *contract;
    tenon_arena *arena;
    const tenon_source *source;   /* of the nodes being read */
    tenon_schema_options options; /* with limits */
    tenon_json meaning;           /* what the hash covers, filled as the parts are read */
    tenon_loader recorder;        /* set as options.loader, to keep a copy of each file */
    const tenon_loader *loader;
    tenon_json files; /* the text of each file read, by path */
    tenon_status status;
    tenon_error *err;
    size_t example_steps; /* one budget for them all */
    size_t expression_bytes;
} tenon_load;

/** Whether nothing has failed so far, including the arena. */
bool tenon_load_ok(tenon_load *load);

/** Remember `status` from a call that was given load->err. */
bool tenon_load_try(tenon_load *load, tenon_status status);

void tenon_load_fail(tenon_load *load, const tenon_json *at, const char *format, ...)
    TENON_PRINTF(3, 4);

/** As tenon_load_try(), adding the position of `at` to the message. */
bool tenon_load_try_at(tenon_load *load, const tenon_json *at, tenon_status status);

/** A member, or NULL if it is absent or null, as a key with nothing after it is in YAML. */
const tenon_json *tenon_load_get(const tenon_json *object, const char *key);

/** The same, failing unless it has `type`. */
const tenon_json *tenon_load_typed(tenon_load *load, const tenon_json *object, const char *key,
                                   tenon_json_type type);

bool tenon_load_flag(tenon_load *load, const tenon_json *object, const char *key, bool absent);

/** A string or a number as it was typed, on one line and not empty; or NULL. */
const char *tenon_load_label(tenon_load *load, const tenon_json *object, const char *key);

/** A string or a number as it was typed, or anything else as JSON; empty if absent. */
tenon_str tenon_load_text(tenon_load *load, const tenon_json *value);

/** Check that `entry` is a map with only the NULL-terminated `keys`, and add it to `meaning` (an
 * array) with its members in their order. `what` is such as "a rule". */
bool tenon_load_entry(tenon_load *load, tenon_json *meaning, const tenon_json *entry,
                      const char *const *keys, const char *what);

/** Fail at an entry of `list` that repeats the `name` of an earlier one. */
void tenon_load_unique_names(tenon_load *load, const tenon_json *list, const char *what);

/** The file that the string `path` names, beside the contract; or NULL. */
const tenon_source *tenon_load_file(tenon_load *load, const tenon_json *path);

/** The rows of load->source as one list, with offsets into the whole file. */
tenon_json tenon_load_rows(tenon_load *load);

/** Fail, with no position, unless it fits the prompt, the schema and the rules. `*fault` is then
 * the part of its output that is wrong, or NULL. */
tenon_status tenon_load_check_example(const tenon_json **fault, tenon_load *load,
                                      const tenon_example *example);

/** Read and check one example, whose answer is under `output_key`. */
void tenon_load_example(tenon_load *load, tenon_example *example, const tenon_json *entry,
                        const char *output_key);

/** Compile the string `text`, which may be NULL, against the contract's schema. */
const tenon_expression *tenon_load_expression(tenon_load *load, const tenon_json *text);

/** Read an entry of `models`, or of an alias, for which `load` needs no contract. */
void tenon_load_model(tenon_load *load, tenon_model_entry *model, tenon_json *meaning,
                      const tenon_json *entry);

/** Add a value to what the contract's hash covers, unless it is NULL or an empty list or map. */
void tenon_load_means(tenon_load *load, const char *key, const tenon_json *value);

/** Call these before and after reading the parts, to keep what a snapshot needs. */
void tenon_load_begin_recording(tenon_load *load);
void tenon_load_end_recording(tenon_load *load);

/** The schema that stands in for a missing "schema", when the answer is text or any JSON object;
 * else NULL. */
const tenon_json *tenon_load_output_without_schema(tenon_load *load);

/** Read the "schema" and "rules" of load->contract's document, which may be a tool's. */
void tenon_load_schema_and_rules(tenon_load *load);

/* These read the contract's parts. Call them in this order. */
void tenon_load_prompt(tenon_load *load);
void tenon_load_tools(tenon_load *load);
void tenon_load_examples(tenon_load *load);
void tenon_load_nearest_examples(tenon_load *load);
void tenon_load_tests(tenon_load *load);
void tenon_load_identity(tenon_load *load);

#endif
