#include "gateway/server.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/queue.h>
#include <sys/socket.h>
#include <unistd.h>

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/event.h>
#include <event2/http.h>
#include <event2/keyvalq_struct.h>
#include <event2/listener.h>

#include "net/clock.h"

enum {
    HEADER_BYTES = 64 << 10,
    GRACE_MS = 250, /* for a request that is on its way when draining begins */
    /* Closing on unread bytes resets a connection, and a client that is still sending would never
     * read its refusal. So they are read and dropped, until this long passes without any. */
    LINGER_MS = 2000,
    DROPPED_AT_ONCE = 64 << 10,
    SURPLUS_HEARD = 128,
    ACCEPT_AGAIN_MS = 500,
};

typedef enum client_state {
    ARRIVING,
    IDLE,
    READING,
    SERVING,
    WRITING,
    LINGERING,
} client_state;

struct gw_client {
    LIST_ENTRY(gw_client) link;
    gw_server *server;
    client_state state;
    int refusal; /* the status with which the timer is to end the connection, or 0 */
    int64_t lingers_until_ms;
    bool streaming;
    evutil_socket_t socket;
    struct bufferevent *stream;
    struct evhttp_connection *connection;
    struct evhttp_request *request;
    struct event *timer;
    struct event *leaving;
    void (*on_leave)(void *data);
    void *data;
};

struct gw_server {
    gw_server_options options;
    struct event_base *base;
    struct evhttp *http;
    struct evhttp_bound_socket *bound; /* NULL once it drains */
    struct event *accept_again;
    const struct timeval *timeout;
    LIST_HEAD(, gw_client) clients;
    gw_client **by_socket; /* evhttp keeps no data of ours with a request */
    size_t socket_count;
};

static void free_client(gw_client *client)
{
    gw_server *server = client->server;
    LIST_REMOVE(client, link);
    if (client->timer)
        event_free(client->timer);
    if (client->leaving)
        event_free(client->leaving);
    free(client);
    atomic_fetch_sub(server->options.connections, 1);
    if (gw_server_is_drained(server))
        server->options.on_drained(server->options.data);
}

static void on_input(struct evbuffer *input, const struct evbuffer_cb_info *change, void *data)
{
    (void)input;
    gw_client *client = data;
    /* Once only, so that a trickle of bytes does not keep the connection. */
    if (change->n_added > 0 && client->state == IDLE && !client->refusal) {
        client->state = READING;
        evtimer_add(client->timer, client->server->timeout);
    }
}

/* evhttp refuses a malformed or oversized request in HTML. That is caught before it is sent. */
static void on_output(struct evbuffer *output, const struct evbuffer_cb_info *change, void *data)
{
    static const size_t status_at = sizeof "HTTP/1.1";
    gw_client *client = data;
    struct evbuffer_iovec head;
    if (change->orig_size > 0 || change->n_added < status_at + 4 || client->state >= SERVING ||
        evbuffer_peek(output, -1, NULL, &head, 1) < 1 || head.iov_len < status_at + 4)
        return;
    int status = (int)strtol((const char *)head.iov_base + status_at, NULL, 10);
    if (status >= HTTP_BADREQUEST) {
        client->refusal = status == HTTP_ENTITYTOOLARGE ? status : HTTP_BADREQUEST;
        event_active(client->timer, EV_TIMEOUT, 0);
    }
}

static void on_close(struct evhttp_connection *connection, void *data)
{
    (void)connection;
    gw_client *client = data;
    evbuffer_remove_cb(bufferevent_get_input(client->stream), on_input, client);
    evbuffer_remove_cb(bufferevent_get_output(client->stream), on_output, client);
    if ((size_t)client->socket < client->server->socket_count)
        client->server->by_socket[client->socket] = NULL;
    if (client->state == SERVING) {
        /* After a failed write, evhttp leaves an unfinished request to us. */
        if (!evhttp_request_get_connection(client->request))
            evhttp_request_free(client->request);
        if (client->on_leave)
            client->on_leave(client->data);
    }
    free_client(client);
}

static void linger(gw_client *client)
{
    struct timeval patience = tenon_clock_interval(LINGER_MS);
    if (tenon_clock_steady_ms() < client->lingers_until_ms)
        evtimer_add(client->timer, &patience);
}

