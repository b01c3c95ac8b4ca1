#include "review/repo.h"

#include <errno.h>
#include <sys/stat.h>

#include "review/system.h"

#define GIT(...) ((const char *const[]){"git", __VA_ARGS__, NULL})
#define WORDS(...) ((review_words){GIT(__VA_ARGS__) + 1, REVIEW_COUNT(GIT(__VA_ARGS__)) - 2})
#define FETCH_ADVICE "fetch it with its history (in GitHub Actions, `fetch-depth: 0`)"

enum {
    MOST_LINKS = 8
};

static bool fail_with_complaint(review_pool *pool, const review_finished *git)
{
    /* The rest is advice, or pages of usage. */
    return review_fail(pool, "git: %.*s", (int)strcspn(git->complaint, "\n"),
                       *git->complaint ? git->complaint : "it failed without a message");
}

static bool ask(review_text *out, review_pool *pool, const char *const *argv)
{
    review_finished git;
    if (!review_run_program(&git, pool, argv))
        return false;
    *out = git.output;
    return git.code == 0 || fail_with_complaint(pool, &git);
}

static bool ask_line(const char **out, review_pool *pool, const char *const *argv)
{
    review_text said;
    if (!ask(&said, pool, argv))
        return false;
    *out = review_copy(pool, (review_text){said.ptr, said.len - (said.len > 0)});
    return true;
}

bool review_repo_open(review_repo *out, review_pool *pool, const char *base)
{
    *out = (review_repo){.base = base};
    if (!ask_line(&out->root, pool, GIT("rev-parse", "--show-toplevel")))
        return false;
    if (!base)
        return true;
    const char *commit = review_format(pool, "%s^{commit}", base);
    if (!ask_line(&out->base_commit, pool,
                  GIT("rev-parse", "--verify", "--end-of-options", commit)))
        return review_fail(pool, "--base: \"%s\" is not a commit in this clone; " FETCH_ADVICE,
                           base);
    return ask_line(&out->fork, pool, GIT("merge-base", out->base_commit, "HEAD")) ||
           review_fail(pool, "--base: %s and HEAD share no commit in this clone; " FETCH_ADVICE,
                       base);
}

static bool run_diff(review_text *out, review_pool *pool, review_words arguments)
{
    /* Whatever the user's configuration says, the same plain patch with paths from the root. */
    static const char *const fixed[] = {
        "git",
        "-c",
        "diff.autoRefreshIndex=false", /* or it would write to the repository */
        "diff",
        "--no-color",
        "--no-ext-diff",
        "--no-textconv",
        "--no-relative",
        "--find-renames",
        "--submodule=short",
        "--src-prefix=a/",
        "--dst-prefix=b/",
        "--patch",
    };
    const char **argv = review_alloc(pool, REVIEW_COUNT(fixed) + arguments.count + 1, sizeof *argv);
    memcpy(argv, fixed, sizeof fixed);
    for (size_t i = 0; i < arguments.count; i++)
        argv[REVIEW_COUNT(fixed) + i] = arguments.items[i];
    review_finished git;
    if (!review_run_program(&git, pool, argv))
        return false;
    *out = git.output;
    /* With --no-index or --exit-code, 1 only says that there are differences. */
    return git.code == 0 || (git.code == 1 && out->len > 0) || fail_with_complaint(pool, &git);
}

bool review_repo_diff(review_text *out, review_pool *pool, const review_repo *repo,
                      const review_options *options)
{
    if (repo->base)
        return run_diff(out, pool, WORDS("--ignore-submodules=none", repo->fork, "HEAD", "--"));
    if (options->git_arguments.count > 0 || options->unstaged)
        return run_diff(out, pool, options->git_arguments);
    return run_diff(out, pool, WORDS("--cached"));
}

bool review_repo_diff_as_text(review_text *out, review_pool *pool, const review_repo *repo,
                              const char *old_path, const char *path)
{
    return run_diff(out, pool,
                    WORDS("--text", repo->fork, "HEAD", "--",
                          review_format(pool, ":(top,literal)%s", old_path),
                          review_format(pool, ":(top,literal)%s", path)));
}

static bool file_at_base(review_text *out, review_pool *pool, const review_repo *repo,
                         const char *path)
{
    for (int links = 0; links < MOST_LINKS; links++) {
        review_text entry;
        if (!ask(&entry, pool, GIT("-C", repo->root, "ls-tree", repo->base_commit, "--", path)))
            return false;
        if (entry.len == 0)
            return links == 0 || review_fail(pool, "a link leads to %s, which %s does not have",
                                             path, repo->base);
        const char *object = review_format(pool, "%s:./%s", repo->base_commit, path);
        if (!ask(out, pool, GIT("-C", repo->root, "cat-file", "blob", object)))
            return false;
        if (!review_starts(entry, "120000"))
            return true;
        const char *slash = strrchr(path, '/');
        path = review_format(pool, "%.*s%s", slash ? (int)(slash + 1 - path) : 0, path, out->ptr);
    }
    return review_fail(pool, "%s in %s is a loop of links", path, repo->base);
}

bool review_repo_file(review_text *out, review_pool *pool, const review_repo *repo,
                      const char *path)
{
    struct stat info;
    *out = (review_text){0};
    if (repo->base)
        return file_at_base(out, pool, repo, path);
    path = review_format(pool, "%s/%s", repo->root, path);
    if (lstat(path, &info) != 0 && (errno == ENOENT || errno == ENOTDIR))
        return true;
    return review_read_file(out, pool, path);
}
