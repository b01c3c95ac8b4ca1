/* The events that a streamed request delivers ahead of its result. */
#ifndef TENON_REQUEST_EVENTS_H
#define TENON_REQUEST_EVENTS_H

#include "request/request.h"

typedef struct tenon_events {
    const tenon_request *request; /* without a stream callback, nothing is delivered */
    const char *const *secrets;   /* a value that holds one is withheld; may be NULL */
    bool begun;                   /* an answer has begun since the last restart */
    size_t values;                /* delivered since then */
    bool failed;                  /* memory ran out */
} tenon_events;

void tenon_events_value(tenon_events *events, tenon_str path, const tenon_json *value);

/** Withdraw the answer that has begun, if one has. */
void tenon_events_restart(tenon_events *events);

/** Deliver the parts of an output that did not arrive piece by piece, as from the cache. */
void tenon_events_whole(tenon_events *events, const tenon_json *output);

#endif
