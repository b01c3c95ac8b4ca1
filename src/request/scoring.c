#include "request/scoring.h"

#include "confidence/agreement.h"
#include "confidence/logprobs.h"
#include "json/number.h"

#define ROOT TENON_STR("")

typedef enum voting {
    VOTING_NOT_BEGUN,
    VOTING_OPEN,
    VOTING_COUNTED,
} voting;

struct tenon_scoring {
    tenon_arena *arena;
    const tenon_chain_setup *setup;
    const tenon_policy *policy;
    tenon_share *share;
    tenon_result *result;
    size_t target;
    const tenon_call *first_reply; /* of this model, before any repair */

    voting voting;
    tenon_voter *voters;
    tenon_chain **chains; /* of each voter */
    size_t voter_count;
};

tenon_scoring *tenon_scoring_new(tenon_arena *arena, const tenon_chain_setup *setup,
                                 tenon_share *share, tenon_result *result, size_t target)
{
    const tenon_request *request = setup->request;
    /* A contract test asks whether a model can keep the contract, and doubt is no fault there. */
    if (request->policy.confidence == TENON_CONFIDENCE_OFF || setup->voter || request->test ||
        request->contract->output == TENON_OUTPUT_TEXT)
        return NULL;
    tenon_scoring *scoring = tenon_arena_alloc(arena, sizeof *scoring);
    if (scoring)
        *scoring = (tenon_scoring){.arena = arena,
                                   .setup = setup,
                                   .policy = &request->policy,
                                   .share = share,
                                   .result = result,
                                   .target = target};
    return scoring;
}

static const tenon_target *target_of(const tenon_scoring *scoring)
{
    return &scoring->setup->targets[scoring->target];
}

static bool gives_logprobs(const tenon_prepared *prepared, const tenon_json *params)
{
    const tenon_model *model = prepared->model;
    bool reasons = model->quirks.sampling_needs_no_reasoning &&
                   !tenon_json_is_text(tenon_json_get(params, "reasoning_effort"), "none");
    /* No host gives them for a tool's arguments. */
    return model->logprobs && !reasons && prepared->compiled->mode != TENON_MODE_TOOL;
}

bool tenon_target_votes(const tenon_request *request, const tenon_target *target)
{
    return tenon_request_may_vote(request) &&
           (request->policy.confidence == TENON_CONFIDENCE_VOTES ||
            !gives_logprobs(target->prepared, target->params));
}

static bool were_logprobs_rejected(const tenon_approach *approach)
{
    for (size_t i = 0; i < approach->adaptations.omitted_count; i++) {
        if (strcmp(approach->adaptations.omitted[i].name, "logprobs") == 0)
            return true;
    }
    return false;
}

static bool uses_votes(const tenon_scoring *scoring, const tenon_approach *approach)
{
    if (scoring->policy->confidence != TENON_CONFIDENCE_AUTO)
        return scoring->policy->confidence == TENON_CONFIDENCE_VOTES;
    return scoring->voting != VOTING_NOT_BEGUN || were_logprobs_rejected(approach) ||
           !gives_logprobs(approach->prepared, approach->target->params);
}

bool tenon_scoring_wants_logprobs(const tenon_scoring *scoring, const tenon_approach *approach)
{
    return scoring && !uses_votes(scoring, approach);
}

int64_t tenon_scoring_held_calls(const tenon_scoring *scoring)
{
    const tenon_chain_setup *setup = scoring->setup;
    int64_t held = 0;
    for (size_t i = scoring->target + 1; i < setup->target_count; i++) {
        const tenon_target *later = &setup->targets[i];
        if (scoring->policy->confidence == TENON_CONFIDENCE_VOTES ||
            (scoring->policy->confidence == TENON_CONFIDENCE_AUTO &&
             !gives_logprobs(later->prepared, later->params)))
            held += scoring->policy->votes - 1;
    }
    return scoring->policy->fallback_on ? held : 0;
}

static void warn(const tenon_scoring *scoring, const char *code, const char *message)
{
    tenon_notes_add(&scoring->result->warnings, &scoring->result->arena, code, ROOT, "%s: %s",
                    target_of(scoring)->prepared->model->id, message);
}

static void warn_of_equal_votes(const tenon_scoring *scoring)
{
    const tenon_json *params = target_of(scoring)->params;
    double temperature;
    if (tenon_json_to_double(&temperature, tenon_json_get(params, "temperature")) &&
        temperature == 0)
        warn(scoring, "votes_not_independent",
             "at temperature 0, votes repeat one answer whether it is right or wrong; raise the "
             "temperature");
    if (tenon_json_is(tenon_json_get(params, "seed"), TENON_JSON_NUMBER))
        warn(scoring, "votes_not_independent",
             "with a fixed seed, votes repeat one answer whether it is right or wrong; remove the "
             "seed");
}

static void release_result(void *result)
{
    tenon_result_release(result);
}

