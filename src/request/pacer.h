/* Spaces out the calls of many requests. It keeps to the rates that the user has set, and to a rate
 * that it learns for each model from that model's refusals. It has no clock of its own, and threads
 * may share it. docs/reference/batch.md describes its behaviour. */
#ifndef TENON_REQUEST_PACER_H
#define TENON_REQUEST_PACER_H

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    TENON_PACED_MODELS = 16 /* any more share the pace of the last */
};

/** A period runs from the end of one pause to the end of the next. A refusal starts the pause. */
typedef struct tenon_model_pace {
    uint64_t model;   /* a hash of its id */
    uint64_t tickets; /* how many calls have joined its queue */
    uint64_t served;  /* and how many have left it */

    uint64_t period;
    int64_t started_ms;
    int64_t sent;
    int64_t refused;
    int64_t first_refusal_ms;
    int64_t pause_until_ms;

    /* Of the latest period in which some call was accepted. */
    int64_t accepted;
    int64_t sending_ms;
    int64_t paused_since_ms;

    double interval_ms; /* between calls at the start of this period; 0 for no limit */
    double next_ms;
} tenon_model_pace;

/** Start it with TENON_PACER_INIT. */
typedef struct tenon_pacer {
    double calls_per_minute; /* these two are set before the first call; 0 for no limit */
    double tokens_per_minute;

    pthread_mutex_t lock; /* guards the rest */
    double next_call_ms;
    double next_tokens_ms;
    double tokens_per_estimate; /* how recent calls compared with their estimates; 0 at first */
    tenon_model_pace models[TENON_PACED_MODELS];
    size_t model_count;
} tenon_pacer;

#define TENON_PACER_INIT                                                                           \
    {                                                                                              \
        .lock = PTHREAD_MUTEX_INITIALIZER                                                          \
    }

typedef enum tenon_ticket_state {
    TENON_TICKET_NEW,
    TENON_TICKET_WAITING,
    TENON_TICKET_SENT,
    TENON_TICKET_ENDED,
} tenon_ticket_state;

/** One call's place in the queue. The caller sets the first two members, and zeroes the rest. */
typedef struct tenon_ticket {
    const char *model;
    int64_t input_tokens; /* an estimate */

    tenon_ticket_state state;
    tenon_model_pace *pace;
    uint64_t number;
    uint64_t period;
    double estimate;
    double tokens;      /* that it was charged when it went */
    bool is_stalled;    /* its latest wait is for a model that accepts nothing */
    int64_t stalled_ms; /* the sum of such waits */
} tenon_ticket;

/** Gives 0 if the call may go now, and else how long to wait before asking again. `left_ms` is the
 * time that the call has. A wait should not use that up unless the ticket `is_stalled`, and such
 * waits leave it about half. */
int64_t tenon_pacer_ask(tenon_pacer *pacer, tenon_ticket *ticket, int64_t now_ms, int64_t left_ms);

/** The call met a rate limit. `retry_after_ms` is negative if the provider named no delay. */
void tenon_pacer_refused(tenon_pacer *pacer, tenon_ticket *ticket, int64_t now_ms,
                         int64_t retry_after_ms);

/** The call has ended in any other way, or will not be made. `tokens` is what it used, or negative
 * if that is unknown. A ticket that is new or has ended is ignored. */
void tenon_pacer_end(tenon_pacer *pacer, tenon_ticket *ticket, int64_t tokens);

#endif
