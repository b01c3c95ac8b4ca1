/* Finds where each value of an answer stands in the text that the model wrote. The reader's offsets
 * cannot say, as they have no end and may count in a text whose slips were rewritten. */
#ifndef TENON_CONFIDENCE_SPANS_H
#define TENON_CONFIDENCE_SPANS_H

#include "json/value.h"

typedef struct tenon_value_span {
    uint32_t offset; /* the reader's, which identifies the value */
    /* The bytes that say what the value is. A string's quotes are left out. For an empty string, a
     * list or an object, this is the closing quote or bracket. */
    uint32_t start;
    uint32_t end;
    bool is_container;
} tenon_value_span;

typedef struct tenon_value_spans {
    tenon_value_span *items; /* in the order of their offsets */
    size_t count;
    size_t capacity;
} tenon_value_spans;

/** `text` starts with what `value` was read from. False if the two do not match. */
bool tenon_value_spans_read(tenon_value_spans *out, tenon_arena *arena, tenon_str text,
                            const tenon_json *value);

/** The span of the value that was read at `offset`, or NULL. */
const tenon_value_span *tenon_value_spans_find(const tenon_value_spans *spans, uint32_t offset);

#endif
