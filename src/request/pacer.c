#include "request/pacer.h"

#include <math.h>

#include "base/hash.h"

enum {
    MINUTE_MS = 60000,
    /* Timers are coarse, so calls may make up for this much lateness. */
    SLACK_MS = 5,
    /* A wait is cut into pieces, since an ended call may give tokens back. */
    LONGEST_WAIT_MS = 250,
    ASSUMED_OUTPUT_TOKENS = 200,

    SHORTEST_NAMED_PAUSE_MS = 50,
    SHORTEST_PAUSE_MS = 250,
    LONGEST_PAUSE_MS = 8000,
    /* A longer delay is no rate to learn, and only the refused call waits it out. */
    LONGEST_NAMED_PAUSE_MS = 2 * MINUTE_MS,
    /* Below two calls a second, the pauses alone set the pace. So refusals that have nothing to do
     * with the rate cannot bring a batch to a crawl. */
    LONGEST_INTERVAL_MS = 500,
    /* The rate doubles after this long without a refusal, or this many times the calls that it was
     * measured on. It rises slowly at first, to stay near a limit that is still there. */
    DOUBLING_MS = 6000,
    DOUBLING_SAMPLES = 8,
};

#define SHARE_OF_MEASURED_RATE 0.9
#define WEIGHT_OF_LATEST_USAGE 0.2

static tenon_model_pace *pace_of(tenon_pacer *pacer, const char *model, int64_t now_ms)
{
    uint64_t hash = tenon_hash_bytes(tenon_str_of(model));
    for (size_t i = 0; i < pacer->model_count; i++) {
        if (pacer->models[i].model == hash || i + 1 == TENON_PACED_MODELS)
            return &pacer->models[i];
    }
    pacer->models[pacer->model_count] = (tenon_model_pace){.model = hash, .started_ms = now_ms};
    return &pacer->models[pacer->model_count++];
}

static bool is_paused(const tenon_model_pace *pace)
{
    return pace->refused > 0;
}

static bool accepted_any(const tenon_model_pace *pace)
{
    return pace->sent > pace->refused;
}

/* After a burst, the pause is the better measure of the provider's window. After a steady run, the
 * run is. */
static void resume(tenon_model_pace *pace, int64_t now_ms)
{
    if (accepted_any(pace)) {
        pace->accepted = pace->sent - pace->refused;
        pace->sending_ms = pace->first_refusal_ms - pace->started_ms;
    }
    if (pace->accepted > 0) {
        double window_ms =
            fmax((double)pace->sending_ms, (double)(pace->pause_until_ms - pace->paused_since_ms));
        pace->interval_ms =
            fmin(window_ms / (double)pace->accepted / SHARE_OF_MEASURED_RATE, LONGEST_INTERVAL_MS);
    }
    pace->period++;
    pace->started_ms = now_ms;
    pace->sent = pace->refused = 0;
}

static double learned_interval(const tenon_model_pace *pace, int64_t now_ms)
{
    if (pace->interval_ms == 0)
        return 0;
    double age = fmax((double)(now_ms - pace->started_ms) / DOUBLING_MS,
                      (double)pace->sent / (double)(DOUBLING_SAMPLES * pace->accepted));
    return pace->interval_ms * exp2(-age * age);
}

static double ms_for(double amount, double per_minute)
{
    return per_minute > 0 ? amount * MINUTE_MS / per_minute : 0;
}

static void advance(double *next_ms, int64_t now_ms, double interval_ms)
{
    *next_ms = fmax(*next_ms, (double)now_ms - SLACK_MS) + interval_ms;
}

static void join_queue(tenon_pacer *pacer, tenon_ticket *ticket, int64_t now_ms)
{
    ticket->pace = pace_of(pacer, ticket->model, now_ms);
    ticket->number = ticket->pace->tickets++;
    ticket->estimate = (double)(ticket->input_tokens + ASSUMED_OUTPUT_TOKENS);
    ticket->state = TENON_TICKET_WAITING;
}

/* Calls go in the order in which they came. One that is further back sleeps for half of the time
 * that those before it should take, so it asks only a few times and is not late. */
