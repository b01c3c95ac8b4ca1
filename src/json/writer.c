#include "json/writer.h"

#include <utf8proc.h>

#include "json/block.h"

typedef struct writer {
    tenon_buf *out;
    bool pretty;
    size_t stop; /* the length of `out` past which the rest is left out */
} writer;

enum {
    LAST_CONTROL = 0x9F,
    LONGEST_ESCAPE = 6,
};

/* Most keys and values are shorter than a block. The first and last bytes of one, which overlap,
 * make up a block without a read past its end. */
static inline bool copy_if_short_and_plain(char *to, tenon_str text)
{
    char block[TENON_BLOCK];
    if (text.len >= 8) {
        memcpy(block, text.ptr, 8);
        memcpy(block + 8, text.ptr + text.len - 8, 8);
        memcpy(to, block, 8);
        memcpy(to + text.len - 8, block + 8, 8);
    } else if (text.len >= 4) {
        memset(block, ' ', sizeof block);
        memcpy(block, text.ptr, 4);
        memcpy(block + 4, text.ptr + text.len - 4, 4);
        memcpy(to, block, 4);
        memcpy(to + text.len - 4, block + 4, 4);
    } else {
        return false;
    }
    return tenon_block_plain(block) == TENON_BLOCK;
}

/* Copy the plain bytes that `text` starts with, and give their count. `to` must have room for all
 * of `text`, as more than the count may be written. */
static inline size_t copy_plain(char *to, tenon_str text)
{
    size_t at = 0;
    for (; text.len - at >= TENON_BLOCK; at += TENON_BLOCK) {
        unsigned plain = tenon_block_plain(text.ptr + at);
        memcpy(to + at, text.ptr + at, TENON_BLOCK);
        if (plain < TENON_BLOCK)
            return at + plain;
    }
    if (copy_if_short_and_plain(to + at, tenon_str_skip(text, at)))
        return text.len;
    for (; at < text.len && (unsigned char)text.ptr[at] >= ' ' &&
           (unsigned char)text.ptr[at] <= '~' && text.ptr[at] != '"' && text.ptr[at] != '\\';
         at++)
        to[at] = text.ptr[at];
    return at;
}

/* Spell a control character, a quote or a backslash, or with -1 a byte that is not UTF-8. */
static size_t spell_escape(char to[LONGEST_ESCAPE], utf8proc_int32_t code_point)
{
    static const char letters[] = {
        ['"'] = '"',  ['\\'] = '\\', ['\b'] = 'b', ['\f'] = 'f',
        ['\n'] = 'n', ['\r'] = 'r',  ['\t'] = 't',
    };
    static const char hex[] = "0123456789abcdef";
    if (code_point < 0)
        return (size_t)utf8proc_encode_char(0xFFFD, (utf8proc_uint8_t *)to);
    to[0] = '\\';
    if ((size_t)code_point < sizeof letters && letters[code_point]) {
        to[1] = letters[code_point];
        return 2;
    }
    const char digits[] = {'u', '0', '0', hex[code_point / 16], hex[code_point % 16]};
    memcpy(to + 1, digits, sizeof digits);
    return LONGEST_ESCAPE;
}

/* Write the rest of a string, from a byte that is not plain, and the closing quote. No character is
 * written shorter than it is, so `out` is kept with room for all that is left, and bytes are copied
 * as they are looked at. */
static void write_rest_of_string(tenon_buf *out, tenon_str text)
{
    char *to = out->data + out->len;
    while (text.len > 0) {
        utf8proc_int32_t code_point = (unsigned char)text.ptr[0];
        size_t len = 1;
        if (code_point >= 0x80) {
            utf8proc_ssize_t read = utf8proc_iterate((const utf8proc_uint8_t *)text.ptr,
                                                     (utf8proc_ssize_t)text.len, &code_point);
            len = read > 0 ? (size_t)read : 1;
        }
        if (code_point > LAST_CONTROL) {
            for (size_t i = 0; i < len; i++)
                *to++ = text.ptr[i];
        } else {
            char escape[LONGEST_ESCAPE];
            size_t escape_len = spell_escape(escape, code_point);
            tenon_buf_commit(out, (size_t)(to - out->data) - out->len);
            to = tenon_buf_reserve(out, escape_len + text.len - len + 1);
            if (!to)
                return;
            for (size_t i = 0; i < escape_len; i++)
                *to++ = escape[i];
        }
        text = tenon_str_skip(text, len);
        size_t plain = text.len > 0 && (unsigned char)text.ptr[0] < 0x80 ? copy_plain(to, text) : 0;
        to += plain;
        text = tenon_str_skip(text, plain);
    }
    *to++ = '"';
    tenon_buf_commit(out, (size_t)(to - out->data) - out->len);
}

void tenon_json_write_string(tenon_buf *out, tenon_str text)
{
    char *to = tenon_buf_reserve(out, text.len + 2);
    if (!to)
        return;
    to[0] = '"';
    size_t plain = copy_plain(to + 1, text);
    if (plain == text.len) {
        to[plain + 1] = '"';
        tenon_buf_commit(out, plain + 2);
    } else {
        tenon_buf_commit(out, plain + 1);
        write_rest_of_string(out, tenon_str_skip(text, plain));
    }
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
