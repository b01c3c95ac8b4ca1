/* One file of results, or one run's. It finds each result's row and model. */
#ifndef TENON_EVAL_SOURCE_H
#define TENON_EVAL_SOURCE_H

#include "eval/evaluation.h"

/** The caller sets the first four members, and zeroes the rest. */
typedef struct tenon_eval_source {
    tenon_evaluation *evaluation;
    const char *name;
    bool is_baseline;      /* it must hold exactly the labelled rows */
    double min_confidence; /* a result that scores less counts as failed */

    size_t count;
    size_t unlabelled; /* the results whose id no label has */
    tenon_eval_runs runs;
    /* The lines of a batch name the model that answered, which after a fallback is not the one that
     * was asked. So they are also scored all together, and that run is the one that counts unless
     * a row has results from two models. */
    tenon_eval_run *together;
    bool has_rival_models;
} tenon_eval_source;

/** Report on `model` even if it gets no result, and in the order of these calls. */
void tenon_eval_source_expect(tenon_eval_source *source, const char *model);

/** Score one line of JSON Lines. A fault fails as "name:number: fault". */
tenon_status tenon_eval_source_add(tenon_eval_source *source, tenon_str line, size_t number,
                                   tenon_error *err);

/** Count the rows that have no result, and add the source's runs to the evaluation. */
tenon_status tenon_eval_source_end(tenon_eval_source *source, tenon_error *err);

/** The baseline's run of `model`, or else its only run. `*out` is NULL if there is no baseline. */
tenon_status tenon_eval_baseline_for(const tenon_eval_run **out, const tenon_evaluation *evaluation,
                                     const char *model, tenon_error *err);

#endif
