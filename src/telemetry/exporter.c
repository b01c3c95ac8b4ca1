#include "telemetry/exporter.h"

#include <stdlib.h>
#include <sys/queue.h>

#include <event2/event.h>

#include "net/clock.h"
#include "telemetry/otlp.h"
#include "telemetry/spans.h"

enum {
    /* Spans with content can be large. Collectors commonly refuse a request of over 4 MiB. */
    BATCH_BYTES = 1 << 20,
    QUEUE_BYTES = 32 << 20,
    TRIES = 4,
    FIRST_RETRY_MS = 1000,
    LONGEST_RETRY_SECONDS = 60,
};

typedef struct batch {
    STAILQ_ENTRY(batch) link;
    tenon_buf run;
    int64_t spans;
} batch;

struct tenon_exporter {
    tenon_arena arena;
    struct event_base *base;
    const tenon_telemetry_settings *settings;
    tenon_notices *notices;
    tenon_http *http;
    tenon_http_spec spec;
    tenon_json resource;
    struct event *timer;

    STAILQ_HEAD(batch_list, batch) batches;
    batch *filling; /* the last, if it takes more spans; else NULL */
    int64_t queued_spans;
    size_t queued_bytes;

    /* Of the first batch. */
    tenon_transfer *transfer;
    tenon_buf body;
    int http_status;
    int64_t retry_after_ms;
    int tries;

    bool failing;
    bool closing;
};

static void lose(tenon_exporter *exporter, int64_t spans, const char *cause)
{
    tenon_notices *notices = exporter->notices;
    tenon_error notice;
    notices->spans_dropped += (uint64_t)spans;
    tenon_error_set(&notice, TENON_ERR_IO, "traces were not exported to %s: %s",
                    exporter->settings->shown_url, cause);
    if (!exporter->failing && notices->tell)
        notices->tell(notices->data, notice.message);
    exporter->failing = true;
}

/* `cause` is NULL if it was delivered. */
static void retire_first(tenon_exporter *exporter, const char *cause)
{
    batch *first = STAILQ_FIRST(&exporter->batches);
    if (cause)
        lose(exporter, first->spans, cause);
    else
        exporter->failing = false;
    STAILQ_REMOVE_HEAD(&exporter->batches, link);
    if (exporter->filling == first)
        exporter->filling = NULL;
    exporter->queued_spans -= first->spans;
    exporter->queued_bytes -= first->run.len;
    exporter->tries = 0;
    tenon_buf_release(&first->run);
    free(first);
}

static void wake_in(tenon_exporter *exporter, int64_t ms)
{
    struct timeval interval = tenon_clock_interval(ms);
    evtimer_add(exporter->timer, &interval);
}

static void schedule(tenon_exporter *exporter)
{
    const batch *first = STAILQ_FIRST(&exporter->batches);
    if (!first || exporter->tries > 0)
        return;
    if (first != exporter->filling || exporter->closing)
        wake_in(exporter, 0);
    else if (!evtimer_pending(exporter->timer, NULL))
        wake_in(exporter, exporter->settings->delay_ms);
}

static void on_head(void *data, const tenon_http_head *head)
{
    tenon_exporter *exporter = data;
    exporter->http_status = head->status;
    for (size_t i = 0; i < head->headers.count; i++) {
        if (strcmp(head->headers.items[i].name, "retry-after") != 0)
            continue;
        long seconds = strtol(head->headers.items[i].value, NULL, 10);
        if (seconds > 0)
            exporter->retry_after_ms =
                1000 * (seconds < LONGEST_RETRY_SECONDS ? seconds : LONGEST_RETRY_SECONDS);
    }
}

static void on_done(void *data, const tenon_transport_failure *failure)
{
    tenon_exporter *exporter = data;
    int code = exporter->http_status;
    bool transient =
        code ? code == 429 || (code >= 502 && code <= 504) : failure && failure->transient;
    tenon_error cause;
    exporter->transfer = NULL;
    tenon_buf_release(&exporter->body);
    if (transient && exporter->tries < TRIES && !exporter->closing) {
        wake_in(exporter, exporter->retry_after_ms);
        return;
    }
    if (failure && !code)
        tenon_error_set(&cause, TENON_ERR_IO, "%s", failure->code);
    else
        tenon_error_set(&cause, TENON_ERR_IO, "it answered with HTTP %d", code);
    retire_first(exporter, code / 100 == 2 ? NULL : cause.message);
    schedule(exporter);
}

static void send_first(evutil_socket_t unused, short events, void *data)
{
    (void)unused;
    (void)events;
    tenon_exporter *exporter = data;
    const tenon_http_handler handler = {.on_head = on_head, .on_done = on_done, .data = exporter};
    batch *first = STAILQ_FIRST(&exporter->batches);
    if (!first || exporter->transfer)
        return;
    if (exporter->filling == first)
        exporter->filling = NULL;
    exporter->http_status = 0;
    exporter->retry_after_ms = (int64_t)FIRST_RETRY_MS << exporter->tries++;
    tenon_otlp_request(&exporter->body, &exporter->resource, tenon_buf_str(&first->run),
                       exporter->settings->json);
    exporter->spec.body = tenon_buf_str(&exporter->body);
    if (first->run.status != TENON_OK || exporter->body.status != TENON_OK ||
        tenon_http_start(&exporter->transfer, exporter->http, &exporter->spec, &handler, NULL) !=
            TENON_OK) {
        tenon_buf_release(&exporter->body);
        retire_first(exporter, "out of memory");
        schedule(exporter);
    }
}

