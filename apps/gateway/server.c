#include <stdlib.h>
#include <unistd.h>

#include <event2/listener.h>
#include <openssl/rand.h>

#include "gateway/connection.h"
#include "net/clock.h"

enum {
    ACCEPT_AGAIN_MS = 500,
    REUSED_ARENA_BYTES = 8192,
};

/* SplitMix64: the ids of one server never repeat, and do not read as a count of its requests. */
static void write_id(char *out, gw_server *server)
{
    uint64_t bits = server->next_id += 0x9E3779B97F4A7C15U;
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9U;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EBU;
    bits ^= bits >> 31;
    memcpy(out, GW_REQUEST_ID_PREFIX, sizeof GW_REQUEST_ID_PREFIX);
    for (int i = 0; i < 16; i++)
        out[4 + i] = "0123456789abcdef"[bits >> 4 * i & 15];
}

gw_message *gw_message_new(gw_server *server)
{
    gw_message *message =
        server->spare_count > 0 ? server->spare[--server->spare_count] : calloc(1, sizeof *message);
    if (!message)
        return NULL;
    *message = (gw_message){.access = {.arena = message->access.arena,
                                       .started_ms = tenon_clock_steady_ms(),
                                       .request_id = message->id,
                                       .tenant = "",
                                       .body_limit = server->options.body_bytes,
                                       .body_limit_name = "limits.request_bytes"},
                            .headers = message->headers.data ? message->headers : TENON_BUF_INIT};
    write_id(message->id, server);
    message->parser = gw_parser_new(&message->access.arena);
    if (message->parser)
        return message;
    gw_message_free(server, message);
    return NULL;
}

static void destroy_message(gw_message *message)
{
    tenon_arena_release(&message->access.arena);
    tenon_buf_release(&message->headers);
    free(message);
}

void gw_message_free(gw_server *server, gw_message *message)
{
    if (server->spare_count == GW_SPARE_MESSAGES || message->headers.status != TENON_OK ||
        tenon_arena_bytes(&message->access.arena) > REUSED_ARENA_BYTES) {
        destroy_message(message);
        return;
    }
    tenon_arena_reset(&message->access.arena);
    tenon_buf_truncate(&message->headers, 0);
    server->spare[server->spare_count++] = message;
}

static void pause_accepting(gw_server *server, int64_t ms)
{
    struct timeval pause = tenon_clock_interval(ms);
    if (server->listener && evtimer_add(server->accept_again, &pause) == 0)
        evconnlistener_disable(server->listener);
}

void gw_server_add_connection(gw_server *server, int socket, const gw_address *peer)
{
    gw_connection *connection = malloc(sizeof *connection);
    if (!connection) {
        close(socket);
        return;
    }
    *connection = (gw_connection){.server = server, .socket = socket, .peer = *peer};
    LIST_INSERT_HEAD(&server->connections, connection, link);
    /* Otherwise a burst would evict connections whose requests have come but have not been read. */
    if (gw_capacity_add(server->options.capacity, &connection->place, socket))
        pause_accepting(server, 0);
    if (!gw_connection_open(connection))
        gw_connection_free(connection);
}

static void on_accept(struct evconnlistener *listener, evutil_socket_t socket,
                      struct sockaddr *address, int len, void *server)
{
    (void)listener;
    gw_address peer = {.len = (socklen_t)len < sizeof peer.v6 ? (socklen_t)len : sizeof peer.v6};
    memcpy(&peer.v6, address, peer.len);
    gw_server_add_connection(server, socket, &peer);
}

/* Without a pause, a listener that is out of descriptors would spin. */
static void on_accept_error(struct evconnlistener *listener, void *data)
{
    (void)listener;
    pause_accepting(data, ACCEPT_AGAIN_MS);
}

static void on_accept_again(evutil_socket_t unused, short events, void *data)
{
    (void)unused;
    (void)events;
    const gw_server *server = data;
    if (server->listener)
        evconnlistener_enable(server->listener);
}

tenon_status gw_server_new(gw_server **out, struct event_base *base,
                           const gw_server_options *options, tenon_error *err)
{
    struct timeval timeout = tenon_clock_interval(options->timeout_seconds * 1000);
    gw_server *server = *out = calloc(1, sizeof *server);
    if (!server)
        return tenon_fail_nomem(err);
    server->options = *options;
    server->base = base;
    server->response_head = TENON_BUF_INIT;
    server->timeout = event_base_init_common_timeout(base, &timeout);
    server->accept_again = evtimer_new(base, on_accept_again, server);
    RAND_bytes((unsigned char *)&server->next_id, sizeof server->next_id);
    if (server->timeout && server->accept_again)
        return TENON_OK;
    gw_server_free(server);
    *out = NULL;
    return tenon_fail_nomem(err);
}

tenon_status gw_server_listen(gw_server *server, int listening, tenon_error *err)
{
    server->listener =
        evconnlistener_new(server->base, on_accept, server,
                           LEV_OPT_CLOSE_ON_FREE | LEV_OPT_CLOSE_ON_EXEC, 0, listening);
    if (!server->listener) {
        close(listening);
        return tenon_fail_nomem(err);
    }
    evconnlistener_set_error_cb(server->listener, on_accept_error);
    return TENON_OK;
}

static void stop_listening(gw_server *server)
{
    if (server->listener)
        evconnlistener_free(server->listener);
    server->listener = NULL;
}

void gw_server_drain(gw_server *server)
{
    if (server->draining)
        return;
    server->draining = true;
    stop_listening(server);
    for (gw_connection *open = LIST_FIRST(&server->connections); open;
         open = LIST_NEXT(open, link)) {
        if (open->state == GW_IDLE)
            gw_connection_await_request(open);
    }
}

bool gw_server_is_drained(const gw_server *server)
{
    return server->draining && LIST_EMPTY(&server->connections);
}

void gw_server_free(gw_server *server)
{
    if (!server)
        return;
    stop_listening(server);
    for (gw_connection *open = LIST_FIRST(&server->connections), *next; open; open = next) {
        next = LIST_NEXT(open, link);
        gw_connection_free(open);
    }
    for (size_t i = 0; i < server->spare_count; i++)
        destroy_message(server->spare[i]);
    if (server->accept_again)
        event_free(server->accept_again);
    tenon_buf_release(&server->response_head);
    free(server);
}
