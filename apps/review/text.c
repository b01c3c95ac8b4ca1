#include "review/text.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/visible.h"

static const char *printable(tenon_arena *arena, tenon_str text, bool keep_layout)
{
    tenon_buf out = TENON_BUF_INIT;
    tenon_buf_add_visible(&out, text, keep_layout);
    return tenon_buf_finish(&out, arena).ptr;
}

const char *review_printable_line(tenon_arena *arena, tenon_str text)
{
    return printable(arena, text, false);
}

const char *review_printable_text(tenon_arena *arena, tenon_str text)
{
    return printable(arena, text, true);
}

const char *review_getenv(const char *name)
{
    const char *value = getenv(name);
    return value ? value : "";
}

const char *review_collapse(tenon_arena *arena, const char *text)
{
    static const char blanks[] = " \t\r\n";
    char *collapsed = review_alloc(arena, strlen(text) + 1, 1);
    size_t len = 0;
    while (*(text += strspn(text, blanks))) {
        size_t word = strcspn(text, blanks);
        if (len > 0)
            collapsed[len++] = ' ';
        memcpy(collapsed + len, text, word);
        len += word;
        text += word;
    }
    return collapsed;
}

const char *review_fence(tenon_arena *arena, const char *text)
{
    size_t len = 3;
    for (size_t run; (text = strchr(text, '`')); text += run) {
        run = strspn(text, "`");
        len = run >= len ? run + 1 : len;
    }
    return memset(review_alloc(arena, len + 1, 1), '`', len);
}

bool review_is_terminal(FILE *stream)
{
    return isatty(fileno(stream)) && strcmp(review_getenv("TERM"), "dumb") != 0;
}

void review_notice(tenon_arena *arena, const char *message)
{
    fprintf(stderr, "tenon: %s\n", review_printable_line(arena, tenon_str_of(message)));
}
