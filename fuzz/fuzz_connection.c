/* The gateway's server gives the same requests and statuses for any bytes from a client, however
 * they are split, and reports each request once. The first byte is the size of the pieces. */
#include <sys/socket.h>
#include <unistd.h>

#include <event2/event.h>

#include "gateway/server.h"
#include "gateway/session.h"
#include "require.h"

enum {
    BODY_BYTES = 300,
    QUIET_TURNS = 4,
};

typedef struct session {
    gw_connection *connection; /* while a request is being handled */
    tenon_buf body;
    tenon_buf transcript;
    size_t heads;
    size_t reports;
} session;

static void on_body(void *data)
{
    session *state = data;
    gw_connection *connection = state->connection;
    const gw_head *head = &gw_connection_access(connection)->head;
    REQUIRE(state->body.len <= BODY_BYTES && (head->chunked || state->body.len == head->length));
    tenon_buf_add(&state->transcript, tenon_buf_str(&state->body));
    state->connection = NULL;
    if (tenon_str_is(head->path, "/stream")) {
        gw_connection_stream(connection, tenon_buf_str(&state->body), false);
        gw_connection_stream(connection, TENON_STR(""), true);
    } else {
        gw_connection_respond(connection, 200, &state->body);
    }
    tenon_buf_release(&state->body);
}

static void on_writable(void *data)
{
    (void)data;
}

static void on_leave(void *data)
{
    session *state = data;
    REQUIRE(state->connection != NULL);
    state->connection = NULL;
    tenon_buf_release(&state->body);
}

/* The parts of a session's cookie lie inside it, and it inside its header. */
static void check_cookie(const char *header)
{
    gw_cookie cookie;
    if (!gw_cookie_read(&cookie, header))
        return;
    const char *end = cookie.whole.ptr + cookie.whole.len;
    REQUIRE(cookie.whole.ptr > header && end <= header + strlen(header));
    REQUIRE(!memchr(cookie.whole.ptr, ';', cookie.whole.len));
    REQUIRE(cookie.key_id.len > 0 && cookie.key_id.ptr + cookie.key_id.len < cookie.nonce.ptr);
    REQUIRE(cookie.nonce.ptr + cookie.nonce.len < end);
}

static void on_head(void *data, gw_connection *connection)
{
    static const gw_connection_handler handler = {on_body, on_writable, on_leave};
    session *state = data;
    gw_access *access = gw_connection_access(connection);
    const gw_head *head = &access->head;
    REQUIRE(!state->connection && state->heads++ == state->reports);
    REQUIRE(!head->chunked || !gw_head_header(head, "Content-Length"));
    check_cookie(gw_head_header(head, "Cookie"));
    const char *query = gw_head_query(head, &access->arena, "q");
    tenon_buf_printf(&state->transcript, "%s %s %s\n", head->method,
                     gw_head_path(head, &access->arena).ptr, query ? query : "");
    for (size_t i = 0; i < head->headers.count; i++) {
        const gw_header *header = &head->headers.items[i];
        REQUIRE(strlen(header->name.ptr) == header->name.len &&
                !strpbrk(header->name.ptr, ": \t\r\n"));
        REQUIRE(strlen(header->value.ptr) == header->value.len &&
                !strpbrk(header->value.ptr, "\r\n"));
        tenon_buf_printf(&state->transcript, "%s: %s\n", header->name.ptr, header->value.ptr);
    }
    if (strcmp(head->method, "POST") != 0) {
        gw_connection_respond(connection, 405, &state->body);
        return;
    }
    state->connection = connection;
    gw_connection_watch(connection, &handler, state);
    gw_connection_read_body(connection, &state->body, 0);
}

static void on_response(void *data, const gw_access *access)
{
    session *state = data;
    state->reports++;
    tenon_buf_printf(&state->transcript, "%d\n", access->status);
}

/* Run the loop until the server has had nothing to say for that many turns. */
static void run_until_quiet(struct event_base *base, int client, int turns)
{
    char reply[4096];
    for (int quiet = 0; quiet < turns; quiet++) {
        event_base_loop(base, EVLOOP_NONBLOCK);
        while (recv(client, reply, sizeof reply, 0) > 0)
            quiet = 0;
    }
}

static tenon_buf transcript_of(struct event_base *base, tenon_str input, size_t piece)
{
    session state = {.body = TENON_BUF_INIT, .transcript = TENON_BUF_INIT};
    gw_capacity connections;
    gw_capacity_init(&connections, 1);
    const gw_server_options options = {
        .body_bytes = BODY_BYTES,
        .capacity = &connections,
        .timeout_seconds = 3600,
        .on_head = on_head,
        .on_response = on_response,
        .data = &state,
    };
    gw_server *server;
    int ends[2];
    REQUIRE(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    REQUIRE(evutil_make_socket_nonblocking(ends[0]) == 0 &&
            evutil_make_socket_nonblocking(ends[1]) == 0);
    REQUIRE(gw_server_new(&server, base, &options, NULL) == TENON_OK);
    gw_server_add_connection(server, ends[0], &(gw_address){0});
    for (ssize_t sent = 0; input.len > 0 && sent >= 0;) {
        sent = send(ends[1], input.ptr, input.len < piece ? input.len : piece, MSG_NOSIGNAL);
        input = tenon_str_skip(input, sent > 0 ? (size_t)sent : 0);
        run_until_quiet(base, ends[1], input.len > 0 ? 1 : QUIET_TURNS);
    }
    gw_server_free(server);
    close(ends[1]);
    REQUIRE(connections.open == 0 && !state.connection);
    REQUIRE(state.reports == state.heads || state.reports == state.heads + 1);
    return state.transcript;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct event_base *base;
    REQUIRE(base || (base = event_base_new()));
    if (size == 0)
        return 0;
    const tenon_str input = {(const char *)data + 1, size - 1};
    tenon_buf whole = transcript_of(base, input, SIZE_MAX);
    tenon_buf split = transcript_of(base, input, 1 + data[0] % 32);
    REQUIRE(tenon_str_equal(tenon_buf_str(&whole), tenon_buf_str(&split)));
    tenon_buf_release(&whole);
    tenon_buf_release(&split);
    return 0;
}
