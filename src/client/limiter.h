/* A limit on how many requests run at once, on their rate and on what they may spend. Every front
 * that runs many requests goes through one. The client counts a request from its submission until
 * its task is finished. <tenon/tenon.h> has the public functions. */
#ifndef TENON_CLIENT_LIMITER_H
#define TENON_CLIENT_LIMITER_H

#include <pthread.h>

#include "request/pacer.h"
#include "request/request.h"

struct tenon_limiter {
    size_t concurrency; /* these two are set before the first request */
    double limit_usd;   /* 0 for none */
    tenon_pacer pacer;

    pthread_mutex_t lock; /* guards the rest */
    size_t running;
    double reserved_usd; /* the most that the running requests may cost */
    double charged_usd;  /* with unreported usage counted at the token cap */
};

#define TENON_LIMITER(at_once)                                                                     \
    ((tenon_limiter){                                                                              \
        .concurrency = (at_once), .pacer = TENON_PACER_INIT, .lock = PTHREAD_MUTEX_INITIALIZER})

/** Count `request` as running, and reserve the most that it may cost as `*out_reserved`. Gives
 * TENON_ERR_USAGE if the limiter has no room, or has a spending limit and a model has no price. */
tenon_status tenon_limiter_enter(double *out_reserved, tenon_limiter *limiter, tenon_client *client,
                                 const tenon_request *request, tenon_error *err);

/** Replace what was reserved with the charge of `result`, which may be NULL. */
void tenon_limiter_leave(tenon_limiter *limiter, double reserved, const tenon_result *result);

#endif
