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
    tenon_buf *changes; /* gathers them during tenon_events_read() */
    size_t string_sent; /* of the string that is growing */
    bool changes_withheld;
    bool failed; /* memory ran out */
} tenon_events;

/** A check of a stream that reports to `events`. As tenon_stream_check_new(). */
tenon_stream_check *tenon_events_new_check(tenon_events *events, tenon_arena *arena,
                                           const tenon_answer_options *options);

/** As tenon_stream_check_read() for that check. What has changed goes out as one event. */
tenon_stream_state tenon_events_read(tenon_events *events, tenon_stream_check *check,
                                     tenon_str answer);

/** Withdraw the answer that has begun, if one has. */
void tenon_events_restart(tenon_events *events);

/** Make the events agree with the final output. Unless exactly its parts have been delivered, this
 * withdraws those that were, and delivers them all. */
void tenon_events_whole(tenon_events *events, const tenon_json *output);

#endif
