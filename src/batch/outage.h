/* Detects a failure that every row would meet, such as a rejected key or a provider that is down.
 */
#ifndef TENON_BATCH_OUTAGE_H
#define TENON_BATCH_OUTAGE_H

#include "request/result.h"

enum {
    /* One failure is not enough, because a firewall may refuse a single row for its content. */
    TENON_OUTAGE_STREAK = 10
};

typedef struct tenon_outage {
    size_t streak;
    const char *cause; /* set once the streak is long enough */
} tenon_outage;

/** Give it each result as it arrives. `cause` is kept in `arena`. */
void tenon_outage_observe(tenon_outage *outage, tenon_arena *arena, const tenon_result *result);

#endif