static int64_t take_turn(tenon_pacer *pacer, tenon_ticket *ticket, int64_t now_ms, bool is_patient)
{
    tenon_model_pace *pace = ticket->pace;
    ticket->tokens =
        ticket->estimate * (pacer->tokens_per_estimate > 0 ? pacer->tokens_per_estimate : 1);
    double for_call = ms_for(1, pacer->calls_per_minute);
    double for_tokens = ms_for(ticket->tokens, pacer->tokens_per_minute);
    double learned = learned_interval(pace, now_ms);
    double open_ms = fmax(pacer->next_call_ms, pacer->next_tokens_ms);
    double queue_ms = 0;
    if (is_patient)
        open_ms = fmax(open_ms, fmax(pace->next_ms, (double)pace->pause_until_ms));
    if (is_patient && ticket->number > pace->served)
        queue_ms =
            (double)(ticket->number - pace->served) * fmax(fmax(for_call, for_tokens), learned);
    double wait_ms = fmax(open_ms - (double)now_ms, 0) + (queue_ms > SLACK_MS ? queue_ms / 2 : 0);
    if (wait_ms > 0)
        return (int64_t)ceil(fmin(wait_ms, LONGEST_WAIT_MS));
    advance(&pacer->next_call_ms, now_ms, for_call);
    advance(&pacer->next_tokens_ms, now_ms, for_tokens);
    advance(&pace->next_ms, now_ms, learned);
    pace->served++;
    pace->sent++;
    ticket->period = pace->period;
    ticket->state = TENON_TICKET_SENT;
    return 0;
}

int64_t tenon_pacer_ask(tenon_pacer *pacer, tenon_ticket *ticket, int64_t now_ms, int64_t left_ms)
{
    if (ticket->state == TENON_TICKET_SENT)
        return 0;
    pthread_mutex_lock(&pacer->lock);
    if (ticket->state == TENON_TICKET_NEW)
        join_queue(pacer, ticket, now_ms);
    tenon_model_pace *pace = ticket->pace;
    if (is_paused(pace) && now_ms >= pace->pause_until_ms)
        resume(pace, now_ms);
    bool is_stalled = is_paused(pace) && !accepted_any(pace);
    bool is_patient = !is_stalled || ticket->stalled_ms + LONGEST_WAIT_MS < left_ms;
    int64_t wait_ms = take_turn(pacer, ticket, now_ms, is_patient);
    pthread_mutex_unlock(&pacer->lock);
    ticket->is_stalled = is_stalled && is_patient;
    ticket->stalled_ms += ticket->is_stalled ? wait_ms : 0;
    return wait_ms;
}

static void correct_tokens(tenon_pacer *pacer, const tenon_ticket *ticket, int64_t tokens)
{
    pacer->next_tokens_ms += ms_for((double)tokens - ticket->tokens, pacer->tokens_per_minute);
    if (tokens == 0)
        return;
    double weight = pacer->tokens_per_estimate > 0 ? WEIGHT_OF_LATEST_USAGE : 1;
    pacer->tokens_per_estimate +=
        weight * ((double)tokens / ticket->estimate - pacer->tokens_per_estimate);
}

/* Without a named delay, each pause is as long as all those since a call was last accepted. */
static void pause_model(tenon_model_pace *pace, int64_t now_ms, int64_t retry_after_ms)
{
    bool is_first = pace->refused++ == 0;
    if (is_first)
        pace->first_refusal_ms = now_ms;
    if (is_first && (accepted_any(pace) || pace->period == 0))
        pace->paused_since_ms = now_ms;
    double pause_ms = retry_after_ms >= 0
                          ? fmax((double)retry_after_ms, SHORTEST_NAMED_PAUSE_MS)
                          : fmin(fmax((double)(now_ms - pace->paused_since_ms), SHORTEST_PAUSE_MS),
                                 LONGEST_PAUSE_MS);
    if (now_ms + (int64_t)pause_ms > pace->pause_until_ms)
        pace->pause_until_ms = now_ms + (int64_t)pause_ms;
}

void tenon_pacer_refused(tenon_pacer *pacer, tenon_ticket *ticket, int64_t now_ms,
                         int64_t retry_after_ms)
{
    pthread_mutex_lock(&pacer->lock);
    correct_tokens(pacer, ticket, 0);
    /* A call from before the last pause says nothing about the present rate. */
    if (ticket->period == ticket->pace->period && retry_after_ms <= LONGEST_NAMED_PAUSE_MS)
        pause_model(ticket->pace, now_ms, retry_after_ms);
    pthread_mutex_unlock(&pacer->lock);
    ticket->state = TENON_TICKET_ENDED;
}

void tenon_pacer_end(tenon_pacer *pacer, tenon_ticket *ticket, int64_t tokens)
{
    if (ticket->state == TENON_TICKET_NEW || ticket->state == TENON_TICKET_ENDED)
        return;
    pthread_mutex_lock(&pacer->lock);
    if (ticket->state == TENON_TICKET_WAITING)
        ticket->pace->served++;
    else if (tokens >= 0)
        correct_tokens(pacer, ticket, tokens);
    pthread_mutex_unlock(&pacer->lock);
    ticket->state = TENON_TICKET_ENDED;
}
