/* Following an answer as it arrives: it delivers the finished parts, and notices when no
 * continuation or local recovery could make the answer valid. */
#ifndef TENON_REQUEST_WATCH_H
#define TENON_REQUEST_WATCH_H

#include "compile/compile.h"
#include "request/events.h"

typedef enum tenon_prospect {
    TENON_PROSPECT_OPEN,
    TENON_PROSPECT_LOST,   /* tenon_watch_faults() says why */
    TENON_PROSPECT_PADDED, /* the value has closed, and endless whitespace follows it */
} tenon_prospect;

typedef struct tenon_watch tenon_watch;

/** It lives in `arena`, which also remembers any failure, and borrows the rest. May be NULL. */
tenon_watch *tenon_watch_new(tenon_arena *arena, const tenon_compiled *compiled,
                             tenon_events *events);

/** `answer` is all of it so far. Once the prospect is no longer open it stays the same, though
 * parts are still delivered. */
tenon_prospect tenon_watch_read(tenon_watch *watch, tenon_str answer);

const tenon_notes *tenon_watch_faults(const tenon_watch *watch);

#endif
