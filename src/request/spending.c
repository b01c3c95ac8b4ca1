#include "request/spending.h"

#include <math.h>

#include "request/call.h"
#include "request/charge.h"

enum {
    LONGEST_WAIT_MS = 10000
};

static const tenon_target *target_of(const tenon_call *call)
{
    return &call->setup->targets[call->target];
}

/* A provider may finish and bill a reply that nobody reads, so the whole token cap counts. */
static double charge_if_cut_short(const tenon_call *call)
{
    return tenon_call_charge(call->setup, target_of(call), &(tenon_usage){0}, false);
}

/* No token is shorter than a byte. That would be far too many for an attachment, so the bytes of
 * those are left to the estimate that a call that is cut short is charged by. */
static double most_it_can_cost(const tenon_call *call)
{
    const tenon_model *model = call->prepared->model;
    const tenon_turn *turns = tenon_target_turns(call->setup, target_of(call));
    size_t attached = 0;
    for (size_t at = 0; at < call->setup->turn_count; at++) {
        for (size_t i = 0; i < turns[at].attachment_count; i++)
            attached += turns[at].attachments[i].bytes.len / 3 * 4;
    }
    size_t text = call->http.body.len > attached ? call->http.body.len - attached : 0;
    tenon_usage most = {.reported = true,
                        .input_tokens = (int64_t)text,
                        .output_tokens = attached ? 0 : target_of(call)->max_output_tokens};
    if (model->price.cache_write > model->price.input)
        most.cache_write_tokens = most.input_tokens;
    double usd = 0;
    (void)tenon_model_cost(&usd, model, &most);
    return attached ? usd + charge_if_cut_short(call) : fmax(usd, charge_if_cut_short(call));
}

tenon_spend_verdict tenon_call_reserve(tenon_call *call, int64_t left_ms)
{
    tenon_spending *spending = call->setup->request->spending;
    double usd = most_it_can_cost(call);
    /* The wait leaves the call at least as much time as it takes. */
    bool may_wait = call->waited_ms < LONGEST_WAIT_MS && call->waited_ms < left_ms;
    tenon_spend_verdict verdict = spending->reserve(spending, usd, may_wait);
    call->awaits_money = verdict == TENON_SPEND_WAIT;
    call->waited_ms += call->awaits_money ? TENON_SPEND_POLL_MS : 0;
    call->reserved_usd = verdict == TENON_SPEND_ALLOWED ? usd : 0;
    return verdict;
}

void tenon_call_settle(tenon_call *call, const tenon_attempt *attempt)
{
    if (!call || call->reserved_usd <= 0)
        return;
    tenon_spending *spending = call->setup->request->spending;
    bool is_free = !call->got_credentials || call->http_status >= 300;
    double charged = attempt ? attempt->charge_usd : is_free ? 0 : charge_if_cut_short(call);
    spending->settle(spending, call->reserved_usd, charged);
    call->reserved_usd = 0;
}
