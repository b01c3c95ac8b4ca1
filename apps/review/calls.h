/* Sending the parts of a diff to a model, several at once. */
#ifndef TENON_REVIEW_CALLS_H
#define TENON_REVIEW_CALLS_H

#include "review/parts.h"
#include "review/review.h"
#include "review/salvage.h"

/** One part's request. The list is in the order of the diff. */
typedef struct review_call {
    struct review_call *next;
    const review_diff *diff;
    review_part part;
    tenon_outcome outcome;
    const tenon_json *result; /* NULL if --max-cost left no money for it */
    review_salvage salvage;

    bool started;
    tenon_arena rule_arena; /* only the client's thread uses it while the task runs */
} review_call;

/** The caller sets the first three members. */
typedef struct review_calls {
    tenon_client *client;
    tenon_contract *contract; /* owned */
    const review_options *options;

    review_call *first;
    tenon_json cut_results; /* an array of those that were paid for, and asked again in halves */
    long long latency_ms;
} review_calls;

/** Make a call for each part of a diff that is not empty. */
void review_calls_plan(review_calls *calls, tenon_arena *arena, const review_diff *diff);

/** The caller frees `*out`, even after a failure. */
tenon_status review_call_request(tenon_request **out, const review_calls *calls, review_call *call,
                                 tenon_error *err);

bool review_calls_run(review_calls *calls, review_context *context);

void review_calls_release(review_calls *calls);

#endif
