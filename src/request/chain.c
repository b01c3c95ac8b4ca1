/* Takes the driver's events. The steps that follow from them are in the chain_*.c files. */
#include "base/spares.h"
#include "request/chain_state.h"
#include "request/pacing.h"
#include "request/redact.h"
#include "request/spending.h"
#include "wire/progress.h"

enum {
    PROBE_REPLY_BYTES = 16 << 20
};

tenon_chain *tenon_chain_new(const tenon_chain_setup *setup, tenon_budget *budget,
                             tenon_result *result)
{
    tenon_chain *chain = tenon_calloc(1, sizeof *chain);
    if (chain) {
        chain->setup = *setup;
        chain->policy = &setup->request->policy;
        chain->budget = budget;
        chain->secrets = setup->targets[0].secrets;
        chain->share = (tenon_share){.budget = budget, .jitter = setup->seed};
        chain->adaptations_reported = true;
        chain->result = result;
        chain->events.request = setup->request;
        chain->probe_reply = TENON_BUF(PROBE_REPLY_BYTES);
    }
    return chain;
}

void tenon_chain_free(tenon_chain *chain)
{
    if (!chain)
        return;
    tenon_share_close(&chain->share);
    tenon_call_settle(chain->call, NULL);
    tenon_call_end_pacing(chain->call, NULL, chain->now_ms);
    tenon_buf_release(&chain->probe_reply);
    tenon_arena_release(&chain->arena);
    tenon_free(chain);
}

tenon_action tenon_chain_start(tenon_chain *chain, int64_t now_ms)
{
    chain->now_ms = now_ms;
    return chain->setup.voter ? tenon_chain_start_voting(chain, chain->setup.voter)
                              : tenon_chain_open_model(chain, 0);
}

void tenon_chain_on_credentials(tenon_chain *chain, const char *const *secrets, const char *origin)
{
    chain->secrets = tenon_secrets_with(&chain->arena, chain->secrets, secrets);
    chain->call->secrets = chain->events.secrets = chain->secrets;
    chain->call->got_credentials = true;
    chain->call->key_origin = origin ? tenon_arena_strdup(&chain->arena, origin) : NULL;
}

void tenon_chain_on_credentials_renewed(tenon_chain *chain)
{
    if (!chain->renewed_after && !chain->probing)
        chain->renewed_after = chain->call;
}

void tenon_chain_on_head(tenon_chain *chain, const tenon_http_head *head)
{
    if (chain->probing)
        chain->probe_status = head->status;
    else
        tenon_call_on_head(chain->call, head);
}

tenon_flow tenon_chain_on_bytes(tenon_chain *chain, tenon_str bytes)
{
    if (!chain->probing)
        return tenon_call_on_bytes(chain->call, bytes);
    tenon_buf_add(&chain->probe_reply, bytes);
    return chain->probe_reply.status == TENON_OK ? TENON_FLOW_MORE : TENON_FLOW_HANG_UP;
}

size_t tenon_chain_progress(const tenon_chain *chain)
{
    return chain->call->decoder ? tenon_decoder_progress(chain->call->decoder) : 0;
}

tenon_action tenon_chain_on_end(tenon_chain *chain, int64_t now_ms,
                                const tenon_transport_failure *failure)
{
    chain->now_ms = now_ms;
    if (chain->probing)
        return tenon_chain_after_probe(chain, !failure && chain->probe_reply.status == TENON_OK);
    tenon_call_on_end(chain->call, failure);
    return tenon_chain_run_callbacks(chain);
}

tenon_action tenon_chain_on_wake(tenon_chain *chain, int64_t now_ms)
{
    chain->now_ms = now_ms;
    if (chain->left_early.state == WENT_BACK && chain->target != chain->left_early.target)
        return tenon_chain_open_model(chain, chain->left_early.target);
    bool awaits_turn = chain->call->ticket.state == TENON_TICKET_WAITING;
    return awaits_turn || chain->call->awaits_money ? tenon_chain_send_encoded(chain)
                                                    : tenon_chain_retry(chain);
}

tenon_action tenon_chain_on_verdict(tenon_chain *chain, int64_t now_ms, const char *objection)
{
    if (chain->setup.request->rules_are_untimed)
        tenon_share_postpone(&chain->share, now_ms - chain->now_ms);
    chain->now_ms = now_ms;
    const tenon_callback_rule *rule =
        &chain->setup.request->callbacks.items[chain->next_callback - 1];
    if (objection)
        tenon_answer_object(&chain->call->answer, &chain->arena, rule->name, rule->flags,
                            objection);
    return tenon_chain_run_callbacks(chain);
}

tenon_action tenon_chain_on_votes(tenon_chain *chain, int64_t now_ms)
{
    chain->now_ms = now_ms;
    tenon_share_postpone(&chain->share, chain->budget->postponed_ms - chain->share.postponed_ms);
    const tenon_vote vote = tenon_scoring_count_votes(chain->scoring, &chain->latest);
    chain->latest = vote;
    chain->call = vote.call;
    if (vote.approach != &chain->approach)
        chain->approach = *vote.approach;
    return chain->ends_after_votes && vote.call->answer.outcome != TENON_OUTCOME_OK
               ? tenon_chain_finish(chain)
               : tenon_chain_act_on_answer(chain);
}

void tenon_chain_abandon(tenon_chain *chain)
{
    tenon_scoring_collect_attempts(chain->scoring);
}

const tenon_error *tenon_chain_error(const tenon_chain *chain)
{
    static const tenon_error no_memory = {.status = TENON_ERR_NOMEM, .message = "out of memory"};
    bool has_memory = !chain->arena.failed && !chain->result->arena.failed;
    return chain->error && has_memory ? chain->error : &no_memory;
}
