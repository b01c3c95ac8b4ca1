/* What each key with a budget has spent. Requests use the figures in memory, and a thread of its
 * own exchanges them with the store, through which replicas share them.
 *
 * A call may start while the key's spending and reservations, as far as this replica knows them,
 * are under the budget, and while less than a twentieth of the budget is missing from the store. So
 * no replica takes a key past its budget by more than that twentieth and one call. */
#ifndef TENON_GATEWAY_LEDGER_H
#define TENON_GATEWAY_LEDGER_H

#include "config/config.h"
#include "store/api_keys.h"

typedef struct gw_ledger gw_ledger;

/** One key's. It lasts as long as its ledger, and any thread may use it. */
typedef struct gw_balance gw_balance;

/** `config` is borrowed. NULL when memory has run out. */
gw_ledger *gw_ledger_new(const tenon_config *config);

/** It first writes what the store lacks. NULL is allowed. */
void gw_ledger_free(gw_ledger *ledger);

/** The balance of a key that has a budget. The first one starts the thread. For one thread only. */
tenon_status gw_ledger_balance(gw_balance **out, gw_ledger *ledger, const tenon_api_key *key,
                               tenon_error *err);

typedef enum gw_balance_state {
    GW_BALANCE_AVAILABLE,
    GW_BALANCE_SPENT,
    GW_BALANCE_RESERVED,    /* calls in flight may use up what is left */
    GW_BALANCE_UNSHARED,    /* the store must be written and read first */
    GW_BALANCE_UNREACHABLE, /* and the last try at that failed */
} gw_balance_state;

gw_balance_state gw_balance_look(gw_balance *balance);

/** Reserve `usd` if the state that this gives is GW_BALANCE_AVAILABLE. */
gw_balance_state gw_balance_reserve(gw_balance *balance, double usd);
void gw_balance_settle(gw_balance *balance, double reserved_usd, double charged_usd);

#endif
