/* Load for a server on loopback: the same POST, over connections that are kept alive.
 * Usage: bench_load PORT PATH BODY EXPECTED CONNECTIONS REQUESTS RATE [HEADER VALUE]...
 * At RATE 0 each connection sends as soon as it has its answer. Otherwise requests are due at that
 * rate a second, and latency counts from when one was due. It prints how many answers were not a
 * 200 that holds EXPECTED, the seconds taken, and the p50 and p99 of latency in microseconds. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/event.h>
#include <event2/http.h>

enum {
    FIRST_HEADER = 8,
    MILLION = 1000000,
};

typedef struct load {
    struct event_base *base;
    const char *path;
    const char *body;
    const char *expected;
    char **headers; /* NULL-terminated */
    long total;
    long rate;
    long sent;
    long answered;
    long failed;
    long began_us;
    long *latencies;
} load;

typedef struct sender {
    load *load;
    struct evhttp_connection *connection;
    struct event *timer;
    long due_us;
} sender;

static long now_us(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * MILLION + now.tv_nsec / 1000;
}

static void take_next(sender *self)
{
    load *all = self->load;
    long now = now_us();
    if (all->sent == all->total)
        return;
    self->due_us = all->rate ? all->began_us + all->sent * MILLION / all->rate : now;
    all->sent++;
    long wait = self->due_us > now ? self->due_us - now : 0;
    event_add(self->timer, &(struct timeval){wait / MILLION, (suseconds_t)(wait % MILLION)});
}

static void on_answer(struct evhttp_request *request, void *data)
{
    sender *self = data;
    load *all = self->load;
    all->latencies[all->answered++] = now_us() - self->due_us;
    all->failed += !request || evhttp_request_get_response_code(request) != HTTP_OK ||
                   evbuffer_search(evhttp_request_get_input_buffer(request), all->expected,
                                   strlen(all->expected), NULL)
                           .pos < 0;
    if (all->answered == all->total)
        event_base_loopbreak(all->base);
    take_next(self);
}

static void on_due(evutil_socket_t unused, short events, void *data)
{
    (void)unused;
    (void)events;
    sender *self = data;
    const load *all = self->load;
    struct evhttp_request *request = evhttp_request_new(on_answer, self);
    for (char **header = all->headers; header[0] && header[1]; header += 2)
        evhttp_add_header(evhttp_request_get_output_headers(request), header[0], header[1]);
    evbuffer_add(evhttp_request_get_output_buffer(request), all->body, strlen(all->body));
    evhttp_make_request(self->connection, request, EVHTTP_REQ_POST, all->path);
}

static int by_size(const void *a, const void *b)
{
    return (*(const long *)a > *(const long *)b) - (*(const long *)a < *(const long *)b);
}

int main(int argc, char **argv)
{
    if (argc < FIRST_HEADER)
        return 2;
    long count = strtol(argv[5], NULL, 10);
    struct event_config *config = event_config_new();
    event_config_set_flag(config, EVENT_BASE_FLAG_PRECISE_TIMER | EVENT_BASE_FLAG_NO_CACHE_TIME);
    load all = {.base = event_base_new_with_config(config),
                .path = argv[2],
                .body = argv[3],
                .expected = argv[4],
                .total = strtol(argv[6], NULL, 10),
                .rate = strtol(argv[7], NULL, 10),
                .headers = argv + FIRST_HEADER,
                .began_us = now_us()};
    sender *senders = calloc((size_t)count, sizeof *senders);
    all.latencies = calloc((size_t)all.total, sizeof *all.latencies);
    if (!senders || !all.latencies)
        abort();
    signal(SIGPIPE, SIG_IGN);
    for (long i = 0; i < count; i++) {
        senders[i].load = &all;
        senders[i].connection = evhttp_connection_base_new(all.base, NULL, "127.0.0.1",
                                                           (ev_uint16_t)strtol(argv[1], NULL, 10));
        /* A body goes in one write, as a real client's does, and not in pieces of 16 KB. */
        bufferevent_set_max_single_write(evhttp_connection_get_bufferevent(senders[i].connection),
                                         EV_SSIZE_MAX);
        senders[i].timer = evtimer_new(all.base, on_due, &senders[i]);
        take_next(&senders[i]);
    }
    event_base_dispatch(all.base);
    double seconds = (double)(now_us() - all.began_us) / MILLION;
    qsort(all.latencies, (size_t)all.total, sizeof *all.latencies, by_size);
    printf("%ld %f %ld %ld\n", all.failed, seconds, all.latencies[all.total / 2],
           all.latencies[all.total * 99 / 100]);
    free(all.latencies);
    free(senders);
    return 0;
}
