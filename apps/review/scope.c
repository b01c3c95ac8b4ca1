#include "review/scope.h"

enum {
    MOST_REVISIONS = 2
};

typedef struct word_list {
    const char **items;
    size_t count;
    size_t capacity;
} word_list;

/* How many revisions a word of `git diff` stands for. */
static size_t count_revisions(review_context *context, const char *word)
{
    tenon_str lines;
    size_t count = 0;
    if (*word != '-' &&
        review_git_output(&lines, context, REVIEW_GIT("rev-parse", "--revs-only", word))) {
        for (tenon_str line; tenon_str_take_line(&line, &lines);)
            count++;
    }
    return count;
}

/* Git reads MERGE^! as a combined diff, which is mostly empty, and ROOT^! as a comparison with the
 * working tree. Both are meant as what the commit changed. */
static bool add_one_commit(word_list *revisions, review_context *context, const char *word)
{
    const char *commit = tenon_arena_printf(&context->arena, "%.*s", (int)strlen(word) - 2, word);
    const char *parent = tenon_arena_printf(&context->arena, "%s^1", commit);
    if (count_revisions(context, parent) == 0 &&
        !review_git_line(&parent, context, REVIEW_GIT("hash-object", "-t", "tree", "/dev/null")))
        return false;
    *REVIEW_PUSH(&context->arena, revisions) = parent;
    *REVIEW_PUSH(&context->arena, revisions) = commit;
    return true;
}

static const char *range_of(tenon_arena *arena, const word_list *revisions, size_t count)
{
    if (revisions->count == 0)
        return NULL;
    const char *first = revisions->items[0];
    const char *dots = strstr(first, "...");
    if (revisions->count > 1)
        return tenon_arena_printf(arena, "%s..%s", first, revisions->items[1]);
    if (dots)
        return tenon_arena_printf(arena, "%.*s%s", (int)(dots - first), first, dots + 1);
    return count > 1 ? first : tenon_arena_printf(arena, "%s..HEAD", first);
}

static bool read_arguments(review_scope *out, word_list *words, review_context *context,
                           review_string_list typed)
{
    word_list revisions = {0};
    size_t count = 0;
    bool in_paths = false;
    for (size_t i = 0; i < typed.count; i++) {
        const char *word = typed.items[i];
        tenon_str text = tenon_str_of(word);
        in_paths |= strcmp(word, "--") == 0;
        out->sets_context |= !in_paths && (tenon_str_starts_with(text, "-U") ||
                                           tenon_str_starts_with(text, "--unified"));
        size_t named = in_paths ? 0 : count_revisions(context, word);
        if (named > 0 && tenon_str_ends_with(text, "^!")) {
            if (!add_one_commit(&revisions, context, word))
                return false;
            *REVIEW_PUSH(&context->arena, words) = revisions.items[revisions.count - 2];
            *REVIEW_PUSH(&context->arena, words) = revisions.items[revisions.count - 1];
            count += 2;
            continue;
        }
        *REVIEW_PUSH(&context->arena, words) = word;
        if (named > 0)
            *REVIEW_PUSH(&context->arena, &revisions) = word;
        count += named > 0 && strstr(word, "...") ? 2 : named; /* the rest are merge bases */
    }
    out->range = range_of(&context->arena, &revisions, count);
    return count <= MOST_REVISIONS ||
           review_fail(context, "three or more revisions give a merge's combined diff, which "
                                "leaves out most changes; compare two, or use `diff MERGE^!`");
}

bool review_scope_read(review_scope *out, review_context *context, const review_repo *repo,
                       const review_options *options)
{
    word_list words = {0};
    *out = (review_scope){0};
    if (repo->base) {
        const char *const fixed[] = {"--ignore-submodules=none", repo->merge_base, "HEAD", "--"};
        for (size_t i = 0; i < TENON_COUNT(fixed); i++)
            *REVIEW_PUSH(&context->arena, &words) = fixed[i];
        out->range = tenon_arena_printf(&context->arena, "%s..HEAD", repo->base_commit);
    } else if (options->git_arguments.count == 0 && !options->unstaged) {
        *REVIEW_PUSH(&context->arena, &words) = "--cached";
    } else if (!read_arguments(out, &words, context, options->git_arguments)) {
        return false;
    }
    out->arguments = (review_string_list){words.items, words.count};
    return true;
}

static const char *take_field(tenon_str *rest)
{
    const char *field = rest->ptr;
    size_t len = strlen(field);
    *rest = tenon_str_skip(*rest, len + (len < rest->len));
    return field;
}

review_commits review_range_commits(review_context *context, const char *range)
{
    review_commits commits = {0};
    tenon_str rest;
    if (!review_git_output(&rest, context,
                           REVIEW_GIT("log", "-z", "--format=%x00%h%x00%B", "--name-only",
                                      "--no-renames", "--no-relative", "--no-merges",
                                      "--no-show-signature", "--no-color", "--encoding=UTF-8",
                                      "--max-count=200", range, "--")))
        return commits;
    /* Each commit is an empty field, its id, its message, a newline and its paths. */
    while (rest.len > 0 && !*take_field(&rest)) {
        review_commit *commit = REVIEW_PUSH(&context->arena, &commits);
        commit->id = take_field(&rest);
        commit->message = take_field(&rest);
        tenon_str_take_prefix(&rest, "\n");
        commit->paths = rest;
        while (*rest.ptr)
            take_field(&rest);
        commit->paths.len -= rest.len;
    }
    return commits;
}
