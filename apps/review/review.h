/* Code review on one findings contract. */
#ifndef TENON_REVIEW_REVIEW_H
#define TENON_REVIEW_REVIEW_H

#include <stdbool.h>

#include "review/context.h"

typedef enum review_exit {
    REVIEW_EXIT_PASS,
    REVIEW_EXIT_VERDICT,
    REVIEW_EXIT_USAGE,
    REVIEW_EXIT_REFUSAL,
    REVIEW_EXIT_TRUNCATED,
    REVIEW_EXIT_PROVIDER_ERROR,
} review_exit;

typedef struct review_string_list {
    const char *const *items;
    size_t count;
} review_string_list;

/** The command line's values. Any string may be NULL. */
typedef struct review_options {
    /* What to review: at most one of these, or else the staged changes. */
    bool unstaged;
    review_string_list git_arguments;
    const char *patch;
    const char *base;

    review_string_list only; /* paths and globs */
    const char *language;
    size_t part_bytes;
    size_t concurrency;
    bool diff_only; /* no enclosing functions or commit messages */
    bool allow_secrets;
    bool yes;

    double max_cost_usd; /* 0 for no limit */
    bool dry_run;
    bool show_prompt;

    const char *format;
    const char *color;
    const char *output;
    const char *summary;
    const char *template_path;
    bool copy;
    bool verbose;
    bool quiet;

    const char *fail_on;
    bool fail_closed;

    const char *min_severity;
    const char *baseline;
    bool no_baseline;
    bool update_baseline;
    bool trust_markers;

    const char *model; /* provider/model, for the report when no call is made */
    /* Makes a request that has the user's models, parameters and policy. */
    tenon_status (*new_request)(tenon_request **out, const tenon_contract *contract, void *data,
                                tenon_error *err);
    void *data;
} review_options;

/** Whether the scope is the default one. */
bool review_is_staged(const review_options *options);

/** Fail if a review would refuse the options' values. */
bool review_options_check(review_context *context, const review_options *options);

/** Review, and print the report. */
review_exit review_run(tenon_client *client, const review_options *options);

/** Receives the result of one check. `fix` is NULL if it passed. */
typedef void (*review_check_callback)(void *data, const char *finding, const char *fix);

/** For `tenon doctor`: try each thing that a review in the working folder needs. */
void review_check(review_check_callback report, void *data);

#endif
