/* Circuit breakers: which deployments have been failing. Threads may share them. */
#ifndef TENON_CLIENT_BREAKER_H
#define TENON_CLIENT_BREAKER_H

#include "config/breaker.h"
#include "request/result.h"

typedef struct tenon_breakers tenon_breakers;

/** That of one model at one URL. It lasts as long as its tenon_breakers. */
typedef struct tenon_breaker tenon_breaker;

/** NULL when memory has run out. */
tenon_breakers *tenon_breakers_new(void);
void tenon_breakers_free(tenon_breakers *breakers);

/** It is made on first use. NULL when there is no room for another. */
tenon_breaker *tenon_breakers_find(tenon_breakers *breakers, const char *model, const char *url);

/** What a breaker must know of a request. A failure that the request may have caused itself opens
 * the breaker only for requests like it. */
typedef struct tenon_breaker_caller {
    uint64_t tenant;    /* a hash */
    int64_t allowed_ms; /* the longest that it lets a call take */
    bool waits_out_rate_limits;
} tenon_breaker_caller;

typedef enum tenon_breaker_state {
    TENON_BREAKER_CLOSED,
    TENON_BREAKER_HALF_OPEN, /* the next request may probe it */
    TENON_BREAKER_OPEN,
} tenon_breaker_state;

typedef struct tenon_breaker_view {
    const char *model;
    tenon_breaker_state state;
    const char *cause; /* the code of the latest failure, or NULL */
    bool rate_limited;
    size_t openings; /* with the probes that failed */
} tenon_breaker_view;

/** As it stands for `caller`. */
tenon_breaker_view tenon_breaker_look(tenon_breaker *breaker, const tenon_breaker_caller *caller,
                                      int64_t now_ms);

/** Take the one probe of a half-open breaker. It gives 0 if another request was first, and
 * otherwise a number to pass to tenon_breaker_end_probe(), which may be called more than once. */
uint64_t tenon_breaker_begin_probe(tenon_breaker *breaker);
void tenon_breaker_end_probe(tenon_breaker *breaker, uint64_t probe);

/** Count a call that has just ended. */
void tenon_breaker_count(tenon_breaker *breaker, const tenon_breaker_settings *settings,
                         const tenon_breaker_caller *caller, const tenon_attempt *attempt,
                         int64_t now_ms);

/** Visit the breaker that each model used last. `visit` must not use the breakers. */
void tenon_breakers_each(tenon_breakers *breakers, int64_t now_ms,
                         void (*visit)(void *data, const tenon_breaker_view *view), void *data);

#endif
