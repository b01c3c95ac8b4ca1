#include "gateway/connection.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "net/clock.h"

enum {
    GRACE_MS = 250, /* for a request that is on its way when draining begins */
    /* Closing a socket with unread bytes resets it, and a client that is still sending would never
     * read its refusal. So the bytes are read and dropped, until this long passes without any. */
    LINGER_MS = 2000,
    STEPS_PER_TURN = 32, /* so that one busy client cannot keep the loop from the others */
};

static const struct timeval at_once = {0};

static void set_timer(gw_connection *connection, int64_t ms)
{
    struct timeval interval = tenon_clock_interval(ms);
    evtimer_add(connection->timer, &interval);
}

void gw_connection_schedule(gw_connection *connection)
{
    if (!connection->advancing)
        evtimer_add(connection->next_turn, &at_once);
}

static void dismiss_handler(gw_message *message)
{
    const gw_connection_handler *handler = message->handler;
    message->handler = NULL;
    if (handler)
        handler->on_leave(message->data);
}

static void drop_message(gw_connection *connection)
{
    gw_message *message = connection->message;
    tenon_buf_release(&connection->output);
    tenon_buf_release(&connection->output_body);
    if (!message)
        return;
    dismiss_handler(message);
    if (message->access.head.method)
        gw_response_report(connection, GW_CLIENT_LEFT);
    connection->message = NULL;
    gw_message_free(connection->server, message);
}

void gw_connection_free(gw_connection *connection)
{
    gw_server *server = connection->server;
    struct event *const events[] = {connection->io, connection->timer, connection->next_turn};
    drop_message(connection);
    for (size_t i = 0; i < TENON_COUNT(events); i++) {
        if (events[i])
            event_free(events[i]);
    }
    gw_capacity_remove(server->options.capacity, &connection->place);
    close(connection->socket);
    tenon_buf_release(&connection->input);
    LIST_REMOVE(connection, link);
    free(connection);
    if (gw_server_is_drained(server))
        server->options.on_drained(server->options.data);
}

/* The socket stays open until the loop's next turn. libevent batches its changes by descriptor, and
 * would watch a new socket of the same number by edges too, which libcurl does not expect. */
static bool close_soon(gw_connection *connection)
{
    connection->state = GW_CLOSED;
    event_del(connection->io);
    event_del(connection->next_turn);
    evtimer_add(connection->timer, &at_once);
    drop_message(connection);
    return false;
}

void gw_connection_await_request(gw_connection *connection)
{
    connection->state = GW_IDLE;
    connection->timer_is_for_request = false;
    if (connection->server->draining)
        set_timer(connection, GRACE_MS);
    else
        evtimer_add(connection->timer, connection->server->timeout);
}

static void start_lingering(gw_connection *connection)
{
    shutdown(connection->socket, SHUT_WR);
    connection->state = GW_LINGERING;
    connection->linger_until_ms =
        tenon_clock_steady_ms() + connection->server->options.timeout_seconds * 1000;
    connection->unread = TENON_STR("");
    set_timer(connection, LINGER_MS);
}

void gw_connection_end_message(gw_connection *connection)
{
    bool closes = connection->message->closes;
    drop_message(connection);
    if (closes)
        start_lingering(connection);
    else
        gw_connection_await_request(connection);
    if (!closes && connection->body_left > 0)
        connection->state = GW_SKIPPING;
    if (connection->readable || connection->unread.len > 0)
        gw_connection_schedule(connection);
}

static bool begin_message(gw_connection *connection)
{
    connection->message = gw_message_new(connection->server);
    if (!connection->message)
        return close_soon(connection);
    connection->message->access.peer = &connection->peer;
    connection->state = GW_READING_HEAD;
    return true;
}

/* Take the request from its handler, if it has one, and answer with an error. */
TENON_PRINTF(4, 5)
static void refuse_request(gw_connection *connection, int status, const char *code,
                           const char *format, ...)
{
    if (!connection->message && !begin_message(connection))
        return;
    gw_message *message = connection->message;
    tenon_buf body = TENON_BUF_INIT;
    va_list args;
    va_start(args, format);
    const char *text = tenon_arena_vprintf(&message->access.arena, format, args);
    va_end(args);
    dismiss_handler(message);
    message->closes = true;
    message->access.error_code = code;
    gw_write_error(&body, message->access.error_style, 0,
                   &(gw_error){.status = status, .code = code, .message = text});
    gw_connection_set_header(connection, "Content-Type", "application/json");
    if (status == 503)
        gw_connection_set_header(connection, "Retry-After", "1");
    gw_connection_respond(connection, status, &body);
}

