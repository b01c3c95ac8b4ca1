/* A chain's work on confidence for one model: it chooses the method, has further chains vote,
 * scores the answer, and turns down one that scores too little. */
#ifndef TENON_REQUEST_SCORING_H
#define TENON_REQUEST_SCORING_H

#include "request/call.h"

/** One model's answer or failure, as one chain got it. */
typedef struct tenon_vote {
    tenon_call *call;               /* its last, or NULL before it has ended */
    const tenon_approach *approach; /* how it was asked */
    size_t attempt;                 /* that call's index among the attempts */
} tenon_vote;

/** What a chain that only votes is told, and what it reports. It makes no repair or fallback. */
typedef struct tenon_voter {
    size_t target;
    tenon_approach approach;
    int64_t deadline_ms;
    int64_t held_calls;
    tenon_result *result; /* its own, until the attempts go to the request's */
    tenon_vote vote;
} tenon_voter;

typedef struct tenon_scoring tenon_scoring;

/** It lives in `arena`, and borrows the rest. NULL if the request's answers get no score. */
tenon_scoring *tenon_scoring_new(tenon_arena *arena, const tenon_chain_setup *setup,
                                 tenon_share *share, tenon_result *result, size_t target);

/** Whether a call that is asked in this way should ask for log-probabilities. */
bool tenon_scoring_wants_logprobs(const tenon_scoring *scoring, const tenon_approach *approach);

/** The calls that retries must leave, so that the later models can have all their votes. */
int64_t tenon_scoring_held_calls(const tenon_scoring *scoring);

/** The chain is about to `send`. If the other votes should go at the same time, add them to it. */
void tenon_scoring_add_votes(tenon_scoring *scoring, const tenon_approach *approach,
                             tenon_action *send);

/** Whether votes have begun and are not counted yet. `scoring` may be NULL. */
bool tenon_scoring_awaits_votes(const tenon_scoring *scoring);

/** Score the chain's `own` reply, which has been recorded. If that takes votes, give true and the
 * action that waits for them. A doubtful answer becomes invalid, in its call and its attempt. */
bool tenon_scoring_judge(tenon_action *wait, tenon_scoring *scoring, const tenon_vote *own);

/** Every vote has ended. Give the one that stands for them all, scored in the same way. */
tenon_vote tenon_scoring_count_votes(tenon_scoring *scoring, const tenon_vote *own);

/** Whether the repair of `answer` could still be accepted. `scoring` may be NULL. */
bool tenon_scoring_allows_repair(const tenon_scoring *scoring, const tenon_answer *answer);

/** Move the attempts that the votes have made so far to the result. `scoring` may be NULL. */
void tenon_scoring_collect_attempts(tenon_scoring *scoring);

/** Set the `doubt` of the attempt of an invalid `answer`. */
void tenon_note_doubt(tenon_attempt *attempt, const tenon_answer *answer);

/** Whether the request may take its confidence from votes, and so make that many calls. */
static inline bool tenon_request_may_vote(const tenon_request *request)
{
    return !request->test && request->contract->output != TENON_OUTPUT_TEXT &&
           (request->policy.confidence == TENON_CONFIDENCE_AUTO ||
            request->policy.confidence == TENON_CONFIDENCE_VOTES);
}

/** Whether it is expected to take them from this one of its targets. */
bool tenon_target_votes(const tenon_request *request, const tenon_target *target);

/** The most calls that one model can get, with all its votes and retries but no repair. */
static inline int64_t tenon_most_calls_before_repair(const tenon_request *request)
{
    const tenon_policy *policy = &request->policy;
    return (tenon_request_may_vote(request) ? policy->votes : 1) * (1 + policy->retries);
}

#endif
