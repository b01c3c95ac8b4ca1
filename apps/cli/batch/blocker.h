/* Tells a failure that every row will meet, such as a rejected key, from a row's own. */
#ifndef TENON_CLI_BATCH_BLOCKER_H
#define TENON_CLI_BATCH_BLOCKER_H

#include "request/result.h"

enum {
    /* More than one, since a firewall may turn a single row away for its words. */
    BATCH_BLOCKING_STREAK = 10
};

typedef struct batch_blocker {
    size_t streak;
    const char *cause; /* set once the streak is long enough */
} batch_blocker;

/** Give it each result as it comes. `cause` is kept in `arena`. */
void batch_blocker_add(batch_blocker *blocker, tenon_arena *arena, const tenon_result *result);

#endif
