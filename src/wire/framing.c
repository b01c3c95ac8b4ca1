#include "wire/framing.h"

#include "base/ascii.h"
#include "json/block.h"

static bool may_start_with(tenon_str text, const char *prefix)
{
    size_t len = strlen(prefix);
    return text.len == 0 || memcmp(text.ptr, prefix, text.len < len ? text.len : len) == 0;
}

static void detect(tenon_framer *framer, tenon_str body)
{
    static const char bom[] = "\xEF\xBB\xBF";
    static const char *const fields[] = {"data:", "event:", "id:", "retry:", ":"};
    if (framer->start == 0 && may_start_with(body, bom)) {
        if (body.len < strlen(bom))
            return;
        framer->start = strlen(bom);
    }
    while (framer->start < body.len && tenon_ascii_is_space(body.ptr[framer->start]))
        framer->start++;
    framer->scanned = framer->start;
    tenon_str rest = tenon_str_skip(body, framer->start);
    if (rest.len == 0)
        return;
    if (rest.ptr[0] == '{' || rest.ptr[0] == '[') {
        framer->framing = rest.ptr[0] == '{' ? TENON_FRAMING_VALUES : TENON_FRAMING_ARRAY;
        return;
    }
    for (size_t i = 0; i < TENON_COUNT(fields); i++) {
        if (tenon_str_starts_with(rest, fields[i]))
            framer->framing = TENON_FRAMING_EVENTS;
        if (may_start_with(rest, fields[i]))
            return;
    }
    framer->framing = TENON_FRAMING_NONE;
}

/* Finds the end of the object at `start`. Checking its syntax is left to the JSON reader. */
static bool next_value(tenon_str *payload, tenon_framer *framer, tenon_str body)
{
    for (size_t at = framer->scanned; at < body.len; at++) {
        /* Most of a reply is the plain text of its strings, which is passed a block at a time. */
        if (framer->in_string && !framer->after_backslash && body.len - at > TENON_BLOCK)
            at += tenon_block_plain(body.ptr + at);
        char c = body.ptr[at];
        if (framer->after_backslash) {
            framer->after_backslash = false;
        } else if (c == '"') {
            framer->in_string = !framer->in_string;
        } else if (framer->in_string) {
            framer->after_backslash = c == '\\';
        } else if (c == '{') {
            framer->depth++;
        } else if (c == '}' && --framer->depth == 0) {
            *payload = (tenon_str){body.ptr + framer->start, at + 1 - framer->start};
            framer->start = framer->scanned = at + 1;
            return true;
        }
    }
    framer->scanned = body.len;
    return false;
}

static bool next_in_sequence(tenon_str *payload, tenon_framer *framer, tenon_str body)
{
    for (; framer->start < body.len; framer->scanned = ++framer->start) {
        char c = body.ptr[framer->start];
        if (c == '{')
            return next_value(payload, framer, body);
        bool punctuates =
            framer->framing == TENON_FRAMING_ARRAY && (c == '[' || c == ',' || c == ']');
        if (!tenon_ascii_is_space(c) && !punctuates) {
            framer->framing = TENON_FRAMING_NONE;
            break;
        }
    }
    return false;
}

static bool deliver(tenon_str *payload, tenon_framer *framer)
{
    *payload = tenon_str_trim(tenon_buf_str(&framer->data));
    framer->delivered = payload->len > 0;
    return framer->delivered;
}

/* Event names are not needed: every format repeats them in the data. */
static bool next_event(tenon_str *payload, tenon_framer *framer, tenon_str body, bool ended)
{
    while (framer->start < body.len) {
        bool second_half = framer->after_return && body.ptr[framer->start] == '\n';
        framer->after_return = false;
        if (second_half) {
            framer->scanned = ++framer->start;
            continue;
        }
        if (body.ptr[framer->start] == '{')
            return deliver(payload, framer) || next_value(payload, framer, body);
        size_t end = framer->scanned;
        while (end < body.len && body.ptr[end] != '\n' && body.ptr[end] != '\r')
            end++;
        framer->scanned = end;
        if (end == body.len && !ended)
            return false;
        tenon_str line = {body.ptr + framer->start, end - framer->start};
        framer->after_return = end < body.len && body.ptr[end] == '\r';
        framer->start = framer->scanned = end + 1;
        if (tenon_str_starts_with(line, "data:")) {
            tenon_buf_add(&framer->data, tenon_str_skip(line, strlen("data:")));
            tenon_buf_putc(&framer->data, '\n');
        } else if (line.len == 0) {
            if (deliver(payload, framer))
                return true;
            tenon_buf_truncate(&framer->data, 0);
        }
    }
    return ended && deliver(payload, framer);
}

bool tenon_frame_text(tenon_str *payload, tenon_framer *framer, tenon_str body, bool ended)
{
    if (framer->delivered)
        tenon_buf_truncate(&framer->data, 0);
    framer->delivered = false;
    if (framer->framing == TENON_FRAMING_UNKNOWN)
        detect(framer, body);
    if (framer->framing == TENON_FRAMING_EVENTS)
        return next_event(payload, framer, body, ended);
    if (framer->framing == TENON_FRAMING_VALUES || framer->framing == TENON_FRAMING_ARRAY)
        return next_in_sequence(payload, framer, body);
    return false;
}
