/* A project's own rules, ignore patterns and template. */
#ifndef TENON_REVIEW_PROJECT_H
#define TENON_REVIEW_PROJECT_H

#include "review/ignore.h"
#include "review/repo.h"
#include "review/template.h"

typedef struct review_source {
    const char *name; /* NULL for the built-in one */
    const char *text;
} review_source;

bool review_load_rules(review_source *out, review_context *context, const review_repo *repo);

/** The built-in patterns, and then the project's. */
bool review_load_ignores(review_patterns *out, review_source *source, review_context *context,
                         const review_repo *repo);

/** `path` is the user's choice, or NULL to look in the usual places. */
bool review_load_template(const review_template **out, review_source *source,
                          review_context *context, const review_repo *repo, const char *path);

#endif
