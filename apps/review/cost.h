/* What a review will cost, before any of it is sent. */
#ifndef TENON_REVIEW_COST_H
#define TENON_REVIEW_COST_H

#include "client/estimate.h"
#include "review/calls.h"

typedef struct review_cost {
    tenon_estimate whole; /* release its arena */
    struct {
        tenon_estimate_totals *items;
        size_t count;
        size_t capacity;
    } parts;            /* the likely figures of each */
    const char *model;  /* the first that would be asked */
    const char *system; /* the system prompt that it would get */
} review_cost;

/** `out` starts zeroed. It needs no key. */
bool review_cost_estimate(review_cost *out, review_context *context, const review_calls *calls);

/** Whether every model has a price. */
bool review_cost_is_known(const review_cost *cost);

/** One line, such as "3 parts, about 41000 tokens in and 1200 out, and about $0.09". */
const char *review_cost_describe(tenon_arena *arena, const review_cost *cost);

/** Ask a terminal before a large review, and warn anything else. False if the answer is no. */
bool review_cost_approve(const review_cost *cost, review_context *context,
                         const review_options *options);

#endif
