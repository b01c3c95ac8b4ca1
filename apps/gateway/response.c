/* Writing responses. Each goes to the socket at once, in one call, and only what the socket does
 * not take is kept. */
#include <errno.h>
#include <stdio.h>
#include <sys/uio.h>

#include "gateway/connection.h"

enum {
    /* An unwanted body up to this size is read and dropped, so that its connection can stay. */
    SKIPPED_BODY_BYTES = 256 << 10,
    MAX_PARTS = 4,
};

static const char *reason_of(int status)
{
    static const struct {
        int status;
        const char *reason;
    } reasons[] = {
        {200, "OK"},
        {302, "Found"},
        {303, "See Other"},
        {400, "Bad Request"},
        {401, "Unauthorized"},
        {403, "Forbidden"},
        {404, "Not Found"},
        {405, "Method Not Allowed"},
        {408, "Request Timeout"},
        {409, "Conflict"},
        {413, "Content Too Large"},
        {422, "Unprocessable Content"},
        {429, "Too Many Requests"},
        {502, "Bad Gateway"},
        {503, "Service Unavailable"},
        {504, "Gateway Timeout"},
    };
    for (size_t i = 0; i < TENON_COUNT(reasons); i++) {
        if (reasons[i].status == status)
            return reasons[i].reason;
    }
    return "";
}

static const char *date_of(gw_server *server)
{
    struct timeval now;
    struct tm utc;
    event_base_gettimeofday_cached(server->base, &now);
    if (now.tv_sec != server->date_seconds && gmtime_r(&now.tv_sec, &utc)) {
        evutil_date_rfc1123(server->date, sizeof server->date, &utc);
        server->date_seconds = now.tv_sec;
    }
    return server->date;
}

static void add_number(tenon_buf *out, size_t number)
{
    if (number >= 10)
        add_number(out, number / 10);
    tenon_buf_putc(out, (char)('0' + number % 10));
}

static void add_header(tenon_buf *out, const char *name, const char *value)
{
    tenon_buf_puts(out, name);
    tenon_buf_puts(out, ": ");
    tenon_buf_puts(out, value);
    tenon_buf_puts(out, "\r\n");
}

void gw_connection_set_header(gw_connection *connection, const char *name, const char *value)
{
    add_header(&connection->message->headers, name, value);
}

static bool can_stay_open(const gw_connection *connection)
{
    const gw_message *message = connection->message;
    const gw_head *head = &message->access.head;
    if (!head->keep_alive || connection->server->draining ||
        (message->streaming && head->is_http_1_0))
        return false;
    /* A client that waits for 100 Continue may send its body after a refusal, or may not. */
    return message->body_read || (!head->chunked && !head->expects_continue &&
                                  connection->body_left <= SKIPPED_BODY_BYTES);
}

/* The text is in a buffer of the server's, until the next response. */
static tenon_str write_head(gw_connection *connection, int status, size_t length)
{
    gw_message *message = connection->message;
    bool is_http_1_0 = message->access.head.is_http_1_0;
    tenon_buf *out = &connection->server->response_head;
    message->closes |= !can_stay_open(connection);
    if (out->status != TENON_OK)
        tenon_buf_release(out);
    tenon_buf_truncate(out, 0);
    tenon_buf_puts(out, "HTTP/1.1 ");
    add_number(out, (size_t)status);
    tenon_buf_putc(out, ' ');
    tenon_buf_puts(out, reason_of(status));
    tenon_buf_puts(out, "\r\n");
    add_header(out, "Date", date_of(connection->server));
    add_header(out, "x-request-id", message->access.request_id);
    tenon_buf_add(out, tenon_buf_str(&message->headers));
    if (message->closes || is_http_1_0)
        add_header(out, "Connection", message->closes ? "close" : "keep-alive");
    if (!message->streaming) {
        tenon_buf_puts(out, "Content-Length: ");
        add_number(out, length);
        tenon_buf_puts(out, "\r\n");
    } else if (!is_http_1_0) {
        add_header(out, "Transfer-Encoding", "chunked");
    }
    tenon_buf_puts(out, "\r\n");
    connection->write_failed |= out->status != TENON_OK || message->headers.status != TENON_OK;
    return tenon_buf_str(out);
}

/* Send the parts, less their first `skipped` bytes, and give the count that the socket took. */
static size_t send_parts(gw_connection *connection, const tenon_str *parts, size_t count,
                         size_t skipped)
{
    struct iovec vectors[MAX_PARTS];
    struct msghdr whole = {.msg_iov = vectors};
    for (size_t i = 0; i < count; i++) {
        size_t skip = skipped < parts[i].len ? skipped : parts[i].len;
        skipped -= skip;
        if (skip < parts[i].len)
            vectors[whole.msg_iovlen++] =
                (struct iovec){(char *)parts[i].ptr + skip, parts[i].len - skip};
    }
    if (connection->write_failed || whole.msg_iovlen == 0)
        return 0;
    ssize_t sent;
    do
        sent = sendmsg(connection->socket, &whole, 0);
    while (sent < 0 && errno == EINTR);
    connection->write_failed = sent < 0 && errno != EAGAIN;
    return sent > 0 ? (size_t)sent : 0;
}

