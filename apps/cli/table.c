#include "cli/table.h"

#include <ctype.h>

#include "json/writer.h"

enum {
    GUTTER = 2,
    INDENT = 4,          /* of the cells that go below their row */
    WIDEST_COLUMN = 100, /* a wider cell pushes only its own row aside */
};

typedef struct column {
    size_t width;
    bool numeric;
} column;

static tenon_str heading(tenon_arena *arena, const char *key)
{
    tenon_buf text = TENON_BUF_INIT;
    for (; *key; key++)
        tenon_buf_putc(&text, (char)(*key == '_' ? ' ' : toupper((unsigned char)*key)));
    return tenon_buf_finish(&text, arena);
}

/* Line 0 is the heading. */
static tenon_str cell(tenon_arena *arena, const tenon_json *rows, size_t line, const char *key)
{
    key += *key == '>';
    if (line == 0)
        return heading(arena, key);
    const tenon_json *value = tenon_json_get(tenon_json_at(rows, line - 1), key);
    if (tenon_json_is(value, TENON_JSON_BOOLEAN))
        return tenon_str_of(tenon_json_is_true(value) ? "yes" : "no");
    return tenon_json_text(value).len > 0 ? tenon_json_text(value) : TENON_STR("-");
}

typedef struct table {
    tenon_arena *arena;
    const tenon_json *rows;
    const char *const *keys;
    column *columns;
    size_t count;
    size_t width; /* of the terminal */
} table;

static void measure_columns(const table *shown)
{
    for (size_t line = 0; line <= shown->rows->len; line++) {
        for (size_t i = 0; i < shown->count; i++) {
            const char *key = shown->keys[i];
            column *measured = &shown->columns[i];
            size_t width = cli_width(cell(shown->arena, shown->rows, line, key));
            if (width > measured->width && width <= WIDEST_COLUMN)
                measured->width = width;
            measured->numeric |=
                *key == '>' || tenon_json_is(tenon_json_get(tenon_json_at(shown->rows, line), key),
                                             TENON_JSON_NUMBER);
        }
    }
}

/* How many columns fit the terminal, and at least one. A last column of text needs room only for
 * its heading, because each of its cells that is too long goes below its row. */
static size_t count_fitting(const table *shown)
{
    size_t used = 0;
    for (size_t i = 0; i < shown->count; i++) {
        bool is_text_at_end = i + 1 == shown->count && !shown->columns[i].numeric;
        used += is_text_at_end ? strlen(shown->keys[i]) : shown->columns[i].width;
        if (i > 0 && used > shown->width)
            return i;
        used += GUTTER;
    }
    return shown->count;
}

static void print_trimmed(const table *shown, tenon_buf *text)
{
    while (text->len > 0 && text->data[text->len - 1] == ' ')
        tenon_buf_truncate(text, text->len - 1);
    shown->arena->failed |= text->status != TENON_OK;
    cli_line(stdout, "%s", tenon_buf_str(text).ptr);
    tenon_buf_release(text);
}

/* Print up to `most` cells in their columns, and give how many fitted. */
static size_t print_in_columns(const table *shown, size_t line, size_t most)
{
    tenon_buf text = TENON_BUF_INIT;
    size_t gap = 0;
    size_t used = 0;
    size_t at = 0;
    for (; at < most; at++) {
        const column *own = &shown->columns[at];
        tenon_str value = cell(shown->arena, shown->rows, line, shown->keys[at]);
        size_t width = cli_width(value);
        size_t room = width < own->width ? own->width - width : 0;
        gap += own->numeric ? room : 0;
        used += gap + width;
        if (at > 0 && used > shown->width)
            break;
        tenon_buf_printf(&text, "%*s%.*s", (int)gap, "", TENON_STR_ARG(value));
        gap = GUTTER + (own->numeric ? 0 : room);
    }
    print_trimmed(shown, &text);
    return at;
}

/* Print the cells from `first` on below their row, each after its heading. */
static void print_below(const table *shown, size_t line, size_t first)
{
    const char *pending = NULL;
    for (size_t i = first; i < shown->count; i++) {
        tenon_str value = tenon_str_trim(cell(shown->arena, shown->rows, line, shown->keys[i]));
        if (value.len == 0 || tenon_str_is(value, "-"))
            continue;
        const char *pair = tenon_arena_printf(
            shown->arena, "%s: %.*s", cell(shown->arena, shown->rows, 0, shown->keys[i]).ptr,
            TENON_STR_ARG(value));
        const char *joined =
            pending ? tenon_arena_printf(shown->arena, "%s%*s%s", pending, GUTTER, "", pair) : pair;
        bool fits = INDENT + cli_width(tenon_str_of(joined)) <= shown->width;
        if (pending && !fits)
            cli_paragraph("%*s%s", INDENT, "", pending);
        pending = fits ? joined : pair;
    }
    if (pending)
        cli_paragraph("%*s%s", INDENT, "", pending);
}

tenon_status cli_print_table(cli_session *cli, const tenon_json *rows, const char *const *keys)
{
    table shown = {.arena = &cli->arena, .rows = rows, .keys = keys, .width = cli_columns()};
    while (keys[shown.count])
        shown.count++;
    shown.columns = tenon_arena_array(&cli->arena, shown.count, sizeof *shown.columns);
    if (!shown.columns)
        return tenon_fail_nomem(&cli->err);
    measure_columns(&shown);
    size_t fitting = count_fitting(&shown);
    for (size_t line = 0; !cli->arena.failed && line <= rows->len; line++) {
        size_t printed = print_in_columns(&shown, line, fitting);
        if (line > 0)
            print_below(&shown, line, printed);
    }
    return tenon_arena_check(&cli->arena, &cli->err);
}

tenon_status cli_print_json_line(tenon_arena *arena, const tenon_json *value, tenon_error *err)
{
    tenon_str text = tenon_json_dump(arena, value);
    if (!arena->failed)
        puts(text.ptr);
    return tenon_arena_check(arena, err);
}
