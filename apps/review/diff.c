#include "review/diff.h"

#include "review/diff_paths.h"

enum {
    LARGEST_NUMBER = 500000000, /* so that a start plus a count fits an int */
    BYTES_PER_CONTROL = 16,     /* compressed data has one in 9 */
};

typedef struct parser {
    review_diff *diff;
    review_context *context;
    const char *name;
    tenon_str rest;
    tenon_str line; /* without its line ending */
    bool has_cr;
    size_t number;
    bool saved_with_crlf; /* the patch itself, so a CR says nothing about the file */
    review_file *file;    /* the one that a hunk would belong to, or NULL */
    bool in_git_header;
    bool moved;
    bool from_git;      /* then a line outside the files is part of a commit's message */
    size_t left_out_at; /* the first line on which `diff -r` only names a file, or 0 */
} parser;

static bool advance(parser *state)
{
    if (!tenon_str_take_line(&state->line, &state->rest))
        return false;
    size_t whole = state->line.len;
    while (state->line.len > 0 && state->line.ptr[state->line.len - 1] == '\r' &&
           whole - state->line.len < 1U + state->saved_with_crlf)
        state->line.len--;
    state->has_cr = state->line.len < whole;
    state->number++;
    return true;
}

static bool fail(const parser *state, const char *fault)
{
    return review_fail(state->context, "%s:%zu: %s", state->name, state->number, fault);
}

static void open_file(parser *state)
{
    state->file = REVIEW_PUSH(&state->context->arena, state->diff);
    state->saved_with_crlf = state->has_cr;
    state->in_git_header = state->moved = false;
}

static bool take_number(int *out, tenon_str *text)
{
    long long value = 0;
    size_t len = 0;
    while (len < text->len && text->ptr[len] >= '0' && text->ptr[len] <= '9' &&
           value <= LARGEST_NUMBER)
        value = value * 10 + (text->ptr[len++] - '0');
    *text = tenon_str_skip(*text, len);
    *out = value <= LARGEST_NUMBER ? (int)value : 0;
    return len > 0 && value <= LARGEST_NUMBER;
}

/* One side of a hunk: its next line's number, and how many lines are to come. */
typedef struct side {
    int next;
    int left;
} side;

static bool take_side(side *out, tenon_str *text, const char *prefix)
{
    out->left = 1;
    return tenon_str_take_prefix(text, prefix) && take_number(&out->next, text) &&
           (!tenon_str_take_prefix(text, ",") || take_number(&out->left, text));
}

static void add_row(parser *state, review_row row)
{
    row.has_cr = row.number > 0 && state->has_cr && !state->saved_with_crlf;
    *REVIEW_PUSH(&state->context->arena, &state->file->rows) = row;
}

static bool read_row(parser *state, side *before, side *after, int last_line)
{
    /* Editors and mailers strip the space from an empty line of context. */
    review_row row = {.kind = REVIEW_ROW_CONTEXT, .text = state->line};
    if (row.text.len > 0) {
        row.kind = row.text.ptr[0];
        row.text = tenon_str_skip(row.text, 1);
    }
    bool in_old = row.kind == REVIEW_ROW_CONTEXT || row.kind == REVIEW_ROW_REMOVED;
    bool in_new = row.kind == REVIEW_ROW_CONTEXT || row.kind == REVIEW_ROW_ADDED;
    if (!in_old && !in_new && row.kind != REVIEW_ROW_NO_NEWLINE)
        return fail(state, "the hunk is not over, but this line does not start with \"+\", \"-\" "
                           "or a space; was the diff wrapped or edited?");
    if ((in_old && before->left == 0) || (in_new && after->left == 0))
        return fail(state, "the hunk's lines do not add up to the counts in its header");
    row.number = in_new ? after->next : in_old ? before->next : 0;
    row.nearest_line = after->next < last_line ? after->next : last_line;
    *before = (side){before->next + in_old, before->left - in_old};
    *after = (side){after->next + in_new, after->left - in_new};
    add_row(state, row);
    return true;
}

/* Whether the next line is a change that no hunk covers. */
static bool has_stray_row(const parser *state)
{
    parser ahead = *state;
    while (advance(&ahead)) {
        tenon_str line = ahead.line;
        if (line.len == 0 || line.ptr[0] == ' ')
            continue;
        bool is_mail =
            tenon_str_is(line, "-- ") || tenon_str_is(line, "--") || tenon_str_is(line, "---");
        bool is_header =
            tenon_str_starts_with(line, "--- ") && tenon_str_starts_with(ahead.rest, "+++ ");
        return (line.ptr[0] == '+' || line.ptr[0] == '-') && !is_mail && !is_header;
    }
    return false;
}

