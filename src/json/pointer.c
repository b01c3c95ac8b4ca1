#include "json/pointer.h"

#include "json/keys.h"

void tenon_json_pointer_add_key(tenon_buf *pointer, tenon_str key)
{
    tenon_buf_putc(pointer, '/');
    size_t done = 0;
    for (size_t i = 0; i < key.len; i++) {
        if (key.ptr[i] == '~' || key.ptr[i] == '/') {
            tenon_buf_add(pointer, (tenon_str){key.ptr + done, i - done});
            tenon_buf_puts(pointer, key.ptr[i] == '~' ? "~0" : "~1");
            done = i + 1;
        }
    }
    tenon_buf_add(pointer, tenon_str_skip(key, done));
}

void tenon_json_pointer_add_index(tenon_buf *pointer, size_t index)
{
    tenon_buf_printf(pointer, "/%zu", index);
}

void tenon_json_pointer_add_end(tenon_buf *out, tenon_str pointer, size_t room)
{
    if (pointer.len > room) {
        tenon_buf_puts(out, "\xE2\x80\xA6");
        pointer = tenon_str_skip(pointer, pointer.len - room);
        while (pointer.len > 0 && ((unsigned char)*pointer.ptr & 0xC0) == 0x80)
            pointer = tenon_str_skip(pointer, 1);
    }
    tenon_buf_add(out, pointer);
}

tenon_str tenon_json_pointer_finish(tenon_buf *pointer, tenon_arena *arena)
{
    if (pointer->status != TENON_OK || pointer->len <= TENON_LONGEST_LISTED_POINTER)
        return tenon_buf_finish(pointer, arena);
    tenon_buf end = TENON_BUF_INIT;
    tenon_json_pointer_add_end(&end, tenon_buf_str(pointer), TENON_LONGEST_LISTED_POINTER);
    tenon_buf_release(pointer);
    return tenon_buf_finish(&end, arena);
}

static bool token_names(tenon_str token, tenon_str key)
{
    size_t matched = 0;
    for (size_t i = 0; i < token.len; i++, matched++) {
        char c = token.ptr[i];
        if (c == '~') {
            if (++i == token.len || (token.ptr[i] != '0' && token.ptr[i] != '1'))
                return false;
            c = token.ptr[i] == '0' ? '~' : '/';
        }
        if (matched == key.len || key.ptr[matched] != c)
            return false;
    }
    return matched == key.len;
}

static const tenon_json *member_named(const tenon_json *object, tenon_str token)
{
    if (!memchr(token.ptr, '~', token.len))
        return tenon_json_find(object, token);
    for (size_t i = 0; i < object->len; i++) {
        if (token_names(token, tenon_json_key(&object->members[i])))
            return &object->members[i].value;
    }
    return NULL;
}

static const tenon_json *item_named(const tenon_json *array, tenon_str token)
{
    if (token.len == 0 || (token.len > 1 && token.ptr[0] == '0'))
        return NULL;
    size_t index = 0;
    for (size_t i = 0; i < token.len; i++) {
        if (token.ptr[i] < '0' || token.ptr[i] > '9' || index > tenon_json_count(array))
            return NULL;
        index = index * 10 + (size_t)(token.ptr[i] - '0');
    }
    return tenon_json_at(array, index);
}

const tenon_json *tenon_json_pointer_resolve(const tenon_json *root, tenon_str pointer)
{
    const tenon_json *node = root;
    while (node && pointer.len > 0) {
        if (pointer.ptr[0] != '/')
            return NULL;
        tenon_str token = tenon_str_skip(pointer, 1);
        const char *slash = memchr(token.ptr, '/', token.len);
        if (slash)
            token.len = (size_t)(slash - token.ptr);
        node =
            node->type == TENON_JSON_OBJECT ? member_named(node, token) : item_named(node, token);
        pointer = tenon_str_skip(pointer, token.len + 1);
    }
    return node;
}
