/* The paths in a diff's headers. */
#ifndef TENON_REVIEW_DIFF_PATHS_H
#define TENON_REVIEW_DIFF_PATHS_H

#include "review/diff.h"

/** A path that may be quoted as in C, or be followed by a tab and a time. */
const char *review_read_path(tenon_arena *arena, tenon_str text);

/** Name `file` from the paths of its two sides, without prefixes such as "a/" and "b/". */
void review_name_file(review_file *file, const char *old_path, const char *new_path);

/** Name `file` from both paths on one line, with `separator` between them. */
void review_name_file_from_pair(review_file *file, tenon_arena *arena, tenon_str pair,
                                const char *separator);

#endif
