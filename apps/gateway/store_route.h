/* Routes that block on the store. They run on a pool's thread, with a connection of their own. */
#ifndef TENON_GATEWAY_STORE_ROUTE_H
#define TENON_GATEWAY_STORE_ROUTE_H

#include "gateway/exchange.h"

/** Writes the response, or refuses. A failure is told to the operator, and gives a 503. */
typedef tenon_status gw_store_handler(gw_exchange *exchange, tenon_store *store,
                                      const tenon_store_filter *filter, tenon_error *err);

/** Run `work` with the query's `workflow`, `since`, `before`, `limit` and `tenant`, and finish the
 * exchange. A key that is no monitor always gets its own tenant. `work` finds the exchange's `data`
 * as it was. */
void gw_store_route_serve(gw_exchange *exchange, gw_store_handler *work);

/** Run `work` with an empty filter, and then `then` on the loop, whether or not it failed. */
void gw_store_route_run(gw_exchange *exchange, gw_store_handler *work, gw_step *then);

#endif
