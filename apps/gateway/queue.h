/* What the routes of the human-review queue share. Each sees only its caller's tenant and
 * contracts. */
#ifndef TENON_GATEWAY_QUEUE_H
#define TENON_GATEWAY_QUEUE_H

#include "client/queue_case.h"
#include "gateway/exchange.h"

/** The tenant whose cases the caller sees, or NULL for everyone's. */
const char *gw_queue_tenant(const gw_exchange *exchange);

bool gw_queue_may_see(const gw_exchange *exchange, const tenon_case_row *row);

/** The case that the path names. TENON_ERR_USAGE if the caller has no such case. */
tenon_status gw_queue_find(tenon_queue_case *out, gw_exchange *exchange, tenon_store *store,
                           tenon_error *err);

/** Turn TENON_ERR_USAGE into a refusal, which is no failure of the store. Any other status is given
 * back. */
tenon_status gw_queue_refuse(gw_exchange *exchange, const tenon_queue_case *queued,
                             tenon_status status);

#endif
