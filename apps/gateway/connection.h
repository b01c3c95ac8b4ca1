/* The inside of the server, shared by its three files: server.c accepts connections, connection.c
 * reads their requests, and response.c writes to them. */
#ifndef TENON_GATEWAY_CONNECTION_H
#define TENON_GATEWAY_CONNECTION_H

#include <sys/queue.h>

#include <event2/event.h>

#include "gateway/server.h"

enum {
    GW_READ_BYTES = 8000,     /* at once, so a pipelining client makes a connection hold little */
    GW_DISCARD_BYTES = 65536, /* at once */
    GW_SPARE_MESSAGES = 64,
};

typedef enum gw_connection_state {
    GW_IDLE,
    GW_READING_HEAD,
    GW_HANDLING, /* the handler has the request, and is not waiting for its body */
    GW_READING_BODY,
    GW_WRITING,   /* the end of the response is waiting for the client */
    GW_SKIPPING,  /* a short body that the handler did not want */
    GW_LINGERING, /* dropping what still comes after the last response */
    GW_CLOSED,
} gw_connection_state;

/** One request and its response. An idle connection has none, and the server reuses them. */
typedef struct gw_message {
    gw_access access;
    gw_parser *parser;
    const gw_connection_handler *handler; /* NULL once the handler is done with it */
    void *data;
    tenon_buf *body;
    size_t body_spare;
    bool body_begun;
    bool body_read;
    bool streaming;
    bool reported;
    bool closes; /* the connection ends after the response */
    char id[sizeof GW_REQUEST_ID_PREFIX + 16];
    tenon_buf headers; /* of the response */
} gw_message;

struct gw_connection {
    LIST_ENTRY(gw_connection) link;
    gw_server *server;
    gw_connection_state state;
    int socket;
    gw_place place;
    gw_address peer;
    gw_message *message;

    /* The socket is watched by edges, so these remember what it last said. */
    bool readable;
    bool peer_closed;
    bool write_failed;
    bool advancing;
    bool timer_is_for_request;
    struct event *io;
    struct event *timer;
    struct event *next_turn;
    int64_t linger_until_ms;

    /* While the connection advances, `unread` may point into the server's buffer. At other times
     * it points into `input`. */
    tenon_str unread;
    tenon_buf input;
    uint64_t body_left;

    /* What the socket has not taken yet: `output`, then `output_body`, less the first `sent`. */
    tenon_buf output;
    tenon_buf output_body;
    size_t sent;
};

struct gw_server {
    gw_server_options options;
    struct event_base *base;
    struct evconnlistener *listener;
    struct event *accept_again;
    bool draining;
    const struct timeval *timeout;
    LIST_HEAD(, gw_connection) connections;
    uint64_t next_id;
    gw_message *spare[GW_SPARE_MESSAGES];
    size_t spare_count;
    time_t date_seconds;
    char date[32];
    tenon_buf response_head;
    char buffer[GW_DISCARD_BYTES];
};

/* server.c */

/** NULL when memory has run out. */
gw_message *gw_message_new(gw_server *server);
void gw_message_free(gw_server *server, gw_message *message);

/* connection.c */

/** Start to serve a connection that has its `server`, `socket` and `peer`. False if it cannot. */
bool gw_connection_open(gw_connection *connection);

/** Close it now, and tell its handler. */
void gw_connection_free(gw_connection *connection);

/** Wait for the next request, though only briefly if the server is draining. */
void gw_connection_await_request(gw_connection *connection);

/** The response has been sent. */
void gw_connection_end_message(gw_connection *connection);

/** Advance it in the loop's next turn, unless it is advancing now. */
void gw_connection_schedule(gw_connection *connection);

/* response.c */

void gw_response_continue(gw_connection *connection);

/** Send what is waiting. True if nothing is left. */
bool gw_response_flush(gw_connection *connection);

/** Call the server's `on_response`, unless that has been done. */
void gw_response_report(gw_connection *connection, int status);

static inline bool gw_response_is_waiting(const gw_connection *connection)
{
    return connection->output.len + connection->output_body.len > 0;
}

#endif
