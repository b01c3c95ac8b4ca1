/* Requests for an answer that the gateway refuses before any model is asked. The library never
 * sees a result for them, so they are counted and logged here. */
#ifndef TENON_GATEWAY_REJECTION_H
#define TENON_GATEWAY_REJECTION_H

#include "gateway/worker.h"

/** On the worker's loop, once the response is known. */
void gw_record_rejection(gw_worker *worker, const gw_access *access);

#endif
