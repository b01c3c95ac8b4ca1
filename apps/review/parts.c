#include "review/parts.h"

enum {
    ROW_OVERHEAD = 8, /* its number, marker and newline */
    FILE_OVERHEAD = 24,
};

typedef struct splitter {
    tenon_arena *arena;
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
        piece.end = (review_position){index + 1, 0};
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
        *REVIEW_PUSH(state->arena, parts) = piece;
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

review_parts review_split(tenon_arena *arena, const review_diff *diff, review_part whole,
                          size_t bytes)
{
    splitter state = {.arena = arena, .diff = diff, .limit = bytes};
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

static void write_heading(tenon_buf *out, tenon_arena *arena, const review_file *file)
{
    tenon_buf_printf(out, "File: %s\n", file->name);
    if (file->created || file->deleted)
        tenon_buf_puts(out, file->created ? "(a new file)\n" : "(deleted)\n");
    else if (strcmp(file->old_path, file->path) != 0)
        tenon_buf_printf(out, "(%s from %s)\n", file->copied ? "copied" : "renamed",
                         review_printable_line(arena, tenon_str_of(file->old_path)));
    if (file->old_mode && file->new_mode)
        tenon_buf_printf(out, "(mode changed from %s to %s)\n", file->old_mode, file->new_mode);
    if (file->binary)
        tenon_buf_puts(out, "(a binary file, whose content is not shown)\n");
}

static void write_row(tenon_buf *out, const review_file *file, const review_row *row)
{
    if (row->kind == REVIEW_ROW_NO_NEWLINE)
        tenon_buf_putc(out, '\\');
    else if (row->kind != REVIEW_ROW_HUNK)
        tenon_buf_printf(out, "%d| %c", row->number, row->kind);
    tenon_buf_add(out, row->text);
    /* Without this mark, a change of line endings would look like no change. */
    tenon_buf_puts(out, row->has_cr && file->mixes_line_endings ? "␍\n" : "\n");
}

const char *review_part_prompt(tenon_arena *arena, const review_diff *diff, review_part part)
{
    tenon_buf out = TENON_BUF_INIT;
    tenon_buf_puts(&out,
                   is_whole(diff, part)
                       ? "Review this diff.\n\n"
                       : "Review this part of a larger diff. The rest is reviewed separately.\n\n");
    /* No line of the diff can close the fence, since each starts with a number or a header. */
    tenon_buf_puts(&out, "```diff\n");
    for (size_t index = part.start.file; index < end_file(part); index++) {
        const review_file *file = &diff->items[index];
        write_heading(&out, arena, file);
        if (first_row(part, index) > 0)
            tenon_buf_puts(&out, "(continued)\n");
        for (size_t i = first_row(part, index); i < end_row(diff, part, index); i++)
            write_row(&out, file, &file->rows.items[i]);
    }
    tenon_buf_puts(&out, "```");
    return review_printable_text(arena, tenon_buf_finish(&out, arena));
}

const char *review_part_name(tenon_arena *arena, const review_diff *diff, review_part part)
{
    if (is_whole(diff, part))
        return "the diff";
    const review_file *first = &diff->items[part.start.file];
    const char *name = first->name;
    size_t others = end_file(part) - part.start.file - 1;
    if (part.start.row > 0) {
        const review_row *row = &first->rows.items[part.start.row];
        row += row->number == 0 && part.start.row + 1 < first->rows.count;
        name = tenon_arena_printf(arena, "%s from line %d", name, row->number);
    }
    if (others == 0)
        return name;
    return tenon_arena_printf(arena, "%s and %zu more file%s, to %s", name, others,
                              review_plural(others), diff->items[end_file(part) - 1].name);
}
