/* A unified diff, from git or from diff -u, as files of numbered rows. */
#ifndef TENON_REVIEW_DIFF_H
#define TENON_REVIEW_DIFF_H

#include "review/text.h"

typedef enum review_row_kind {
    REVIEW_ROW_HUNK = '@',
    REVIEW_ROW_CONTEXT = ' ',
    REVIEW_ROW_ADDED = '+',
    REVIEW_ROW_REMOVED = '-',
    REVIEW_ROW_NO_NEWLINE = '\\',
} review_row_kind;

typedef struct review_row {
    tenon_str text;   /* without its marker and line ending; a hunk's header is whole */
    int number;       /* in the old file for a removed line, else in the new; 0 if it is no line */
    int nearest_line; /* the nearest line of the new file */
    char kind;        /* a review_row_kind */
    bool has_cr;
    bool extra; /* unchanged, and shown only because it is in the function around a change */
} review_row;

typedef struct review_file {
    const char *path; /* for a deleted file, the old one */
    const char *old_path;
    const char *name;     /* `path` as one line of safe text, as a model is shown it */
    const char *old_mode; /* both NULL unless the mode changed */
    const char *new_mode;
    bool created;
    bool deleted;
    bool copied;
    bool binary; /* then it has no rows */
    bool mixes_line_endings;
    struct {
        review_row *items;
        size_t count;
        size_t capacity;
    } rows;
} review_file;

typedef struct review_commit {
    const char *id; /* abbreviated; it is never sent */
    const char *message;
    tenon_str paths; /* those that it changed, each followed by a NUL */
} review_commit;

typedef struct review_commits {
    review_commit *items;
    size_t count;
    size_t capacity;
} review_commits;

typedef struct review_diff {
    review_file *items;
    size_t count;
    size_t capacity;
    review_commits commits; /* of a range, newest first */
} review_diff;

/** The diff borrows `text`. What lies between files, such as a commit's message, is passed over;
 * anything that would lose a changed line is a failure that starts with `name`. */
bool review_diff_parse(review_diff *out, review_context *context, const char *name, tenon_str text);

/** The index after the hunk whose header is at `from`. */
size_t review_hunk_end(const review_file *file, size_t from);

/** How many rows of that kind it has. */
size_t review_diff_count(const review_diff *diff, review_row_kind kind);

#endif
