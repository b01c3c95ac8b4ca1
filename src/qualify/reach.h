/* Whether providers answer, asked by listing their models, which costs nothing. */
#ifndef TENON_QUALIFY_REACH_H
#define TENON_QUALIFY_REACH_H

#include "base/buf.h"
#include "config/config.h"

typedef struct tenon_reach {
    const tenon_provider *provider;
    const tenon_endpoint *endpoint; /* NULL for one that is not to be asked */

    int http_status;     /* 0 when no response came */
    const char *failure; /* then, why not */
    bool key_refused;
    tenon_json models; /* an array of names, or null when the answer was no list */
    bool complete;     /* a name that is not on the list would be refused */
} tenon_reach;

/** Ask them all at once, and wait. The answers live in `arena`. */
tenon_status tenon_reach_all(tenon_reach *const *reaches, size_t count, tenon_arena *arena,
                             int64_t timeout_ms, tenon_error *err);

/** Whether its list has `name`, or the dated or tagged model that `name` stands for. */
bool tenon_reach_lists(const tenon_reach *reach, const char *name);

#endif
