/* What a review will send: the diff, filtered and cleared of doubts, and the project's files. */
#ifndef TENON_REVIEW_INPUT_H
#define TENON_REVIEW_INPUT_H

#include "review/project.h"

typedef struct review_input {
    review_diff diff;
    size_t ignored;  /* files that the patterns left out */
    size_t unchosen; /* and those that --file and --dir did */
    const char *first_ignored;
    review_source rules;
    review_source template_source;
    const review_template *template; /* only if it was asked for */
} review_input;

bool review_input_gather(review_input *out, review_pool *pool, const review_options *options,
                         bool with_template);

/** Fail if it may hold secrets, unless the options or the user allow it to be sent. */
bool review_input_clear(const review_input *input, review_pool *pool,
                        const review_options *options);

#endif
