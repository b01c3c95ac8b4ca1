/* Framing cuts a response's body into JSON texts, called payloads. The result must not depend on
 * how the network splits the bytes. */
#ifndef TENON_WIRE_FRAMING_H
#define TENON_WIRE_FRAMING_H

#include "base/buf.h"

typedef enum tenon_framing {
    TENON_FRAMING_UNKNOWN, /* too little has come to tell */
    TENON_FRAMING_EVENTS,  /* a stream: server-sent events, or binary frames */
    TENON_FRAMING_VALUES,  /* JSON values one after another: a whole reply, or NDJSON */
    TENON_FRAMING_ARRAY,   /* an array of such values */
    TENON_FRAMING_NONE,    /* anything else, such as a web page */
} tenon_framing;

/** A framing hook's state. It starts zeroed, with a ceiling on `data`, which its owner releases. */
typedef struct tenon_framer {
    tenon_framing framing;
    size_t start;   /* where the line, value or frame that is being read starts in the body */
    tenon_buf data; /* room for a payload that has to be put together */
    const char
        *fault; /* set when a frame is damaged, as by a wrong checksum; the reply then fails */

    /* These are for tenon_frame_text() alone. */
    size_t scanned; /* how far the body has been searched for the end of the line or value */
    size_t depth;   /* how many braces are open in a value */
    bool in_string;
    bool after_backslash;
    bool after_return;
    bool delivered; /* `data` has been given out, and must be emptied before the next payload */
} tenon_framer;

/** Give the next payload, or false when more bytes are needed. `body` is every byte so far, and
 * `ended` says that no more will come. The payload is borrowed until the next call or change to
 * `body`. A hook for binary frames builds each payload in `data`, with the frame's type in it, and
 * passes a body that is text, such as an error, on to tenon_frame_text(). */
typedef bool tenon_frame_fn(tenon_str *payload, tenon_framer *framer, tenon_str body, bool ended);

/** The hook for text. It goes by the bytes, whatever was asked for or declared, and takes
 * server-sent events with any line ending, JSON values, an array of them, and a bare value between
 * events. */
tenon_frame_fn tenon_frame_text;

#endif
