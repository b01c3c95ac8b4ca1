#include "support/arena.h"

#include "base/buf.h"
#include "json/reader.h"

int arena_set_up(void **state)
{
    *state = test_calloc(1, sizeof(tenon_arena));
    return *state == NULL;
}

int arena_tear_down(void **state)
{
    tenon_arena_release(*state);
    test_free(*state);
    return 0;
}

tenon_json json_of(tenon_arena *arena, const char *text)
{
    tenon_json value;
    tenon_error err;
    if (tenon_json_read(&value, arena, tenon_str_of(text), NULL, &err) != TENON_OK)
        fail_msg("%s: %s", text, err.message);
    return value;
}

const char *nested(tenon_arena *arena, const char *open, const char *middle, const char *close,
                   size_t count)
{
    tenon_buf text = TENON_BUF_INIT;
    for (size_t i = 0; i < count; i++)
        tenon_buf_puts(&text, open);
    tenon_buf_puts(&text, middle);
    for (size_t i = 0; i < count; i++)
        tenon_buf_puts(&text, close);
    return tenon_buf_finish(&text, arena).ptr;
}

void assert_holds(const char *text, const char *part)
{
    if (!strstr(text, part))
        fail_msg("<%.500s> does not hold <%s>", text, part);
}
