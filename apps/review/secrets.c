#include "review/secrets.h"

#include <stdint.h>

#define MASK "[masked secret]"
#define BASE64 "+/="

enum {
    KEY_RUN = 40,   /* the length of an AWS secret key; a PEM line is longer */
    WIDEST_GAP = 4, /* rows between a key's first line and the rest, such as PEM's headers */
    SHORTEST_RUN = 4,
    AWS_ID_LEN = 20,
};

static const char aws_key[] = "an AWS access key";
static const char private_key[] = "a private key";

/* A prefix, and then at least `tail` letters, digits and characters of `also`. */
static const struct pattern {
    const char *kind;
    const char *prefix;
    size_t tail;
    const char *also;
    bool starts_a_word; /* where the prefix is also the end of common words */
} patterns[] = {
    {aws_key, "AKIA", 16, "", false},
    {aws_key, "ASIA", 16, "", true},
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

static bool is_key_boundary(tenon_str text, const char *start)
{
    enum {
        LONGEST_ALGORITHM = 24
    };
    if (!tenon_str_take_prefix(&text, start))
        return false;
    for (size_t at = 0; at < text.len && at < LONGEST_ALGORITHM && is_in(text.ptr[at], " "); at++) {
        if (tenon_str_starts_with(tenon_str_skip(text, at), "PRIVATE KEY"))
            return true;
    }
    return false;
}

/* The keys in AWS's documentation end in this word. */
static bool is_example(const struct pattern *pattern, tenon_str text)
{
    return pattern->kind == aws_key &&
           tenon_str_ends_with((tenon_str){text.ptr, AWS_ID_LEN}, "EXAMPLE");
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
            take_run(&rest, pattern->also, pattern->tail) == pattern->tail &&
            !is_example(pattern, here))
            return pattern->kind;
    }
    /* Try this only at the start of a word, or a long word would take quadratic time. */
    if ((at == 0 || after_escape || !is_in(line.ptr[at - 1], "_-")) && is_web_token(here))
        return "a JSON Web Token";
    return is_key_boundary(here, "-----BEGIN ") ? private_key : NULL;
}

/* The kind of the first secret in `line`, or NULL. `*at` is where it starts. */
static const char *find_secret(size_t *at, tenon_str line)
{
    for (*at = 0; *at < line.len; ++*at) {
        const char *kind = may_start[(unsigned char)line.ptr[*at]] ? kind_at(line, *at) : NULL;
        if (kind)
            return kind;
    }
    return NULL;
}

static const char *kind_in(tenon_str line)
{
    size_t at;
    return find_secret(&at, line);
}

/* A private key on one line takes the rest of it. Any other secret takes its word. */
static tenon_str mask_known(tenon_arena *arena, tenon_str line)
{
    tenon_buf out = TENON_BUF_INIT;
    size_t at;
    for (const char *kind; (kind = find_secret(&at, line));) {
        tenon_buf_add(&out, (tenon_str){line.ptr, at});
        tenon_buf_puts(&out, MASK);
        line = tenon_str_skip(line, kind == private_key ? line.len : at);
        take_run(&line, "_-.", SIZE_MAX);
    }
    tenon_buf_add(&out, line);
    return tenon_buf_finish(&out, arena);
}

/* The first run of base64 that has `shortest` characters or more; else empty. */
static tenon_str find_run(tenon_str text, size_t shortest)
{
    while (text.len > 0) {
        tenon_str run = {text.ptr, 0};
        run.len = take_run(&text, BASE64, SIZE_MAX);
        if (run.len >= shortest)
            return run;
        text = tenon_str_skip(text, text.len > 0);
    }
    return text;
}

static tenon_str mask_runs(tenon_arena *arena, tenon_str text, size_t shortest)
{
    tenon_buf out = TENON_BUF_INIT;
    for (tenon_str run; (run = find_run(text, shortest)).len > 0;) {
        size_t at = (size_t)(run.ptr - text.ptr);
        tenon_buf_add(&out, (tenon_str){text.ptr, at});
        tenon_buf_puts(&out, MASK);
        text = tenon_str_skip(text, at + run.len);
    }
    tenon_buf_add(&out, text);
    return tenon_buf_finish(&out, arena);
}

