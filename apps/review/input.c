#include "review/input.h"

#include <unistd.h>

#include "review/functions.h"
#include "review/parts.h"
#include "review/scope.h"
#include "review/system.h"

enum {
    MOST_SECRETS_SHOWN = 20
};

static bool read_diff(review_diff *out, review_context *context, const review_scope *scope,
                      const review_options *options)
{
    tenon_str text;
    const char *patch = options->patch;
    if (!patch)
        return review_repo_diff(&text, context, scope->arguments, false) &&
               review_diff_parse(out, context, "git's diff", text);
    const char *name = strcmp(patch, "-") == 0 ? "standard input" : patch;
    return review_read_file(&text, context, patch) && review_check_line_ends(context, name, text) &&
           review_diff_parse(out, context, name, text);
}

static bool either_matches(const review_patterns *patterns, const review_file *file)
{
    return review_patterns_match(patterns, file->path) ||
           (strcmp(file->path, file->old_path) != 0 &&
            review_patterns_match(patterns, file->old_path));
}

static bool matches_any_path(const review_patterns *patterns, const review_diff *diff,
                             review_context *context, const review_repo *repo)
{
    for (size_t i = 0; i < diff->count; i++) {
        if (either_matches(patterns, &diff->items[i]))
            return true;
    }
    tenon_str paths = review_repo_paths(context, repo);
    for (size_t at = 0; at < paths.len; at += strlen(paths.ptr + at) + 1) {
        if (review_patterns_match(patterns, paths.ptr + at))
            return true;
    }
    return false;
}

/* A mistyped filter would leave everything out, and pass. */
static bool read_filters(review_patterns *only, review_context *context, const review_repo *repo,
                         const review_diff *diff, review_string_list typed)
{
    for (size_t i = 0; i < typed.count; i++) {
        const char *text = typed.items[i];
        review_patterns one = {0};
        if (!review_patterns_add_typed(&one, context, text) ||
            !review_patterns_add_typed(only, context, text))
            return false;
        bool is_untracked =
            !strstr(text, "..") &&
            access(tenon_arena_printf(&context->arena, "%s/%s", repo->root, text), F_OK) == 0;
        if (!is_untracked && !matches_any_path(&one, diff, context, repo))
            return review_fail(context,
                               "\"%s\" matches no path in the repository; --file and --dir take "
                               "paths from its root",
                               text);
    }
    return true;
}

static void filter(review_input *input, tenon_arena *arena, const review_patterns *ignores,
                   const review_patterns *only, bool is_pull_request)
{
    size_t kept = 0;
    for (size_t i = 0; i < input->diff.count; i++) {
        const review_file *file = &input->diff.items[i];
        /* A pull request must not hide a change by moving a file to or from an ignored folder. */
        bool is_ignored = is_pull_request ? review_patterns_match(ignores, file->path) &&
                                                review_patterns_match(ignores, file->old_path)
                                          : either_matches(ignores, file);
        if (is_ignored)
            *REVIEW_PUSH(arena, &input->ignored) = file->name;
        else if (only->count > 0 && !either_matches(only, file))
            input->not_selected++;
        else
            input->diff.items[kept++] = *file;
    }
    input->diff.count = kept;
}

/* Find `file` in another diff. A path appears twice if a link has replaced the file. */
static const review_file *find_same_file(const review_file *file, const review_diff *diff)
{
    for (size_t i = 0; i < diff->count; i++) {
        if (strcmp(diff->items[i].path, file->path) == 0 && diff->items[i].deleted == file->deleted)
            return &diff->items[i];
    }
    return file;
}

/* A change can make git treat a file as binary, with one NUL or one line of .gitattributes. */
static bool reread_as_text(review_file *file, review_context *context, const review_repo *repo)
{
    review_context scratch = {0}; /* so that a truly binary diff is freed at once */
    tenon_str text;
    review_diff again;
    bool done = review_repo_diff_as_text(&text, &scratch, repo, file->old_path, file->path) &&
                review_diff_parse(&again, &scratch, "git's diff", text);
    if (!done) {
        (void)review_fail(context, "%s: %s", file->name, scratch.failure);
    } else if (!find_same_file(file, &again)->binary) {
        text = tenon_arena_copy(&context->arena, text);
        done = review_diff_parse(&again, context, "git's diff", text);
        *file = *find_same_file(file, &again);
    }
    review_context_release(&scratch);
    return done;
}

