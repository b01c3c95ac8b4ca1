/* Finding credentials before they leave the machine. */
#ifndef TENON_REVIEW_SECRETS_H
#define TENON_REVIEW_SECRETS_H

#include "review/diff.h"

typedef struct review_secret {
    const char *message; /* names the place and the kind, and never the value */
    const char *file;    /* NULL unless it is on a line of the diff */
    int line;
} review_secret;

typedef struct review_secret_list {
    review_secret *items;
    size_t count;
    size_t capacity;
} review_secret_list;

typedef struct review_secrets {
    review_secret_list added;  /* by the change, or in a path or a project's file */
    review_secret_list masked; /* elsewhere: these are no longer in what is sent */
} review_secrets;

/** Scan the rows, paths and commit messages. All but the added rows and the paths are masked, and
 * with `masks_added` those rows are too. */
void review_scan_diff(review_secrets *found, tenon_arena *arena, review_diff *diff,
                      bool masks_added);

void review_scan_text(review_secrets *found, tenon_arena *arena, const char *name,
                      const char *text);

/** `text` with each secret masked. */
const char *review_mask_text(tenon_arena *arena, const char *text);

#endif
