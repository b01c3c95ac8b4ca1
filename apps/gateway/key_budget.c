#include "gateway/key_budget.h"

#include "net/clock.h"
#include "request/spending.h"
#include "store/spend.h"
#include "store/table.h"

enum {
    RETRY_MS = 1000
};

typedef struct key_spending {
    tenon_spending hooks; /* first, so that its address is this struct's */
    gw_balance *balance;
    gw_balance_state refusal; /* of a call, if there was one */
} key_spending;

static tenon_spend_verdict reserve(tenon_spending *spending, double usd, bool may_wait)
{
    key_spending *self = (key_spending *)spending;
    gw_balance_state state = gw_balance_reserve(self->balance, usd);
    if (state == GW_BALANCE_AVAILABLE)
        return TENON_SPEND_ALLOWED;
    if (may_wait && (state == GW_BALANCE_RESERVED || state == GW_BALANCE_UNSHARED))
        return TENON_SPEND_WAIT;
    self->refusal = state;
    return TENON_SPEND_REFUSED;
}

static void settle(tenon_spending *spending, double reserved_usd, double charged_usd)
{
    gw_balance_settle(((key_spending *)spending)->balance, reserved_usd, charged_usd);
}

static bool refuse(gw_exchange *exchange, gw_balance_state state)
{
    const tenon_api_key *key = exchange->caller->key;
    int64_t now_ms = tenon_clock_unix_ms();
    int64_t resets_ms = tenon_period_at(now_ms, tenon_api_key_is_monthly(key)).end_ms;
    exchange->should_retry = state != GW_BALANCE_SPENT;
    exchange->retry_after_ms = exchange->should_retry ? RETRY_MS : resets_ms - now_ms;
    if (state == GW_BALANCE_SPENT)
        return gw_refuse(exchange, 429, "budget_exceeded",
                         "this key has spent its budget of $%.10g a %s, which starts again at %s",
                         key->budget_usd, key->per,
                         tenon_store_table_time_json(&exchange->arena, resets_ms).text);
    if (state == GW_BALANCE_RESERVED)
        return gw_refuse(exchange, 429, "budget_reserved",
                         "the rest of this key's budget is reserved for its calls in flight; try "
                         "again when they end");
    return gw_refuse(
        exchange, 503, "budget_unavailable",
        "this key's spending cannot be recorded, as the gateway's store is unavailable");
}

bool gw_key_budget_apply(gw_exchange *exchange, tenon_request *request)
{
    gw_balance *balance = exchange->caller->balance;
    if (!balance)
        return true;
    if (gw_balance_look(balance) == GW_BALANCE_SPENT)
        return refuse(exchange, GW_BALANCE_SPENT);
    key_spending *spending = tenon_arena_alloc(&exchange->arena, sizeof *spending);
    if (!spending)
        return false;
    *spending = (key_spending){.hooks = {reserve, settle, false}, .balance = balance};
    request->spending = &spending->hooks;
    return true;
}

bool gw_key_budget_explains(gw_exchange *exchange, const tenon_request *request,
                            const tenon_error *error)
{
    const key_spending *spending = (const key_spending *)request->spending;
    if (spending && spending->refusal != GW_BALANCE_AVAILABLE)
        return !refuse(exchange, spending->refusal);
    if (!spending || !spending->hooks.skipped_unpriced || error->status != TENON_ERR_CONFIG)
        return false;
    gw_warn_operator(exchange, error->message);
    return !gw_refuse(exchange, 403, "model_not_priced",
                      "this key has a budget, and the model has no price; the gateway's operator "
                      "can give it one in the configuration");
}
