/* The timer of attempt_timeout_seconds, which ends a call that makes no progress. */
#ifndef TENON_CLIENT_ATTEMPT_TIMER_H
#define TENON_CLIENT_ATTEMPT_TIMER_H

#include "client/send.h"

/** A zeroed one is stopped. */
typedef struct tenon_attempt_timer {
    tenon_sender *sender;
    const char *shown_url;
    struct event *event; /* NULL while it is stopped */
    int64_t ms;
    size_t progress;
} tenon_attempt_timer;

/** After `ms` without progress, cancel the send and tell its handler of a timeout. With 0, do
 * nothing. `shown_url` is borrowed. */
tenon_status tenon_attempt_timer_start(tenon_attempt_timer *timer, tenon_sender *sender,
                                       const char *shown_url, int64_t ms, tenon_error *err);

/** Some bytes have come, after which the reply has got to `progress` and its reader wants `flow`.
 */
void tenon_attempt_timer_note(tenon_attempt_timer *timer, size_t progress, tenon_flow flow);

/** The time starts again, unless it is stopped. */
void tenon_attempt_timer_restart(tenon_attempt_timer *timer);

void tenon_attempt_timer_stop(tenon_attempt_timer *timer);

#endif
