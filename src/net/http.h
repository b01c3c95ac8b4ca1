/* HTTP requests on an event loop. TLS is verified, redirects are never followed, and proxies are
 * taken from the environment as curl takes them. All of it runs on the loop's thread. */
#ifndef TENON_NET_HTTP_H
#define TENON_NET_HTTP_H

#include "base/transport.h"
#include "wire/wire.h"

struct event_base;

typedef struct tenon_http tenon_http;
typedef struct tenon_transfer tenon_transfer;

/** `body` is borrowed until the transfer is done or cancelled; the rest is copied at its start. */
typedef struct tenon_http_spec {
    const char *url;
    const char *shown_url; /* for messages */
    tenon_headers headers; /* Content-Type is JSON unless one of them names it */
    tenon_str body;        /* empty for a GET */
    const char *ca_file;   /* this and the next three may be NULL */
    const char *ca_folder;
    const char *client_certificate;
    const char *client_key;
    int64_t timeout_ms;
    int64_t connect_timeout_ms; /* 0 for the usual one */
    const char *method;         /* NULL for GET, or for POST if there is a body */
    bool bypasses_proxy;
} tenon_http_spec;

/** `on_head` and `on_body` may be NULL, and must not start or cancel transfers. `on_done` comes
 * last, exactly once and never from within tenon_http_start(); its `failure` is NULL when the
 * response arrived whole or was ended by `on_body`. What they are given is borrowed. */
typedef struct tenon_http_handler {
    void (*on_head)(void *data, const tenon_http_head *head);
    tenon_flow (*on_body)(void *data, tenon_str bytes);
    void (*on_done)(void *data, const tenon_transport_failure *failure);
    void *data;
} tenon_http_handler;

/** Make libcurl allocate through base/spares.h. This holds
 * for the whole process, so it is for a program's start, and never for the library to call. */
void tenon_http_share_allocator(void);

tenon_status tenon_http_new(tenon_http **out, struct event_base *base, tenon_error *err);

/** Cancels what is in flight. Not from a handler. NULL is allowed. */
void tenon_http_free(tenon_http *http);

/** `*out` is valid until `on_done` or tenon_transfer_cancel(). */
tenon_status tenon_http_start(tenon_transfer **out, tenon_http *http, const tenon_http_spec *spec,
                              const tenon_http_handler *handler, tenon_error *err);

/** Stop or go on calling `on_body`. While it is stopped, the server is not read from, and the
 * timeout still runs. A handler may call this. */
void tenon_transfer_pause(tenon_transfer *transfer, bool paused);

/** Whether the request has gone out, so that the server may act on it. */
bool tenon_transfer_was_sent(const tenon_transfer *transfer);

/** Hang up. No handler is called after this. */
void tenon_transfer_cancel(tenon_transfer *transfer);

#endif