static void free_chain(void *chain)
{
    tenon_chain_free(chain);
}

/* The request's result keeps the voter's alive, since it will borrow that one's attempts. */
static tenon_chain *add_voter(tenon_scoring *scoring, const tenon_approach *approach, size_t index)
{
    tenon_result *result = tenon_result_create(scoring->result->contract);
    if (!result || !tenon_arena_defer(&scoring->result->arena, release_result, result))
        return NULL;
    scoring->voters[index] = (tenon_voter){.target = scoring->target,
                                           .approach = *approach,
                                           .deadline_ms = scoring->share->deadline_ms,
                                           .held_calls = tenon_scoring_held_calls(scoring),
                                           .result = result};
    tenon_chain_setup setup = *scoring->setup;
    setup.voter = &scoring->voters[index];
    setup.target_count = scoring->target + 1;
    setup.seed += index + 1;
    tenon_chain *chain = tenon_chain_new(&setup, scoring->share->budget, result);
    return chain && tenon_arena_defer(scoring->arena, free_chain, chain) ? chain : NULL;
}

static void open_voting(tenon_scoring *scoring, const tenon_approach *approach,
                        tenon_action *action)
{
    int64_t votes = scoring->policy->votes;
    int64_t calls_left = scoring->share->budget->calls_left;
    size_t count = (size_t)(votes - 1 < calls_left ? votes - 1 : calls_left);
    scoring->voting = VOTING_OPEN;
    warn_of_equal_votes(scoring);
    if (calls_left < votes - 1)
        warn(scoring, "budget_exhausted",
             tenon_arena_printf(scoring->arena,
                                "max_calls leaves room for only %zu of the %lld votes, and the "
                                "rest count against the answer; raise max_calls or lower votes",
                                count + 1, (long long)votes));
    scoring->voters = tenon_arena_array(scoring->arena, count + 1, sizeof *scoring->voters);
    scoring->chains = tenon_arena_array(scoring->arena, count + 1, sizeof(tenon_chain *));
    while (scoring->voter_count < count && !scoring->arena->failed) {
        tenon_chain *chain = add_voter(scoring, approach, scoring->voter_count);
        scoring->arena->failed |= !chain;
        if (chain)
            scoring->chains[scoring->voter_count++] = chain;
    }
    action->voters = scoring->chains;
    action->voter_count = scoring->voter_count;
}

/* With tools on offer, the reply may be a call of one, and votes on that would be wasted. */
void tenon_scoring_add_votes(tenon_scoring *scoring, const tenon_approach *approach,
                             tenon_action *send)
{
    if (scoring->voting == VOTING_NOT_BEGUN && !scoring->first_reply &&
        tenon_request_toolset(scoring->setup->request)->tool_count == 0 &&
        uses_votes(scoring, approach))
        open_voting(scoring, approach, send);
}

bool tenon_scoring_awaits_votes(const tenon_scoring *scoring)
{
    return scoring && scoring->voting == VOTING_OPEN;
}

static void apply(tenon_scoring *scoring, const tenon_vote *vote,
                  const tenon_confidence *confidence)
{
    tenon_arena *arena = &scoring->result->arena;
    tenon_attempt *attempt = &scoring->result->attempts.items[vote->attempt];
    attempt->confidence = tenon_confidence_to_json(arena, confidence);
    if (tenon_confidence_check(&attempt->errors, arena, confidence,
                               target_of(scoring)->min_confidence))
        return;
    attempt->outcome = vote->call->answer.outcome = TENON_OUTCOME_INVALID;
    vote->call->answer.validation.next_model = true;
    attempt->doubt = TENON_LOW_CONFIDENCE;
    tenon_json *output = tenon_arena_alloc(arena, sizeof *output);
    if (output)
        *output = tenon_json_copy(arena, &vote->call->answer.value);
    attempt->doubtful_output = output;
}

void tenon_note_doubt(tenon_attempt *attempt, const tenon_answer *answer)
{
    const tenon_validation *validation = &answer->validation;
    bool lacks_only_evidence = validation->errors.count > 0;
    for (size_t i = 0; i < validation->errors.count; i++)
        lacks_only_evidence &= strcmp(validation->errors.items[i].code, "not_in_input") == 0;
    if (attempt->doubt || validation->sensitive)
        return;
    if (validation->next_model)
        attempt->doubt = "rule";
    else if (lacks_only_evidence)
        attempt->doubt = "not_in_input";
}

static tenon_confidence score_tokens(const tenon_scoring *scoring, const tenon_call *call)
{
    return tenon_confidence_of_tokens(scoring->arena, call->prepared->contract->schema,
                                      call->prepared->model->signals, &call->reply, &call->answer);
}

static bool is_valid_answer(const tenon_call *call)
{
    return call->answer.outcome == TENON_OUTCOME_OK && call->answer.kind == TENON_ANSWER_VALUE;
}

