/* Finds the payloads in a body, whatever was asked for or declared: server-sent events with any
 * line ending, JSON values one after another (a whole reply or NDJSON), an array of such values,
 * or a bare JSON value between events. The result does not depend on how the bytes are split. */
#ifndef TENON_WIRE_FRAMING_H
#define TENON_WIRE_FRAMING_H

#include "base/buf.h"

typedef enum tenon_framing {
    TENON_FRAMING_UNKNOWN, /* nothing but whitespace yet */
    TENON_FRAMING_EVENTS,
    TENON_FRAMING_VALUES,
    TENON_FRAMING_ARRAY,
    TENON_FRAMING_NONE, /* anything else, such as a web page */
} tenon_framing;

/** Starts zeroed, with a ceiling on `data`, which its owner releases. */
typedef struct tenon_framer {
    tenon_framing framing;
    size_t start;   /* of the line or value being read */
    size_t scanned; /* how far it has been searched for its end */
    size_t depth;   /* brackets open in a value */
    bool in_string;
    bool after_backslash;
    bool after_return;
    bool delivered; /* `data` has been given out, and is to be emptied */
    tenon_buf data; /* of the event being read */
} tenon_framer;

/** `body` is every byte so far. The payload is borrowed until the next call or change to `body`.
 * False when more bytes are needed. With `ended`, an event need not be closed by a blank line. */
bool tenon_framer_next(tenon_str *payload, tenon_framer *framer, tenon_str body, bool ended);

#endif
