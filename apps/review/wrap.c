#include "review/wrap.h"

#include <stdlib.h>
#include <sys/ioctl.h>

#include <utf8proc.h>

enum {
    USUAL_COLUMNS = 80
};

size_t review_columns(FILE *stream)
{
    struct winsize size;
    if (ioctl(fileno(stream), TIOCGWINSZ, &size) == 0 && size.ws_col > 0)
        return size.ws_col;
    long columns = strtol(review_getenv("COLUMNS"), NULL, 10);
    return columns > 0 ? (size_t)columns : USUAL_COLUMNS;
}

/* Move past one character, and give its width. */
static size_t take_character(tenon_str *text)
{
    utf8proc_int32_t c;
    utf8proc_ssize_t len =
        utf8proc_iterate((const utf8proc_uint8_t *)text->ptr, (utf8proc_ssize_t)text->len, &c);
    *text = tenon_str_skip(*text, len > 0 ? (size_t)len : 1);
    return len > 0 ? (size_t)utf8proc_charwidth(c) : 1;
}

size_t review_width(tenon_str text)
{
    size_t width = 0;
    while (text.len > 0)
        width += take_character(&text);
    return width;
}

tenon_str review_take_fitting(tenon_str *line, size_t columns, bool at_words)
{
    tenon_str fitting = {line->ptr, 0};
    size_t width = 0;
    size_t word_end = 0;
    for (tenon_str rest = *line; rest.len > 0; fitting.len = line->len - rest.len) {
        if (at_words && *rest.ptr == ' ' && fitting.len > 0 && rest.ptr[-1] != ' ')
            word_end = fitting.len;
        width += take_character(&rest);
        if (width > columns && fitting.len > 0) {
            /* Break at a space only in the second half, or long paths would leave rows empty. */
            fitting.len = word_end > fitting.len / 2 ? word_end : fitting.len;
            break;
        }
    }
    *line = tenon_str_skip(*line, fitting.len);
    while (at_words && tenon_str_take_prefix(line, " "))
        continue;
    return fitting;
}

const char *review_expand_tabs(tenon_arena *arena, const char *text)
{
    tenon_buf out = TENON_BUF_INIT;
    for (; *text; text++) {
        if (*text == '\t')
            tenon_buf_puts(&out, "    ");
        else
            tenon_buf_putc(&out, *text);
    }
    return tenon_buf_finish(&out, arena).ptr;
}
