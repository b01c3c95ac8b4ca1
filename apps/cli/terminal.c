#include "cli/terminal.h"

#include <stdint.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/visible.h"

static void flush_to(FILE *stream, tenon_buf *buf)
{
    fwrite(tenon_buf_str(buf).ptr, 1, buf->len, stream);
    tenon_buf_release(buf);
}

void cli_write(FILE *stream, tenon_str text)
{
    tenon_buf safe = TENON_BUF_INIT;
    tenon_buf_add_visible(&safe, text, true);
    flush_to(stream, &safe);
}

TENON_PRINTF(3, 0)
static void print_line(FILE *stream, const char *prefix, const char *format, va_list args)
{
    tenon_arena arena = TENON_ARENA_INIT;
    tenon_buf safe = TENON_BUF_INIT;
    tenon_buf_puts(&safe, prefix);
    tenon_buf_add_visible(&safe, tenon_str_of(tenon_arena_vprintf(&arena, format, args)), false);
    tenon_buf_putc(&safe, '\n');
    flush_to(stream, &safe);
    tenon_arena_release(&arena);
}

void cli_line(FILE *stream, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    print_line(stream, "", format, args);
    va_end(args);
}

size_t cli_columns(void)
{
    const char *variable = getenv("COLUMNS");
    long given = variable ? strtol(variable, NULL, 10) : 0;
    struct winsize size;
    if (given > 0)
        return (size_t)given;
    return ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : SIZE_MAX;
}

/* The bytes of the first word, with the spaces before it. */
static size_t word_length(tenon_str text)
{
    size_t len = 0;
    while (len < text.len && text.ptr[len] == ' ')
        len++;
    while (len < text.len && text.ptr[len] != ' ')
        len++;
    return len;
}

void cli_paragraph(const char *format, ...)
{
    tenon_arena arena = TENON_ARENA_INIT;
    va_list args;
    va_start(args, format);
    tenon_str rest = tenon_str_of(tenon_arena_vprintf(&arena, format, args));
    va_end(args);
    size_t columns = cli_columns();
    /* Later lines are indented two columns more than the first. */
    size_t hanging = rest.len > 0 ? strspn(rest.ptr, " ") + 2 : 0;
    for (size_t indent = 0; rest.len > 0; indent = hanging) {
        size_t len = 0;
        for (size_t width = indent; len < rest.len;) {
            tenon_str word = tenon_str_skip(rest, len);
            word.len = word_length(word);
            width += cli_width(word);
            if (len > 0 && width > columns)
                break;
            len += word.len;
        }
        cli_line(stdout, "%*s%.*s", (int)indent, "", (int)len, rest.ptr);
        rest = tenon_str_trim(tenon_str_skip(rest, len));
    }
    tenon_arena_release(&arena);
}

void cli_notice(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    /* A spinner or a progress bar may be on the line. */
    print_line(stderr, cli_is_interactive(stderr) ? "\r\033[Ktenon: " : "tenon: ", format, args);
    va_end(args);
}

void cli_tell(void *unused, const char *message)
{
    (void)unused;
    cli_notice("%s", message);
}

bool cli_is_interactive(FILE *stream)
{
    const char *terminal = getenv("TERM");
    return isatty(fileno(stream)) && !(terminal && strcmp(terminal, "dumb") == 0);
}

size_t cli_width(tenon_str text)
{
    tenon_buf safe = TENON_BUF_INIT;
    size_t width = tenon_buf_add_visible(&safe, text, false);
    tenon_buf_release(&safe);
    return width;
}
