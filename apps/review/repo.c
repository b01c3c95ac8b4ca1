#include "review/repo.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "review/system.h"

#define WORDS(...)                                                                                 \
    ((review_string_list){REVIEW_GIT(__VA_ARGS__) + 1, TENON_COUNT(REVIEW_GIT(__VA_ARGS__)) - 2})
#define FETCH_ADVICE "fetch it with its history (in GitHub Actions, `fetch-depth: 0`)"

enum {
    MOST_LINKS = 8
};

static bool fail_with_git_error(review_context *context, const review_program_result *git)
{
    /* Show only the first line. The rest is advice, or pages of usage. */
    return review_fail(context, "git: %.*s", (int)strcspn(git->error_output, "\n"),
                       *git->error_output ? git->error_output : "it failed without a message");
}

bool review_git_output(tenon_str *out, review_context *context, const char *const *argv)
{
    review_program_result git;
    if (!review_run_program(&git, context, argv))
        return false;
    *out = git.output;
    return git.code == 0 || fail_with_git_error(context, &git);
}

bool review_git_line(const char **out, review_context *context, const char *const *argv)
{
    tenon_str output;
    if (!review_git_output(&output, context, argv))
        return false;
    *out = tenon_arena_copy(&context->arena, (tenon_str){output.ptr, output.len - (output.len > 0)})
               .ptr;
    return true;
}

bool review_repo_open(review_repo *out, review_context *context, const char *base)
{
    *out = (review_repo){.base = base};
    if (!review_git_line(&out->root, context, REVIEW_GIT("rev-parse", "--show-toplevel")))
        return false;
    if (!base)
        return true;
    const char *commit = tenon_arena_printf(&context->arena, "%s^{commit}", base);
    if (!review_git_line(&out->base_commit, context,
                         REVIEW_GIT("rev-parse", "--verify", "--end-of-options", commit)))
        return review_fail(context, "--base: \"%s\" is not a commit in this clone; " FETCH_ADVICE,
                           base);
    return review_git_line(&out->merge_base, context,
                           REVIEW_GIT("merge-base", out->base_commit, "HEAD")) ||
           review_fail(context, "--base: %s and HEAD share no commit in this clone; " FETCH_ADVICE,
                       base);
}

bool review_repo_hooks_folder(const char **out, review_context *context)
{
    review_program_result setting;
    if (!review_git_line(out, context, REVIEW_GIT("rev-parse", "--git-path", "hooks")) ||
        !review_run_program(&setting, context,
                            REVIEW_GIT("config", "--show-scope", "core.hooksPath")))
        return false;
    return !(tenon_str_starts_with(setting.output, "global") ||
             tenon_str_starts_with(setting.output, "system")) ||
           review_fail(context,
                       "core.hooksPath is %s for all of your repositories, so no hook was "
                       "written; `git config core.hooksPath .git/hooks` gives this one its own",
                       *out);
}

static bool run_diff(tenon_str *out, review_context *context, const char *option,
                     review_string_list arguments)
{
    /* These override the user's configuration, to get a plain patch with paths from the root. */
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
    const char **argv =
        review_alloc(&context->arena, TENON_COUNT(fixed) + arguments.count + 2, sizeof *argv);
    memcpy(argv, fixed, sizeof fixed);
    size_t count = TENON_COUNT(fixed);
    if (option)
        argv[count++] = option;
    for (size_t i = 0; i < arguments.count; i++)
        argv[count++] = arguments.items[i];
    review_program_result git;
    if (!review_run_program(&git, context, argv))
        return false;
    *out = git.output;
    /* With --no-index or --exit-code, 1 only says that there are differences. */
    return git.code == 0 || (git.code == 1 && out->len > 0) || fail_with_git_error(context, &git);
}

bool review_repo_diff(tenon_str *out, review_context *context, review_string_list arguments,
                      bool whole_functions)
{
    return run_diff(out, context, whole_functions ? "--function-context" : NULL, arguments);
}

tenon_str review_repo_paths(review_context *context, const review_repo *repo)
{
    tenon_str paths;
    return review_git_output(&paths, context, REVIEW_GIT("-C", repo->root, "ls-files", "-z"))
               ? paths
               : (tenon_str){0};
}

/* The outermost folder of the path that lies in the repository decides, so that a link which a
 * change adds cannot lead out of it. */
const char *review_repo_path_of(review_context *context, const review_repo *repo, const char *path)
{
    char real[PATH_MAX];
    const char *whole = *path == '/' ? path : tenon_arena_printf(&context->arena, "./%s", path);
    const char *start = whole;
    for (const char *up = whole; (up = strstr(up, "/../")); up += 3)
        start = up + 3;
    size_t len = strlen(repo->root);
    for (const char *slash = strchr(start, '/'); slash; slash = strchr(slash + 1, '/')) {
        const char *folder =
            tenon_arena_printf(&context->arena, "%.*s/", (int)(slash - whole), whole);
        if (realpath(folder, real) && strncmp(real, repo->root, len) == 0 &&
            (!real[len] || real[len] == '/'))
            return tenon_arena_printf(&context->arena, "%s%s", real + len, slash) + 1;
    }
    return NULL;
}

bool review_repo_diff_as_text(tenon_str *out, review_context *context, const review_repo *repo,
                              const char *old_path, const char *path)
{
    return run_diff(out, context, "--text",
                    WORDS(repo->merge_base, "HEAD", "--",
                          tenon_arena_printf(&context->arena, ":(top,literal)%s", old_path),
                          tenon_arena_printf(&context->arena, ":(top,literal)%s", path)));
}

static bool file_at_base(tenon_str *out, review_context *context, const review_repo *repo,
                         const char *path)
{
    for (int links = 0; links < MOST_LINKS; links++) {
        tenon_str entry;
        if (!review_git_output(
                &entry, context,
                REVIEW_GIT("-C", repo->root, "ls-tree", repo->base_commit, "--", path)))
            return false;
        if (entry.len == 0)
            return links == 0 || review_fail(context, "a link leads to %s, which %s does not have",
                                             path, repo->base);
        const char *object =
            tenon_arena_printf(&context->arena, "%s:./%s", repo->base_commit, path);
        if (!review_git_output(out, context,
                               REVIEW_GIT("-C", repo->root, "cat-file", "blob", object)))
            return false;
        if (!tenon_str_starts_with(entry, "120000"))
            return true;
        const char *slash = strrchr(path, '/');
        path = tenon_arena_printf(&context->arena, "%.*s%s", slash ? (int)(slash + 1 - path) : 0,
                                  path, out->ptr);
    }
    return review_fail(context, "%s in %s is a loop of links", path, repo->base);
}

bool review_repo_file(tenon_str *out, review_context *context, const review_repo *repo,
                      const char *path)
{
    struct stat info;
    *out = (tenon_str){0};
    if (repo->base)
        return file_at_base(out, context, repo, path);
    path = tenon_arena_printf(&context->arena, "%s/%s", repo->root, path);
    if (lstat(path, &info) != 0 && (errno == ENOENT || errno == ENOTDIR))
        return true;
    return review_read_file(out, context, path);
}
