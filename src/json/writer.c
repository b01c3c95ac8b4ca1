#include "json/writer.h"

#include <utf8proc.h>

#include "json/block.h"

typedef struct writer {
    tenon_buf *out;
    bool pretty;
    size_t stop; /* the length of `out` past which the rest is left out */
} writer;

/* Most keys and values are shorter than a block. The first and last bytes of one, which overlap,
 * make up a block without a read past its end. */
static bool is_short_and_plain(tenon_str text)
{
    char block[TENON_BLOCK];
    if (text.len >= 8) {
        memcpy(block, text.ptr, 8);
        memcpy(block + 8, text.ptr + text.len - 8, 8);
    } else if (text.len >= 4) {
        memset(block, ' ', sizeof block);
        memcpy(block, text.ptr, 4);
        memcpy(block + 4, text.ptr + text.len - 4, 4);
    } else {
        return false;
    }
    return tenon_block_plain(block) == TENON_BLOCK;
}

static size_t plain_run(tenon_str text)
{
    size_t at = 0;
    for (; text.len - at >= TENON_BLOCK; at += TENON_BLOCK) {
        unsigned plain = tenon_block_plain(text.ptr + at);
        if (plain < TENON_BLOCK)
            return at + plain;
    }
    if (is_short_and_plain(tenon_str_skip(text, at)))
        return text.len;
    while (at < text.len && (unsigned char)text.ptr[at] >= ' ' &&
           (unsigned char)text.ptr[at] <= '~' && text.ptr[at] != '"' && text.ptr[at] != '\\')
        at++;
    return at;
}

static void write_escape(tenon_buf *out, utf8proc_int32_t code_point)
{
    static const char letters[] = {
        ['"'] = '"',  ['\\'] = '\\', ['\b'] = 'b', ['\f'] = 'f',
        ['\n'] = 'n', ['\r'] = 'r',  ['\t'] = 't',
    };
    static const char hex[] = "0123456789abcdef";
    if (code_point < 0) {
        tenon_buf_puts(out, "\xEF\xBF\xBD");
    } else if ((size_t)code_point < sizeof letters && letters[code_point]) {
        const char escape[] = {'\\', letters[code_point]};
        tenon_buf_add(out, (tenon_str){escape, sizeof escape});
    } else {
        const char escape[] = {'\\', 'u', '0', '0', hex[code_point / 16], hex[code_point % 16]};
        tenon_buf_add(out, (tenon_str){escape, sizeof escape});
    }
}

void tenon_json_write_string(tenon_buf *out, tenon_str text)
{
    enum {
        LAST_CONTROL = 0x9F
    };
    tenon_buf_putc(out, '"');
    size_t written = 0;
    for (size_t at = plain_run(text); at < text.len; at += plain_run(tenon_str_skip(text, at))) {
        utf8proc_int32_t code_point = (unsigned char)text.ptr[at];
        utf8proc_ssize_t len = 1;
        if (code_point >= 0x80)
            len = utf8proc_iterate((const utf8proc_uint8_t *)text.ptr + at,
                                   (utf8proc_ssize_t)(text.len - at), &code_point);
        size_t next = at + (len > 0 ? (size_t)len : 1);
        if (code_point <= LAST_CONTROL) {
            tenon_buf_add(out, (tenon_str){text.ptr + written, at - written});
            write_escape(out, code_point);
            written = next;
        }
        at = next;
    }
    tenon_buf_add(out, tenon_str_skip(text, written));
    tenon_buf_putc(out, '"');
}

static void start_line(const writer *w, size_t depth)
{
    if (!w->pretty)
        return;
    tenon_buf_putc(w->out, '\n');
    for (size_t i = 0; i < depth; i++)
        tenon_buf_puts(w->out, "  ");
}

/* One character more than fits, so that a cut text always runs past `stop`. */
static tenon_str shown_text(const writer *w, const tenon_json *node)
{
    tenon_str text = tenon_json_text(node);
    return text.len > w->stop ? tenon_str_clip(text, w->stop + 4) : text;
}

static void write_value(const writer *w, const tenon_json *node, size_t depth);

static void write_container(const writer *w, const tenon_json *node, size_t depth)
{
    bool object = node->type == TENON_JSON_OBJECT;
    tenon_buf_putc(w->out, object ? '{' : '[');
    for (size_t i = 0; i < node->len && w->out->len <= w->stop && w->out->status == TENON_OK; i++) {
        if (i > 0)
            tenon_buf_putc(w->out, ',');
        start_line(w, depth + 1);
        if (object) {
            tenon_json_write_string(w->out, shown_text(w, &node->members[i].key));
            tenon_buf_putc(w->out, ':');
            if (w->pretty)
                tenon_buf_putc(w->out, ' ');
        }
        write_value(w, object ? &node->members[i].value : &node->items[i], depth + 1);
    }
    if (node->len > 0)
        start_line(w, depth);
    tenon_buf_putc(w->out, object ? '}' : ']');
}

static void write_value(const writer *w, const tenon_json *node, size_t depth)
{
    switch (node ? node->type : TENON_JSON_NULL) {
    case TENON_JSON_NULL:
        tenon_buf_puts(w->out, "null");
        break;
    case TENON_JSON_BOOLEAN:
        tenon_buf_puts(w->out, node->len ? "true" : "false");
        break;
    case TENON_JSON_NUMBER:
        tenon_buf_add(w->out, shown_text(w, node));
        break;
    case TENON_JSON_STRING:
        tenon_json_write_string(w->out, shown_text(w, node));
        break;
    default:
        write_container(w, node, depth);
    }
}

void tenon_json_write(tenon_buf *out, const tenon_json *node)
{
    write_value(&(writer){.out = out, .stop = SIZE_MAX / 2}, node, 0);
}

void tenon_json_write_pretty(tenon_buf *out, const tenon_json *node)
{
    write_value(&(writer){.out = out, .pretty = true, .stop = SIZE_MAX / 2}, node, 0);
}

tenon_str tenon_json_dump(tenon_arena *arena, const tenon_json *node)
{
    tenon_buf text = TENON_BUF_INIT;
    tenon_json_write(&text, node);
    return tenon_buf_finish(&text, arena);
}

const char *tenon_json_excerpt(tenon_arena *arena, const tenon_json *node, size_t max)
{
    tenon_buf text = TENON_BUF_INIT;
    write_value(&(writer){.out = &text, .stop = max < SIZE_MAX / 2 ? max : SIZE_MAX / 2}, node, 0);
    if (text.len > max) {
        tenon_buf_truncate(&text, tenon_str_clip(tenon_buf_str(&text), max).len);
        tenon_buf_puts(&text, "...");
    }
    return tenon_buf_finish(&text, arena).ptr;
}
