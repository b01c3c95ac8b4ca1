/* The file of findings that a team has accepted. */
#ifndef TENON_REVIEW_BASELINE_H
#define TENON_REVIEW_BASELINE_H

#include "review/findings.h"
#include "review/repo.h"

typedef struct review_baseline {
    const char *name;       /* for messages */
    const char *path;       /* in the working tree, where an update goes */
    tenon_json entries;     /* an array, or null */
    const char *merge_base; /* under --base, or else NULL */
    bool is_missing;
} review_baseline;

/** The file that the options name, or else the usual one. With a base, it is read from there. */
bool review_baseline_load(review_baseline *out, review_context *context, const review_repo *repo,
                          const review_options *options);

/** A failure starts with `name`. */
bool review_baseline_parse(tenon_json *entries, review_context *context, const char *name,
                           tenon_str bytes);

/** Mark as baselined the findings that it holds: at most one for each entry. */
void review_baseline_apply(const review_baseline *baseline, tenon_arena *arena,
                           review_findings *findings);

/** Add to the file the findings that it lacks. It keeps every entry, since a diff shows only some
 * of the code. */
bool review_baseline_update(size_t *out_added, const review_baseline *baseline,
                            review_context *context, const review_findings *findings);

#endif
