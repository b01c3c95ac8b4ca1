#include "telemetry/trace.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/random.h>

#define HEX "0123456789abcdef"

enum {
    /* VERSION-TRACE-PARENT-FLAGS */
    TRACE_AT = 3,
    PARENT_AT = TRACE_AT + TENON_TRACE_ID_DIGITS + 1,
    FLAGS_AT = PARENT_AT + TENON_SPAN_ID_DIGITS + 1,
    HEADER_BYTES = FLAGS_AT + 2,
    LONGEST_STATE = 512,
    RANDOM_DIGITS = 14, /* the end of a trace id, which the standard asks to be random */
};

static bool is_id(const char *text, size_t digits)
{
    return strspn(text, HEX) == digits && strspn(text, "0") < digits && text[digits] == '-';
}

/* A later version may add fields, and is read for those that version 00 has. */
static bool is_traceparent(const char *text)
{
    return text && strspn(text, HEX) == 2 && text[2] == '-' && strncmp(text, "ff", 2) != 0 &&
           is_id(text + TRACE_AT, TENON_TRACE_ID_DIGITS) &&
           is_id(text + PARENT_AT, TENON_SPAN_ID_DIGITS) && strspn(text + FLAGS_AT, HEX) == 2 &&
           (text[HEADER_BYTES] == '\0' ||
            (text[HEADER_BYTES] == '-' && strncmp(text, "00", 2) != 0));
}

static void write_hex(char *out, const unsigned char *bytes, size_t digits)
{
    for (size_t i = 0; i < digits; i++)
        out[i] = HEX[i % 2 ? bytes[i / 2] & 15 : bytes[i / 2] >> 4];
}

/* By the id, so that every process with the same ratio decides alike. */
static bool is_within_ratio(const char *trace_id, double ratio)
{
    unsigned long long draw = strtoull(trace_id + TENON_TRACE_ID_DIGITS - RANDOM_DIGITS, NULL, 16);
    return ratio >= 1 || (double)draw < ratio * (double)(1ULL << 4 * RANDOM_DIGITS);
}

tenon_status tenon_trace_begin(tenon_trace *out, const tenon_telemetry_settings *settings,
                               const char *traceparent, const char *tracestate, tenon_error *err)
{
    unsigned char random[(TENON_TRACE_ID_DIGITS + TENON_SPAN_ID_DIGITS) / 2];
    *out = (tenon_trace){0};
    if (getentropy(random, sizeof random) != 0)
        return tenon_fail(err, TENON_ERR_IO, "cannot draw an id: %s", strerror(errno));
    write_hex(out->span_id, random, TENON_SPAN_ID_DIGITS);
    write_hex(out->trace_id, random + TENON_SPAN_ID_DIGITS / 2, TENON_TRACE_ID_DIGITS);
    if (!traceparent) {
        traceparent = settings->traceparent;
        tracestate = settings->tracestate;
    }
    bool continues = is_traceparent(traceparent);
    if (continues) {
        memcpy(out->trace_id, traceparent + TRACE_AT, TENON_TRACE_ID_DIGITS);
        memcpy(out->parent_id, traceparent + PARENT_AT, TENON_SPAN_ID_DIGITS);
        out->state = tenon_str_of(tracestate).len <= LONGEST_STATE ? tracestate : NULL;
    }
    if (settings->url)
        out->sampled = continues && settings->follows_parent
                           ? strtoul(traceparent + FLAGS_AT, NULL, 16) & 1
                           : is_within_ratio(out->trace_id, settings->sample_ratio);
    return TENON_OK;
}
