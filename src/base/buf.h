/* A growing run of bytes with a ceiling. It remembers its first failure and ignores later appends,
 * so one check at the end is enough. */
#ifndef TENON_BASE_BUF_H
#define TENON_BASE_BUF_H

#include "base/arena.h"

typedef struct tenon_buf {
    char *data; /* NUL-terminated once anything has been appended */
    size_t len;
    size_t capacity;
    size_t limit;
    tenon_status status; /* TENON_OK, TENON_ERR_NOMEM or TENON_ERR_LIMIT */
} tenon_buf;

#define TENON_BUF(ceiling) ((tenon_buf){.limit = (ceiling)})
/* For text derived from something that a configurable limit has already bounded. */
#define TENON_BUF_INIT TENON_BUF((size_t)1 << 31)

char *tenon_buf_reserve_slow(tenon_buf *buf, size_t count);

/** Room for `count` more bytes after `len`, or NULL. Claim them with tenon_buf_commit(). */
static inline char *tenon_buf_reserve(tenon_buf *buf, size_t count)
{
    bool has_room = count < buf->capacity - buf->len && count <= buf->limit - buf->len &&
                    buf->status == TENON_OK;
    return has_room ? buf->data + buf->len : tenon_buf_reserve_slow(buf, count);
}

static inline void tenon_buf_commit(tenon_buf *buf, size_t count)
{
    buf->len += count;
    buf->data[buf->len] = '\0';
}

static inline void tenon_buf_add(tenon_buf *buf, tenon_str bytes)
{
    char *end = bytes.len > 0 ? tenon_buf_reserve(buf, bytes.len) : NULL;
    if (end) {
        memcpy(end, bytes.ptr, bytes.len);
        tenon_buf_commit(buf, bytes.len);
    }
}

static inline void tenon_buf_puts(tenon_buf *buf, const char *text)
{
    tenon_buf_add(buf, tenon_str_of(text));
}

static inline void tenon_buf_putc(tenon_buf *buf, char c)
{
    tenon_buf_add(buf, (tenon_str){&c, 1});
}

void tenon_buf_printf(tenon_buf *buf, const char *format, ...) TENON_PRINTF(2, 3);

/** Add `text` with %XX for each byte but letters, digits, "-._~" and those in `kept`. */
void tenon_buf_percent_encode(tenon_buf *buf, tenon_str text, const char *kept);

/** Keep only the first `len` bytes. */
void tenon_buf_truncate(tenon_buf *buf, size_t len);

/** Drop the first `count` bytes. */
void tenon_buf_consume(tenon_buf *buf, size_t count);

/** Borrowed until the next change; never a NULL pointer. */
tenon_str tenon_buf_str(const tenon_buf *buf);

/** The remembered failure. `what` names the content, as in "the request". */
tenon_status tenon_buf_check(const tenon_buf *buf, const char *what, tenon_error *err);

/** Hand the bytes to `arena`, leaving `buf` empty. A failed buffer gives "" and fails the arena. */
tenon_str tenon_buf_finish(tenon_buf *buf, tenon_arena *arena);

/** Free the bytes and forget any failure. The ceiling stays. */
void tenon_buf_release(tenon_buf *buf);

#endif
