/* Rewrites JSON's few slips that have one reading, so that the strict reader can do the reading.
 * It never adds a bracket, a comma or a quote. Whole and streamed replies both pass through it. */
#ifndef TENON_ANSWER_LENIENT_H
#define TENON_ANSWER_LENIENT_H

#include "base/buf.h"
#include "base/limits.h"
#include "json/value.h"

enum {
    TENON_SLIP_TRAILING_COMMA = 1,
    TENON_SLIP_RAW_WHITESPACE = 2, /* a line break or a tab inside a string */
    TENON_SLIP_LITERAL = 4,        /* None, or a boolean in another letter case */
    TENON_SLIP_SINGLE_QUOTES = 8,
};

/** The rewriting of one object, array or string. Zeroed, it is at the first byte. */
typedef struct tenon_lenient {
    unsigned slips; /* the TENON_SLIP_* bits of those met so far */
    bool closed;    /* the value has ended */
    bool failed;    /* it met a word that is no JSON, and goes no further */

    size_t depth;
    char quote; /* that opened the string which it is in, or 0 */
    bool escaped;
    bool in_number;
    bool after_value;
    bool holds_comma; /* until the next byte shows whether it is a trailing one */
    char word[6];
    size_t word_len;
} tenon_lenient;

/** Append the rewriting of the next piece. Gives how many bytes it took, which is all of them
 * unless the value has closed or failed. */
size_t tenon_lenient_feed(tenon_lenient *state, tenon_buf *out, tenon_str piece);

typedef struct tenon_lenient_value {
    tenon_json value;
    size_t len; /* of its text */
    unsigned slips;
} tenon_lenient_value;

/** Read the object, array or string that `text` starts with. Fails as tenon_json_read() does, with
 * an offset into `text`. */
tenon_status tenon_lenient_read(tenon_lenient_value *out, tenon_arena *arena, tenon_str text,
                                const tenon_limits *limits, tenon_error *err);

/** Read a whole word as a boolean or null. */
bool tenon_lenient_literal(tenon_lenient_value *out, tenon_str word);

/** Whether the whole of `string` spells a number, a boolean, an object or an array. */
bool tenon_decode_string(tenon_json *out, tenon_arena *arena, const tenon_json *string,
                         const tenon_limits *limits);

static inline bool tenon_is_container(const tenon_json *value)
{
    return value->type == TENON_JSON_OBJECT || value->type == TENON_JSON_ARRAY;
}

/** Whether it is {} or [], which holds no data. */
static inline bool tenon_is_empty_container(const tenon_json *value)
{
    return tenon_is_container(value) && value->len == 0;
}

#endif
