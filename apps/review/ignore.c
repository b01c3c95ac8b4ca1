#include "review/ignore.h"

#include <fnmatch.h>
#include <stdint.h>

/* A path or a glob, cut at its slashes. */
typedef struct steps {
    const char **items;
    size_t count;
    size_t capacity;
} steps;

struct review_pattern {
    steps globs;
    bool anchored; /* else it is one glob, for a name at any depth */
    bool negated;
    bool folders_only;
    bool literal;
};

static steps split(review_pool *pool, review_text path)
{
    steps all = {0};
    char *rest;
    for (char *step = strtok_r(review_copy(pool, path), "/", &rest); step;
         step = strtok_r(NULL, "/", &rest)) {
        if (strcmp(step, ".") != 0)
            *REVIEW_PUSH(pool, &all) = step;
    }
    return all;
}

static const char *fault_of(const char *glob)
{
    for (; *glob; glob++) {
        if (*glob == '[' && !strchr(glob, ']'))
            return "has a \"[\" that is not closed; write \"\\[\" for the character itself";
        if (*glob == '\\' && !*++glob)
            return "ends in a backslash; folders are separated by \"/\"";
    }
    return NULL;
}

static const char *add_glob(review_patterns *patterns, review_pool *pool, review_text text,
                            bool negated)
{
    struct review_pattern pattern = {.globs = split(pool, text), .negated = negated};
    for (size_t i = 0; i < pattern.globs.count; i++) {
        const char *fault = fault_of(pattern.globs.items[i]);
        if (fault)
            return fault;
    }
    if (pattern.globs.count == 0)
        return NULL;
    pattern.folders_only = text.ptr[text.len - 1] == '/';
    pattern.anchored = memchr(text.ptr, '/', text.len - 1) != NULL;
    /* A final "**" is what lies inside a folder, and not the folder itself. */
    if (pattern.anchored && strcmp(pattern.globs.items[pattern.globs.count - 1], "**") == 0)
        *REVIEW_PUSH(pool, &pattern.globs) = "*";
    *REVIEW_PUSH(pool, patterns) = pattern;
    return NULL;
}

bool review_patterns_read(review_patterns *patterns, review_pool *pool, const char *name,
                          const char *text)
{
    review_text rest = review_text_of(text);
    review_text line;
    for (size_t number = 1; review_next_line(&line, &rest); number++) {
        while (line.len > 0 && strchr(" \t", line.ptr[line.len - 1]) &&
               (line.len == 1 || line.ptr[line.len - 2] != '\\'))
            line.len--;
        if (review_starts(line, "#"))
            continue;
        bool negated = review_take(&line, "!");
        const char *fault = add_glob(patterns, pool, line, negated);
        if (fault)
            return review_fail(pool, "%s:%zu: the pattern %s", name, number, fault);
    }
    return true;
}

bool review_patterns_add_typed(review_patterns *patterns, review_pool *pool, const char *typed)
{
    review_text text = review_text_of(typed);
    const char *fault = *typed ? add_glob(patterns, pool, text, false) : "is empty";
    *REVIEW_PUSH(pool, patterns) =
        (struct review_pattern){.globs = split(pool, text), .anchored = true, .literal = true};
    return !fault || review_fail(pool, "the pattern \"%s\" %s", typed, fault);
}

static bool step_matches(const struct review_pattern *pattern, size_t at, const char *name)
{
    const char *glob = pattern->globs.items[at];
    return pattern->literal ? strcmp(glob, name) == 0 : fnmatch(glob, name, 0) == 0;
}

static bool is_any_depth(const struct review_pattern *pattern, size_t at)
{
    return at < pattern->globs.count && strcmp(pattern->globs.items[at], "**") == 0;
}

/* Only the latest "**" is ever tried again, which keeps this quadratic at worst. */
static bool matches(const struct review_pattern *pattern, const char **names, size_t count)
{
    if (!pattern->anchored)
        return step_matches(pattern, 0, names[count - 1]);
    if (pattern->globs.count == 0)
        return true; /* the root */
    size_t glob = 0;
    size_t retry_glob = SIZE_MAX;
    size_t retry_name = 0;
    for (size_t name = 0; name < count;) {
        if (is_any_depth(pattern, glob)) {
            retry_glob = ++glob;
            retry_name = name;
        } else if (glob < pattern->globs.count && step_matches(pattern, glob, names[name])) {
            glob++;
            name++;
        } else if (retry_glob != SIZE_MAX) {
            glob = retry_glob;
            name = ++retry_name;
        } else {
            return false;
        }
    }
    return glob == pattern->globs.count;
}

bool review_patterns_match(const review_patterns *patterns, const char *path)
{
    review_pool scratch = {0};
    steps names = split(&scratch, review_text_of(path));
    size_t matched_by = 0; /* counts from 1; only later patterns can overrule it further down */
    for (size_t depth = 1; depth <= names.count; depth++) {
        for (size_t i = patterns->count; i > matched_by; i--) {
            const struct review_pattern *pattern = &patterns->items[i - 1];
            if ((depth < names.count || !pattern->folders_only) &&
                matches(pattern, names.items, depth)) {
                matched_by = pattern->negated ? 0 : i;
                break;
            }
        }
    }
    review_pool_release(&scratch);
    return matched_by > 0;
}
