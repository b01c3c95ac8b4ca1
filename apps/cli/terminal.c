#include "cli/terminal.h"

#include <stdlib.h>
#include <unistd.h>

#include <utf8proc.h>

#include "base/buf.h"

static bool is_unsafe(utf8proc_int32_t c)
{
    bool reorders = (c >= 0x202A && c <= 0x202E) || (c >= 0x2066 && c <= 0x2069);
    return c < 0x20 || (c >= 0x7F && c <= 0x9F) || reorders;
}

/* Append `text` made safe, and give its width. */
static size_t add_safely(tenon_buf *out, tenon_str text, bool keep_layout)
{
    size_t width = 0;
    while (text.len > 0) {
        utf8proc_int32_t c;
        utf8proc_ssize_t len =
            utf8proc_iterate((const utf8proc_uint8_t *)text.ptr, (utf8proc_ssize_t)text.len, &c);
        size_t before = out->len;
        if (len > 0 && (!is_unsafe(c) || (keep_layout && (c == '\n' || c == '\t')))) {
            tenon_buf_add(out, (tenon_str){text.ptr, (size_t)len});
            width += (size_t)utf8proc_charwidth(c);
        } else {
            if (len < 0)
                tenon_buf_printf(out, "\\x%02x", (unsigned char)text.ptr[0]);
            else if (c == '\n' || c == '\t')
                tenon_buf_puts(out, c == '\n' ? "\\n" : "\\t");
            else if (!(keep_layout && tenon_str_starts_with(text, "\r\n")))
                tenon_buf_printf(out, "\\u%04x", (unsigned)c);
            width += out->len - before;
        }
        text = tenon_str_skip(text, len > 0 ? (size_t)len : 1);
    }
    return width;
}

static void flush_to(FILE *stream, tenon_buf *buf)
{
    fwrite(tenon_buf_str(buf).ptr, 1, buf->len, stream);
    tenon_buf_release(buf);
}

void cli_write(FILE *stream, tenon_str text)
{
    tenon_buf safe = TENON_BUF_INIT;
    add_safely(&safe, text, true);
    flush_to(stream, &safe);
}

TENON_PRINTF(3, 0)
static void print_line(FILE *stream, const char *prefix, const char *format, va_list args)
{
    tenon_arena arena = TENON_ARENA_INIT;
    tenon_buf safe = TENON_BUF_INIT;
    tenon_buf_puts(&safe, prefix);
    add_safely(&safe, tenon_str_of(tenon_arena_vprintf(&arena, format, args)), false);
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
    size_t width = add_safely(&safe, text, false);
    tenon_buf_release(&safe);
    return width;
}
