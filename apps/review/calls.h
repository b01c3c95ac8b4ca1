/* Sending the parts of a diff to a model, several at once. */
#ifndef TENON_REVIEW_CALLS_H
#define TENON_REVIEW_CALLS_H

#include "review/parts.h"
#include "review/review.h"
#include "json/value.h"

/** One part's request. The list is in the order of the diff. */
typedef struct review_call {
    struct review_call *next;
    const review_diff *diff;
    review_part part;
    tenon_outcome outcome;
    const tenon_json *result;

    bool started;
    tenon_arena rule_arena; /* only the client's thread uses it while the task runs */
} review_call;

typedef struct review_calls {
    review_call *first;
    long long latency_ms;
} review_calls;

/** On success every call has a result. Release `out` either way. */
bool review_calls_run(review_calls *out, review_context *context, tenon_client *client,
                      const tenon_contract *contract, const review_diff *diff,
                      const review_options *options);

void review_calls_release(review_calls *calls);

#endif
