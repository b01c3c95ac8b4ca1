#include "compile/wire_names.h"

#include "base/ascii.h"
#include "base/buf.h"

enum {
    LONGEST_NAME = 64,
    LONGEST_STEM = 52, /* leaves room for a number */
};

static bool needs_escape(char c)
{
    return c == '"' || c == '\\' || (unsigned char)c < ' ';
}

bool tenon_literal_is_allowed(const tenon_dialect *dialect, tenon_str text)
{
    for (size_t i = 0; dialect->plain_literals && i < text.len; i++)
        if (needs_escape(text.ptr[i]))
            return false;
    return true;
}

static bool fits_name(unsigned names, char c)
{
    if (names == TENON_NAMES_ANY)
        return !needs_escape(c) && c != '$';
    return tenon_ascii_is_alnum(c) || c == '_' ||
           (names == TENON_NAMES_WORD && (c == '.' || c == '-'));
}

bool tenon_name_is_allowed(const tenon_dialect *dialect, unsigned names, tenon_str name)
{
    /* Converters take any "$ref" key for a reference, and name a grammar's rules after keys. */
    if (!name.len || tenon_str_is(name, "$ref"))
        return false;
    if (names == TENON_NAMES_ANY)
        return tenon_literal_is_allowed(dialect, name);
    for (size_t i = 0; i < name.len; i++)
        if (!fits_name(names, name.ptr[i]))
            return false;
    return name.len <= LONGEST_NAME &&
           (names == TENON_NAMES_WORD || !tenon_ascii_is_digit(name.ptr[0]));
}

static tenon_json unique(tenon_arena *arena, const tenon_map *taken, tenon_buf *text)
{
    size_t stem = text->len;
    /* Counting from the table's size finds a free one at once, however many share a stem. */
    for (size_t n = taken->count + 1;
         text->status == TENON_OK && tenon_map_get(taken, tenon_buf_str(text)); n++) {
        tenon_buf_truncate(text, stem);
        tenon_buf_printf(text, "_%zu", n);
    }
    return tenon_json_string(arena, tenon_buf_finish(text, arena));
}

tenon_json tenon_respell_literal(tenon_arena *arena, const tenon_dialect *dialect,
                                 const tenon_map *taken, tenon_str text)
{
    tenon_buf out = TENON_BUF_INIT;
    for (size_t i = 0; i < text.len; i++) {
        char c = text.ptr[i];
        if (!dialect->plain_literals || !needs_escape(c))
            tenon_buf_putc(&out, c);
        else if (c == '"' || c == '\\')
            tenon_buf_puts(&out, c == '"' ? "\uFF02" : "\uFF3C"); /* their full-width twins */
        else
            tenon_buf_printf(&out, "\xE2\x90%c", 0x80 + c); /* its picture, from U+2400 */
    }
    return unique(arena, taken, &out);
}

tenon_json tenon_respell_name(tenon_arena *arena, unsigned names, const tenon_map *taken,
                              tenon_str text)
{
    tenon_buf out = TENON_BUF_INIT;
    text = tenon_str_clip(text, LONGEST_STEM);
    if (!text.len || (names == TENON_NAMES_IDENTIFIER && tenon_ascii_is_digit(text.ptr[0])))
        tenon_buf_putc(&out, '_');
    for (size_t i = 0; i < text.len; i++) {
        bool continues_character = ((unsigned char)text.ptr[i] & 0xC0) == 0x80;
        if (fits_name(names, text.ptr[i]))
            tenon_buf_putc(&out, text.ptr[i]);
        else if (!continues_character)
            tenon_buf_putc(&out, '_');
    }
    return unique(arena, taken, &out);
}