static bool read_hunk(parser *state)
{
    tenon_str header = state->line;
    side before;
    side after;
    if (!take_side(&before, &header, "@@ -") || !take_side(&after, &header, " +") ||
        !tenon_str_starts_with(header, " @@"))
        return fail(state, "a hunk's header should look like \"@@ -1,3 +1,4 @@\"");
    if (!state->file)
        return fail(state, "this hunk follows no \"---\" and \"+++\" lines that name its file");
    state->in_git_header = false;
    add_row(state, (review_row){.kind = REVIEW_ROW_HUNK, .text = state->line});
    int last_line = after.next + after.left - (after.left > 0);
    while (before.left > 0 || after.left > 0 || tenon_str_starts_with(state->rest, "\\")) {
        if (!advance(state))
            return fail(state, "the diff ends in the middle of a hunk");
        if (!read_row(state, &before, &after, last_line))
            return false;
    }
    return !has_stray_row(state) ||
           fail(state, "the hunk ends here by the counts in its header, but more changes follow");
}

static bool read_git_header(parser *state)
{
    review_file *file = state->file;
    tenon_str line = state->line;
    file->copied |= tenon_str_starts_with(line, "copy from ");
    if (tenon_str_take_prefix(&line, "rename from ") ||
        tenon_str_take_prefix(&line, "copy from ")) {
        file->old_path = review_read_path(&state->context->arena, line);
    } else if (tenon_str_take_prefix(&line, "rename to ") ||
               tenon_str_take_prefix(&line, "copy to ")) {
        file->path = review_read_path(&state->context->arena, line);
        state->moved = true;
    } else if (tenon_str_take_prefix(&line, "old mode ")) {
        file->old_mode = tenon_arena_copy(&state->context->arena, line).ptr;
    } else if (tenon_str_take_prefix(&line, "new mode ")) {
        file->new_mode = tenon_arena_copy(&state->context->arena, line).ptr;
    } else if (tenon_str_starts_with(line, "new file mode ")) {
        file->created = true;
    } else if (tenon_str_starts_with(line, "deleted file mode ")) {
        file->deleted = true;
    } else if (tenon_str_starts_with(line, "Binary files ") ||
               tenon_str_starts_with(line, "GIT binary patch")) {
        file->binary = true;
        state->in_git_header = false;
    } else {
        return tenon_str_starts_with(line, "index ") ||
               tenon_str_starts_with(line, "similarity index ") ||
               tenon_str_starts_with(line, "dissimilarity index ");
    }
    return true;
}

/* The path on a "---" or "+++" line. Git puts a tab after one that really ends in a space. */
static const char *side_path(const parser *state)
{
    tenon_str path = tenon_str_skip(state->line, strlen("--- "));
    while (path.len > 0 && path.ptr[path.len - 1] == ' ')
        path.len--;
    return review_read_path(&state->context->arena, path);
}

static void read_sides(parser *state)
{
    const char *old_path = side_path(state);
    if (!state->in_git_header)
        open_file(state);
    advance(state);
    /* The "diff --git" line has named the file already, unless its two names differ. */
    if (!state->moved &&
        !(state->in_git_header && !strcmp(state->file->path, state->file->old_path)))
        review_name_file(state->file, old_path, side_path(state));
    /* A backup such as "a.c~" is not a rename, so the ignore patterns must not see its name. */
    if (!state->moved)
        state->file->old_path = state->file->path;
    state->in_git_header = false;
}

static bool read_line(parser *state)
{
    static const char differ[] = " differ";
    tenon_str line = state->line;
    if (state->in_git_header && read_git_header(state))
        return true;
    if (tenon_str_starts_with(line, "@@ -"))
        return read_hunk(state);
    if (tenon_str_starts_with(line, "diff --cc ") ||
        tenon_str_starts_with(line, "diff --combined ") ||
        tenon_str_starts_with(line, "* Unmerged path "))
        return fail(state,
                    "this is a merge's combined diff; resolve any conflicts, or compare with "
                    "one parent");
    if (tenon_str_starts_with(line, "Only in ") && memchr(line.ptr, ':', line.len) &&
        !state->left_out_at)
        state->left_out_at = state->number;
    if (tenon_str_starts_with(line, "--- ") && tenon_str_starts_with(state->rest, "+++ ")) {
        read_sides(state);
    } else if (tenon_str_take_prefix(&line, "diff --git ")) {
        open_file(state);
        review_name_file_from_pair(state->file, &state->context->arena, line, " ");
        state->in_git_header = state->from_git = true;
    } else if (tenon_str_take_prefix(&line, "Binary files ") && line.len > strlen(differ) &&
               tenon_str_is(tenon_str_skip(line, line.len - strlen(differ)), differ)) {
        open_file(state);
        line.len -= strlen(differ);
        review_name_file_from_pair(state->file, &state->context->arena, line, " and ");
        state->file->binary = true;
    } else if (line.len > 0) {
        state->file = NULL;
        state->in_git_header = false;
    }
    return true;
}

