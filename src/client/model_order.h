/* Which of a plan's models get the request, and in what order. It does no I/O. */
#ifndef TENON_CLIENT_MODEL_ORDER_H
#define TENON_CLIENT_MODEL_ORDER_H

#include "client/plan.h"
#include "store/matrix.h"

#define TENON_DRIFT_WARNING "model_drifting"

/** Whether the policy needs the matrix to filter or order the models. */
bool tenon_model_order_needs_matrix(const tenon_plan *plan);

/** Whether its models may have records, so that their answers are watched for drift. */
bool tenon_model_order_is_watched(const tenon_plan *plan);

/** For a plan that is watched but does not need the matrix: set the `tested` of its candidates, and
 * add a warning to `plan->warnings` for each that is drifting. Check `arena`. */
void tenon_model_order_watch(tenon_plan *plan, tenon_arena *arena, const tenon_matrix *matrix);

/** The fresh record of the model at `index`, if that meets the policy; or NULL. */
const tenon_matrix_record *tenon_model_order_record(const tenon_plan *plan, tenon_arena *arena,
                                                    const tenon_matrix *matrix, size_t index);

/** Whether some model of the plan has a fresh record that meets the policy. */
bool tenon_model_order_has_qualified(const tenon_plan *plan, tenon_arena *arena,
                                     const tenon_matrix *matrix);

/** Drop and reorder the plan's models by its policy and weights. The plan borrows nothing from
 * `matrix`. Each dropped model gets a warning in `plan->warnings`. If none is left, it fails with
 * TENON_ERR_UNQUALIFIED and names the command to run. */
tenon_status tenon_model_order_apply(tenon_plan *plan, tenon_arena *arena, tenon_router *router,
                                     const tenon_matrix *matrix, tenon_error *err);

/** The command that would qualify a model for the plan's request, with the same options. */
const char *tenon_model_order_test_command(const tenon_plan *plan, tenon_arena *arena);

/** Warn if the answer came from another response model than the one that was tested. */
void tenon_model_order_check_answer(const tenon_plan *plan, tenon_result *result);

typedef enum tenon_draw {
    TENON_DRAW_MODEL,
    TENON_DRAW_DEPLOYMENT,
} tenon_draw;

/** The next number from 0 up to 1, for a draw by weight. */
double tenon_next_fraction(tenon_draw draw, uint64_t seed);

#endif
