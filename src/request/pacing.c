#include "request/pacing.h"

#include "request/token_count.h"

int64_t tenon_call_pace(tenon_call *call, tenon_share *share, int64_t now_ms)
{
    tenon_pacer *pacer = call->setup->request->pacer;
    tenon_ticket *ticket = &call->ticket;
    if (!pacer || call->setup->unpaced)
        return 0;
    if (ticket->state == TENON_TICKET_NEW) {
        ticket->model = call->prepared->model->id;
        if (pacer->tokens_per_minute > 0)
            ticket->input_tokens =
                tenon_count_input(call->arena, call->prepared, &call->conversation).likely;
    }
    if (ticket->state == TENON_TICKET_WAITING && !ticket->is_stalled)
        tenon_share_postpone(share, now_ms - call->asked_ms);
    call->asked_ms = now_ms;
    return tenon_pacer_ask(pacer, ticket, now_ms, share->deadline_ms - now_ms);
}

void tenon_call_end_pacing(tenon_call *call, const tenon_attempt *attempt, int64_t now_ms)
{
    if (!call || call->ticket.state == TENON_TICKET_NEW)
        return;
    tenon_pacer *pacer = call->setup->request->pacer;
    if (attempt && tenon_attempt_was_rate_limited(attempt))
        tenon_pacer_refused(pacer, &call->ticket, now_ms, attempt->retry_after_ms);
    else if (attempt && attempt->usage_complete)
        tenon_pacer_end(pacer, &call->ticket,
                        attempt->usage.input_tokens + attempt->usage.output_tokens);
    else
        tenon_pacer_end(pacer, &call->ticket, -1);
}
