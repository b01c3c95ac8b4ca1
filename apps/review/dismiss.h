/* Taking out of a report the findings that people have dismissed. */
#ifndef TENON_REVIEW_DISMISS_H
#define TENON_REVIEW_DISMISS_H

#include "review/baseline.h"
#include "review/report.h"

/** Move them from the report's `findings` to its `hidden`. Findings that are less severe than
 * `least_shown` go too. */
void review_dismiss(review_report *report, tenon_arena *arena, const review_baseline *baseline,
                    const review_options *options, review_severity least_shown);

#endif
