/* The exit code of a review, with its reasons on stderr. */
#ifndef TENON_REVIEW_VERDICT_H
#define TENON_REVIEW_VERDICT_H

#include "review/output.h"

/** `fail_severity` is the least severity that fails, or -1. */
review_exit review_verdict(tenon_arena *arena, const review_report *report,
                           const review_output *output, const review_options *options,
                           int fail_severity);

/** Whether git started this program, as it does a hook. */
bool review_is_in_hook(void);

/** Say how to get past a hook whose review could not be made. */
void review_mention_no_verify(tenon_arena *arena);

#endif
