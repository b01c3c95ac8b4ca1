#include "review/input.h"

#include "review/secrets.h"
#include "review/system.h"

enum {
    MOST_SECRETS_SHOWN = 20
};

static bool read_diff(review_diff *out, review_pool *pool, const review_repo *repo,
                      const review_options *options)
{
    review_text text;
    const char *patch = options->patch;
    if (!patch)
        return review_repo_diff(&text, pool, repo, options) &&
               review_diff_parse(out, pool, "git's diff", text);
    const char *name = strcmp(patch, "-") == 0 ? "standard input" : patch;
    return review_read_file(&text, pool, patch) && review_check_line_ends(pool, name, text) &&
           review_diff_parse(out, pool, name, text);
}

static bool either_matches(const review_patterns *patterns, const review_file *file)
{
    return review_patterns_match(patterns, file->path) ||
           (strcmp(file->path, file->old_path) != 0 &&
            review_patterns_match(patterns, file->old_path));
}

static void filter(review_input *input, const review_patterns *ignores, const review_patterns *only,
                   bool distrusts)
{
    size_t kept = 0;
    for (size_t i = 0; i < input->diff.count; i++) {
        const review_file *file = &input->diff.items[i];
        /* Or a pull request could hide a change by moving a file into or out of such a folder. */
        bool is_ignored = distrusts ? review_patterns_match(ignores, file->path) &&
                                          review_patterns_match(ignores, file->old_path)
                                    : either_matches(ignores, file);
        if (is_ignored && input->ignored++ == 0)
            input->first_ignored = file->name;
        if (is_ignored)
            continue;
        if (only->count > 0 && !either_matches(only, file))
            input->unchosen++;
        else
            input->diff.items[kept++] = *file;
    }
    input->diff.count = kept;
}

/* The same change in `diff`, where its path may also stand for a link that took its place. */
static const review_file *twin_of(const review_file *file, const review_diff *diff)
{
    for (size_t i = 0; i < diff->count; i++) {
        if (strcmp(diff->items[i].path, file->path) == 0 && diff->items[i].deleted == file->deleted)
            return &diff->items[i];
    }
    return file;
}

/* One NUL or one line of .gitattributes makes git call a file binary, and a change can add either.
 */
static bool reread_as_text(review_file *file, review_pool *pool, const review_repo *repo)
{
    review_pool scratch = {0}; /* so that what is really binary is not kept */
    review_text text;
    review_diff again;
    bool done = review_repo_diff_as_text(&text, &scratch, repo, file->old_path, file->path) &&
                review_diff_parse(&again, &scratch, "git's diff", text);
    if (!done) {
        (void)review_fail(pool, "%s: %s", file->name, scratch.failure);
    } else if (!twin_of(file, &again)->binary) {
        text.ptr = review_copy(pool, text);
        done = review_diff_parse(&again, pool, "git's diff", text);
        *file = *twin_of(file, &again);
    }
    review_pool_release(&scratch);
    return done;
}

bool review_input_gather(review_input *out, review_pool *pool, const review_options *options,
                         bool with_template)
{
    review_repo repo;
    review_patterns ignores = {0};
    review_patterns only = {0};
    review_source ignore_source;
    *out = (review_input){0};
    for (size_t i = 0; i < options->only.count; i++) {
        if (!review_patterns_add_typed(&only, pool, options->only.items[i]))
            return false;
    }
    if (!review_repo_open(&repo, pool, options->base)) {
        if (!options->patch)
            return false;
        repo.root = "."; /* a patch needs no repository, nor git */
    }
    if (!review_load_rules(&out->rules, pool, &repo) ||
        !review_load_ignores(&ignores, &ignore_source, pool, &repo) ||
        (with_template && !review_load_template(&out->template, &out->template_source, pool, &repo,
                                                options->template_path)) ||
        !read_diff(&out->diff, pool, &repo, options))
        return false;
    filter(out, &ignores, &only, options->base != NULL);
    for (size_t i = 0; options->base && i < out->diff.count; i++) {
        if (out->diff.items[i].binary && !reread_as_text(&out->diff.items[i], pool, &repo))
            return false;
    }
    return true;
}

static bool clear_secrets(const review_input *input, review_pool *pool)
{
    const review_source *const sources[] = {&input->rules, &input->template_source};
    review_secrets found = {0};
    review_scan_diff(&found, pool, &input->diff);
    for (size_t i = 0; i < REVIEW_COUNT(sources); i++) {
        if (sources[i]->name)
            review_scan_text(&found, pool, sources[i]->name, sources[i]->text);
    }
    for (size_t i = 0; i < found.count && i < MOST_SECRETS_SHOWN; i++)
        review_notice(pool, found.items[i]);
    const char *count =
        review_format(pool, "%zu possible secret%s", found.count, review_plural(found.count));
    return found.count == 0 ||
           review_confirm(review_format(pool, "Send %s to the model?", count)) ||
           review_fail(pool,
                       "found %s, so nothing was sent; list the file in .tenonignore, or pass "
                       "--allow-secrets",
                       count);
}

/* CommitBrief keeps API keys there, in shapes that the scan may not know. */
static bool clear_settings(const review_diff *diff, review_pool *pool)
{
    for (size_t i = 0; i < diff->count; i++) {
        const review_file *file = &diff->items[i];
        if (review_starts(review_text_of(file->path), ".commitbrief/") ||
            review_starts(review_text_of(file->old_path), ".commitbrief/"))
            return review_confirm(
                       "The diff touches .commitbrief/, which may hold keys. Send it?") ||
                   review_fail(pool, "the diff touches .commitbrief/, which may hold keys, so "
                                     "nothing was sent; pass --yes to send it");
    }
    return true;
}

bool review_input_clear(const review_input *input, review_pool *pool, const review_options *options)
{
    return (options->allow_secrets || clear_secrets(input, pool)) &&
           (options->yes || clear_settings(&input->diff, pool));
}
