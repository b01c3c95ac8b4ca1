#include "review/project.h"

#include <stdlib.h>
#include <unistd.h>

#include "review/defaults.h"
#include "review/system.h"

static bool decode(review_source *out, review_pool *pool, const char *name, review_text bytes)
{
    char *text;
    tenon_error *err = tenon_error_new();
    bool done = tenon_text_decode(&text, name, bytes.ptr, bytes.len, err) == TENON_OK ||
                review_fail(pool, "%s", tenon_error_message(err));
    if (done)
        *out = (review_source){name, review_copy(pool, review_text_of(text))};
    tenon_text_free(text);
    tenon_error_free(err);
    return done && review_check_line_ends(pool, name, bytes);
}

/* The first of the two that the repository has. `out` stays as it is if it has neither. */
static bool load_either(review_source *out, review_pool *pool, const review_repo *repo,
                        const char *ours, const char *theirs)
{
    const char *const names[] = {ours, theirs};
    for (size_t i = 0; i < REVIEW_COUNT(names); i++) {
        review_text bytes;
        if (!review_repo_file(&bytes, pool, repo, names[i]))
            return false;
        if (bytes.ptr)
            return decode(
                out, pool,
                repo->base ? review_format(pool, "%s:%s", repo->base, names[i]) : names[i], bytes);
    }
    return true;
}

bool review_load_rules(review_source *out, review_pool *pool, const review_repo *repo)
{
    *out = (review_source){.text = review_default_rules};
    return load_either(out, pool, repo, "TENON.md", "COMMITBRIEF.md");
}

bool review_load_ignores(review_patterns *out, review_source *source, review_pool *pool,
                         const review_repo *repo)
{
    *source = (review_source){.text = ""};
    return review_patterns_read(out, pool, "the built-in patterns", review_default_ignore) &&
           load_either(source, pool, repo, ".tenonignore", ".commitbriefignore") &&
           review_patterns_read(out, pool, source->name, source->text);
}

static const char *personal_template(review_pool *pool)
{
    const char *home = review_text_of(getenv("HOME")).ptr;
    const char *config = review_text_of(getenv("XDG_CONFIG_HOME")).ptr;
    const char *const paths[] = {
        *config == '/' ? review_format(pool, "%s/tenon/OUTPUT.md", config)
                       : review_format(pool, "%s/.config/tenon/OUTPUT.md", home),
        review_format(pool, "%s/.commitbrief/OUTPUT.md", home),
    };
    for (size_t i = 0; i < REVIEW_COUNT(paths); i++) {
        if (access(paths[i], F_OK) == 0)
            return paths[i];
    }
    return NULL;
}

bool review_load_template(const review_template **out, review_source *source, review_pool *pool,
                          const review_repo *repo, const char *path)
{
    review_text bytes;
    *source = (review_source){.text = review_default_output};
    if (!path && !load_either(source, pool, repo, ".tenon/OUTPUT.md", ".commitbrief/OUTPUT.md"))
        return false;
    if (!path && !source->name)
        path = personal_template(pool);
    if (path && !(review_read_file(&bytes, pool, path) && decode(source, pool, path, bytes)))
        return false;
    return review_template_parse(out, pool, source->name ? source->name : "OUTPUT.md",
                                 source->text);
}
