/* The matrix: what each model did in each contract's tests. docs/reference/testing.md describes a
 * record. */
#ifndef TENON_STORE_MATRIX_H
#define TENON_STORE_MATRIX_H

#include "contract/policy.h"
#include "store/store.h"

#define TENON_MATRIX_FORMAT 1

/** A record's JSON, and the parts of it that decide routing. It borrows from the JSON. */
typedef struct tenon_matrix_record {
    tenon_json json;
    const char *contract_path; /* where it was tested from; NULL once exported */
    const char *workflow;
    const char *schema_version;
    const char *model; /* provider/model */
    tenon_mode mode;   /* in which the model answered */
    int64_t time;      /* Unix milliseconds */
    bool qualified;
    bool failed;
    bool manual; /* a person wrote it, so it has no basis, mode or figures, and qualifies nothing */
    const tenon_json *basis; /* this and the next: store/basis.h */
    const tenon_json *params;
    int64_t max_output_tokens; /* the token cap that the test asked for */
    int64_t token_cap; /* the one that it used, which is lower if the provider has a limit */
    const tenon_json *limitations; /* `known_limitations`: an array of strings, or NULL */
    const tenon_json *response_models;
    int64_t repair; /* the policy's, when it was tested */

    /* Of the ordinary calls. */
    int64_t samples;
    int64_t passed;
    int64_t passed_without_repair;
    int64_t valid;
    int64_t unusable; /* invalid or truncated, which is what goes to a person */
    double cost_usd;  /* of all of them; negative when unknown */
    int64_t latency_p50_ms;

    struct tenon_drift *drift; /* what live traffic has shown, if anything: store/drift.h */
} tenon_matrix_record;

typedef struct tenon_matrix {
    tenon_matrix_record *items;
    size_t count;
    size_t capacity;
} tenon_matrix;

/** Fails with TENON_ERR_INPUT, at a position in `source` unless that is NULL. */
tenon_status tenon_matrix_record_read(tenon_matrix_record *out, const tenon_json *json,
                                      const tenon_source *source, tenon_error *err);

/** Whether `json` looks like a record that a person typed, rather than one from an export. */
bool tenon_matrix_is_typed_record(const tenon_json *json);

/** Complete a typed record into a manual one, in `arena`. It fails as the function above does. */
tenon_status tenon_matrix_record_from_typed(tenon_matrix_record *out, tenon_arena *arena,
                                            const tenon_json *json, const tenon_source *source,
                                            tenon_error *err);

/** Whether `passed` of `samples` reaches `rate`. */
bool tenon_rate_reaches(int64_t passed, int64_t samples, double rate);

/** How many calls would have passed under `policy`, which may allow fewer repairs than the test. */
int64_t tenon_matrix_record_passed_under(const tenon_matrix_record *record,
                                         const tenon_policy *policy);

/** Whether the record qualified, and also reaches the pass rate and samples that `policy` asks for.
 */
bool tenon_matrix_record_meets(const tenon_matrix_record *record, const tenon_policy *policy);

/** Whether `name` is among a record's `response_models`, or there are none to compare it with. */
bool tenon_response_model_is_known(const tenon_json *response_models, const char *name);

/** The cost of all calls and human reviews, divided by the valid results. It is negative when
 * `cost_usd` is, or when nothing was valid. */
double tenon_cost_per_valid(double cost_usd, int64_t reviews, double review_cost_usd,
                            int64_t valid);

typedef enum tenon_matrix_write {
    TENON_MATRIX_ALWAYS,
    TENON_MATRIX_IF_NEWER, /* or if it is the stored record with edited limitations */
    TENON_MATRIX_IF_ABSENT,
} tenon_matrix_write;

/** Inside a transaction. There is one record for each workflow, model and basis, so that a test of
 * an edited contract leaves the deployed one qualified. */
tenon_status tenon_matrix_put(bool *written, tenon_store *store, const tenon_matrix_record *record,
                              tenon_matrix_write when, tenon_error *err);

/** By workflow and model, newest first, in `arena`. `workflow` may be NULL, for all. Records that
 * the first release filed under its name alone are included. A record that this release cannot read
 * is left out, so it qualifies nothing. */
tenon_status tenon_matrix_list(tenon_matrix *out, tenon_arena *arena, tenon_store *store,
                               const char *workflow, tenon_error *err);

/** Inside a transaction. Delete the manual records of one model for one workflow. */
tenon_status tenon_matrix_remove_manual(tenon_store *store, const char *workflow, const char *model,
                                        tenon_error *err);

/** Inside a transaction. `model` may be NULL, for all. */
tenon_status tenon_matrix_remove(int64_t *removed, tenon_store *store, const char *workflow,
                                 const char *model, tenon_error *err);

#endif
