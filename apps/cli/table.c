#include "cli/table.h"

#include <ctype.h>

#include "json/writer.h"

enum {
    GUTTER = 2,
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

tenon_status cli_print_table(cli_session *cli, const tenon_json *rows, const char *const *keys)
{
    size_t count = 0;
    while (keys[count])
        count++;
    column *columns = tenon_arena_array(&cli->arena, count, sizeof *columns);
    for (size_t line = 0; columns && line <= rows->len; line++) {
        for (size_t i = 0; i < count; i++) {
            size_t width = cli_width(cell(&cli->arena, rows, line, keys[i]));
            if (width > columns[i].width && width <= WIDEST_COLUMN)
                columns[i].width = width;
            columns[i].numeric |=
                *keys[i] == '>' || tenon_json_is(tenon_json_get(tenon_json_at(rows, line), keys[i]),
                                                 TENON_JSON_NUMBER);
        }
    }
    tenon_buf text = TENON_BUF_INIT;
    for (size_t line = 0; columns && !cli->arena.failed && line <= rows->len; line++) {
        size_t gap = 0;
        for (size_t i = 0; i < count; i++) {
            tenon_str shown = cell(&cli->arena, rows, line, keys[i]);
            size_t width = cli_width(shown);
            size_t room = width < columns[i].width ? columns[i].width - width : 0;
            tenon_buf_printf(&text, "%*s%.*s", (int)(gap + (columns[i].numeric ? room : 0)), "",
                             TENON_STR_ARG(shown));
            gap = GUTTER + (columns[i].numeric ? 0 : room);
        }
        while (text.len > 0 && text.data[text.len - 1] == ' ')
            tenon_buf_truncate(&text, text.len - 1);
        cli_line(stdout, "%s", tenon_buf_str(&text).ptr);
        tenon_buf_truncate(&text, 0);
    }
    cli->arena.failed |= text.status != TENON_OK;
    tenon_buf_release(&text);
    return tenon_arena_check(&cli->arena, &cli->err);
}

tenon_status cli_print_json_line(tenon_arena *arena, const tenon_json *value, tenon_error *err)
{
    tenon_str text = tenon_json_dump(arena, value);
    if (!arena->failed)
        puts(text.ptr);
    return tenon_arena_check(arena, err);
}
