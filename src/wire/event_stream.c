#include "wire/event_stream.h"

#include "json/writer.h"

enum {
    LENGTH_BYTES = 4,
    LENGTHS_BYTES = 8,
    CHECKSUM_BYTES = 4,
    PRELUDE_BYTES = LENGTHS_BYTES + CHECKSUM_BYTES,
    /* These are the limits of AWS's own SDKs. */
    LONGEST_HEADERS = 128 * 1024,
    LONGEST_PAYLOAD = 24 * 1024 * 1024,
    TYPE_BYTES = 6,
    TYPE_STRING = 7,
};

uint32_t tenon_crc32(tenon_str bytes)
{
    static const uint32_t of_four_bits[] = {0x00000000, 0x1DB71064, 0x3B6E20C8, 0x26D930AC,
                                            0x76DC4190, 0x6B6B51F4, 0x4DB26158, 0x5005713C,
                                            0xEDB88320, 0xF00F9344, 0xD6D6A3E8, 0xCB61B38C,
                                            0x9B64C2B0, 0x86D3D2D4, 0xA00AE278, 0xBDBDF21C};
    uint32_t crc = UINT32_MAX;
    for (size_t i = 0; i < bytes.len; i++) {
        crc ^= (unsigned char)bytes.ptr[i];
        crc = crc >> 4 ^ of_four_bits[crc & 15];
        crc = crc >> 4 ^ of_four_bits[crc & 15];
    }
    return ~crc;
}

static size_t number_in(tenon_str bytes)
{
    size_t number = 0;
    for (size_t i = 0; i < bytes.len; i++)
        number = number << 8 | (unsigned char)bytes.ptr[i];
    return number;
}

/* Whether the `len` bytes at `start` are followed by their checksum. */
static bool is_intact(const char *start, size_t len)
{
    return tenon_crc32((tenon_str){start, len}) ==
           number_in((tenon_str){start + len, CHECKSUM_BYTES});
}

/* Moves `count` bytes from the start of `*rest` to `*taken`, if it has so many. */
static bool take(tenon_str *taken, tenon_str *rest, size_t count)
{
    if (count > rest->len)
        return false;
    *taken = (tenon_str){rest->ptr, count};
    *rest = tenon_str_skip(*rest, count);
    return true;
}

/* The same for bytes that follow their own count, which is `width` bytes wide. */
static bool take_counted(tenon_str *taken, tenon_str *rest, size_t width)
{
    tenon_str count;
    return take(&count, rest, width) && take(taken, rest, number_in(count));
}

typedef struct frame_headers {
    tenon_str message_type;
    tenon_str type; /* of the event, the exception or the error */
    tenon_str error_message;
} frame_headers;

static bool read_headers(frame_headers *out, tenon_str rest)
{
    static const size_t size_of_type[] = {0, 0, 1, 2, 4, 8, 0, 0, 8, 16};
    *out = (frame_headers){TENON_STR(""), TENON_STR(""), TENON_STR("")};
    while (rest.len > 0) {
        tenon_str name;
        tenon_str value;
        if (!take_counted(&name, &rest, 1) || !take(&value, &rest, 1))
            return false;
        size_t type = number_in(value);
        bool is_counted = type == TYPE_BYTES || type == TYPE_STRING;
        if (type >= TENON_COUNT(size_of_type) ||
            !(is_counted ? take_counted(&value, &rest, 2)
                         : take(&value, &rest, size_of_type[type])))
            return false;
        if (type != TYPE_STRING)
            continue;
        if (tenon_str_is(name, ":message-type"))
            out->message_type = value;
        else if (tenon_str_is(name, ":error-message"))
            out->error_message = value;
        else if (tenon_str_is(name, ":event-type") || tenon_str_is(name, ":exception-type") ||
                 tenon_str_is(name, ":error-code"))
            out->type = value;
    }
    return true;
}

