/* The contract tests of one model. It makes the live requests and grades their results, and the
 * caller runs them. */
#ifndef TENON_QUALIFY_MODEL_TEST_H
#define TENON_QUALIFY_MODEL_TEST_H

#include "client/test_target.h"
#include "qualify/fault.h"
#include "qualify/test_case.h"
#include "report/figures.h"

typedef enum tenon_test_verdict {
    TENON_TEST_QUALIFIED,
    TENON_TEST_FAILED,
    TENON_TEST_UNPROVEN,     /* nothing failed, but too little was asked to qualify the model */
    TENON_TEST_INCONCLUSIVE, /* an outage or a limit kept the test from running */
} tenon_test_verdict;

/** How often each live case runs. Zeroed, only the offline layer runs. */
typedef struct tenon_test_runs {
    int64_t ordinary;
    int64_t generated; /* at most `ordinary` */
} tenon_test_runs;

typedef enum tenon_tool_support {
    TENON_TOOLS_UNKNOWN,
    TENON_TOOLS_CALLED,
    TENON_TOOLS_REJECTED, /* by the provider */
    TENON_TOOLS_IGNORED,  /* the model answered without calling the tool */
} tenon_tool_support;

typedef struct tenon_model_test {
    tenon_arena *arena;
    const tenon_request *base; /* holds the contract, and what the user overrides */
    tenon_model_entry model;
    tenon_test_target target;
    tenon_test_cases cases;
    tenon_test_runs runs;

    /* The live calls go through the cases from `first_live` on, in one round for each run. */
    size_t first_live;
    size_t calls_made;
    size_t calls_graded;
    size_t call_count;
    size_t next_turn;
    size_t outages_in_a_row;
    const char *stop_reason; /* why the rest is not run; the caller may set it too */
    tenon_mode mode;         /* the target's mode, unless the provider rejected that */

    /* These describe the ordinary calls that reached the model. */
    int64_t samples;
    int64_t passed;
    int64_t passed_without_repair;
    int64_t valid;
    int64_t unusable;
    int64_t token_cap; /* the highest that the provider accepted, or 0 */
    double cost_usd;   /* negative when unknown */
    tenon_latencies latencies;

    /* What any of the calls showed. */
    tenon_json response_models;
    bool answered;    /* an answer in `mode` was valid */
    bool saw_refusal; /* the provider signalled a refusal */
    bool unenforced;  /* a reply broke a constraint that the provider was asked to enforce */
    bool streams;     /* a streamed reply was valid */
    bool rejects_streams;
    bool invalid_stream;
    tenon_tool_support tools;
} tenon_model_test;

/** Enough runs for the policy's min_samples. */
tenon_test_runs tenon_model_test_default_runs(const tenon_request *base);

/** Run the offline layer, and plan the live one. The result lives in `arena` and borrows the other
 * arguments. A test with a missing variable or attachment fails here, before anything is spent. */
tenon_status tenon_model_test_open(tenon_model_test *out, tenon_arena *arena,
                                   const tenon_config *config, const tenon_request *base,
                                   tenon_model_entry model, const tenon_test_outputs *outputs,
                                   tenon_test_runs runs, tenon_error *err);

/** Give the next request, which the caller frees, and its case. `*out` is NULL at the end. The
 * first request decides the mode and finds an outage cheaply, so grade it before asking for the
 * second. */
tenon_status tenon_model_test_next(tenon_request **out, tenon_test_case **of,
                                   tenon_model_test *model_test, tenon_error *err);

/** Count one run, and give whether it went well. If there is no `result`, `why` gives the cause. */
bool tenon_model_test_grade(tenon_model_test *model_test, tenon_test_case *of,
                            const tenon_result *result, const char *why);

/** Give the verdict, and its record as the matrix keeps it. Check the arena afterwards. */
tenon_test_verdict tenon_model_test_conclude(tenon_json *record, tenon_model_test *model_test,
                                             int64_t unix_ms);

/** A list of {group, name, result, runs, passed, held, detail}. */
tenon_json tenon_model_test_cases_json(const tenon_model_test *model_test);

/** Whether the contract has tests, and all of them send the model the same thing. */
bool tenon_contract_has_one_test_input(const tenon_contract *contract, tenon_arena *scratch);

/** The token cap of the truncation case. */
enum {
    TENON_TEST_TOKEN_CAP = 1
};

#endif
