/* The state of a chain, and the steps that its files share. */
#ifndef TENON_REQUEST_CHAIN_STATE_H
#define TENON_REQUEST_CHAIN_STATE_H

#include "request/call.h"
#include "request/chain.h"
#include "request/scoring.h"

struct tenon_chain {
    tenon_arena arena;
    tenon_chain_setup setup;
    const tenon_policy *policy;
    tenon_result *result;
    tenon_error *error; /* made only when needed, since thousands of chains may be open */
    tenon_budget *budget;
    int64_t now_ms;
    tenon_events events;
    const char *const *secrets; /* of each model and each call so far */

    /* The current model. */
    size_t target;
    tenon_share share;
    tenon_approach approach;
    bool adaptations_reported;
    tenon_turns turns;
    int64_t retries;
    int64_t rate_limit_waits;
    const tenon_call *renewed_after; /* the first call whose credentials were then replaced */
    tenon_scoring *scoring;          /* NULL unless its answers are scored */
    bool ends_after_votes;

    /* The model that was left with retries unused, and could be called again soonest. */
    struct {
        enum {
            NONE_LEFT_EARLY,
            MAY_GO_BACK,
            WENT_BACK
        } state;
        size_t target;
        int64_t ready_ms;
    } left_early;

    tenon_call *call;
    tenon_vote latest; /* the call that it last recorded, or that the votes chose */
    size_t next_callback;
    bool probing; /* the request in flight asks what the model can take, and is no attempt */
    int probe_status;
    tenon_buf probe_reply;

    /* The latest valid answer. It is kept if a repair for an advisory rule does worse. */
    const tenon_call *valid;
    size_t valid_attempt;
    bool saw_invalid;
};

/* chain_finish.c */

tenon_action tenon_chain_fail(void);
bool tenon_chain_is_out_of_memory(tenon_chain *chain);
void tenon_chain_keep_error(tenon_chain *chain, const tenon_error *error);
void tenon_chain_warn(tenon_chain *chain, const char *code, const char *message);
void tenon_chain_add_warnings(tenon_chain *chain, const tenon_notes *warnings);
void tenon_chain_report_adaptations(tenon_chain *chain, bool accepted);
tenon_action tenon_chain_finish(tenon_chain *chain);

/* chain_send.c */

void tenon_chain_add_turn(tenon_chain *chain, tenon_turn turn);
size_t tenon_chain_later_models(const tenon_chain *chain, size_t target);
tenon_action tenon_chain_send_encoded(tenon_chain *chain);
tenon_action tenon_chain_retry(tenon_chain *chain);
tenon_action tenon_chain_attempt(tenon_chain *chain, tenon_attempt_kind kind);
tenon_action tenon_chain_start_voting(tenon_chain *chain, const tenon_voter *voter);
tenon_action tenon_chain_open_model(tenon_chain *chain, size_t target);
tenon_action tenon_chain_after_probe(tenon_chain *chain, bool answered);

/* chain_decide.c */

tenon_action tenon_chain_act_on_answer(tenon_chain *chain);
tenon_action tenon_chain_run_callbacks(tenon_chain *chain);

#endif
