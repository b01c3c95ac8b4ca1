/* One model of a request's fallback order. */
#ifndef TENON_REQUEST_TARGET_H
#define TENON_REQUEST_TARGET_H

#include "request/prepare.h"

typedef struct tenon_target {
    const tenon_prepared *prepared;
    const tenon_json *params;
    int64_t max_output_tokens;  /* tenon_token_cap(), unless the gate put the tested cap here */
    bool pinned;                /* by the gate: a rejection does not change the mode or this cap */
    const char *const *secrets; /* NULL-terminated: those known before any call */
    double min_confidence;      /* its own, or else the policy's */

    const tenon_turn *turns; /* those of the setup, with PDFs as text; NULL if it needs no change */

    size_t place_in_key; /* its index in the cache key, whatever the order of calls is */

    /* What the client remembers of earlier rejections, and `prepared` in the remembered mode. Each
     * may be NULL. They do not count in cache keys or test records. */
    const struct tenon_adaptations *remembered;
    const tenon_prepared *stepped_down;
} tenon_target;

#endif
