/* Routes that block on the store. They run on a helper, with a connection of their own. */
#ifndef TENON_GATEWAY_CLERK_H
#define TENON_GATEWAY_CLERK_H

#include "gateway/exchange.h"

/** Writes the response, or refuses. A failure is told to the operator, and gives a 503. */
typedef tenon_status gw_clerk_work(gw_exchange *exchange, tenon_store *store,
                                   const tenon_store_filter *filter, tenon_error *err);

/** Run `work` with the query's `workflow`, `since` and `limit`, and finish the exchange. */
void gw_clerk_serve(gw_exchange *exchange, gw_clerk_work *work);

#endif
