/* The events that a streamed request delivers ahead of its result. */
#ifndef TENON_REQUEST_EVENTS_H
#define TENON_REQUEST_EVENTS_H

#include "answer/stream_check.h"
#include "request/request.h"

typedef struct tenon_events {
    const tenon_request *request; /* without a stream callback, nothing is delivered */
    const char *const *secrets;   /* a value that holds one is withheld; may be NULL */
    bool begun;                   /* an answer has begun since the last restart */
    size_t values;                /* delivered since then */
    uint64_t hash;                /* of those values, in their order */
    bool held;                    /* no value is delivered for now */
    bool committed;               /* what was delivered cannot be withdrawn */
    size_t text_sent;             /* this and the next two are for request/text_stream.h */
    bool text_closed;
    tenon_str text;
    bool failed; /* memory ran out */
} tenon_events;

/** Deliver one finished part. This is a tenon_value_callback, whose data is the tenon_events. */
void tenon_events_part(void *data, const tenon_path *path, const tenon_json *value);

/** Withdraw the answer that has begun, if one has. */
void tenon_events_restart(tenon_events *events);

/** Make the events agree with the final output. Unless exactly its parts have been delivered, this
 * withdraws those that were, and delivers them all. */
void tenon_events_whole(tenon_events *events, const tenon_json *output);

#endif