static bool refuse_malformed(gw_connection *connection)
{
    refuse_request(connection, 400, "malformed_request", "the request is not valid HTTP/1.1: %s",
                   gw_parser_problem(connection->message->parser));
    return true;
}

static bool refuse_too_large(gw_connection *connection)
{
    refuse_request(connection, 413, "request_too_large", "the request is over %zu bytes (%s)",
                   connection->message->access.body_limit,
                   connection->message->access.body_limit_name);
    return true;
}

static bool refuse_for_memory(gw_connection *connection)
{
    refuse_request(connection, 503, "out_of_memory",
                   "the gateway has no memory for this request now (--max-memory)");
    return true;
}

/* The count of bytes that were read. With 0, there are none for now or the connection is closed. */
static size_t receive(gw_connection *connection, char *into, size_t room)
{
    if (!connection->readable)
        return 0;
    ssize_t got;
    do
        got = recv(connection->socket, into, room, 0);
    while (got < 0 && errno == EINTR);
    if (got == 0 || (got < 0 && errno != EAGAIN)) {
        close_soon(connection);
        return 0;
    }
    /* A short read has emptied the socket, which saves the call that would only say so. */
    connection->readable = got > 0 && ((size_t)got == room || connection->peer_closed);
    return got > 0 ? (size_t)got : 0;
}

static bool holds_unread(const gw_connection *connection)
{
    return (uintptr_t)connection->unread.ptr - (uintptr_t)connection->input.data <
           connection->input.len;
}

/* Make `input` hold the unread bytes and nothing else. */
static bool save_unread(gw_connection *connection)
{
    if (holds_unread(connection) && connection->unread.len > 0) {
        tenon_buf_consume(&connection->input,
                          (size_t)(connection->unread.ptr - connection->input.data));
    } else {
        tenon_buf_release(&connection->input);
        tenon_buf_add(&connection->input, connection->unread);
    }
    connection->unread = tenon_buf_str(&connection->input);
    return connection->input.status == TENON_OK;
}

/* Add to the unread bytes. They stay in the server's buffer unless a head outgrows one read. */
static bool read_more(gw_connection *connection)
{
    char *buffer = connection->server->buffer;
    size_t kept = connection->unread.len;
    if (!connection->readable)
        return false;
    if (kept < GW_READ_BYTES) {
        memmove(buffer, connection->unread.ptr, kept);
        size_t got = receive(connection, buffer + kept, GW_READ_BYTES - kept);
        connection->unread = (tenon_str){buffer, kept + got};
        return got > 0;
    }
    char *end =
        save_unread(connection) ? tenon_buf_reserve(&connection->input, GW_READ_BYTES) : NULL;
    if (!end)
        return refuse_for_memory(connection);
    size_t got = receive(connection, end, GW_READ_BYTES);
    tenon_buf_commit(&connection->input, got);
    connection->unread = tenon_buf_str(&connection->input);
    return got > 0;
}

/* The time for a request starts once, so that a trickle of bytes does not keep a connection. A
 * request that arrives whole never needs the timer. */
static void time_request(gw_connection *connection)
{
    if (!connection->timer_is_for_request)
        evtimer_add(connection->timer, connection->server->timeout);
    connection->timer_is_for_request = true;
}

static void start_handling(gw_connection *connection)
{
    connection->state = GW_HANDLING;
    connection->timer_is_for_request = false;
    evtimer_del(connection->timer);
}

