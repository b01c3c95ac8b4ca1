/* An HTTP server on one event loop: evhttp, with the limits and the notice of a client's leaving
 * that it lacks. Only the loop's thread may use it. */
#ifndef TENON_GATEWAY_SERVER_H
#define TENON_GATEWAY_SERVER_H

#include <stdatomic.h>
#include <stdint.h>

#include "base/buf.h"

struct event_base;

typedef struct gw_server gw_server;

/** A connection that has a request. It is the handler's until its response ends or it leaves. */
typedef struct gw_client gw_client;

typedef struct gw_server_options {
    size_t body_bytes;
    size_t max_connections;
    atomic_size_t *connections; /* of all servers */
    int64_t timeout_seconds;    /* to begin a request, to send it, and to take the response */
    void (*on_request)(void *data, gw_client *client);
    /* Append the JSON body of a refusal that the server makes by itself. */
    void (*describe)(void *data, tenon_buf *out, int status, const char *code, const char *message);
    void (*on_drained)(void *data);
    void *data;
} gw_server_options;

/** It takes over `listening`, even when it fails. */
tenon_status gw_server_new(gw_server **out, struct event_base *base, int listening,
                           const gw_server_options *options, tenon_error *err);

/** Stop listening, and close each connection once it has no request. */
void gw_server_drain(gw_server *server);
bool gw_server_is_drained(const gw_server *server);

/** NULL is allowed. */
void gw_server_free(gw_server *server);

/** "GET" (also for HEAD), "POST" or "OTHER". */
const char *gw_client_method(const gw_client *client);

/* These three decode into `arena`, or borrow from the request. The last two may give NULL. */
tenon_str gw_client_path(const gw_client *client, tenon_arena *arena);
const char *gw_client_query(const gw_client *client, tenon_arena *arena, const char *name);
const char *gw_client_header(const gw_client *client, const char *name);

void gw_client_take_body(gw_client *client, tenon_buf *out);

/** Call `on_leave` if the client goes before its response has ended. */
void gw_client_watch(gw_client *client, void (*on_leave)(void *data), void *data);

void gw_client_set_header(gw_client *client, const char *name, const char *value);

/** Send a whole response. */
void gw_client_respond(gw_client *client, int status, tenon_str body);

/** Send part of a 200 response; the `last` part ends it. */
void gw_client_stream(gw_client *client, tenon_str bytes, bool last);

#endif
