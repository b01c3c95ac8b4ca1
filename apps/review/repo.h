/* The git repository: its diffs, and its files as they are now or as they were at a base. */
#ifndef TENON_REVIEW_REPO_H
#define TENON_REVIEW_REPO_H

#include "review/review.h"
#include "review/text.h"

#define REVIEW_GIT(...) ((const char *const[]){"git", __VA_ARGS__, NULL})

/** What git prints, whole or as one line. They fail with git's message. */
bool review_git_output(tenon_str *out, review_context *context, const char *const *argv);
bool review_git_line(const char **out, review_context *context, const char *const *argv);

typedef struct review_repo {
    const char *root;
    const char *base;        /* as the user named it, or NULL */
    const char *base_commit; /* with `base` */
    const char *merge_base;  /* and its merge base with HEAD */
} review_repo;

/** The repository around the working folder. `base` may be NULL. */
bool review_repo_open(review_repo *out, review_context *context, const char *base);

/** Where git looks for this repository's hooks. It fails if other repositories look there too. */
bool review_repo_hooks_folder(const char **out, review_context *context);

/** What `git diff` prints. With `whole_functions`, each hunk is as wide as its function. */
bool review_repo_diff(tenon_str *out, review_context *context, review_string_list arguments,
                      bool whole_functions);

/** The paths that git tracks, each followed by a NUL. Empty outside a repository. */
tenon_str review_repo_paths(review_context *context, const review_repo *repo);

/** The path from the root of a file that the user named, or NULL if it is outside. */
const char *review_repo_path_of(review_context *context, const review_repo *repo, const char *path);

/** One file's diff since the base, even if git takes the file for binary. */
bool review_repo_diff_as_text(tenon_str *out, review_context *context, const review_repo *repo,
                              const char *old_path, const char *path);

/** A file by its path from the root: at the base if there is one, else in the working tree.
 * `out->ptr` is NULL when there is no such file. */
bool review_repo_file(tenon_str *out, review_context *context, const review_repo *repo,
                      const char *path);

#endif
