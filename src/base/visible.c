#include "base/visible.h"

#include <utf8proc.h>

static bool is_unsafe(utf8proc_int32_t c)
{
    bool reorders = (c >= 0x202A && c <= 0x202E) || (c >= 0x2066 && c <= 0x2069);
    return c < 0x20 || (c >= 0x7F && c <= 0x9F) || reorders;
}

size_t tenon_buf_add_visible(tenon_buf *out, tenon_str text, bool keep_layout)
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
