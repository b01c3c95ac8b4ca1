#include "gateway/notice.h"

#include <stdio.h>

#include "base/visible.h"

void gw_notice_callback(void *unused, const char *message)
{
    (void)unused;
    tenon_buf line = TENON_BUF_INIT;
    tenon_buf_add_visible(&line, tenon_str_of(message), false);
    fprintf(stderr, "tenon: %s\n", tenon_buf_str(&line).ptr);
    tenon_buf_release(&line);
}

void gw_notice(const char *format, ...)
{
    tenon_arena arena = TENON_ARENA_INIT;
    va_list args;
    va_start(args, format);
    gw_notice_callback(NULL, tenon_arena_vprintf(&arena, format, args));
    va_end(args);
    tenon_arena_release(&arena);
}
