/* A request checked and made ready to call: its prompt, and the models that can take it. Nothing
 * here needs the loop, so a mistake is reported to the caller at once. */
#ifndef TENON_CLIENT_PLAN_H
#define TENON_CLIENT_PLAN_H

#include "call/call.h"
#include "client/route.h"

typedef struct tenon_plan {
    tenon_call_setup setup;
    const tenon_endpoint **endpoints; /* of each target */
    tenon_notes warnings;
} tenon_plan;

/** The plan lives in `arena`, and borrows `request` and `config`. */
tenon_status tenon_plan_request(tenon_plan *out, tenon_arena *arena, tenon_router *router,
                                const tenon_config *config, const tenon_request *request,
                                tenon_error *err);

#endif