/* What one row holds. */
typedef struct row_scan {
    const char *kind; /* of a secret with a known shape */
    /* The secret part of a private key, or of an AWS key, has no shape of its own. It is known as
     * base64 near the part that has. */
    const char *part_of;
    size_t shortest_run;
} row_scan;

static bool ends_a_key(tenon_str text)
{
    const char *end = tenon_str_find(text, TENON_STR("-----END "));
    return end && is_key_boundary(tenon_str_skip(text, (size_t)(end - text.ptr)), "-----END ");
}

static bool is_short_base64(tenon_str text)
{
    text = tenon_str_trim(text);
    return find_run(text, SHORTEST_RUN).len > 0 && !memchr(text.ptr, ' ', text.len);
}

/* Mark the base64 that follows a key, going down the rows or up. */
static void mark_parts(row_scan *scans, const review_row *rows, size_t count, bool downwards)
{
    const char *key = NULL;
    size_t gap = 0;
    bool after_run = false;
    for (size_t step = 0; step < count; step++) {
        size_t i = downwards ? step : count - 1 - step;
        tenon_str text = rows[i].text;
        bool begins = scans[i].kind == private_key;
        bool ends = ends_a_key(text);
        if (scans[i].kind == aws_key || (downwards ? begins : ends)) {
            key = scans[i].kind == aws_key ? aws_key : private_key;
            gap = 0;
        }
        bool has_run = key && find_run(text, KEY_RUN).len > 0;
        /* The last line of a PEM body is short, and may be all of it that a hunk shows. */
        bool opens_hunk = i > 0 && rows[i - 1].kind == REVIEW_ROW_HUNK;
        bool is_last = key == private_key && (downwards ? after_run : gap == 1 && opens_hunk) &&
                       !has_run && is_short_base64(text);
        if (has_run || is_last) {
            scans[i].part_of = key;
            scans[i].shortest_run = has_run ? KEY_RUN : SHORTEST_RUN;
        }
        after_run = has_run;
        gap = has_run ? 0 : gap + 1;
        if (gap > WIDEST_GAP + 1 || (key == private_key && (downwards ? ends : begins)))
            key = NULL;
    }
}

/* Git may take a line of a key for the name of a function. */
static bool names_base64(const review_row *header)
{
    tenon_str run = find_run(header->text, KEY_RUN + KEY_RUN / 2);
    return run.len > 0 && run.ptr + run.len == header->text.ptr + header->text.len;
}

static row_scan *scan_rows(tenon_arena *arena, const review_row *rows, size_t count)
{
    row_scan *scans = review_alloc(arena, count + 1, sizeof *scans);
    for (size_t i = 0; i < count; i++) {
        scans[i].kind = kind_in(rows[i].text);
        if (rows[i].kind == REVIEW_ROW_HUNK && names_base64(&rows[i]))
            scans[i].shortest_run = KEY_RUN;
    }
    mark_parts(scans, rows, count, true);
    mark_parts(scans, rows, count, false);
    return scans;
}

static tenon_str mask_row(tenon_arena *arena, tenon_str text, const row_scan *scan)
{
    text = scan->kind ? mask_known(arena, text) : text;
    return scan->shortest_run ? mask_runs(arena, text, scan->shortest_run) : text;
}

