/* An HTTP/1.1 server on one event loop. Only the loop's thread may use it.
 *
 * A connection serves one request at a time. Its handler sees the head first, and then either
 * responds or asks for the body. Nothing more is read until the response has been sent. */
#ifndef TENON_GATEWAY_SERVER_H
#define TENON_GATEWAY_SERVER_H

#include "base/memory.h"
#include "gateway/address.h"
#include "gateway/capacity.h"
#include "gateway/errors.h"
#include "gateway/parser.h"

/* The status of a request whose client left before the response was complete, as in nginx. */
#define GW_CLIENT_LEFT 499

#define GW_REQUEST_ID_PREFIX "req_"

struct event_base;

typedef struct gw_server gw_server;

/** The handler may use it from `on_head` until it ends the response, or is told `on_leave`. */
typedef struct gw_connection gw_connection;

/** What is known of one request and its response, for metrics and logs. */
typedef struct gw_access {
    tenon_arena arena; /* lasts until the response has been sent, or the client has left */
    gw_head head;      /* its `method` is NULL if the request line could not be read */
    const gw_address *peer;
    int64_t started_ms; /* by the steady clock */
    int status; /* a handler sets it only for a stream that fails after its 200 has gone out */
    uint64_t response_bytes; /* of the body */

    /* The handler may change these before it responds, to strings in `arena`. */
    const char *request_id; /* sent as x-request-id */
    const char *tenant;     /* "" unless it is set */
    const char *error_code; /* this and the next two may be NULL */
    const char *contract;   /* as name@version */
    const char *detail;     /* what the operator may know of a failure, and the client may not */

    /* The handler's own. */
    gw_error_style error_style;
    bool authorized;   /* it had a valid key, or the gateway needs none */
    bool uncounted;    /* it asks for an answer, and no job has taken over counting it */
    size_t body_limit; /* the server's `body_bytes`, unless the handler changes it first */
    const char *body_limit_name; /* the setting that a refusal names */
} gw_access;

typedef struct gw_server_options {
    size_t body_bytes;
    gw_capacity *capacity;
    int64_t timeout_seconds;       /* to begin a request, to send it, and to take the response */
    tenon_memory_account *account; /* for what connections hold; may be NULL */
    void (*on_head)(void *data, gw_connection *connection);
    /* Called once for every request, also for one that the server refuses by itself: just before
     * the end of its response is sent, or when its client leaves before that. */
    void (*on_response)(void *data, const gw_access *access);
    void (*on_drained)(void *data);
    void *data;
} gw_server_options;

tenon_status gw_server_new(gw_server **out, struct event_base *base,
                           const gw_server_options *options, tenon_error *err);

/** Accept connections from `listening`, which it takes over even when it fails. */
tenon_status gw_server_listen(gw_server *server, int listening, tenon_error *err);

/** Take over a connected, non-blocking socket. */
void gw_server_add_connection(gw_server *server, int socket, const gw_address *peer);

/** Stop listening, and close each connection once it has no request. */
void gw_server_drain(gw_server *server);
bool gw_server_is_drained(const gw_server *server);

/** NULL is allowed. */
void gw_server_free(gw_server *server);

gw_access *gw_connection_access(gw_connection *connection);

/** The client has shown a valid key, so its connection is never closed to make room for another.
 * False if gw_capacity_authorize() has no room: the connection then ends after the response. */
bool gw_connection_authorize(gw_connection *connection, size_t *tenant_count);

/** None of these is called from inside a function of this header, except gw_server_free(). */
typedef struct gw_connection_handler {
    void (*on_body)(void *data);     /* the body is whole */
    void (*on_writable)(void *data); /* a stream that was blocked has been sent */
    void (*on_leave)(void *data);    /* the client went away, or the server refused its body */
} gw_connection_handler;

/** A handler that does not respond within `on_head` must call this. `handler` is borrowed. */
void gw_connection_watch(gw_connection *connection, const gw_connection_handler *handler,
                         void *data);

/** Append the body to `out`, leaving room for `spare` more bytes if its length is known. A body
 * that is too long is refused before any of it is read. */
void gw_connection_read_body(gw_connection *connection, tenon_buf *out, size_t spare);

/** Before the response starts. `value` must hold no line break. */
void gw_connection_set_header(gw_connection *connection, const char *name, const char *value);

/** Send a whole response. It takes over the bytes of `body`, and leaves it empty. */
void gw_connection_respond(gw_connection *connection, int status, tenon_buf *body);

/** Send part of a 200 response; the `last` part ends it. False if the client is not keeping up:
 * the bytes are kept, and the caller should make no more until `on_writable`. */
bool gw_connection_stream(gw_connection *connection, tenon_str bytes, bool last);

#endif
