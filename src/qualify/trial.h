/* The contract tests of one model. It makes the live requests and grades their results; running
 * them is left to the caller. */
#ifndef TENON_QUALIFY_TRIAL_H
#define TENON_QUALIFY_TRIAL_H

#include "qualify/fault.h"
#include "qualify/figures.h"
#include "qualify/subject.h"
#include "qualify/test_case.h"

typedef enum tenon_trial_verdict {
    TENON_TRIAL_QUALIFIED,
    TENON_TRIAL_FAILED,
    TENON_TRIAL_UNPROVEN,     /* nothing failed, but too little was asked to qualify it */
    TENON_TRIAL_INCONCLUSIVE, /* an outage or a limit kept it from running */
} tenon_trial_verdict;

typedef struct tenon_trial {
    tenon_arena *arena;
    const tenon_request *base; /* the contract, and what the user overrides */
    tenon_model_entry model;
    tenon_subject subject;
    tenon_test_cases cases;
    int64_t runs; /* of each live case; 0 for the offline layer alone */

    /* The live calls go round the cases from `first_live` on, once for each run. */
    size_t first_live;
    const char **pressures; /* of each live case, or NULL */
    size_t calls_made;
    size_t calls_graded;
    size_t call_count;
    size_t next_turn;
    size_t down_in_a_row;
    const char *halted; /* why the rest is not run; the caller may set it too */
    tenon_mode mode;    /* the subject's, unless the provider turned that down */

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
    bool refuses_streams;
    bool garbles_streams; /* a streamed reply was invalid */
} tenon_trial;

/** Enough runs for the policy's min_samples. */
int64_t tenon_trial_default_runs(const tenon_request *base);

/** Run the offline layer, and lay out the live one. The trial lives in `arena` and borrows the
 * rest. A test with a missing variable or attachment fails here, before anything is spent. */
tenon_status tenon_trial_open(tenon_trial *out, tenon_arena *arena, const tenon_config *config,
                              const tenon_request *base, tenon_model_entry model,
                              const tenon_specimens *specimens, int64_t runs, tenon_error *err);

/** The next request, which the caller frees, and its case; `*out` is NULL at the end. The first
 * settles the mode and finds an outage cheaply, so grade it before asking for the second. */
tenon_status tenon_trial_next(tenon_request **out, tenon_test_case **of, tenon_trial *trial,
                              tenon_error *err);

/** Count one run, and give whether it went well. Without a `result`, `why` says why not. */
bool tenon_trial_grade(tenon_trial *trial, tenon_test_case *of, const tenon_result *result,
                       const char *why);

/** The verdict, and its record as the matrix keeps it. Check the trial's arena. */
tenon_trial_verdict tenon_trial_conclude(tenon_json *record, tenon_trial *trial, int64_t unix_ms);

/** A list of {group, name, result, runs, passed, held, detail}. */
tenon_json tenon_trial_cases_json(const tenon_trial *trial);

/** The token cap of the truncation case. */
enum {
    TENON_TRIAL_TOKEN_CAP = 1
};

#endif