static void write_as_json(tenon_buf *json, const frame_headers *headers, tenon_str payload)
{
    bool is_event = tenon_str_is(headers->message_type, "event");
    tenon_buf_truncate(json, 0);
    tenon_buf_puts(json, is_event ? "{" : "{\"type\":\"error\",\"__type\":");
    tenon_json_write_string(json, headers->type);
    tenon_buf_puts(json, is_event ? ":" : ",\"error\":");
    if (tenon_str_starts_with(tenon_str_trim(payload), "{") || (is_event && payload.len > 0))
        tenon_buf_add(json, payload);
    else
        tenon_json_write_string(json, payload.len > 0 ? payload : headers->error_message);
    tenon_buf_putc(json, '}');
}

static bool fail(tenon_framer *framer, const char *fault)
{
    framer->fault = fault;
    return false;
}

static bool next_frame(tenon_str *payload, tenon_framer *framer, tenon_str rest)
{
    if (rest.len < PRELUDE_BYTES)
        return false;
    if (!is_intact(rest.ptr, LENGTHS_BYTES))
        return fail(framer, "the lengths of a frame do not match their checksum");
    size_t total = number_in((tenon_str){rest.ptr, LENGTH_BYTES});
    size_t headers_len = number_in((tenon_str){rest.ptr + LENGTH_BYTES, LENGTH_BYTES});
    size_t around_payload = PRELUDE_BYTES + headers_len + CHECKSUM_BYTES;
    if (headers_len > LONGEST_HEADERS || total > around_payload + LONGEST_PAYLOAD)
        return fail(framer, "a frame is larger than the format allows");
    if (total < around_payload)
        return fail(framer, "a frame is shorter than its headers");
    if (rest.len < total)
        return false;
    if (!is_intact(rest.ptr, total - CHECKSUM_BYTES))
        return fail(framer, "a frame does not match its checksum");
    frame_headers headers;
    if (!read_headers(&headers, (tenon_str){rest.ptr + PRELUDE_BYTES, headers_len}))
        return fail(framer, "the headers of a frame are damaged");
    write_as_json(&framer->data, &headers,
                  (tenon_str){rest.ptr + PRELUDE_BYTES + headers_len, total - around_payload});
    framer->start += total;
    *payload = tenon_buf_str(&framer->data);
    return true;
}

bool tenon_frame_event_stream(tenon_str *payload, tenon_framer *framer, tenon_str body, bool ended)
{
    /* The length of any frame within the limits starts with 0 or 1, as no text does. */
    if (body.len == 0 || (unsigned char)body.ptr[0] > 1)
        return tenon_frame_text(payload, framer, body, ended);
    framer->framing = TENON_FRAMING_EVENTS;
    return next_frame(payload, framer, tenon_str_skip(body, framer->start));
}

static void add_number(tenon_buf *out, size_t number, unsigned width)
{
    while (width-- > 0)
        tenon_buf_putc(out, (char)(number >> 8 * width & 0xFF));
}

static void add_checksum(tenon_buf *out, size_t start)
{
    add_number(out, tenon_crc32(tenon_str_skip(tenon_buf_str(out), start)), CHECKSUM_BYTES);
}

static void add_frame(tenon_buf *out, tenon_str type, tenon_str payload)
{
    /* These are two headers, up to the length of the second one's value. */
    const tenon_str fixed = TENON_STR("\15:message-type\7\0\5event\13:event-type\7");
    size_t start = out->len;
    size_t headers_len = fixed.len + 2 + type.len;
    add_number(out, PRELUDE_BYTES + headers_len + payload.len + CHECKSUM_BYTES, LENGTH_BYTES);
    add_number(out, headers_len, LENGTH_BYTES);
    add_checksum(out, start);
    tenon_buf_add(out, fixed);
    add_number(out, type.len, 2);
    tenon_buf_add(out, type);
    tenon_buf_add(out, payload);
    add_checksum(out, start);
}

/* Takes what comes before `separator`, and the separator too. */
static tenon_str take_until(tenon_str *rest, char separator)
{
    tenon_str taken = {rest->ptr, 0};
    while (taken.len < rest->len && rest->ptr[taken.len] != separator)
        taken.len++;
    *rest = tenon_str_skip(*rest, taken.len + (taken.len < rest->len));
    return taken;
}

void tenon_event_stream_write(tenon_buf *out, tenon_str lines)
{
    while (lines.len > 0) {
        tenon_str line = take_until(&lines, '\n');
        tenon_str type = take_until(&line, ' ');
        add_frame(out, type, line);
    }
}
