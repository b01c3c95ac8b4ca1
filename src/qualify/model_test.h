/* The contract tests of one model. It makes the live requests and grades their results; running
 * them is left to the caller. */
#ifndef TENON_QUALIFY_MODEL_TEST_H
#define TENON_QUALIFY_MODEL_TEST_H

#include "client/test_target.h"
#include "qualify/fault.h"
#include "qualify/test_case.h"
#include "report/figures.h"

typedef enum tenon_test_verdict {
    TENON_TEST_QUALIFIED,
    TENON_TEST_FAILED,
    TENON_TEST_UNPROVEN,     /* nothing failed, but too little was asked to qualify it */
    TENON_TEST_INCONCLUSIVE, /* an outage or a limit kept it from running */
} tenon_test_verdict;

typedef struct tenon_model_test {
    tenon_arena *arena;
    const tenon_request *base; /* the contract, and what the user overrides */
    tenon_model_entry model;
    tenon_test_target target;
    tenon_test_cases cases;
    int64_t runs; /* of each live case; 0 for the offline layer alone */

    /* The live calls go round the cases from `first_live` on, once for each run. */
    size_t first_live;
    const char **pressures; /* of each live case, or NULL */
    size_t calls_made;
    size_t calls_graded;
    size_t call_count;
    size_t next_turn;
    size_t outages_in_a_row;
    const char *stop_reason; /* why the rest is not run; the caller may set it too */
    tenon_mode mode;         /* the target's, unless the provider turned that down */

    /* Of the ordinary calls that reached the model. */
    int64_t samples;
    int64_t passed;
    int64_t passed_without_repair;
    int64_t valid;
    int64_t unusable;
    int64_t token_cap; /* the highest that the provider accepted, or 0 */
    double cost_usd;   /* negative when unknown */
    tenon_latencies latencies;

    tenon_json response_models;
    bool answered;    /* validly, in some call */
    bool saw_refusal; /* from the provider itself */
    bool unenforced;  /* a reply broke what the provider was to enforce */
    bool streams;
    bool rejects_streams;
    bool invalid_stream; /* a streamed reply was invalid */
} tenon_model_test;

/** Enough runs for the policy's min_samples. */
int64_t tenon_model_test_default_runs(const tenon_request *base);

/** Run the offline layer, and lay out the live one. The model_test lives in `arena` and borrows the
 * rest. A test with a missing variable or attachment fails here, before anything is spent. */
tenon_status tenon_model_test_open(tenon_model_test *out, tenon_arena *arena,
                                   const tenon_config *config, const tenon_request *base,
                                   tenon_model_entry model, const tenon_test_outputs *outputs,
                                   int64_t runs, tenon_error *err);

/** The next request, which the caller frees, and its case; `*out` is NULL at the end. The first
 * settles the mode and finds an outage cheaply, so grade it before asking for the second. */
tenon_status tenon_model_test_next(tenon_request **out, tenon_test_case **of,
                                   tenon_model_test *model_test, tenon_error *err);

/** Count one run, and give whether it went well. Without a `result`, `why` says why not. */
bool tenon_model_test_grade(tenon_model_test *model_test, tenon_test_case *of,
                            const tenon_result *result, const char *why);

/** The verdict, and its record as the matrix keeps it. Check the model_test's arena. */
tenon_test_verdict tenon_model_test_conclude(tenon_json *record, tenon_model_test *model_test,
                                             int64_t unix_ms);

/** A list of {group, name, result, runs, passed, held, detail}. */
tenon_json tenon_model_test_cases_json(const tenon_model_test *model_test);

/** The token cap of the truncation case. */
enum {
    TENON_TEST_TOKEN_CAP = 1
};

#endif
