/* What a review will send: the filtered diff and the project's files. */
#ifndef TENON_REVIEW_INPUT_H
#define TENON_REVIEW_INPUT_H

#include "review/baseline.h"
#include "review/project.h"
#include "review/secrets.h"

typedef struct review_input {
    review_diff diff;
    struct {
        const char **items;
        size_t count;
        size_t capacity;
    } ignored;           /* the names of the files that the patterns left out */
    size_t not_selected; /* files that --file and --dir left out */
    review_source rules;
    review_source template_source;
    const review_template *template; /* only if it was asked for */
    review_baseline baseline;
    review_secrets secrets;
} review_input;

bool review_input_gather(review_input *out, review_context *context, const review_options *options,
                         bool with_template);

/** Mask the secrets that the change does not add. Fail if it adds any, unless the options or the
 * user allow them to be sent. */
bool review_input_approve(review_input *input, review_context *context,
                          const review_options *options);

#endif
