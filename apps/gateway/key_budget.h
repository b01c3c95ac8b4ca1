/* Holds a request to its key's budget, and says why when that stops it. */
#ifndef TENON_GATEWAY_KEY_BUDGET_H
#define TENON_GATEWAY_KEY_BUDGET_H

#include "gateway/exchange.h"

/** Give `request` the limit of the caller's key, if that has one. If the budget is spent, it
 * refuses the exchange and gives false. */
bool gw_key_budget_apply(gw_exchange *exchange, tenon_request *request);

/** If the limit is why `request` ended with `error`, refuse the exchange and give true. */
bool gw_key_budget_explains(gw_exchange *exchange, const tenon_request *request,
                            const tenon_error *error);

#endif