static void add_span(tenon_exporter *exporter, const tenon_json *span)
{
    batch *last = exporter->filling;
    if (!last) {
        last = calloc(1, sizeof *last);
        if (!last) {
            lose(exporter, 1, "out of memory");
            return;
        }
        last->run = TENON_BUF_INIT;
        STAILQ_INSERT_TAIL(&exporter->batches, last, link);
    }
    size_t before = last->run.len;
    tenon_otlp_add_span(&last->run, span, exporter->settings->json);
    exporter->queued_bytes += last->run.len - before;
    exporter->queued_spans++;
    bool full = ++last->spans >= exporter->settings->batch_spans || last->run.len >= BATCH_BYTES;
    exporter->filling = full ? NULL : last;
}

void tenon_exporter_add(tenon_exporter *exporter, const tenon_summary *summary)
{
    int64_t count = 1 + (int64_t)summary->result->attempts.count;
    /* A request's spans stay together, so the queue may pass its limit by that many. */
    if (exporter->queued_spans >= exporter->settings->queue_spans ||
        exporter->queued_bytes >= QUEUE_BYTES) {
        lose(exporter, count, "it is not keeping up (OTEL_BSP_MAX_QUEUE_SIZE)");
        return;
    }
    tenon_arena arena = TENON_ARENA_INIT;
    tenon_json spans = tenon_spans_of(&arena, summary, exporter->settings);
    if (arena.failed)
        lose(exporter, count, "out of memory");
    for (size_t i = 0; !arena.failed && i < spans.len; i++)
        add_span(exporter, &spans.items[i]);
    tenon_arena_release(&arena);
    schedule(exporter);
}

static void describe_request(tenon_exporter *exporter)
{
    const tenon_telemetry_settings *settings = exporter->settings;
    const tenon_header type = {"Content-Type",
                               settings->json ? "application/json" : "application/x-protobuf"};
    exporter->spec = (tenon_http_spec){
        .url = settings->url,
        .shown_url = settings->shown_url,
        .ca_file = settings->ca_file,
        .client_certificate = settings->client_certificate,
        .client_key = settings->client_key,
        .timeout_ms = settings->timeout_ms,
    };
    for (size_t i = 0; i <= settings->headers.count; i++) {
        tenon_header *slot = TENON_PUSH(&exporter->arena, &exporter->spec.headers);
        if (slot)
            *slot = i < settings->headers.count ? settings->headers.items[i] : type;
    }
}

tenon_status tenon_exporter_new(tenon_exporter **out, struct event_base *base, tenon_http *http,
                                const tenon_telemetry_settings *settings, tenon_notices *notices,
                                tenon_error *err)
{
    *out = NULL;
    tenon_exporter *exporter = malloc(sizeof *exporter);
    if (!exporter)
        return tenon_fail_nomem(err);
    *exporter = (tenon_exporter){.base = base,
                                 .settings = settings,
                                 .notices = notices,
                                 .http = http,
                                 .timer = evtimer_new(base, send_first, exporter),
                                 .body = TENON_BUF_INIT};
    STAILQ_INIT(&exporter->batches);
    exporter->resource = tenon_spans_resource(&exporter->arena, settings);
    describe_request(exporter);
    if (!exporter->timer || exporter->arena.failed) {
        tenon_exporter_free(exporter);
        return tenon_fail_nomem(err);
    }
    *out = exporter;
    return TENON_OK;
}

static void do_nothing(evutil_socket_t unused, short events, void *data)
{
    (void)unused;
    (void)events;
    (void)data;
}

static void flush(tenon_exporter *exporter)
{
    struct timeval patience = tenon_clock_interval(exporter->settings->exit_wait_ms);
    struct event *deadline = evtimer_new(exporter->base, do_nothing, NULL);
    if (!deadline)
        return;
    exporter->closing = true;
    evtimer_add(deadline, &patience);
    wake_in(exporter, 0);
    while (!STAILQ_EMPTY(&exporter->batches) && evtimer_pending(deadline, NULL) &&
           event_base_loop(exporter->base, EVLOOP_ONCE) == 0)
        continue;
    event_free(deadline);
}

void tenon_exporter_free(tenon_exporter *exporter)
{
    if (!exporter)
        return;
    if (!STAILQ_EMPTY(&exporter->batches))
        flush(exporter);
    if (exporter->transfer)
        tenon_transfer_cancel(exporter->transfer);
    while (!STAILQ_EMPTY(&exporter->batches))
        retire_first(exporter, "it did not answer in time (TENON_TRACE_WAIT_MS)");
    if (exporter->timer)
        event_free(exporter->timer);
    tenon_buf_release(&exporter->body);
    tenon_arena_release(&exporter->arena);
    free(exporter);
}
