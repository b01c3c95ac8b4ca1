#include "base/shell.h"

#include "base/buf.h"

bool tenon_shell_is_plain(const char *text)
{
    return *text && !strpbrk(text, " \t\n\"'`$&|;<>()*?[]{}\\!#~");
}

const char *tenon_shell_word(tenon_arena *arena, const char *text)
{
    if (tenon_shell_is_plain(text))
        return text;
    tenon_buf word = TENON_BUF_INIT;
    tenon_buf_putc(&word, '\'');
    for (; *text; text++)
        tenon_buf_add(&word, *text == '\'' ? TENON_STR("'\\''") : (tenon_str){text, 1});
    tenon_buf_putc(&word, '\'');
    return tenon_buf_finish(&word, arena).ptr;
}
