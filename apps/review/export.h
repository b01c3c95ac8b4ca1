/* The review's contract and its labelled samples, as files for `tenon test` and `tenon eval`. */
#ifndef TENON_REVIEW_EXPORT_H
#define TENON_REVIEW_EXPORT_H

#include "review/review.h"
#include "review/text.h"

/** The contract that a review with these options uses, with the samples as its tests. */
bool review_export_contract(FILE *out, review_context *context, const review_options *options);

/** The same for scoring alone: a finding may be a little off its label's line. That changes the
 * schema, so a test of this one would not qualify a model for reviews. */
bool review_export_lenient_contract(FILE *out, review_context *context);

/** The samples as labelled rows, in JSON Lines. */
bool review_export_labels(FILE *out, review_context *context);

#endif