/* Context is a help, so a review goes on without any that git cannot give. */
static void add_context(review_diff *diff, review_context *context, const review_scope *scope,
                        size_t part_bytes)
{
    review_context scratch = {0};
    tenon_str text;
    review_diff wide;
    bool has_edits = false;
    for (size_t i = 0; i < diff->count; i++)
        has_edits |= !diff->items[i].created && !diff->items[i].deleted;
    if (scope->range)
        diff->commits = review_range_commits(context, scope->range);
    if (has_edits && !scope->sets_context &&
        review_repo_diff(&text, &scratch, scope->arguments, true) &&
        review_diff_parse(&wide, &scratch, "git's diff", text))
        review_widen(diff, &context->arena, &wide, review_room_for_files(diff, part_bytes));
    review_context_release(&scratch);
}

bool review_input_gather(review_input *out, review_context *context, const review_options *options,
                         bool with_template)
{
    review_repo repo;
    review_patterns ignores = {0};
    review_patterns only = {0};
    review_source ignore_source;
    review_scope scope = {0};
    *out = (review_input){0};
    if (!review_repo_open(&repo, context, options->base)) {
        if (!options->patch)
            return false;
        repo.root = "."; /* a patch needs no repository, nor git */
    }
    if (!review_load_rules(&out->rules, context, &repo) ||
        !review_load_ignores(&ignores, &ignore_source, context, &repo) ||
        (with_template && !review_load_template(&out->template, &out->template_source, context,
                                                &repo, options->template_path)) ||
        !review_baseline_load(&out->baseline, context, &repo, options) ||
        (!options->patch && !review_scope_read(&scope, context, &repo, options)) ||
        !read_diff(&out->diff, context, &scope, options) ||
        !read_filters(&only, context, &repo, &out->diff, options->only))
        return false;
    filter(out, &context->arena, &ignores, &only, options->base != NULL);
    for (size_t i = 0; options->base && i < out->diff.count; i++) {
        if (out->diff.items[i].binary && !reread_as_text(&out->diff.items[i], context, &repo))
            return false;
    }
    if (!options->patch && !options->diff_only && out->diff.count > 0)
        add_context(&out->diff, context, &scope, options->part_bytes);
    return true;
}

static void print_secrets(tenon_arena *arena, const review_secret_list *secrets, const char *fate)
{
    for (size_t i = 0; i < secrets->count && i < MOST_SECRETS_SHOWN; i++)
        review_notice(arena, tenon_arena_printf(arena, "%s%s", secrets->items[i].message, fate));
}

static bool approve_secrets(review_input *input, review_context *context,
                            const review_options *options)
{
    tenon_arena *arena = &context->arena;
    review_source *const sources[] = {&input->rules, &input->template_source};
    review_secrets *found = &input->secrets;
    /* A dry run may print the prompt, and no secret is ever printed. */
    review_scan_diff(found, arena, &input->diff, options->dry_run);
    for (size_t i = 0; i < TENON_COUNT(sources); i++) {
        if (sources[i]->name)
            review_scan_text(found, arena, sources[i]->name, sources[i]->text);
    }
    if (!options->quiet)
        print_secrets(arena, &found->masked, "; it is masked");
    print_secrets(arena, &found->added, options->dry_run ? "; it would stop a review" : "");
    if (options->dry_run)
        input->rules.text = review_mask_text(arena, input->rules.text);
    if (options->dry_run || found->added.count == 0)
        return true;
    const char *count = tenon_arena_printf(arena, "%zu possible secret%s", found->added.count,
                                           tenon_plural(found->added.count));
    if (review_confirm(tenon_arena_printf(arena, "Send %s to the model?", count))) {
        found->added.count = 0;
        return true;
    }
    if (options->base)
        return review_fail(context,
                           "found %s, so nothing was sent; take it out of the change, or pass "
                           "--allow-secrets. Only the ignore file that %s already has can leave a "
                           "file out",
                           count, options->base);
    return review_fail(context,
                       "found %s, so nothing was sent; take it out of the change, list the file in "
                       ".tenonignore, or pass --allow-secrets",
                       count);
}

/* CommitBrief keeps API keys there, in shapes that the scan may not know. */
static bool approve_settings(const review_diff *diff, review_context *context)
{
    for (size_t i = 0; i < diff->count; i++) {
        const review_file *file = &diff->items[i];
        if (tenon_str_starts_with(tenon_str_of(file->path), ".commitbrief/") ||
            tenon_str_starts_with(tenon_str_of(file->old_path), ".commitbrief/"))
            return review_confirm(
                       "The diff touches .commitbrief/, which may hold keys. Send it?") ||
                   review_fail(context, "the diff touches .commitbrief/, which may hold keys, so "
                                        "nothing was sent; pass --yes to send it");
    }
    return true;
}

bool review_input_approve(review_input *input, review_context *context,
                          const review_options *options)
{
    return (options->allow_secrets || approve_secrets(input, context, options)) &&
           (options->yes || options->dry_run || approve_settings(&input->diff, context));
}
