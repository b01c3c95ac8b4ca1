#include "base/buf.h"

#include <stdio.h>

#include "base/ascii.h"
#include "base/memory.h"

enum {
    FIRST_CAPACITY = 256,
    /* Beyond this, spare room would waste a memory budget, and realloc() need not copy. */
    DOUBLED_UP_TO = 1 << 20,
    /* Shorter contents are copied into an arena; longer ones change owner. */
    COPIED_UP_TO = 2048,
};

char *tenon_buf_reserve_slow(tenon_buf *buf, size_t count)
{
    if (buf->status == TENON_OK && count > buf->limit - buf->len)
        buf->status = TENON_ERR_LIMIT;
    if (buf->status != TENON_OK)
        return NULL;
    size_t needed = buf->len + count + 1;
    if (needed > buf->capacity) {
        size_t step = buf->capacity < DOUBLED_UP_TO ? buf->capacity : buf->capacity / 8;
        size_t capacity = buf->capacity ? buf->capacity + step : FIRST_CAPACITY;
        if (capacity < needed)
            capacity = needed;
        char *grown = tenon_memory_resize(buf->data, capacity);
        if (!grown) {
            buf->status = TENON_ERR_NOMEM;
            return NULL;
        }
        grown[buf->len] = '\0';
        buf->data = grown;
        buf->capacity = capacity;
    }
    return buf->data + buf->len;
}

void tenon_buf_printf(tenon_buf *buf, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    size_t len = (size_t)vsnprintf(NULL, 0, format, args);
    va_end(args);
    char *end = tenon_buf_reserve(buf, len);
    if (!end)
        return;
    va_start(args, format);
    vsnprintf(end, len + 1, format, args);
    va_end(args);
    tenon_buf_commit(buf, len);
}

void tenon_buf_percent_encode(tenon_buf *buf, tenon_str text, const char *kept)
{
    for (size_t i = 0; i < text.len; i++) {
        char c = text.ptr[i];
        if (tenon_ascii_is_alnum(c) || tenon_ascii_is_in(c, "-._~") || tenon_ascii_is_in(c, kept))
            tenon_buf_putc(buf, c);
        else
            tenon_buf_printf(buf, "%%%02X", (unsigned char)c);
    }
}

void tenon_buf_truncate(tenon_buf *buf, size_t len)
{
    if (len < buf->len) {
        buf->len = len;
        buf->data[len] = '\0';
    }
}

void tenon_buf_consume(tenon_buf *buf, size_t count)
{
    if (count > 0) {
        memmove(buf->data, buf->data + count, buf->len - count);
        tenon_buf_truncate(buf, buf->len - count);
    }
}

tenon_str tenon_buf_str(const tenon_buf *buf)
{
    return (tenon_str){buf->data ? buf->data : "", buf->len};
}

tenon_status tenon_buf_check(const tenon_buf *buf, const char *what, tenon_error *err)
{
    if (buf->status == TENON_ERR_LIMIT)
        return tenon_fail(err, TENON_ERR_LIMIT, "%s is over %zu bytes", what, buf->limit);
    return buf->status == TENON_OK ? TENON_OK : tenon_fail_nomem(err);
}

tenon_str tenon_buf_finish(tenon_buf *buf, tenon_arena *arena)
{
    tenon_str text = TENON_STR("");
    if (buf->status != TENON_OK) {
        arena->failed = true;
    } else if (buf->len <= COPIED_UP_TO) {
        text = tenon_arena_copy(arena, tenon_buf_str(buf));
    } else {
        if (tenon_arena_defer(arena, tenon_memory_free, buf->data))
            text = tenon_buf_str(buf);
        buf->data = NULL;
    }
    tenon_buf_release(buf);
    return text;
}

void tenon_buf_release(tenon_buf *buf)
{
    tenon_memory_free(buf->data);
    *buf = TENON_BUF(buf->limit);
}
