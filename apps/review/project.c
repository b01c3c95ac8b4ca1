#include "review/project.h"

#include <unistd.h>

#include "config/files.h"
#include "review/defaults.h"
#include "review/system.h"

static bool decode(review_source *out, review_context *context, const char *name, tenon_str bytes)
{
    tenon_str text;
    tenon_error err;
    if (tenon_text_from_bytes(&text, &context->arena, name, bytes, &err) != TENON_OK)
        return review_fail(context, "%s", err.message);
    *out = (review_source){name, text.ptr};
    return review_check_line_ends(context, name, bytes);
}

/* The first of the two that the repository has. `out` stays as it is if it has neither. */
static bool load_either(review_source *out, review_context *context, const review_repo *repo,
                        const char *ours, const char *theirs)
{
    const char *const names[] = {ours, theirs};
    for (size_t i = 0; i < TENON_COUNT(names); i++) {
        tenon_str bytes;
        if (!review_repo_file(&bytes, context, repo, names[i]))
            return false;
        if (bytes.ptr)
            return decode(out, context,
                          repo->base
                              ? tenon_arena_printf(&context->arena, "%s:%s", repo->base, names[i])
                              : names[i],
                          bytes);
    }
    return true;
}

bool review_load_rules(review_source *out, review_context *context, const review_repo *repo)
{
    *out = (review_source){.text = review_default_rules};
    return load_either(out, context, repo, "TENON.md", "COMMITBRIEF.md");
}

bool review_load_ignores(review_patterns *out, review_source *source, review_context *context,
                         const review_repo *repo)
{
    *source = (review_source){.text = ""};
    return review_patterns_read(out, context, "the built-in patterns", review_default_ignore) &&
           load_either(source, context, repo, ".tenonignore", ".commitbriefignore") &&
           review_patterns_read(out, context, source->name, source->text);
}

static const char *personal_template(review_context *context)
{
    const char *home = review_getenv("HOME");
    const char *config = review_getenv("XDG_CONFIG_HOME");
    const char *const paths[] = {
        *config == '/' ? tenon_arena_printf(&context->arena, "%s/tenon/OUTPUT.md", config)
                       : tenon_arena_printf(&context->arena, "%s/.config/tenon/OUTPUT.md", home),
        tenon_arena_printf(&context->arena, "%s/.commitbrief/OUTPUT.md", home),
    };
    for (size_t i = 0; i < TENON_COUNT(paths); i++) {
        if (access(paths[i], F_OK) == 0)
            return paths[i];
    }
    return NULL;
}

bool review_load_template(const review_template **out, review_source *source,
                          review_context *context, const review_repo *repo, const char *path)
{
    tenon_str bytes;
    *source = (review_source){.text = review_default_output};
    if (!path && !load_either(source, context, repo, ".tenon/OUTPUT.md", ".commitbrief/OUTPUT.md"))
        return false;
    if (!path && !source->name)
        path = personal_template(context);
    if (path && !(review_read_file(&bytes, context, path) && decode(source, context, path, bytes)))
        return false;
    return review_template_parse(out, context, source->name ? source->name : "OUTPUT.md",
                                 source->text);
}
