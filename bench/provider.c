/* A provider for benchmarks: it answers every HTTP/1.1 request on loopback with the same body.
 * Usage: bench_provider BODY DELAY_MS [EVENT COUNT]. With an EVENT it streams that COUNT times,
 * each after DELAY_MS, and then BODY. It prints its port, serves until standard input closes, and
 * then prints how many requests it answered and the most connections that it held. */
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/resource.h>
#include <unistd.h>

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/event.h>
#include <event2/listener.h>

enum {
    BACKLOG = 65535
};

typedef struct server {
    struct event_base *base;
    struct evbuffer *first; /* this and the next are a stream's events, the first with the head */
    struct evbuffer *next;
    struct evbuffer *last;
    long events;
    const struct timeval *delay; /* or NULL */
    size_t answered;
    size_t open;
    size_t most_open;
} server;

typedef struct connection {
    server *server;
    struct bufferevent *stream;
    struct event *timer;
    size_t request_len; /* with its head; 0 until the head has come */
    long events_sent;
} connection;

static size_t measure_request(struct evbuffer *input)
{
    static const char name[] = "\r\ncontent-length:";
    ev_ssize_t end = evbuffer_search(input, "\r\n\r\n", 4, NULL).pos;
    if (end < 0)
        return 0;
    size_t head_len = (size_t)end + 4;
    const char *head = (const char *)evbuffer_pullup(input, (ev_ssize_t)head_len);
    for (size_t at = 0; at + sizeof name < head_len; at++) {
        if (head[at] == '\r' && strncasecmp(head + at, name, sizeof name - 1) == 0)
            return head_len + strtoul(head + at + sizeof name - 1, NULL, 10);
    }
    return head_len;
}

/* Straight to the socket where it fits, which saves the loop two system calls. */
static void answer(evutil_socket_t unused, short events, void *data)
{
    (void)unused;
    (void)events;
    connection *client = data;
    server *self = client->server;
    bool is_last = client->events_sent == self->events;
    struct evbuffer *part = client->events_sent == 0 ? self->first : self->next;
    part = is_last ? self->last : part;
    const char *bytes = (const char *)evbuffer_pullup(part, -1);
    size_t len = evbuffer_get_length(part);
    bool is_behind = evbuffer_get_length(bufferevent_get_output(client->stream)) > 0;
    ssize_t sent = is_behind ? 0 : write(bufferevent_getfd(client->stream), bytes, len);
    size_t done = sent > 0 ? (size_t)sent : 0;
    if (done < len)
        bufferevent_write(client->stream, bytes + done, len - done);
    client->events_sent = is_last ? 0 : client->events_sent + 1;
    self->answered += is_last;
    if (!is_last)
        evtimer_add(client->timer, self->delay ? self->delay : &(struct timeval){0});
}

static void on_bytes(struct bufferevent *stream, void *data)
{
    connection *client = data;
    struct evbuffer *input = bufferevent_get_input(stream);
    if (client->request_len == 0)
        client->request_len = measure_request(input);
    if (client->request_len == 0 || evbuffer_get_length(input) < client->request_len)
        return;
    evbuffer_drain(input, client->request_len);
    client->request_len = 0;
    if (client->server->delay)
        evtimer_add(client->timer, client->server->delay);
    else
        answer(-1, 0, client);
}

static void on_closed(struct bufferevent *stream, short events, void *data)
{
    (void)events;
    connection *client = data;
    client->server->open--;
    event_free(client->timer);
    bufferevent_free(stream);
    free(client);
}

static void *must(void *pointer, const char *what)
{
    if (!pointer) {
        perror(what);
        exit(EXIT_FAILURE);
    }
    return pointer;
}

static void on_connection(struct evconnlistener *listener, evutil_socket_t descriptor,
                          struct sockaddr *address, int address_len, void *data)
{
    (void)listener;
    (void)address;
    (void)address_len;
    server *self = data;
    connection *client = must(calloc(1, sizeof *client), "connection");
    setsockopt(descriptor, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    client->server = self;
    client->timer = must(evtimer_new(self->base, answer, client), "timer");
    client->stream =
        must(bufferevent_socket_new(self->base, descriptor, BEV_OPT_CLOSE_ON_FREE), "stream");
    bufferevent_setcb(client->stream, on_bytes, NULL, on_closed, client);
    bufferevent_enable(client->stream, EV_READ);
    if (++self->open > self->most_open)
        self->most_open = self->open;
}

static void on_stdin(evutil_socket_t unused, short events, void *base)
{
    (void)unused;
    (void)events;
    event_base_loopbreak(base);
}

static void write_reply(server *self, const char *body)
{
    evbuffer_add_printf(
        self->last,
        "HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: %zu\r\n\r\n%s",
        strlen(body), body);
}

/* The last header makes nginx pass each event on as it comes. */
static void write_stream(server *self, const char *event, const char *end)
{
    self->first = must(evbuffer_new(), "reply");
    self->next = must(evbuffer_new(), "reply");
    evbuffer_add_printf(self->first,
                        "HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n"
                        "Transfer-Encoding: chunked\r\nX-Accel-Buffering: no\r\n\r\n%zx\r\n%s\r\n",
                        strlen(event), event);
    evbuffer_add_printf(self->next, "%zx\r\n%s\r\n", strlen(event), event);
    evbuffer_add_printf(self->last, "%zx\r\n%s\r\n0\r\n\r\n", strlen(end), end);
}

int main(int argc, char **argv)
{
    if (argc != 3 && argc != 5) {
        fputs("usage: bench_provider BODY DELAY_MS [EVENT COUNT]\n", stderr);
        return EXIT_FAILURE;
    }
    struct rlimit files;
    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
    signal(SIGPIPE, SIG_IGN);

    server self = {.base = must(event_base_new(), "event loop")};
    self.last = must(evbuffer_new(), "reply");
    self.events = argc == 5 ? strtol(argv[4], NULL, 10) : 0;
    if (self.events > 0)
        write_stream(&self, argv[3], argv[1]);
    else
        write_reply(&self, argv[1]);
    long ms = strtol(argv[2], NULL, 10);
    if (ms > 0)
        self.delay = event_base_init_common_timeout(
            self.base, &(struct timeval){.tv_sec = ms / 1000, .tv_usec = ms % 1000 * 1000});

    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t len = sizeof address;
    struct evconnlistener *listener =
        must(evconnlistener_new_bind(self.base, on_connection, &self, LEV_OPT_CLOSE_ON_FREE,
                                     BACKLOG, (struct sockaddr *)&address, (int)len),
             "listen");
    getsockname(evconnlistener_get_fd(listener), (struct sockaddr *)&address, &len);
    printf("%d\n", ntohs(address.sin_port));
    fflush(stdout);

    event_base_once(self.base, STDIN_FILENO, EV_READ, on_stdin, self.base, NULL);
    event_base_dispatch(self.base);
    printf("%zu %zu\n", self.answered, self.most_open);
    return EXIT_SUCCESS;
}
