/* The report of an evaluation. Every form of output is made from its JSON. */
#ifndef TENON_EVAL_REPORT_H
#define TENON_EVAL_REPORT_H

#include "eval/evaluation.h"

/** 0 leaves either out. */
typedef struct tenon_eval_goals {
    double min_accuracy;
    double target_precision;
} tenon_eval_goals;

/** A precision of 1 could never be shown, and one this close to 0 means nothing. */
static inline bool tenon_eval_is_target(double precision)
{
    return precision > 1e-9 && precision < 1;
}

/** A list with an entry for each run. It lives in `arena`, and borrows from the evaluation. */
tenon_status tenon_eval_report(tenon_json *out, tenon_arena *arena,
                               const tenon_evaluation *evaluation, tenon_eval_goals goals,
                               tenon_error *err);

/* Sentences about parts of a report, for the text and the page alike. */

/** NULL unless the entry has that part. */
const char *tenon_eval_say_threshold(tenon_arena *arena, const tenon_json *entry);
const char *tenon_eval_say_cascade(tenon_arena *arena, const tenon_json *entry);
const char *tenon_eval_say_gaps(tenon_arena *arena, const tenon_json *entry);

/** Why one of an entry's worst rows has no answer, or NULL if it has one. */
const char *tenon_eval_say_failure(tenon_arena *arena, const tenon_json *row);

/** A member as short JSON text, or "nothing". */
const char *tenon_eval_say_value(tenon_arena *arena, const tenon_json *object, const char *key);

/** The object's `path`, or words for the empty one. */
const char *tenon_eval_say_path(const tenon_json *object);

/** A number to three decimals, or "-". */
const char *tenon_eval_say_score(tenon_arena *arena, const tenon_json *object, const char *key);

/** Append one HTML page. */
tenon_status tenon_eval_page(tenon_buf *out, const tenon_evaluation *evaluation,
                             const tenon_json *report, tenon_error *err);

#endif
