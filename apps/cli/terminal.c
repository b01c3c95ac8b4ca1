#include "cli/terminal.h"

#include <stdlib.h>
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
