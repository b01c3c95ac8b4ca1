/* What a request may spend, and what happens when it fails. */
#ifndef TENON_CONTRACT_POLICY_H
#define TENON_CONTRACT_POLICY_H

#include "base/mode.h"
#include "json/value.h"

/* For a model to which the catalog gives no extra room for reasoning. */
#define TENON_DEFAULT_TOKEN_CAP 4096

#define TENON_MOST_VOTES 25

typedef enum tenon_on_failure {
    TENON_ON_FAILURE_FAIL,
    TENON_ON_FAILURE_REVIEW,
    TENON_ON_FAILURE_DEGRADE,
} tenon_on_failure;

/** The order in which qualified models are tried. */
typedef enum tenon_routing {
    TENON_ROUTING_LISTED,
    TENON_ROUTING_CHEAPEST,
    TENON_ROUTING_FASTEST,
} tenon_routing;

/** How an answer's confidence is measured. */
typedef enum tenon_confidence_method {
    TENON_CONFIDENCE_OFF,
    TENON_CONFIDENCE_AUTO,
    TENON_CONFIDENCE_LOGPROBS,
    TENON_CONFIDENCE_VOTES,
} tenon_confidence_method;

/** What happens to a model that answers under another name than in its test. */
typedef enum tenon_on_model_change {
    TENON_ON_MODEL_CHANGE_WARN,
    TENON_ON_MODEL_CHANGE_DEMOTE,
} tenon_on_model_change;

/** A candidate model that gets a copy of some requests. */
typedef struct tenon_shadow_policy {
    const char *model; /* NULL for none; borrowed from the contract or the request */
    double share;
} tenon_shadow_policy;

/* Each request holds one, so the small members are kept together. */
typedef struct tenon_policy {
    tenon_mode mode;
    tenon_on_failure on_failure;
    tenon_routing route;
    tenon_confidence_method confidence;
    tenon_on_model_change on_model_change;
    unsigned fallback_on; /* bits of 1 << tenon_outcome */
    bool recover;
    bool qualified_only;
    bool max_output_tokens_given; /* read it through tenon_policy_sets_token_cap() */
    bool min_confidence_given;    /* by the request, so that it also overrides each model's own */
    int64_t repair;
    int64_t retries;
    int64_t max_calls;
    double timeout_seconds;
    double attempt_timeout_seconds; /* 0 for none */
    int64_t max_output_tokens;
    int64_t cache_seconds;
    double min_pass_rate;
    int64_t min_samples;
    double max_record_days; /* 0 for no limit */
    double review_cost_usd;
    double audit_share;
    int64_t votes;
    double min_confidence; /* 0 accepts any answer, even one with no score */
    tenon_shadow_policy shadow;
} tenon_policy;

extern const tenon_policy tenon_policy_default;

/** One key, for the fronts that offer each as a flag. */
typedef struct tenon_policy_key {
    const char *name;
    const char *argument; /* such as "N"; NULL for a boolean */
    const char *help;
} tenon_policy_key;

/** The key at `index`, or NULL past the last. */
const tenon_policy_key *tenon_policy_key_at(size_t index);

/** Set one key from its text on a command line: "2", "true", "invalid,truncated". A name in the
 * value is kept in `arena`. Fails with TENON_ERR_USAGE and what the key accepts. */
tenon_status tenon_policy_set(tenon_policy *policy, tenon_arena *arena, const char *key,
                              const char *text, tenon_error *err);

/** The same from a value in a document, which the policy borrows. The message has no position. */
tenon_status tenon_policy_set_json(tenon_policy *policy, tenon_str key, const tenon_json *value,
                                   tenon_error *err);

/** Whether the user chose max_output_tokens, even if they chose its default value. */
bool tenon_policy_sets_token_cap(const tenon_policy *policy);

/** An object of the keys that differ from their defaults, in a fixed order. */
tenon_json tenon_policy_changes(tenon_arena *arena, const tenon_policy *policy);

/** The names of the outcomes, in their order and NULL-terminated. */
extern const char *const tenon_outcome_names[];

/** Fail with TENON_ERR_USAGE if there is a threshold, and the policy gives no score to hold against
 * it. */
tenon_status tenon_policy_check_threshold(const tenon_policy *policy, double min_confidence,
                                          tenon_error *err);

/** "logprobs", "votes" and so on. */
const char *tenon_confidence_method_name(tenon_confidence_method method);

/** "ok", "invalid" and so on. */
const char *tenon_outcome_name(tenon_outcome outcome);

#endif
