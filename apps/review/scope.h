/* Which changes the options name, and the commits that made them. */
#ifndef TENON_REVIEW_SCOPE_H
#define TENON_REVIEW_SCOPE_H

#include "review/diff.h"
#include "review/repo.h"

/** What to ask git for. */
typedef struct review_scope {
    review_string_list arguments; /* of `git diff` */
    const char *range;            /* its commits, for `git log`; or NULL */
    bool sets_context;            /* the user has chosen how many lines surround a change */
} review_scope;

bool review_scope_read(review_scope *out, review_context *context, const review_repo *repo,
                       const review_options *options);

/** The latest commits of a range, without merges. Empty if it is not a range of commits. */
review_commits review_range_commits(review_context *context, const char *range);

#endif
