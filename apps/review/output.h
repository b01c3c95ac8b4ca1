/* Where the report goes, and in which form. */
#ifndef TENON_REVIEW_OUTPUT_H
#define TENON_REVIEW_OUTPUT_H

#include "review/report.h"

typedef enum review_form {
    REVIEW_CARDS,
    REVIEW_MARKDOWN,
    REVIEW_JSON,
    REVIEW_SARIF,
    REVIEW_GITHUB,
    REVIEW_GITLAB,
    REVIEW_RDJSON,
} review_form;

typedef struct review_output {
    review_form form;
    bool color;
    bool verbose;
    const char *path;    /* NULL for standard output */
    const char *summary; /* a file to which the report is added as Markdown, or NULL */
} review_output;

bool review_output_choose(review_output *out, review_context *context,
                          const review_options *options);

/** Fail now if the report could not be saved later. It changes nothing. */
bool review_output_try(const review_output *output, review_context *context);

/** The file or standard output, with a `mode` of fopen(); NULL after a failure. */
FILE *review_output_open(const review_output *output, const char *mode, review_context *context);
bool review_output_close(const review_output *output, FILE *out, review_context *context);

/** Whether whoever reads stderr has the report's failures and notes before them already. */
bool review_output_shows_with_stderr(const review_output *output);

/** `template` is NULL for a review that was stopped. */
bool review_output_write(const review_output *output, review_context *context,
                         const review_report *report, const review_template *template);

#endif
