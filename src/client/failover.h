/* The order in which a request tries its deployments. It is settled after the cache has missed, so
 * that it never changes the request's cache key. */
#ifndef TENON_CLIENT_FAILOVER_H
#define TENON_CLIENT_FAILOVER_H

#include "client/plan.h"

/** Draw the first deployment of each alias by its weight. */
void tenon_failover_order(tenon_plan *plan);

#endif