/* Whether the rows, leaving out those of kind `other`, are text. One NUL in a comment must not hide
 * a program, so they count as binary only if they also have many control bytes. */
static bool side_is_text(const review_file *file, review_row_kind other)
{
    size_t bytes = 0;
    size_t controls = 0;
    bool has_nul = false;
    for (size_t i = 0; i < file->rows.count; i++) {
        const review_row *row = &file->rows.items[i];
        if (row->number == 0 || row->kind == (char)other)
            continue;
        bytes += row->text.len + 1;
        for (size_t at = 0; at < row->text.len; at++) {
            unsigned char byte = (unsigned char)row->text.ptr[at];
            controls += byte < ' ' && byte != '\t';
            has_nul |= byte == 0;
        }
    }
    return bytes > 0 && (!has_nul || controls * BYTES_PER_CONTROL < bytes);
}

static bool has_lines(const review_file *file)
{
    for (size_t i = 0; i < file->rows.count; i++) {
        if (file->rows.items[i].number > 0)
            return true;
    }
    return false;
}

static void finish_file(review_file *file, review_context *context)
{
    bool endings[2] = {false, false};
    file->binary |= has_lines(file) && !side_is_text(file, REVIEW_ROW_ADDED) &&
                    !side_is_text(file, REVIEW_ROW_REMOVED);
    if (file->binary)
        file->rows.count = 0;
    for (size_t i = 0; i < file->rows.count; i++) {
        const review_row *row = &file->rows.items[i];
        bool unended = i + 1 < file->rows.count && row[1].kind == REVIEW_ROW_NO_NEWLINE;
        endings[row->has_cr] |= row->number > 0 && !unended;
    }
    file->mixes_line_endings = endings[0] && endings[1];
    file->name = review_printable_line(&context->arena, tenon_str_of(file->path));
}

bool review_diff_parse(review_diff *out, review_context *context, const char *name, tenon_str text)
{
    parser state = {.diff = out, .context = context, .name = name, .rest = text};
    bool blank = true;
    *out = (review_diff){0};
    if (tenon_str_starts_with(text, "\xFF\xFE") || tenon_str_starts_with(text, "\xFE\xFF"))
        return review_fail(context, "%s is UTF-16; write it with `git diff --output=FILE`", name);
    tenon_str_take_prefix(&state.rest, "\xEF\xBB\xBF");
    while (advance(&state)) {
        blank &= state.line.len == 0;
        if (!read_line(&state))
            return false;
    }
    if (state.left_out_at && !state.from_git)
        return review_fail(context, "%s:%zu: this file's content is missing; use `diff -ruN`", name,
                           state.left_out_at);
    for (size_t i = 0; i < out->count; i++) {
        finish_file(&out->items[i], context);
        const review_file *file = &out->items[i];
        bool has_no_change = file->rows.count == 0 && !file->binary && !file->created &&
                             !file->deleted && !file->new_mode &&
                             !strcmp(file->path, file->old_path);
        if (has_no_change || !*file->path)
            return review_fail(context,
                               "%s: the header of \"%s\" is followed by no change; was the "
                               "diff cut or edited?",
                               name, file->name);
    }
    return out->count > 0 || blank ||
           review_fail(context,
                       "%s holds no unified diff, such as `git diff --no-color` or `diff -u` "
                       "writes",
                       name);
}

size_t review_hunk_end(const review_file *file, size_t from)
{
    size_t next = from + 1;
    while (next < file->rows.count && file->rows.items[next].kind != REVIEW_ROW_HUNK)
        next++;
    return next;
}

size_t review_diff_count(const review_diff *diff, review_row_kind kind)
{
    size_t count = 0;
    for (size_t file = 0; file < diff->count; file++) {
        for (size_t i = 0; i < diff->items[file].rows.count; i++)
            count += diff->items[file].rows.items[i].kind == (char)kind;
    }
    return count;
}
