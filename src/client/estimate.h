/* What requests would take in calls, tokens and money, worked out without making them.
 * docs/reference/batch.md gives the assumptions. */
#ifndef TENON_CLIENT_ESTIMATE_H
#define TENON_CLIENT_ESTIMATE_H

#include "client/client.h"

typedef struct tenon_estimate_totals {
    double calls;
    double input_tokens;
    double output_tokens;
    double cost_usd;
} tenon_estimate_totals;

/** It starts zeroed. */
typedef struct tenon_estimate {
    /* Optional: the output tokens of a call, as measured. Else they are guessed from the schema. */
    double output_per_call;

    size_t requests;
    tenon_estimate_totals low;
    tenon_estimate_totals likely;
    tenon_estimate_totals high;
    /* The models without a price. If there are any, the costs are unknown. */
    tenon_json unpriced;
    tenon_arena arena; /* release it at the end */
} tenon_estimate;

/** Add one request. It fails as submitting the request would, but needs no key for one provider. */
tenon_status tenon_estimate_add(tenon_estimate *estimate, tenon_client *client,
                                const tenon_request *request, tenon_error *err);

/** Set `calls`, `input_tokens`, `output_tokens` and `cost_usd` in `object`, each as {low, likely,
 * high}, and `unpriced_models`. An unknown cost is null. Check `arena`. */
void tenon_estimate_to_json(tenon_json *object, tenon_arena *arena, const tenon_estimate *estimate);

#endif
