#include "telemetry/otlp.h"

#include <stdlib.h>

#include <openssl/crypto.h>

#include "json/number.h"
#include "json/writer.h"

typedef enum field_type {
    TEXT,
    HEX_BYTES,
    INTEGER,
    BOOLEAN,
    FIXED64,
    DOUBLE,
    MESSAGE,
} field_type;

enum {
    WIRE_VARINT = 0,
    WIRE_64_BITS = 1,
    WIRE_LENGTH = 2,
    /* The fields of the frame, which have the same numbers at each of its levels. */
    SOURCE_FIELD = 1,
    CHILDREN_FIELD = 2,
};

typedef struct field {
    const char *name;
    unsigned number;
    field_type type;
} field;

/* Of opentelemetry-proto's Span, Status, Resource, KeyValue, AnyValue and ArrayValue, as far as
 * they are used. Only `attributes` has two numbers: a Resource's is 1. */
static const field fields[] = {
    {"key", 1, TEXT},
    {"value", 2, MESSAGE},
    {"stringValue", 1, TEXT},
    {"boolValue", 2, BOOLEAN},
    {"intValue", 3, INTEGER},
    {"doubleValue", 4, DOUBLE},
    {"arrayValue", 5, MESSAGE},
    {"values", 1, MESSAGE},
    {"traceId", 1, HEX_BYTES},
    {"spanId", 2, HEX_BYTES},
    {"traceState", 3, TEXT},
    {"parentSpanId", 4, HEX_BYTES},
    {"name", 5, TEXT},
    {"kind", 6, INTEGER},
    {"startTimeUnixNano", 7, FIXED64},
    {"endTimeUnixNano", 8, FIXED64},
    {"attributes", 9, MESSAGE},
    {"status", 15, MESSAGE},
    {"message", 2, TEXT},
    {"code", 3, INTEGER},
};

static void put_varint(tenon_buf *out, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        tenon_buf_putc(out, (char)(value | 0x80));
    tenon_buf_putc(out, (char)value);
}

static void put_64_bits(tenon_buf *out, unsigned number, uint64_t bits)
{
    put_varint(out, number << 3 | WIRE_64_BITS);
    for (int shift = 0; shift < 64; shift += 8)
        tenon_buf_putc(out, (char)(bits >> shift));
}

/* A field with a length is written first, and then moved to make room for its tag and length. */
static void close_field(tenon_buf *out, unsigned number, size_t start)
{
    size_t end = out->len;
    char head[16];
    put_varint(out, number << 3 | WIRE_LENGTH);
    put_varint(out, end - start);
    if (out->status != TENON_OK)
        return;
    size_t head_len = out->len - end;
    memcpy(head, out->data + end, head_len);
    memmove(out->data + start + head_len, out->data + start, end - start);
    memcpy(out->data + start, head, head_len);
}

/* One byte that is not UTF-8 would make a collector refuse the whole batch. */
static void put_text(tenon_buf *out, unsigned number, tenon_str text)
{
    size_t start = out->len;
    for (size_t valid; (valid = tenon_str_utf8_prefix(text)) < text.len;) {
        tenon_buf_add(out, (tenon_str){text.ptr, valid});
        tenon_buf_puts(out, "\xEF\xBF\xBD");
        text = tenon_str_skip(text, valid + 1);
    }
    tenon_buf_add(out, text);
    close_field(out, number, start);
}

static void put_field(tenon_buf *out, const field *as, const tenon_json *value);

static void put_members(tenon_buf *out, const tenon_json *object)
{
    for (size_t i = 0; i < object->len; i++) {
        const field *as = fields;
        while (as < fields + TENON_COUNT(fields) &&
               strcmp(as->name, object->members[i].key.text) != 0)
            as++;
        if (as < fields + TENON_COUNT(fields))
            put_field(out, as, &object->members[i].value);
    }
}

static uint64_t integer_of(const tenon_json *value)
{
    int64_t integer = tenon_json_is_true(value);
    if (value->type == TENON_JSON_STRING)
        integer = strtoll(value->text, NULL, 10);
    else if (value->type == TENON_JSON_NUMBER)
        tenon_json_to_int64(&integer, value);
    return (uint64_t)integer;
}

static uint64_t bits_of_double(const tenon_json *value)
{
    double real = 0;
    uint64_t bits;
    tenon_json_to_double(&real, value);
    memcpy(&bits, &real, sizeof bits);
    return bits;
}

static void put_field(tenon_buf *out, const field *as, const tenon_json *value)
{
    size_t start = out->len;
    if (value->type == TENON_JSON_ARRAY) {
        for (size_t i = 0; i < value->len; i++)
            put_field(out, as, &value->items[i]);
        return;
    }
    switch (as->type) {
    case TEXT:
        put_text(out, as->number, tenon_json_text(value));
        break;
    case HEX_BYTES:
        for (size_t i = 0; i + 1 < value->len; i += 2)
            tenon_buf_putc(out, (char)(OPENSSL_hexchar2int((unsigned char)value->text[i]) * 16 +
                                       OPENSSL_hexchar2int((unsigned char)value->text[i + 1])));
        close_field(out, as->number, start);
        break;
    case INTEGER:
    case BOOLEAN:
        put_varint(out, as->number << 3 | WIRE_VARINT);
        put_varint(out, integer_of(value));
        break;
    case FIXED64:
        put_64_bits(out, as->number, integer_of(value));
        break;
    case DOUBLE:
        put_64_bits(out, as->number, bits_of_double(value));
        break;
    case MESSAGE:
        put_members(out, value);
        close_field(out, as->number, start);
        break;
    }
}

void tenon_otlp_add_span(tenon_buf *run, const tenon_json *span, bool json)
{
    if (!json) {
        put_field(run, &(field){"spans", CHILDREN_FIELD, MESSAGE}, span);
        return;
    }
    if (run->len > 0)
        tenon_buf_putc(run, ',');
    tenon_json_write(run, span);
}

void tenon_otlp_request(tenon_buf *out, const tenon_json *resource, tenon_str run, bool json)
{
    if (json) {
        tenon_buf_puts(out, "{\"resourceSpans\":[{\"resource\":");
        tenon_json_write(out, resource);
        tenon_buf_puts(out, ",\"scopeSpans\":[{\"scope\":{\"name\":\"tenon\",\"version\":"
                            "\"" TENON_VERSION "\"},\"spans\":[");
        tenon_buf_add(out, run);
        tenon_buf_puts(out, "]}]}]}");
        return;
    }
    size_t resource_spans = out->len;
    const tenon_json *attributes = tenon_json_get(resource, "attributes");
    if (attributes)
        put_field(out, &(field){"attributes", 1, MESSAGE}, attributes);
    close_field(out, SOURCE_FIELD, resource_spans);
    size_t scope_spans = out->len;
    put_text(out, 1, TENON_STR("tenon"));
    put_text(out, 2, TENON_STR(TENON_VERSION));
    close_field(out, SOURCE_FIELD, scope_spans);
    tenon_buf_add(out, run);
    close_field(out, CHILDREN_FIELD, scope_spans);
    close_field(out, 1, resource_spans);
}
