/* Finding credentials before they leave the machine. */
#ifndef TENON_REVIEW_SECRETS_H
#define TENON_REVIEW_SECRETS_H

#include "review/diff.h"

/** Each message names the place and the kind of a secret, and never its value. */
typedef struct review_secrets {
    const char **items;
    size_t count;
    size_t capacity;
} review_secrets;

/** Every row, whether added, removed or context, and the paths. */
void review_scan_diff(review_secrets *found, tenon_arena *arena, const review_diff *diff);

void review_scan_text(review_secrets *found, tenon_arena *arena, const char *name,
                      const char *text);

#endif
