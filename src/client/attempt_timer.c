#include "client/attempt_timer.h"

#include <event2/event.h>

#include "base/memory.h"
#include "net/clock.h"

/* The failure borrows `words`. Only a request that went out can be billed, or be its own cause. */
static tenon_transport_failure failure_of(const tenon_attempt_timer *timer, tenon_error *words)
{
    const tenon_sender *sender = timer->sender;
    double seconds = (double)timer->ms / 1000;
    if (sender->refresh_timer) {
        tenon_error_set(words, TENON_ERR_LIMIT, TENON_NO_CREDENTIALS "%s: " TENON_SLOW_REFRESH,
                        timer->shown_url, sender->key_origin, "attempt_timeout_seconds");
        return (tenon_transport_failure){"credentials_unavailable", words->message, true, false};
    }
    if (sender->transfer && !tenon_transfer_was_sent(sender->transfer)) {
        tenon_error_set(words, TENON_ERR_LIMIT,
                        "cannot connect to %s within attempt_timeout_seconds (%g s); check the "
                        "base URL and the network",
                        timer->shown_url, seconds);
        return (tenon_transport_failure){"connection_failed", words->message, true, false};
    }
    tenon_error_set(words, TENON_ERR_LIMIT,
                    "timed out waiting for %s (%s for %g s); raise attempt_timeout_seconds if the "
                    "model needs longer",
                    timer->shown_url, timer->progress ? "its stream stalled" : "no answer",
                    seconds);
    return (tenon_transport_failure){"timeout", words->message, true, sender->transfer != NULL};
}

static void on_expiry(evutil_socket_t unused, short events, void *data)
{
    (void)unused;
    (void)events;
    tenon_attempt_timer *timer = data;
    tenon_sender *sender = timer->sender;
    /* The silence is then the fault of whoever reads the stream. */
    if (sender->paused) {
        tenon_attempt_timer_restart(timer);
        return;
    }
    tenon_error words;
    const tenon_transport_failure failure = failure_of(timer, &words);
    tenon_memory_account *previous = tenon_memory_enter(sender->account);
    tenon_attempt_timer_stop(timer);
    tenon_send_cancel(sender);
    sender->handler.on_done(sender->handler.data, &failure);
    tenon_memory_leave(previous);
}

tenon_status tenon_attempt_timer_start(tenon_attempt_timer *timer, tenon_sender *sender,
                                       const char *shown_url, int64_t ms, tenon_error *err)
{
    if (ms == 0)
        return TENON_OK;
    tenon_attempt_timer_stop(timer);
    struct event *event = evtimer_new(sender->base, on_expiry, timer);
    if (!event)
        return tenon_fail_nomem(err);
    *timer = (tenon_attempt_timer){sender, shown_url, event, ms, 0};
    tenon_attempt_timer_restart(timer);
    return TENON_OK;
}

void tenon_attempt_timer_note(tenon_attempt_timer *timer, size_t progress, tenon_flow flow)
{
    if (progress != timer->progress)
        tenon_attempt_timer_restart(timer);
    timer->progress = progress;
    /* The reply is whole, even if its transfer lingers for the sake of the connection. */
    if (flow != TENON_FLOW_MORE)
        tenon_attempt_timer_stop(timer);
}

void tenon_attempt_timer_restart(tenon_attempt_timer *timer)
{
    if (!timer->event)
        return;
    struct timeval interval = tenon_clock_interval(timer->ms);
    event_base_update_cache_time(timer->sender->base);
    evtimer_add(timer->event, &interval);
}

void tenon_attempt_timer_stop(tenon_attempt_timer *timer)
{
    if (timer->event)
        event_free(timer->event);
    *timer = (tenon_attempt_timer){0};
}
