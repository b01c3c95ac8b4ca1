#include "confidence/spans.h"

#include <stdlib.h>

#include "answer/lenient.h"
#include "base/ascii.h"

typedef struct scanner {
    tenon_value_spans *spans;
    tenon_arena *arena;
    tenon_str text;
    uint32_t at;
} scanner;

/* Move to the next quote, bracket or word, and give its first byte; or NUL at the end. */
static char skip_separators(scanner *scan)
{
    while (scan->at < scan->text.len && tenon_ascii_is_in(scan->text.ptr[scan->at], " \t\r\n,:"))
        scan->at++;
    return (char)(scan->at < scan->text.len ? scan->text.ptr[scan->at] : '\0');
}

static bool scan_string(scanner *scan, tenon_value_span *span)
{
    char quote = skip_separators(scan);
    if (quote != '"' && quote != '\'')
        return false;
    span->start = ++scan->at;
    while (scan->at < scan->text.len && scan->text.ptr[scan->at] != quote)
        scan->at += scan->text.ptr[scan->at] == '\\' ? 2 : 1;
    span->end = scan->at > span->start ? scan->at : scan->at + 1;
    return scan->at++ < scan->text.len;
}

static bool scan_word(scanner *scan, tenon_value_span *span, const tenon_json *value)
{
    skip_separators(scan);
    span->start = scan->at;
    if (value->type == TENON_JSON_NUMBER) {
        span->end = scan->at += value->len;
        return span->end <= scan->text.len &&
               memcmp(scan->text.ptr + span->start, value->text, value->len) == 0;
    }
    while (scan->at < scan->text.len && tenon_ascii_is_letter(scan->text.ptr[scan->at]))
        scan->at++;
    span->end = scan->at;
    return span->end > span->start;
}

static bool scan_value(scanner *scan, const tenon_json *value);

static bool scan_container(scanner *scan, tenon_value_span *span, const tenon_json *value)
{
    bool is_object = value->type == TENON_JSON_OBJECT;
    if (skip_separators(scan) != (is_object ? '{' : '['))
        return false;
    scan->at++;
    for (size_t i = 0; i < value->len; i++) {
        if (is_object && !scan_string(scan, &(tenon_value_span){0}))
            return false;
        if (!scan_value(scan, is_object ? &value->members[i].value : &value->items[i]))
            return false;
    }
    bool closed = skip_separators(scan) == (is_object ? '}' : ']');
    span->start = scan->at++;
    span->end = scan->at;
    return closed;
}

static bool scan_value(scanner *scan, const tenon_json *value)
{
    size_t index = scan->spans->count;
    tenon_value_span span = {.offset = value->offset, .is_container = tenon_is_container(value)};
    if (!TENON_PUSH(scan->arena, scan->spans))
        return false;
    bool found = span.is_container                  ? scan_container(scan, &span, value)
                 : value->type == TENON_JSON_STRING ? scan_string(scan, &span)
                                                    : scan_word(scan, &span, value);
    scan->spans->items[index] = span;
    return found;
}

bool tenon_value_spans_read(tenon_value_spans *out, tenon_arena *arena, tenon_str text,
                            const tenon_json *value)
{
    *out = (tenon_value_spans){0};
    return scan_value(&(scanner){out, arena, text, 0}, value);
}

static int compare_offsets(const void *offset, const void *span)
{
    uint32_t a = *(const uint32_t *)offset;
    uint32_t b = ((const tenon_value_span *)span)->offset;
    return (a > b) - (a < b);
}

const tenon_value_span *tenon_value_spans_find(const tenon_value_spans *spans, uint32_t offset)
{
    return bsearch(&offset, spans->items, spans->count, sizeof *spans->items, compare_offsets);
}
