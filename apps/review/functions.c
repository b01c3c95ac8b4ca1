#include "review/functions.h"

#include "review/parts.h"

enum {
    /* Where git sees no functions, as in data, it takes the whole file for one. */
    MOST_EXTRA_BYTES = 6000
};

static bool is_change(const review_row *row)
{
    return row->kind == REVIEW_ROW_ADDED || row->kind == REVIEW_ROW_REMOVED;
}

static size_t count_changes(const review_file *file, size_t from, size_t to)
{
    size_t count = 0;
    for (size_t i = from; i < to; i++)
        count += is_change(&file->rows.items[i]);
    return count;
}

static bool is_same_line(const review_row *a, const review_row *b)
{
    return a->kind == b->kind && a->number == b->number && tenon_str_equal(a->text, b->text);
}

typedef struct row_range {
    const review_file *file;
    size_t from;
    size_t to;
} row_range;

/* Add the rows of `wide`. False if it is not `plain` with more context, as when the file was saved
 * between the two diffs. */
static bool add_wide(review_file *out, tenon_arena *arena, row_range plain, row_range wide)
{
    const review_row *rows = plain.file->rows.items;
    size_t next = plain.from;
    for (size_t i = wide.from; i < wide.to; i++) {
        review_row row = wide.file->rows.items[i];
        while (next < plain.to && rows[next].number == 0)
            next++;
        if (next < plain.to && is_same_line(&rows[next], &row)) {
            row = rows[next++];
        } else if (is_change(&row)) {
            return false;
        } else {
            row.text = tenon_arena_copy(arena, row.text);
            row.extra = row.number > 0;
        }
        *REVIEW_PUSH(arena, &out->rows) = row;
    }
    return count_changes(plain.file, next, plain.to) == 0;
}

static void widen_file(review_file *file, tenon_arena *arena, const review_file *wider, size_t room)
{
    review_file out = {0};
    row_range plain = {file, 0, 0};
    for (row_range wide = {wider, 0, 0}; wide.to < wider->rows.count;) {
        wide = (row_range){wider, wide.to, review_hunk_end(wider, wide.to)};
        size_t changes = count_changes(wider, wide.from, wide.to);
        if (changes == 0) /* hunks are paired by their changes */
            continue;
        plain.from = plain.to;
        for (size_t covered = 0; covered < changes && plain.to < file->rows.count;) {
            size_t end = review_hunk_end(file, plain.to);
            covered += count_changes(file, plain.to, end);
            plain.to = end;
        }
        size_t bytes = review_rows_bytes(wider, wide.from, wide.to);
        size_t most = review_rows_bytes(file, plain.from, plain.to) + MOST_EXTRA_BYTES;
        size_t before = out.rows.count;
        if (bytes <= room && bytes <= most && add_wide(&out, arena, plain, wide))
            continue;
        out.rows.count = before;
        for (size_t i = plain.from; i < plain.to; i++)
            *REVIEW_PUSH(arena, &out.rows) = file->rows.items[i];
    }
    if (plain.to == file->rows.count)
        file->rows = out.rows;
}

void review_widen(review_diff *diff, tenon_arena *arena, const review_diff *wide, size_t room)
{
    size_t at = 0; /* both are in git's order, and `diff` may have been filtered */
    for (size_t i = 0; i < diff->count; i++) {
        review_file *file = &diff->items[i];
        while (at < wide->count && strcmp(wide->items[at].path, file->path) != 0)
            at++;
        if (at == wide->count)
            return;
        if (!file->created && !file->deleted)
            widen_file(file, arena, &wide->items[at], room);
        at++; /* a path can come twice */
    }
}
