/* Patterns in gitignore's syntax. */
#ifndef TENON_REVIEW_IGNORE_H
#define TENON_REVIEW_IGNORE_H

#include "review/text.h"

typedef struct review_patterns {
    struct review_pattern *items;
    size_t count;
    size_t capacity;
} review_patterns;

/** Add each line of a file. A failure starts "name:line: ". */
bool review_patterns_read(review_patterns *patterns, review_context *context, const char *name,
                          const char *text);

/** Add what was typed as a path or as a glob, from the repository's root; it matches as either. */
bool review_patterns_add_typed(review_patterns *patterns, review_context *context,
                               const char *typed);

/** As in git, except that a later "!" can take back a file inside a folder that was matched. */
bool review_patterns_match(const review_patterns *patterns, const char *path);

#endif