const char *review_mask_text(tenon_arena *arena, const char *text)
{
    tenon_arena scratch = TENON_ARENA_INIT;
    tenon_buf out = TENON_BUF_INIT;
    review_file lines = {0};
    tenon_str rest = tenon_str_of(text);
    for (tenon_str line; tenon_str_take_line(&line, &rest);)
        REVIEW_PUSH(&scratch, &lines.rows)->text = line;
    const row_scan *scans = scan_rows(&scratch, lines.rows.items, lines.rows.count);
    for (size_t i = 0; i < lines.rows.count; i++) {
        tenon_buf_puts(&out, i > 0 ? "\n" : "");
        tenon_buf_add(&out, mask_row(&scratch, lines.rows.items[i].text, &scans[i]));
    }
    review_check_memory(&scratch);
    tenon_arena_release(&scratch);
    return tenon_buf_finish(&out, arena).ptr;
}

static review_secret secret_in(tenon_arena *arena, const review_file *file, const char *name,
                               const review_row *row, const char *kind)
{
    if (row->number == 0)
        return (review_secret){
            .message = tenon_arena_printf(arena, "%s: %s, in a hunk's header", name, kind)};
    return (review_secret){
        tenon_arena_printf(arena, "%s:%d: %s%s", name, row->number, kind,
                           row->kind == REVIEW_ROW_REMOVED ? ", on a removed line" : ""),
        name == file->name ? name : NULL, row->number};
}

static void scan_file(review_secrets *found, tenon_arena *arena, review_file *file,
                      const char *name, bool masks_added)
{
    tenon_arena scratch = TENON_ARENA_INIT;
    const row_scan *scans = scan_rows(&scratch, file->rows.items, file->rows.count);
    size_t reported[2] = {0, 0}; /* the row after the last secret: of old rows, and of added ones */
    for (size_t i = 0; i < file->rows.count; i++) {
        review_row *row = &file->rows.items[i];
        bool added = row->kind == REVIEW_ROW_ADDED;
        const char *kind = scans[i].kind ? scans[i].kind : scans[i].part_of;
        bool goes_on = !scans[i].kind && reported[added] > 0 && i <= reported[added] + WIDEST_GAP;
        if (kind && !goes_on)
            *REVIEW_PUSH(arena, added ? &found->added : &found->masked) =
                secret_in(arena, file, name, row, kind);
        reported[added] = kind ? i + 1 : reported[added];
        if (!added || masks_added)
            row->text = mask_row(arena, row->text, &scans[i]);
    }
    tenon_arena_release(&scratch);
}

static void scan_commits(review_secrets *found, tenon_arena *arena, review_commits *commits)
{
    for (size_t i = 0; i < commits->count; i++) {
        review_commit *commit = &commits->items[i];
        const char *kind = kind_in(tenon_str_of(commit->message));
        if (kind)
            REVIEW_PUSH(arena, &found->masked)->message =
                tenon_arena_printf(arena, "the message of commit %s: %s", commit->id, kind);
        commit->message = review_mask_text(arena, commit->message);
    }
}

void review_scan_diff(review_secrets *found, tenon_arena *arena, review_diff *diff,
                      bool masks_added)
{
    for (size_t i = 0; i < diff->count; i++) {
        review_file *file = &diff->items[i];
        const char *const header[] = {file->path, file->old_path, file->old_mode, file->new_mode};
        const char *name = file->name;
        const char *kind = NULL;
        for (size_t at = 0; !kind && at < TENON_COUNT(header); at++)
            kind = kind_in(tenon_str_of(header[at]));
        if (kind) {
            name = tenon_arena_printf(arena, "file %zu of the diff", i + 1);
            REVIEW_PUSH(arena, &found->added)->message =
                tenon_arena_printf(arena, "%s: %s, in its name", name, kind);
        }
        scan_file(found, arena, file, name, masks_added);
    }
    scan_commits(found, arena, &diff->commits);
}

void review_scan_text(review_secrets *found, tenon_arena *arena, const char *name, const char *text)
{
    tenon_str rest = tenon_str_of(text);
    tenon_str line;
    for (size_t number = 1; tenon_str_take_line(&line, &rest); number++) {
        const char *kind = kind_in(line);
        if (kind)
            REVIEW_PUSH(arena, &found->added)->message =
                tenon_arena_printf(arena, "%s:%zu: %s", name, number, kind);
    }
}