static void refuse(gw_client *client, int status)
{
    const gw_server_options *options = &client->server->options;
    tenon_buf body = TENON_BUF_INIT;
    tenon_buf text = TENON_BUF_INIT;
    const char *code = "malformed_request";
    if (status == HTTP_ENTITYTOOLARGE) {
        code = "request_too_large";
        tenon_buf_printf(&text, "the request is over %zu bytes (limits.request_bytes)",
                         options->body_bytes);
    } else if (status == HTTP_SERVUNAVAIL) {
        code = "too_many_connections";
        tenon_buf_printf(&text, "the gateway has %zu connections already (--max-connections)",
                         options->max_connections);
    } else if (status == HTTP_BADREQUEST) {
        tenon_buf_printf(&text, "the request is not HTTP/1.1, or its headers are over %d bytes",
                         HEADER_BYTES);
    } else {
        code = "request_timeout";
        tenon_buf_printf(&text, "the request took over %lld s to arrive (--client-timeout)",
                         (long long)options->timeout_seconds);
    }
    options->describe(options->data, &body, status, code, tenon_buf_str(&text).ptr);
    tenon_buf_truncate(&text, 0);
    tenon_buf_printf(&text,
                     "HTTP/1.1 %d Refused\r\nContent-Type: application/json\r\n"
                     "Content-Length: %zu\r\nConnection: close\r\n\r\n%s",
                     status, body.len, tenon_buf_str(&body).ptr);
    (void)send(client->socket, text.data, text.len, 0);
    tenon_buf_release(&body);
    tenon_buf_release(&text);
    shutdown(client->socket, SHUT_WR);
    bufferevent_disable(client->stream, EV_READ | EV_WRITE);
    client->state = LINGERING;
    client->lingers_until_ms = tenon_clock_steady_ms() + options->timeout_seconds * 1000;
    event_add(client->leaving, NULL);
    linger(client);
}

static void on_readable(evutil_socket_t socket, short events, void *data)
{
    (void)events;
    gw_client *client = data;
    char bytes[DROPPED_AT_ONCE];
    bool lingers = client->state == LINGERING;
    ssize_t got = lingers ? recv(socket, bytes, sizeof bytes, 0) : recv(socket, bytes, 1, MSG_PEEK);
    if (got == 0 || (got < 0 && errno != EAGAIN && errno != EINTR))
        evhttp_connection_free(client->connection);
    else if (lingers)
        linger(client);
    else if (got > 0) /* its next request, which hides any leaving */
        event_del(client->leaving);
}

static bool index_client(gw_server *server, gw_client *client)
{
    size_t at = (size_t)client->socket;
    if (at >= server->socket_count) {
        gw_client **grown = realloc(server->by_socket, 2 * (at + 1) * sizeof *grown);
        if (!grown)
            return false;
        memset(grown + server->socket_count, 0,
               (2 * (at + 1) - server->socket_count) * sizeof *grown);
        server->by_socket = grown;
        server->socket_count = 2 * (at + 1);
    }
    server->by_socket[at] = client;
    return true;
}

static void await_request(gw_client *client)
{
    struct timeval grace = tenon_clock_interval(GRACE_MS);
    client->state = IDLE;
    evtimer_add(client->timer, client->server->bound ? client->server->timeout : &grace);
}

/* evhttp 2.1 does not announce a connection. By now it has made one around our stream, and the
 * stream's callbacks lead to it. */
static void adopt(gw_client *client)
{
    gw_server *server = client->server;
    void *connection = NULL;
    bufferevent_getcb(client->stream, NULL, NULL, NULL, &connection);
    client->socket = bufferevent_getfd(client->stream);
    bufferevent_decref(client->stream);
    if (!connection) {
        free_client(client);
        return;
    }
    client->connection = connection;
    evhttp_connection_set_closecb(connection, on_close, client);
    client->leaving =
        event_new(server->base, client->socket, EV_READ | EV_PERSIST, on_readable, client);
    if (!client->leaving || !index_client(server, client) ||
        !evbuffer_add_cb(bufferevent_get_input(client->stream), on_input, client) ||
        !evbuffer_add_cb(bufferevent_get_output(client->stream), on_output, client) ||
        (client->refusal &&
         *server->options.connections > server->options.max_connections + SURPLUS_HEARD))
        evhttp_connection_free(connection);
    else if (client->refusal)
        refuse(client, client->refusal);
    else
        await_request(client);
}

