/* A request checked and made ready to call: its prompt, and the models that can take it. Nothing
 * here needs the loop, so a mistake is reported to the caller at once. */
#ifndef TENON_CLIENT_PLAN_H
#define TENON_CLIENT_PLAN_H

#include "base/rates.h"
#include "client/route.h"
#include "request/chain.h"

/** What a request keeps of the record that qualifies one of its models. */
typedef struct tenon_tested {
    const char *workflow;
    int64_t time;
    tenon_rate rate; /* of valid answers, with as many repairs as this request may make */
    tenon_json response_models;
    bool cap_lowered;    /* by the caller, so a truncated reply is no fault of the model's */
    uint64_t drift_flag; /* tells one flag from another; 0 unless it is drifting for this tenant */
    int64_t drift_turns;
} tenon_tested;

/** What the gate needs to know of a target. */
typedef struct tenon_candidate {
    const tenon_basis *basis;
    double weight;
    tenon_alias_place alias;
    struct tenon_breaker *breaker; /* once the order is settled, if it has one */
    const tenon_tested *tested;    /* once the gate has found a record that qualifies it */
} tenon_candidate;

typedef struct tenon_plan {
    tenon_chain_setup setup;
    tenon_router *router;             /* that it was made with */
    tenon_target *targets;            /* the setup's, which the gate may drop and reorder */
    const tenon_endpoint **endpoints; /* this and the next are of each target */
    tenon_candidate *candidates;
    tenon_notes warnings;
} tenon_plan;

/** The plan lives in `arena`, and borrows `request` and `router`. */
tenon_status tenon_plan_request(tenon_plan *out, tenon_arena *arena, tenon_router *router,
                                const tenon_request *request, tenon_error *err);

/** The same without an input, to learn which models a request could use. It cannot be run. */
tenon_status tenon_plan_models(tenon_plan *out, tenon_arena *arena, tenon_router *router,
                               const tenon_request *request, tenon_error *err);

/** Fail unless the request's base URL, if it has one, goes with its `models`. */
tenon_status tenon_plan_check_base_url(const tenon_request *request, const tenon_model_list *models,
                                       tenon_error *err);

#endif
