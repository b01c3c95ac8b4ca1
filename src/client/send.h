/* Sends an adapter's request to an endpoint: it adds the URL, gets the credentials, waits for their
 * refresh if need be, and has the request signed. */
#ifndef TENON_CLIENT_SEND_H
#define TENON_CLIENT_SEND_H

#include "auth/endpoint.h"
#include "base/memory.h"
#include "net/http.h"

/** Its arguments are where the credentials come from, and the name of the limit. */
#define TENON_SLOW_REFRESH "waiting for %s outlasted %s; check that source, or raise the limit"

/** It sends one request at a time, and must not move while it does. */
typedef struct tenon_sender {
    /* The caller sets these, and zeroes the rest. */
    struct event_base *base;
    tenon_http *http;
    tenon_http_handler handler;
    tenon_memory_account *account; /* optional; entered while the handler runs */
    /* Optional. It gets the handler's data and, before anything is sent, the credentials that will
     * be used. They are borrowed for that call only. */
    void (*on_credentials)(void *data, const tenon_credentials *credentials);

    /* After a response's head: the host has rejected the credentials, and the next request will
     * get new ones. */
    bool credentials_renewed;

    bool paused;
    tenon_credential_source *source;
    uint64_t serial;                           /* of the credentials that were sent */
    tenon_transfer *transfer;                  /* NULL except while the request is in flight */
    struct tenon_fake_transfer *fake_transfer; /* in its place, for a fake endpoint */

    /* Until the transfer starts. */
    tenon_arena arena;
    tenon_http_spec spec;
    const char *key_origin;
    tenon_refresh_wait wait;
    struct event *refresh_timer; /* not NULL during the wait */
    int64_t deadline_ms;
} tenon_sender;

/** As tenon_http_start(). `timeout_ms` includes a wait for credentials, and a refresh that fails
 * reaches `on_done` as the failure credentials_unavailable. A configured header replaces the
 * adapter's header of the same name. What `endpoint` and `request` point to is borrowed until
 * `on_done`. */
tenon_status tenon_send(tenon_sender *sender, const tenon_endpoint *endpoint,
                        const tenon_http_request *request, int64_t timeout_ms, tenon_error *err);

/** As tenon_transfer_pause(), for the request in flight and for later ones. */
void tenon_send_pause(tenon_sender *sender, bool paused);

/** Stop what is under way, if anything. No handler is called after this. */
void tenon_send_cancel(tenon_sender *sender);

#endif
