/* The part of an evaluation's report that is about confidence. */
#ifndef TENON_EVAL_CALIBRATION_H
#define TENON_EVAL_CALIBRATION_H

#include "eval/evaluation.h"

/** Set `auroc` and `curve` in the entry of `run`. With a `target` above 0, also set `threshold` and
 * `threshold_note`. */
void tenon_eval_put_confidence(tenon_arena *arena, tenon_json *entry,
                               const tenon_evaluation *evaluation, const tenon_eval_run *run,
                               double target);

/** What the runs would answer and cost if each row went to them in turn, under the thresholds in
 * their `entries`. */
tenon_json tenon_eval_cascade(tenon_arena *arena, const tenon_evaluation *evaluation,
                              const tenon_json *entries);

/** Set the four figures of cost and tokens. A negative total is unknown. */
void tenon_eval_put_spending(tenon_arena *arena, tenon_json *object, double cost_usd, double tokens,
                             size_t right);

#endif