static void on_timer(evutil_socket_t unused, short events, void *data)
{
    (void)unused;
    (void)events;
    gw_client *client = data;
    if (client->state == ARRIVING)
        adopt(client);
    else if (client->state == READING || (client->state == IDLE && client->refusal))
        refuse(client, client->refusal ? client->refusal : 408);
    else
        evhttp_connection_free(client->connection);
}

static struct bufferevent *on_accept(struct event_base *base, void *data)
{
    gw_server *server = data;
    gw_client *client = calloc(1, sizeof *client);
    if (!client)
        return NULL;
    client->server = server;
    LIST_INSERT_HEAD(&server->clients, client, link);
    if (atomic_fetch_add(server->options.connections, 1) >= server->options.max_connections)
        client->refusal = HTTP_SERVUNAVAIL;
    client->timer = evtimer_new(base, on_timer, client);
    client->stream = client->timer ? bufferevent_socket_new(base, -1, 0) : NULL;
    if (!client->stream) {
        free_client(client);
        return NULL;
    }
    bufferevent_incref(client->stream);
    event_active(client->timer, EV_TIMEOUT, 0);
    return client->stream;
}

/* NULL if there was no memory for one. */
static gw_client *client_of(const gw_server *server, struct evhttp_connection *connection)
{
    size_t at = (size_t)bufferevent_getfd(evhttp_connection_get_bufferevent(connection));
    return at < server->socket_count ? server->by_socket[at] : NULL;
}

static void on_request(struct evhttp_request *request, void *data)
{
    gw_server *server = data;
    gw_client *client = client_of(server, evhttp_request_get_connection(request));
    if (!client) {
        evhttp_send_error(request, HTTP_SERVUNAVAIL, NULL);
        return;
    }
    client->state = SERVING;
    client->request = request;
    client->streaming = false;
    client->on_leave = NULL;
    evtimer_del(client->timer);
    server->options.on_request(server->options.data, client);
}

/* Out of descriptors, the listener would spin. */
static void on_accept_error(struct evconnlistener *listener, void *http)
{
    (void)http;
    evconnlistener_disable(listener);
}

static void on_accept_again(evutil_socket_t unused, short events, void *data)
{
    (void)unused;
    (void)events;
    const gw_server *server = data;
    if (server->bound)
        evconnlistener_enable(evhttp_bound_socket_get_listener(server->bound));
}

tenon_status gw_server_new(gw_server **out, struct event_base *base, int listening,
                           const gw_server_options *options, tenon_error *err)
{
    struct timeval timeout = tenon_clock_interval(options->timeout_seconds * 1000);
    struct timeval again = tenon_clock_interval(ACCEPT_AGAIN_MS);
    gw_server *server = *out = calloc(1, sizeof *server);
    if (server) {
        server->options = *options;
        server->base = base;
        server->timeout = event_base_init_common_timeout(base, &timeout);
        server->accept_again = event_new(base, -1, EV_PERSIST, on_accept_again, server);
        server->http = evhttp_new(base);
    }
    if (server && server->timeout && server->accept_again && server->http)
        server->bound = evhttp_accept_socket_with_handle(server->http, listening);
    if (!server || !server->bound) {
        close(listening);
        gw_server_free(server);
        *out = NULL;
        return tenon_fail_nomem(err);
    }
    evconnlistener_set_error_cb(evhttp_bound_socket_get_listener(server->bound), on_accept_error);
    event_add(server->accept_again, &again);
    evhttp_set_bevcb(server->http, on_accept, server);
    evhttp_set_gencb(server->http, on_request, server);
    evhttp_set_allowed_methods(server->http, UINT16_MAX);
    evhttp_set_max_headers_size(server->http, HEADER_BYTES);
    evhttp_set_max_body_size(server->http, (ev_ssize_t)options->body_bytes);
    return TENON_OK;
}