/* Copy what was not sent of `part`, and give the count of sent bytes that lie beyond it. */
static size_t keep_unsent(gw_connection *connection, tenon_str part, size_t sent)
{
    if (sent >= part.len)
        return sent - part.len;
    tenon_buf_add(&connection->output, tenon_str_skip(part, sent));
    connection->write_failed |= connection->output.status != TENON_OK;
    return 0;
}

static void send_or_keep(gw_connection *connection, const tenon_str *parts, size_t count)
{
    size_t sent = gw_response_is_waiting(connection) ? 0 : send_parts(connection, parts, count, 0);
    for (size_t i = 0; i < count; i++)
        sent = keep_unsent(connection, parts[i], sent);
}

bool gw_response_flush(gw_connection *connection)
{
    const tenon_str parts[] = {tenon_buf_str(&connection->output),
                               tenon_buf_str(&connection->output_body)};
    connection->sent += send_parts(connection, parts, TENON_COUNT(parts), connection->sent);
    if (connection->sent < parts[0].len + parts[1].len)
        return false;
    tenon_buf_release(&connection->output);
    tenon_buf_release(&connection->output_body);
    connection->sent = 0;
    return true;
}

void gw_response_continue(gw_connection *connection)
{
    const tenon_str line = TENON_STR("HTTP/1.1 100 Continue\r\n\r\n");
    send_or_keep(connection, &line, 1);
}

void gw_response_report(gw_connection *connection, int status)
{
    const gw_server_options *options = &connection->server->options;
    gw_message *message = connection->message;
    if (message->reported)
        return;
    message->reported = true;
    message->access.status = status;
    options->on_response(options->data, &message->access);
}

static void end_response(gw_connection *connection)
{
    connection->message->handler = NULL;
    connection->state = GW_WRITING;
    if (connection->write_failed)
        gw_connection_schedule(connection);
    else if (gw_response_is_waiting(connection))
        evtimer_add(connection->timer, connection->server->timeout);
    else
        gw_connection_end_message(connection);
}

static bool wants_no_body(const gw_message *message)
{
    return message->access.head.method && strcmp(message->access.head.method, "HEAD") == 0;
}

void gw_connection_respond(gw_connection *connection, int status, tenon_buf *body)
{
    gw_message *message = connection->message;
    tenon_str head = write_head(connection, status, body->len);
    if (wants_no_body(message))
        tenon_buf_release(body);
    const tenon_str parts[] = {head, tenon_buf_str(body)};
    message->access.response_bytes = body->len;
    gw_response_report(connection, status);
    size_t sent = gw_response_is_waiting(connection)
                      ? 0
                      : send_parts(connection, parts, TENON_COUNT(parts), 0);
    if (sent < head.len + body->len) {
        connection->sent += keep_unsent(connection, head, sent);
        connection->output_body = *body;
        *body = TENON_BUF(body->limit);
    }
    tenon_buf_release(body);
    end_response(connection);
}

bool gw_connection_stream(gw_connection *connection, tenon_str bytes, bool last)
{
    gw_message *message = connection->message;
    bool was_waiting = gw_response_is_waiting(connection);
    char size[24];
    tenon_str parts[MAX_PARTS] = {TENON_STR(""), TENON_STR(""), bytes, TENON_STR("")};
    if (!message->streaming) {
        message->streaming = true;
        parts[0] = write_head(connection, 200, 0);
    }
    if (wants_no_body(message)) {
        parts[2].len = 0;
    } else if (!message->access.head.is_http_1_0 && bytes.len > 0) {
        parts[1] = (tenon_str){size, (size_t)snprintf(size, sizeof size, "%zx\r\n", bytes.len)};
        parts[3] = last ? TENON_STR("\r\n0\r\n\r\n") : TENON_STR("\r\n");
    } else if (!message->access.head.is_http_1_0 && last) {
        parts[3] = TENON_STR("0\r\n\r\n");
    }
    message->access.response_bytes += parts[2].len;
    if (last)
        gw_response_report(connection, message->access.status ? message->access.status : 200);
    send_or_keep(connection, parts, TENON_COUNT(parts));
    bool blocked = connection->write_failed || gw_response_is_waiting(connection);
    if (last)
        end_response(connection);
    else if (connection->write_failed)
        gw_connection_schedule(connection);
    else if (blocked && !was_waiting)
        evtimer_add(connection->timer, connection->server->timeout);
    return !blocked;
}