/* `votes` are the valid ones. */
static tenon_vote choose_winner(tenon_scoring *scoring, const tenon_vote *votes, size_t count)
{
    const tenon_json *answers[TENON_MOST_VOTES];
    for (size_t i = 0; i < count; i++)
        answers[i] = &votes[i].call->answer.value;
    tenon_confidence confidence;
    size_t winner =
        tenon_confidence_of_votes(&confidence, scoring->arena, scoring->result->contract->schema,
                                  answers, count, (size_t)scoring->policy->votes);
    if (confidence.fields.count == 0)
        warn(scoring, "no_confidence", "the answer has no field that can be scored");
    apply(scoring, &votes[winner], &confidence);
    return votes[winner];
}

/* False if votes must give the score instead. */
static bool judge_by_tokens(tenon_scoring *scoring, const tenon_vote *own)
{
    tenon_confidence confidence = score_tokens(scoring, own->call);
    if (scoring->first_reply != own->call) {
        tenon_confidence first = score_tokens(scoring, scoring->first_reply);
        tenon_confidence_discount_repair(&confidence, scoring->arena, &first);
    }
    if (confidence.fields.count == 0 && scoring->policy->confidence == TENON_CONFIDENCE_AUTO)
        return false;
    if (confidence.fields.count == 0)
        warn(scoring, "no_confidence",
             own->call->reply.token_count == 0
                 ? "the reply has no log-probabilities; `confidence: auto` would take votes"
                 : "the reply's tokens do not match its fields; `confidence: auto` would take "
                   "votes");
    apply(scoring, own, &confidence);
    return true;
}

bool tenon_scoring_judge(tenon_action *wait, tenon_scoring *scoring, const tenon_vote *own)
{
    *wait = (tenon_action){.kind = TENON_ACTION_AWAIT_VOTES};
    if (!scoring->first_reply)
        scoring->first_reply = own->call;
    if (scoring->voting == VOTING_OPEN || !is_valid_answer(own->call))
        return scoring->voting == VOTING_OPEN;
    if (scoring->voting == VOTING_COUNTED) {
        choose_winner(scoring, own, 1); /* a repair, which no other vote backs */
        return false;
    }
    if (!uses_votes(scoring, own->approach) && judge_by_tokens(scoring, own))
        return false;
    open_voting(scoring, own->approach, wait);
    return true;
}

void tenon_scoring_collect_attempts(tenon_scoring *scoring)
{
    for (size_t i = 0; scoring && i < scoring->voter_count; i++) {
        tenon_voter *voter = &scoring->voters[i];
        tenon_result *result = scoring->result;
        voter->vote.attempt += voter->result->attempts.count ? result->attempts.count : 0;
        for (size_t k = 0; k < voter->result->attempts.count; k++) {
            tenon_attempt *slot = TENON_PUSH(&result->arena, &result->attempts);
            if (slot)
                *slot = voter->result->attempts.items[k];
        }
        voter->result->attempts.count = 0;
        tenon_notes_merge(&result->warnings, &result->arena, &voter->result->warnings);
    }
}

/* Which failure stands for the votes. What ends a request comes first, and a repair needs a reply.
 */
static int rank_of_failure(const tenon_answer *answer)
{
    switch (answer->outcome) {
    case TENON_OUTCOME_REFUSAL:
        return 4;
    case TENON_OUTCOME_INVALID:
        return answer->validation.sensitive ? 5 : answer->validation.next_model ? 3 : 2;
    default:
        return answer->outcome == TENON_OUTCOME_TRUNCATED;
    }
}

tenon_vote tenon_scoring_count_votes(tenon_scoring *scoring, const tenon_vote *own)
{
    tenon_scoring_collect_attempts(scoring);
    scoring->voting = VOTING_COUNTED;
    tenon_vote valid[TENON_MOST_VOTES];
    size_t valid_count = 0;
    const tenon_vote *failure = own;
    if (is_valid_answer(own->call))
        valid[valid_count++] = *own;
    for (size_t i = 0; i < scoring->voter_count; i++) {
        const tenon_vote *vote = &scoring->voters[i].vote;
        if (!vote->call)
            continue;
        if (is_valid_answer(vote->call))
            valid[valid_count++] = *vote;
        else if (rank_of_failure(&vote->call->answer) > rank_of_failure(&failure->call->answer))
            failure = vote;
    }
    /* A rule that stops a request must not be outvoted. */
    if (valid_count == 0 || failure->call->answer.validation.sensitive ||
        scoring->result->arena.failed)
        return *failure;
    return choose_winner(scoring, valid, valid_count);
}

/* A repair is one vote out of all, so it would lose a valid answer its score. */
bool tenon_scoring_allows_repair(const tenon_scoring *scoring, const tenon_answer *answer)
{
    return !scoring || scoring->voting == VOTING_NOT_BEGUN ||
           (answer->outcome != TENON_OUTCOME_OK &&
            target_of(scoring)->min_confidence * (double)scoring->policy->votes <= 1 + 1e-6);
}
