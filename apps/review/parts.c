#include "review/parts.h"

enum {
    ROW_OVERHEAD = 8, /* its number, marker and newline */
    FILE_OVERHEAD = 24,
};

typedef struct splitter {
    review_pool *pool;
    const review_diff *diff;
    size_t limit;
    review_parts parts;
} splitter;

review_part review_whole(const review_diff *diff)
{
    return (review_part){.end = {diff->count, 0}};
}

static size_t end_file(review_part part)
{
    return part.end.file + (part.end.row > 0);
}

static bool is_whole(const review_diff *diff, review_part part)
{
    return part.start.file + part.start.row == 0 && part.end.file == diff->count;
}

static size_t first_row(review_part part, size_t file)
{
    return file == part.start.file ? part.start.row : 0;
}

static size_t end_row(const review_diff *diff, review_part part, size_t file)
{
    return file == part.end.file ? part.end.row : diff->items[file].rows.count;
}

/* Rows `from` to `to` of a file, as a part. */
static review_part piece_of(const review_diff *diff, size_t index, size_t from, size_t to)
{
    const review_file *file = &diff->items[index];
    review_part piece = {.start = {index, from}, .end = {index, to}};
    if (to == file->rows.count)
        piece.end = (review_cut){index + 1, 0};
    piece.bytes = from == 0 ? strlen(file->name) + FILE_OVERHEAD : 0;
    for (size_t i = from; i < to; i++)
        piece.bytes += file->rows.items[i].text.len + ROW_OVERHEAD;
    return piece;
}

static void append(splitter *state, review_part piece)
{
    review_parts *parts = &state->parts;
    review_part *last = parts->count > 0 ? &parts->items[parts->count - 1] : NULL;
    if (last && last->bytes + piece.bytes <= state->limit) {
        last->end = piece.end;
        last->bytes += piece.bytes;
    } else {
        *REVIEW_PUSH(state->pool, parts) = piece;
    }
}

static void split_hunk(splitter *state, size_t file, size_t from, size_t to)
{
    const review_row *rows = state->diff->items[file].rows.items;
    while (from < to) {
        /* A header stays with the line after it, and a missing newline with the line before. */
        size_t next = from + 1 + (rows[from].kind == REVIEW_ROW_HUNK && from + 1 < to);
        next += next < to && rows[next].kind == REVIEW_ROW_NO_NEWLINE;
        append(state, piece_of(state->diff, file, from, next));
        from = next;
    }
}

static void split_file(splitter *state, size_t file, size_t from, size_t to)
{
    const review_row *rows = state->diff->items[file].rows.items;
    while (from < to) {
        size_t next = from + 1;
        while (next < to && rows[next].kind != REVIEW_ROW_HUNK)
            next++;
        review_part hunk = piece_of(state->diff, file, from, next);
        if (hunk.bytes <= state->limit)
            append(state, hunk);
        else
            split_hunk(state, file, from, next);
        from = next;
    }
}

review_parts review_split(review_pool *pool, const review_diff *diff, review_part whole,
                          size_t bytes)
{
    splitter state = {.pool = pool, .diff = diff, .limit = bytes};
    for (size_t file = whole.start.file; file < end_file(whole); file++) {
        size_t from = first_row(whole, file);
        size_t to = end_row(diff, whole, file);
        review_part piece = piece_of(diff, file, from, to);
        if (piece.bytes <= bytes || from == to)
            append(&state, piece);
        else
            split_file(&state, file, from, to);
    }
    return state.parts;
}

static void write_heading(FILE *out, review_pool *pool, const review_file *file)
{
    fprintf(out, "File: %s\n", file->name);
    if (file->created || file->deleted)
        fputs(file->created ? "(a new file)\n" : "(deleted)\n", out);
    else if (strcmp(file->old_path, file->path) != 0)
        fprintf(out, "(%s from %s)\n", file->copied ? "copied" : "renamed",
                review_escape(pool, TENON_ESCAPE_LINE, review_text_of(file->old_path)));
    if (file->old_mode && file->new_mode)
        fprintf(out, "(mode changed from %s to %s)\n", file->old_mode, file->new_mode);
    if (file->binary)
        fputs("(a binary file, whose content is not shown)\n", out);
}

static void write_row(FILE *out, const review_file *file, const review_row *row)
{
    if (row->kind == REVIEW_ROW_NO_NEWLINE)
        fputc('\\', out);
    else if (row->kind != REVIEW_ROW_HUNK)
        fprintf(out, "%d| %c", row->number, row->kind);
    fwrite(row->text.ptr, 1, row->text.len, out);
    /* Or a change of line endings would look like no change. */
    fputs(row->has_cr && file->mixes_line_endings ? "␍\n" : "\n", out);
}

const char *review_part_prompt(review_pool *pool, const review_diff *diff, review_part part)
{
    review_draft draft;
    FILE *out = review_draft_open(&draft);
    fputs(is_whole(diff, part)
              ? "Review this diff.\n\n"
              : "Review this part of a larger diff. The rest is reviewed separately.\n\n",
          out);
    /* No line of the diff can close the fence, since each starts with a number or a header. */
    fputs("```diff\n", out);
    for (size_t index = part.start.file; index < end_file(part); index++) {
        const review_file *file = &diff->items[index];
        write_heading(out, pool, file);
        if (first_row(part, index) > 0)
            fputs("(continued)\n", out);
        for (size_t i = first_row(part, index); i < end_row(diff, part, index); i++)
            write_row(out, file, &file->rows.items[i]);
    }
    fputs("```", out);
    const char *text = review_draft_close(&draft, pool);
    return review_escape(pool, TENON_ESCAPE_TEXT, (review_text){text, draft.len});
}

const char *review_part_name(review_pool *pool, const review_diff *diff, review_part part)
{
    if (is_whole(diff, part))
        return "the diff";
    const review_file *first = &diff->items[part.start.file];
    const char *name = first->name;
    size_t others = end_file(part) - part.start.file - 1;
    if (part.start.row > 0) {
        const review_row *row = &first->rows.items[part.start.row];
        row += row->number == 0 && part.start.row + 1 < first->rows.count;
        name = review_format(pool, "%s from line %d", name, row->number);
    }
    if (others == 0)
        return name;
    return review_format(pool, "%s and %zu more file%s, to %s", name, others, review_plural(others),
                         diff->items[end_file(part) - 1].name);
}
