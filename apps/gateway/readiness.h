/* Whether each served contract has a model that a request could use, and which of its models drift.
 * It asks the library's own planner and gate, and calls no model. */
#ifndef TENON_GATEWAY_READINESS_H
#define TENON_GATEWAY_READINESS_H

#include "gateway/contracts.h"
#include "gateway/periodic.h"

/** Check contracts that no other thread has seen yet, and set each one's `usable`. At the start,
 * `previous` is NULL, and a contract with no usable model gets a warning. In a reload it is an
 * error, unless that contract had none before either. */
tenon_status gw_readiness_check(gw_contracts *contracts, const gw_contracts *previous,
                                tenon_error *err);

/** Checks the current contracts each second, since a test may pass or fail at any time. */
typedef struct gw_readiness {
    gw_slot *contracts;
    gw_periodic thread;
    tenon_store *store; /* the thread's own connection, or NULL */
} gw_readiness;

tenon_status gw_readiness_start(gw_readiness *out, gw_slot *contracts, tenon_error *err);

/** A zeroed one may be stopped too. */
void gw_readiness_stop(gw_readiness *readiness);

#endif
