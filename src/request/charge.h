/* What a call counts for against a spending limit. A call whose usage is not reported is not free.
 */
#ifndef TENON_REQUEST_CHARGE_H
#define TENON_REQUEST_CHARGE_H

#include "request/chain.h"

/** US dollars for one call to `target`, which is one of the setup's. Unless `complete`,
 * the output counts at the token cap, and an input that `usage` lacks is estimated generously from
 * its size. 0 for a model without a price. */
double tenon_call_charge(const tenon_chain_setup *setup, const tenon_target *target,
                         const tenon_usage *usage, bool complete);

#endif