void gw_server_drain(gw_server *server)
{
    if (!server->bound)
        return;
    evhttp_del_accept_socket(server->http, server->bound);
    server->bound = NULL;
    for (gw_client *client = LIST_FIRST(&server->clients); client;
         client = LIST_NEXT(client, link)) {
        if (client->state == IDLE)
            await_request(client);
    }
}

bool gw_server_is_drained(const gw_server *server)
{
    return !server->bound && LIST_EMPTY(&server->clients);
}

void gw_server_free(gw_server *server)
{
    if (!server)
        return;
    if (server->accept_again)
        event_free(server->accept_again);
    if (server->http)
        evhttp_free(server->http);
    free(server->by_socket);
    free(server);
}

static bool wants_body(const gw_client *client)
{
    return evhttp_request_get_command(client->request) != EVHTTP_REQ_HEAD;
}

const char *gw_client_method(const gw_client *client)
{
    enum evhttp_cmd_type method = evhttp_request_get_command(client->request);
    if (method == EVHTTP_REQ_POST)
        return "POST";
    return method == EVHTTP_REQ_GET || method == EVHTTP_REQ_HEAD ? "GET" : "OTHER";
}

tenon_str gw_client_path(const gw_client *client, tenon_arena *arena)
{
    const char *path = evhttp_uri_get_path(evhttp_request_get_evhttp_uri(client->request));
    size_t len = 0;
    char *decoded = evhttp_uridecode(path ? path : "", 0, &len);
    tenon_str copy = tenon_arena_copy(arena, (tenon_str){decoded, len});
    free(decoded);
    return copy;
}

const char *gw_client_query(const gw_client *client, tenon_arena *arena, const char *name)
{
    const char *query = evhttp_uri_get_query(evhttp_request_get_evhttp_uri(client->request));
    struct evkeyvalq pairs;
    if (!query || evhttp_parse_query_str(query, &pairs) != 0)
        return NULL;
    const char *value = evhttp_find_header(&pairs, name);
    value = value ? tenon_arena_copy(arena, tenon_str_of(value)).ptr : NULL;
    evhttp_clear_headers(&pairs);
    return value;
}

const char *gw_client_header(const gw_client *client, const char *name)
{
    return evhttp_find_header(evhttp_request_get_input_headers(client->request), name);
}

void gw_client_take_body(gw_client *client, tenon_buf *out)
{
    struct evbuffer *body = evhttp_request_get_input_buffer(client->request);
    size_t len = evbuffer_get_length(body);
    char *room = len > 0 ? tenon_buf_reserve(out, len) : NULL;
    if (room && evbuffer_remove(body, room, len) >= 0)
        tenon_buf_commit(out, len);
}

/* evhttp stops reading while a request is served, so it would not see the client go. */
void gw_client_watch(gw_client *client, void (*on_leave)(void *data), void *data)
{
    client->on_leave = on_leave;
    client->data = data;
    event_add(client->leaving, NULL);
}

void gw_client_set_header(gw_client *client, const char *name, const char *value)
{
    evhttp_add_header(evhttp_request_get_output_headers(client->request), name, value);
}

static void on_written(struct evhttp_request *request, void *client)
{
    (void)request;
    await_request(client);
}

static void end_serving(gw_client *client)
{
    client->state = WRITING;
    event_del(client->leaving);
    evtimer_add(client->timer, client->server->timeout);
    evhttp_request_set_on_complete_cb(client->request, on_written, client);
}

void gw_client_respond(gw_client *client, int status, tenon_str body)
{
    if (!client->server->bound)
        gw_client_set_header(client, "Connection", "close");
    if (wants_body(client))
        evbuffer_add(evhttp_request_get_output_buffer(client->request), body.ptr, body.len);
    end_serving(client);
    evhttp_send_reply(client->request, status, NULL, NULL);
}

void gw_client_stream(gw_client *client, tenon_str bytes, bool last)
{
    struct evbuffer *part = evbuffer_new();
    if (!client->streaming)
        evhttp_send_reply_start(client->request, HTTP_OK, NULL);
    client->streaming = true;
    if (part) {
        evbuffer_add(part, bytes.ptr, bytes.len);
        evhttp_send_reply_chunk(client->request, part);
        evbuffer_free(part);
    }
    if (last) {
        end_serving(client);
        evhttp_send_reply_end(client->request);
    }
}
