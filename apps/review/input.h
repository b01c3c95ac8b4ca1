/* What a review will send: the filtered diff and the project's files. */
#ifndef TENON_REVIEW_INPUT_H
#define TENON_REVIEW_INPUT_H

#include "review/project.h"

typedef struct review_input {
    review_diff diff;
    size_t ignored;      /* files that the patterns left out */
    size_t not_selected; /* files that --file and --dir left out */
    const char *first_ignored;
    review_source rules;
    review_source template_source;
    const review_template *template; /* only if it was asked for */
} review_input;

bool review_input_gather(review_input *out, review_context *context, const review_options *options,
                         bool with_template);

/** Fail if it may hold secrets, unless the options or the user allow it to be sent. */
bool review_input_approve(const review_input *input, review_context *context,
                          const review_options *options);

#endif
