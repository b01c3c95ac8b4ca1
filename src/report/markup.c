#include "report/markup.h"

#include <utf8proc.h>

static bool is_unfit(int32_t c)
{
    return (c < 0x20 && c != '\n' && c != '\t') || (c >= 0x7F && c < 0xA0) ||
           (c >= 0x202A && c <= 0x202E) || (c >= 0x2066 && c <= 0x2069) || c == 0xFFFE ||
           c == 0xFFFF;
}

static void add_escaped(tenon_buf *out, tenon_str text)
{
    while (text.len > 0) {
        int32_t c;
        utf8proc_ssize_t read =
            utf8proc_iterate((const uint8_t *)text.ptr, (utf8proc_ssize_t)text.len, &c);
        size_t len = read > 0 ? (size_t)read : 1;
        if (read <= 0 || is_unfit(c))
            tenon_buf_puts(out, "\xEF\xBF\xBD");
        else if (c < 0x80 && strchr("&<>\"'", c))
            tenon_buf_printf(out, "&#%d;", (int)c);
        else
            tenon_buf_add(out, (tenon_str){text.ptr, len});
        text = tenon_str_skip(text, len);
    }
}

void tenon_markup(tenon_buf *out, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    for (const char *blank; (blank = strchr(format, '%'));) {
        tenon_buf_add(out, (tenon_str){format, (size_t)(blank - format)});
        if (blank[1] == 's')
            add_escaped(out, tenon_str_of(va_arg(args, const char *)));
        else if (blank[1] == 'z')
            tenon_buf_printf(out, "%zu", va_arg(args, size_t));
        else if (blank[1] == '.')
            tenon_buf_printf(out, "%.2f", va_arg(args, double));
        else
            tenon_buf_putc(out, '%');
        format = blank + 2 + strcspn(blank + 1, "suf%");
    }
    tenon_buf_puts(out, format);
    va_end(args);
}
