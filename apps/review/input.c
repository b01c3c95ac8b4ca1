#include "review/input.h"

#include "review/secrets.h"
#include "review/system.h"

enum {
    MOST_SECRETS_SHOWN = 20
};

static bool read_diff(review_diff *out, review_context *context, const review_repo *repo,
                      const review_options *options)
{
    tenon_str text;
    const char *patch = options->patch;
    if (!patch)
        return review_repo_diff(&text, context, repo, options) &&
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

static void filter(review_input *input, const review_patterns *ignores, const review_patterns *only,
                   bool is_pull_request)
{
    size_t kept = 0;
    for (size_t i = 0; i < input->diff.count; i++) {
        const review_file *file = &input->diff.items[i];
        /* A pull request must not hide a change by moving a file to or from an ignored folder. */
        bool is_ignored = is_pull_request ? review_patterns_match(ignores, file->path) &&
                                                review_patterns_match(ignores, file->old_path)
                                          : either_matches(ignores, file);
        if (is_ignored && input->ignored++ == 0)
            input->first_ignored = file->name;
        if (is_ignored)
            continue;
        if (only->count > 0 && !either_matches(only, file))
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

bool review_input_gather(review_input *out, review_context *context, const review_options *options,
                         bool with_template)
{
    review_repo repo;
    review_patterns ignores = {0};
    review_patterns only = {0};
    review_source ignore_source;
    *out = (review_input){0};
    for (size_t i = 0; i < options->only.count; i++) {
        if (!review_patterns_add_typed(&only, context, options->only.items[i]))
            return false;
    }
    if (!review_repo_open(&repo, context, options->base)) {
        if (!options->patch)
            return false;
        repo.root = "."; /* a patch needs no repository, nor git */
    }
    if (!review_load_rules(&out->rules, context, &repo) ||
        !review_load_ignores(&ignores, &ignore_source, context, &repo) ||
        (with_template && !review_load_template(&out->template, &out->template_source, context,
                                                &repo, options->template_path)) ||
        !read_diff(&out->diff, context, &repo, options))
        return false;
    filter(out, &ignores, &only, options->base != NULL);
    for (size_t i = 0; options->base && i < out->diff.count; i++) {
        if (out->diff.items[i].binary && !reread_as_text(&out->diff.items[i], context, &repo))
            return false;
    }
    return true;
}

static bool approve_secrets(const review_input *input, review_context *context)
{
    const review_source *const sources[] = {&input->rules, &input->template_source};
    review_secrets found = {0};
    review_scan_diff(&found, &context->arena, &input->diff);
    for (size_t i = 0; i < TENON_COUNT(sources); i++) {
        if (sources[i]->name)
            review_scan_text(&found, &context->arena, sources[i]->name, sources[i]->text);
    }
    for (size_t i = 0; i < found.count && i < MOST_SECRETS_SHOWN; i++)
        review_notice(&context->arena, found.items[i]);
    const char *count = tenon_arena_printf(&context->arena, "%zu possible secret%s", found.count,
                                           review_plural(found.count));
    return found.count == 0 ||
           review_confirm(tenon_arena_printf(&context->arena, "Send %s to the model?", count)) ||
           review_fail(context,
                       "found %s, so nothing was sent; list the file in .tenonignore, or pass "
                       "--allow-secrets",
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

bool review_input_approve(const review_input *input, review_context *context,
                          const review_options *options)
{
    return (options->allow_secrets || approve_secrets(input, context)) &&
           (options->yes || approve_settings(&input->diff, context));
}