static bool read_head(gw_connection *connection)
{
    gw_message *message = connection->message;
    const gw_server_options *options = &connection->server->options;
    gw_head *head = &message->access.head;
    gw_parse_status status = gw_parser_read_head(head, message->parser, &connection->unread);
    if (status == GW_PARSE_MORE) {
        /* A line break after the last body is not the start of a request. */
        if (connection->unread.len == 0) {
            drop_message(connection);
            connection->state = GW_IDLE;
            return true;
        }
        time_request(connection);
        return read_more(connection);
    }
    if (status != GW_PARSE_DONE)
        return status == GW_PARSE_MALFORMED ? refuse_malformed(connection)
                                            : refuse_for_memory(connection);
    connection->body_left = head->length;
    message->body_read = head->length == 0 && !head->chunked;
    start_handling(connection);
    options->on_head(options->data, connection);
    return true;
}

void gw_connection_read_body(gw_connection *connection, tenon_buf *out, size_t spare)
{
    gw_message *message = connection->message;
    message->body = out;
    message->body_spare = spare;
    connection->state = GW_READING_BODY;
    gw_connection_schedule(connection);
}

static bool begin_body(gw_connection *connection)
{
    gw_message *message = connection->message;
    const gw_head *head = &message->access.head;
    if (head->length > message->access.body_limit)
        return refuse_too_large(connection);
    if (!tenon_buf_reserve(message->body, (size_t)head->length + message->body_spare))
        return refuse_for_memory(connection);
    message->body_begun = true;
    if (head->expects_continue && !message->body_read && connection->unread.len == 0)
        gw_response_continue(connection);
    return true;
}

/* Remove as much of the body from the unread bytes as they hold, and give it. */
static tenon_str take_body_bytes(gw_connection *connection)
{
    tenon_str taken = connection->unread;
    taken.len = taken.len < connection->body_left ? taken.len : (size_t)connection->body_left;
    connection->unread = tenon_str_skip(connection->unread, taken.len);
    connection->body_left -= taken.len;
    return taken;
}

static bool read_body(gw_connection *connection)
{
    gw_message *message = connection->message;
    tenon_buf *body = message->body;
    if (!message->body_begun)
        return begin_body(connection);
    if (message->access.head.chunked) {
        gw_parse_status status = gw_parser_read_chunks(body, message->parser, &connection->unread);
        if (gw_parser_declared_bytes(message->parser) > message->access.body_limit)
            return refuse_too_large(connection);
        if (status == GW_PARSE_MALFORMED)
            return refuse_malformed(connection);
        if (status == GW_PARSE_NO_ROOM)
            return refuse_for_memory(connection);
        message->body_read = status == GW_PARSE_DONE;
    } else {
        tenon_buf_add(body, take_body_bytes(connection));
        message->body_read = connection->body_left == 0;
    }
    if (message->body_read) {
        start_handling(connection);
        message->handler->on_body(message->data);
        return true;
    }
    time_request(connection);
    if (message->access.head.chunked)
        return read_more(connection);
    size_t got = receive(connection, body->data + body->len, (size_t)connection->body_left);
    if (got > 0)
        tenon_buf_commit(body, got);
    connection->body_left -= got;
    return got > 0;
}

static bool skip_body(gw_connection *connection)
{
    take_body_bytes(connection);
    if (connection->body_left > 0)
        return read_more(connection);
    gw_connection_await_request(connection);
    return true;
}

static bool linger(gw_connection *connection)
{
    if (receive(connection, connection->server->buffer, GW_DISCARD_BYTES) == 0)
        return false;
    if (tenon_clock_steady_ms() >= connection->linger_until_ms)
        return close_soon(connection);
    set_timer(connection, LINGER_MS);
    return true;
}

/* Nothing is read while a request is handled, so a client's leaving has to be looked for. */
static bool has_left(gw_connection *connection)
{
    if (connection->peer_closed || !connection->readable)
        return connection->peer_closed;
    char byte;
    int failure = 0;
    socklen_t len = sizeof failure;
    ssize_t got = recv(connection->socket, &byte, 1, MSG_PEEK);
    connection->readable = got > 0 || errno == EINTR;
    if (got <= 0)
        return got == 0 || (errno != EAGAIN && errno != EINTR);
    /* The bytes of a further request hide a reset. */
    return getsockopt(connection->socket, SOL_SOCKET, SO_ERROR, &failure, &len) != 0 ||
           failure != 0;
}

