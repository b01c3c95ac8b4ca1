#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

tenon_position tenon_source_position(const tenon_source *source, size_t offset)
{
    tenon_position position = {1, 1};
    tenon_str text = source->text;
    for (size_t at = text.len - tenon_str_without_bom(text).len; at < offset && at < text.len;
         at++) {
        bool lone_return = text.ptr[at] == '\r' && (at + 1 == text.len || text.ptr[at + 1] != '\n');
        if (text.ptr[at] == '\n' || lone_return)
            position = (tenon_position){position.line + 1, 1};
        else if (((unsigned char)text.ptr[at] & 0xC0) != 0x80)
            position.column++;
    }
    return position;
}

TENON_PRINTF(5, 0)
static void fill(tenon_error *err, tenon_status status, const tenon_source *source, size_t offset,
                 const char *format, va_list args)
{
    char text[2 * sizeof err->message];
    int used = 0;
    if (source) {
        tenon_position position = tenon_source_position(source, offset);
        used = snprintf(text, sizeof text, "%.512s:%zu:%zu: ", source->name, position.line,
                        position.column);
    }
    vsnprintf(text + used, sizeof text - (size_t)used, format, args);
    tenon_str kept = tenon_str_clip(tenon_str_of(text), sizeof err->message - 1);
    memcpy(err->message, kept.ptr, kept.len);
    err->message[kept.len] = '\0';
    err->status = status;
    err->offset = offset;
}

void tenon_error_set(tenon_error *err, tenon_status status, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    if (err)
        fill(err, status, NULL, 0, format, args);
    va_end(args);
}

void tenon_error_set_at(tenon_error *err, tenon_status status, const tenon_source *source,
                        size_t offset, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    if (err)
        fill(err, status, source, offset, format, args);
    va_end(args);
}

tenon_error *tenon_error_new(void)
{
    return calloc(1, sizeof(tenon_error));
}

const char *tenon_error_message(const tenon_error *err)
{
    return err ? err->message : "";
}

void tenon_error_free(tenon_error *err)
{
    free(err);
}
