#include "review/secrets.h"

#include <stdint.h>

/* A prefix, and then at least `tail` letters, digits and characters of `also`. */
static const struct pattern {
    const char *kind;
    const char *prefix;
    size_t tail;
    const char *also;
    bool starts_a_word; /* where the prefix is also the end of common words */
} patterns[] = {
    {"an AWS access key", "AKIA", 16, "", false},
    {"an AWS access key", "ASIA", 16, "", true},
    {"a GitHub token", "ghp_", 36, "", false},
    {"a GitHub token", "gho_", 36, "", false},
    {"a GitHub token", "ghu_", 36, "", false},
    {"a GitHub token", "ghs_", 36, "", false},
    {"a GitHub token", "ghr_", 36, "", false},
    {"a GitHub token", "github_pat_", 36, "_", false},
    {"a GitLab token", "glpat-", 20, "_-", false},
    {"an Anthropic key", "sk-ant-", 40, "_-", false},
    {"an OpenAI key", "sk-", 40, "_-", true},
    {"a Stripe key", "sk_live_", 24, "", false},
    {"a Google API key", "AIza", 35, "_-", false},
};

/* The first bytes of the prefixes above, of a JSON Web Token and of a PEM header. */
static const bool may_start[256] = {
    ['A'] = true, ['g'] = true, ['s'] = true, ['e'] = true, ['-'] = true};

static bool is_in(char c, const char *also)
{
    bool is_letter = (c | 0x20) >= 'a' && (c | 0x20) <= 'z';
    return is_letter || (c >= '0' && c <= '9') || (c && strchr(also, c));
}

static size_t take_run(tenon_str *text, const char *also, size_t enough)
{
    size_t len = 0;
    while (len < text->len && len < enough && is_in(text->ptr[len], also))
        len++;
    *text = tenon_str_skip(*text, len);
    return len;
}

static bool is_web_token(tenon_str text)
{
    enum {
        SHORTEST_PART = 8
    };
    return tenon_str_take_prefix(&text, "eyJ") &&
           take_run(&text, "_-", SIZE_MAX) >= SHORTEST_PART && tenon_str_take_prefix(&text, ".") &&
           take_run(&text, "_-", SIZE_MAX) >= SHORTEST_PART && tenon_str_take_prefix(&text, ".") &&
           take_run(&text, "_-", SHORTEST_PART) == SHORTEST_PART;
}

static bool is_private_key(tenon_str text)
{
    enum {
        LONGEST_ALGORITHM = 24
    };
    if (!tenon_str_take_prefix(&text, "-----BEGIN "))
        return false;
    for (size_t at = 0; at < text.len && at < LONGEST_ALGORITHM && is_in(text.ptr[at], " "); at++) {
        if (tenon_str_starts_with(tenon_str_skip(text, at), "PRIVATE KEY"))
            return true;
    }
    return false;
}

static const char *kind_at(tenon_str line, size_t at)
{
    tenon_str here = tenon_str_skip(line, at);
    bool after_escape = at >= 2 && line.ptr[at - 2] == '\\';
    bool starts_a_word = at == 0 || after_escape || !is_in(line.ptr[at - 1], "");
    for (size_t i = 0; i < TENON_COUNT(patterns); i++) {
        const struct pattern *pattern = &patterns[i];
        tenon_str rest = here;
        if (*pattern->prefix == *here.ptr && (starts_a_word || !pattern->starts_a_word) &&
            tenon_str_take_prefix(&rest, pattern->prefix) &&
            take_run(&rest, pattern->also, pattern->tail) == pattern->tail)
            return pattern->kind;
    }
    /* Try this only at the start of a word, or a long word would take quadratic time. */
    if ((at == 0 || after_escape || !is_in(line.ptr[at - 1], "_-")) && is_web_token(here))
        return "a JSON Web Token";
    return is_private_key(here) ? "a private key" : NULL;
}

static const char *kind_in(tenon_str line)
{
    const char *kind = NULL;
    for (size_t at = 0; !kind && at < line.len; at++) {
        if (may_start[(unsigned char)line.ptr[at]])
            kind = kind_at(line, at);
    }
    return kind;
}

static void scan_rows(review_secrets *found, tenon_arena *arena, const review_file *file,
                      const char *name)
{
    for (size_t i = 0; i < file->rows.count; i++) {
        const review_row *row = &file->rows.items[i];
        const char *kind = kind_in(row->text);
        if (kind && row->number == 0)
            *REVIEW_PUSH(arena, found) =
                tenon_arena_printf(arena, "%s: %s, in a hunk's header", name, kind);
        else if (kind)
            *REVIEW_PUSH(arena, found) =
                tenon_arena_printf(arena, "%s:%d: %s%s", name, row->number, kind,
                                   row->kind == REVIEW_ROW_REMOVED ? ", on a removed line" : "");
    }
}

void review_scan_diff(review_secrets *found, tenon_arena *arena, const review_diff *diff)
{
    for (size_t i = 0; i < diff->count; i++) {
        const review_file *file = &diff->items[i];
        const char *const header[] = {file->path, file->old_path, file->old_mode, file->new_mode};
        const char *name = file->name;
        const char *kind = NULL;
        for (size_t at = 0; !kind && at < TENON_COUNT(header); at++)
            kind = kind_in(tenon_str_of(header[at]));
        if (kind) {
            name = tenon_arena_printf(arena, "file %zu of the diff", i + 1);
            *REVIEW_PUSH(arena, found) =
                tenon_arena_printf(arena, "%s: %s, in its name", name, kind);
        }
        scan_rows(found, arena, file, name);
    }
}

void review_scan_text(review_secrets *found, tenon_arena *arena, const char *name, const char *text)
{
    tenon_str rest = tenon_str_of(text);
    tenon_str line;
    for (size_t number = 1; tenon_str_take_line(&line, &rest); number++) {
        const char *kind = kind_in(line);
        if (kind)
            *REVIEW_PUSH(arena, found) =
                tenon_arena_printf(arena, "%s:%zu: %s", name, number, kind);
    }
}