static bool write_more(gw_connection *connection)
{
    if (!gw_response_flush(connection))
        return connection->write_failed;
    gw_message *message = connection->message;
    if (connection->state == GW_WRITING) {
        gw_connection_end_message(connection);
    } else if (message->streaming) {
        evtimer_del(connection->timer);
        message->handler->on_writable(message->data);
    }
    return true;
}

/* Its place has gone to a newer connection, so it cannot wait for its client to take the error. */
static bool close_evicted(gw_connection *connection)
{
    if (connection->state == GW_READING_HEAD)
        refuse_request(connection, 503, "too_many_connections",
                       "the gateway is full (--max-connections), and this connection was the "
                       "oldest that had not sent a valid key");
    return close_soon(connection);
}

/* Do one piece of work. False when there is nothing to do until the next event. */
static bool step(gw_connection *connection)
{
    if (connection->state == GW_CLOSED)
        return false;
    if (connection->write_failed)
        return close_soon(connection);
    if (connection->place.evicted)
        return close_evicted(connection);
    if (gw_response_is_waiting(connection) && write_more(connection))
        return true;
    switch (connection->state) {
    case GW_IDLE:
        return connection->unread.len > 0 ? begin_message(connection) : read_more(connection);
    case GW_READING_HEAD:
        return read_head(connection);
    case GW_HANDLING:
        return has_left(connection) && close_soon(connection);
    case GW_READING_BODY:
        return read_body(connection);
    case GW_SKIPPING:
        return skip_body(connection);
    case GW_LINGERING:
        return linger(connection);
    default:
        return false;
    }
}

static void advance(gw_connection *connection)
{
    int steps = 0;
    connection->advancing = true;
    while (steps < STEPS_PER_TURN && step(connection))
        steps++;
    connection->advancing = false;
    if (connection->state == GW_CLOSED)
        return;
    if (!save_unread(connection))
        close_soon(connection);
    else if (steps == STEPS_PER_TURN)
        gw_connection_schedule(connection);
}

static void on_event(evutil_socket_t unused, short events, void *data)
{
    (void)unused;
    gw_connection *connection = data;
    connection->readable |= (events & (EV_READ | EV_CLOSED)) != 0;
    connection->peer_closed |= (events & EV_CLOSED) != 0;
    tenon_memory_account *previous = tenon_memory_enter(connection->server->options.account);
    advance(connection);
    tenon_memory_leave(previous);
}

static void on_timer(evutil_socket_t unused, short events, void *data)
{
    (void)unused;
    (void)events;
    gw_connection *connection = data;
    if (connection->state == GW_CLOSED)
        gw_connection_free(connection);
    else if (connection->state == GW_READING_HEAD || connection->state == GW_READING_BODY)
        refuse_request(connection, 408, "request_timeout",
                       "the request took over %lld s to arrive (--client-timeout)",
                       (long long)connection->server->options.timeout_seconds);
    else
        close_soon(connection);
}

bool gw_connection_open(gw_connection *connection)
{
    struct event_base *base = connection->server->base;
    /* One registration for the connection's life, so a request makes no call to epoll_ctl(). */
    int events = EV_READ | EV_WRITE | EV_ET | EV_PERSIST;
    if (event_base_get_features(base) & EV_FEATURE_EARLY_CLOSE)
        events |= EV_CLOSED;
    connection->unread = TENON_STR("");
    connection->input = connection->output = connection->output_body = TENON_BUF_INIT;
    connection->io = event_new(base, connection->socket, (short)events, on_event, connection);
    connection->timer = evtimer_new(base, on_timer, connection);
    connection->next_turn = evtimer_new(base, on_event, connection);
    if (!connection->io || !connection->timer || !connection->next_turn ||
        event_add(connection->io, NULL) != 0)
        return false;
    gw_connection_await_request(connection);
    return true;
}

gw_access *gw_connection_access(gw_connection *connection)
{
    return &connection->message->access;
}

bool gw_connection_authorize(gw_connection *connection, size_t *tenant_count)
{
    bool has_room = gw_capacity_authorize(connection->server->options.capacity, &connection->place,
                                          tenant_count);
    connection->message->closes |= !has_room;
    return has_room;
}

void gw_connection_watch(gw_connection *connection, const gw_connection_handler *handler,
                         void *data)
{
    connection->message->handler = handler;
    connection->message->data = data;
}
