/* Gives each request its memory before its body is read. A request that has to wait holds none of
 * the budget, and one that holds some never waits for more, so requests cannot deadlock. */
#ifndef TENON_GATEWAY_ADMISSION_H
#define TENON_GATEWAY_ADMISSION_H

#include "gateway/exchange.h"

/** Open the exchange's account, read its body if it `has_body`, and call `serve`. If there is no
 * memory for it within a short wait, refuse and finish it instead. */
void gw_admit(gw_exchange *exchange, bool has_body, gw_step *serve);

/** Try the worker's waiting exchanges again. This is the callback of its `admission_timer`. */
void gw_admit_waiting(gw_worker *worker);

#endif
