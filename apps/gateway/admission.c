#include "gateway/admission.h"

#include <event2/event.h>

#include "net/clock.h"

enum {
    WAIT_MS = 2000,
    RETRY_MS = 20, /* memory is freed on any thread, so waiters poll rather than being woken */
    CALL_BYTES = 32 << 10, /* what libcurl holds for an open call, outside the account */
    RESERVED_BYTES = 24 << 10,
    /* A body is held as it came, as messages, and as the request to the provider. */
    COPIES_OF_BODY = 3,
};

/* A body that could never fit is refused for its size, so that its client does not try again. */
static void limit_body(gw_exchange *exchange)
{
    gw_access *access = gw_connection_access(exchange->connection);
    size_t largest = gw_share_limit(exchange->share) / (COPIES_OF_BODY + 1);
    if (access->body_limit <= largest || exchange->head->length > access->body_limit)
        return;
    access->body_limit = largest;
    access->body_limit_name = "the most that --max-memory has room for";
    if (exchange->head->length > largest)
        gw_share_count_refusal(exchange->share);
}

static bool try_to_start(gw_exchange *exchange)
{
    /* A body that is over the limit need not wait, as it is refused unread. */
    uint64_t length = exchange->head->length;
    bool is_refused = length > gw_connection_access(exchange->connection)->body_limit;
    size_t reserved = is_refused ? 0 : RESERVED_BYTES + COPIES_OF_BODY * (size_t)length;
    exchange->account = gw_account_open(exchange->share, CALL_BYTES, reserved, is_refused);
    if (!exchange->account)
        return false;
    gw_exchange_stop_waiting(exchange);
    gw_exchange_receive_body(exchange);
    return true;
}

static void retry_soon(gw_worker *worker)
{
    struct timeval interval = tenon_clock_interval(RETRY_MS);
    if (!TAILQ_EMPTY(&worker->waiting) && !evtimer_pending(worker->admission_timer, NULL))
        evtimer_add(worker->admission_timer, &interval);
}

void gw_admit(gw_exchange *exchange, bool has_body, gw_step *serve)
{
    gw_worker *worker = exchange->worker;
    exchange->serve = serve;
    /* A page or a listing starts at once, so the metrics can be read when memory is short. */
    if (!has_body)
        exchange->account = gw_account_open(exchange->share, 0, 0, true);
    if (exchange->account) {
        gw_exchange_run(exchange, serve);
        return;
    }
    if (!has_body) {
        exchange->arena.failed = true;
        gw_exchange_finish(exchange);
        return;
    }
    limit_body(exchange);
    if (try_to_start(exchange))
        return;
    gw_share_count_wait(exchange->share);
    gw_worker_trim_caches(worker);
    exchange->waits_until_ms = tenon_clock_steady_ms() + WAIT_MS;
    TAILQ_INSERT_TAIL(&worker->waiting, exchange, waiting_link);
    retry_soon(worker);
}

void gw_admit_waiting(gw_worker *worker)
{
    int64_t now_ms = tenon_clock_steady_ms();
    for (gw_exchange *exchange = TAILQ_FIRST(&worker->waiting), *next; exchange; exchange = next) {
        next = TAILQ_NEXT(exchange, waiting_link);
        if (!try_to_start(exchange) && now_ms >= exchange->waits_until_ms) {
            exchange->arena.failed = true;
            gw_exchange_finish(exchange);
        }
    }
    retry_soon(worker);
}
