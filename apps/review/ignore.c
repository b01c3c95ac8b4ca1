#include "review/ignore.h"

#include <fnmatch.h>
#include <stdint.h>

/* A path or a glob, cut at its slashes. */
typedef struct segments {
    const char **items;
    size_t count;
    size_t capacity;
} segments;

struct review_pattern {
    segments globs;
    bool anchored; /* else it is one glob, for a name at any depth */
    bool negated;
    bool folders_only;
    bool literal;
};

static segments split(tenon_arena *arena, tenon_str path)
{
    segments all = {0};
    char *rest;
    char *copy = memcpy(review_alloc(arena, path.len + 1, 1), path.ptr, path.len);
    for (char *segment = strtok_r(copy, "/", &rest); segment;
         segment = strtok_r(NULL, "/", &rest)) {
        if (strcmp(segment, ".") != 0)
            *REVIEW_PUSH(arena, &all) = segment;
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

static const char *add_glob(review_patterns *patterns, review_context *context, tenon_str text,
                            bool negated)
{
    struct review_pattern pattern = {.globs = split(&context->arena, text), .negated = negated};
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
        *REVIEW_PUSH(&context->arena, &pattern.globs) = "*";
    *REVIEW_PUSH(&context->arena, patterns) = pattern;
    return NULL;
}

bool review_patterns_read(review_patterns *patterns, review_context *context, const char *name,
                          const char *text)
{
    tenon_str rest = tenon_str_of(text);
    tenon_str line;
    for (size_t number = 1; tenon_str_take_line(&line, &rest); number++) {
        while (line.len > 0 && strchr(" \t", line.ptr[line.len - 1]) &&
               (line.len == 1 || line.ptr[line.len - 2] != '\\'))
            line.len--;
        if (tenon_str_starts_with(line, "#"))
            continue;
        bool negated = tenon_str_take_prefix(&line, "!");
        const char *fault = add_glob(patterns, context, line, negated);
        if (fault)
            return review_fail(context, "%s:%zu: the pattern %s", name, number, fault);
    }
    return true;
}

bool review_patterns_add_typed(review_patterns *patterns, review_context *context,
                               const char *typed)
{
    tenon_str text = tenon_str_of(typed);
    const char *fault = *typed ? add_glob(patterns, context, text, false) : "is empty";
    *REVIEW_PUSH(&context->arena, patterns) = (struct review_pattern){
        .globs = split(&context->arena, text), .anchored = true, .literal = true};
    return !fault || review_fail(context, "the pattern \"%s\" %s", typed, fault);
}

static bool segment_matches(const struct review_pattern *pattern, size_t at, const char *name)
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
        return segment_matches(pattern, 0, names[count - 1]);
    if (pattern->globs.count == 0)
        return true; /* the root */
    size_t glob = 0;
    size_t retry_glob = SIZE_MAX;
    size_t retry_name = 0;
    for (size_t name = 0; name < count;) {
        if (is_any_depth(pattern, glob)) {
            retry_glob = ++glob;
            retry_name = name;
        } else if (glob < pattern->globs.count && segment_matches(pattern, glob, names[name])) {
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
    tenon_arena scratch = TENON_ARENA_INIT;
    segments names = split(&scratch, tenon_str_of(path));
    size_t matched_by = 0; /* counts from 1; deeper in the path, only later patterns override it */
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
    tenon_arena_release(&scratch);
    return matched_by > 0;
}
