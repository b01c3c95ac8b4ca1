#include "client/send.h"

#include <strings.h>

#include <event2/event.h>

#include "base/join.h"
#include "client/fake.h"
#include "net/clock.h"

static void add_new_headers(tenon_headers *all, tenon_arena *arena, const tenon_headers *more)
{
    for (size_t i = 0; i < more->count; i++) {
        bool held = false;
        for (size_t j = 0; j < all->count; j++)
            held |= strcasecmp(all->items[j].name, more->items[i].name) == 0;
        tenon_header *slot = held ? NULL : TENON_PUSH(arena, all);
        if (slot)
            *slot = more->items[i];
    }
}

static void on_head(void *data, const tenon_http_head *head)
{
    tenon_sender *sender = data;
    const tenon_credential_hooks *hooks = sender->source->hooks;
    sender->credentials_renewed = head->status >= 400 && hooks->renew_if_rejected &&
                                  hooks->renew_if_rejected(sender->source, sender->serial, head);
    tenon_memory_account *previous = tenon_memory_enter(sender->account);
    if (sender->handler.on_head)
        sender->handler.on_head(sender->handler.data, head);
    tenon_memory_leave(previous);
}

static tenon_flow on_body(void *data, tenon_str bytes)
{
    const tenon_sender *sender = data;
    const tenon_http_handler *handler = &sender->handler;
    tenon_memory_account *previous = tenon_memory_enter(sender->account);
    tenon_flow flow = handler->on_body ? handler->on_body(handler->data, bytes) : TENON_FLOW_MORE;
    tenon_memory_leave(previous);
    return flow;
}

static void on_done(void *data, const tenon_transport_failure *failure)
{
    tenon_sender *sender = data;
    tenon_memory_account *previous = tenon_memory_enter(sender->account);
    sender->transfer = NULL;
    sender->fake_transfer = NULL;
    sender->handler.on_done(sender->handler.data, failure);
    tenon_memory_leave(previous);
}

void tenon_send_pause(tenon_sender *sender, bool paused)
{
    sender->paused = paused;
    if (sender->transfer)
        tenon_transfer_pause(sender->transfer, paused);
}

static tenon_status start_transfer(tenon_sender *sender, const tenon_credentials *credentials,
                                   tenon_error *err)
{
    tenon_arena *arena = &sender->arena;
    tenon_http_spec spec = sender->spec;
    spec.timeout_ms = sender->deadline_ms - tenon_clock_steady_ms();
    spec.headers = (tenon_headers){0};
    sender->serial = credentials->serial;
    add_new_headers(&spec.headers, arena, &credentials->headers);
    add_new_headers(&spec.headers, arena, &sender->spec.headers);
    if (sender->on_credentials)
        sender->on_credentials(sender->handler.data, credentials);
    tenon_status status = tenon_arena_check(arena, err);
    if (status == TENON_OK && sender->source->hooks->sign) {
        const tenon_unsigned_request request = {spec.url, spec.body, &spec.headers,
                                                tenon_clock_unix_ms()};
        status = sender->source->hooks->sign(credentials, arena, &request, err);
    }
    if (status == TENON_OK)
        status = tenon_arena_check(arena, err);
    if (status != TENON_OK)
        return status;
    const tenon_http_handler handler = {on_head, on_body, on_done, sender};
    status = tenon_http_start(&sender->transfer, sender->http, &spec, &handler, err);
    tenon_send_pause(sender, sender->paused);
    return status;
}

static const tenon_credentials *current_credentials(tenon_sender *sender)
{
    return sender->source->hooks->current(sender->source, &sender->arena, tenon_clock_unix_ms());
}

static void after_refresh(void *data, const char *cause, bool transient)
{
    tenon_sender *sender = data;
    tenon_error error = {.message = "they had expired again after their refresh"};
    event_free(sender->refresh_timer);
    sender->refresh_timer = NULL;
    const tenon_credentials *credentials = cause ? NULL : current_credentials(sender);
    bool started = credentials && start_transfer(sender, credentials, &error) == TENON_OK;
    /* `on_done` may use the sender again or free it, so the arena leaves it first. */
    tenon_arena arena = tenon_arena_take(&sender->arena);
    if (!started)
        on_done(sender, &(tenon_transport_failure){
                            .code = "credentials_unavailable",
                            .message = tenon_arena_printf(&arena, TENON_NO_CREDENTIALS "%s: %s",
                                                          sender->spec.shown_url,
                                                          cause ? cause : error.message),
                            .transient = transient || (!cause && !credentials),
                        });
    tenon_arena_release(&arena);
}

static void on_refresh_timeout(evutil_socket_t unused, short events, void *data)
{
    (void)unused;
    (void)events;
    tenon_sender *sender = data;
    sender->source->hooks->cancel(sender->source, &sender->wait);
    tenon_error cause;
    tenon_error_set(&cause, TENON_ERR_LIMIT, TENON_SLOW_REFRESH, sender->key_origin,
                    "timeout_seconds");
    after_refresh(sender, cause.message, false);
}

static tenon_status wait_for_refresh(tenon_sender *sender, int64_t timeout_ms, tenon_error *err)
{
    struct timeval interval = tenon_clock_interval(timeout_ms > 0 ? timeout_ms : 0);
    struct event *timer =
        sender->arena.failed ? NULL : evtimer_new(sender->base, on_refresh_timeout, sender);
    if (!timer)
        return tenon_fail_nomem(err);
    if (evtimer_add(timer, &interval) != 0) {
        event_free(timer);
        return tenon_fail_nomem(err);
    }
    sender->refresh_timer = timer;
    sender->wait =
        (tenon_refresh_wait){.base = sender->base, .done = after_refresh, .data = sender};
    sender->source->hooks->refresh(sender->source, &sender->wait);
    return TENON_OK;
}

tenon_status tenon_send(tenon_sender *sender, const tenon_endpoint *endpoint,
                        const tenon_http_request *request, int64_t timeout_ms, tenon_error *err)
{
    tenon_arena *arena = &sender->arena;
    const char *separator = strchr(request->path, '?') ? "&" : "?";
    sender->source = endpoint->credentials;
    if (endpoint->fake)
        return tenon_fake_start(&sender->fake_transfer, sender->base, endpoint->fake, request->body,
                                &(tenon_http_handler){on_head, on_body, on_done, sender}, err);
    sender->key_origin = endpoint->key_origin;
    sender->deadline_ms = tenon_clock_steady_ms() + timeout_ms;
    sender->spec = (tenon_http_spec){
        .url = TENON_JOIN(arena, endpoint->base_url, request->path,
                          endpoint->query ? separator : "", endpoint->query ? endpoint->query : ""),
        .shown_url = endpoint->shown_url,
        .body = request->body,
        .ca_file = endpoint->ca_file,
        .ca_folder = endpoint->ca_folder,
    };
    add_new_headers(&sender->spec.headers, arena, &endpoint->headers);
    add_new_headers(&sender->spec.headers, arena, &request->headers);
    const tenon_credentials *credentials = current_credentials(sender);
    tenon_status status = credentials ? start_transfer(sender, credentials, err)
                                      : wait_for_refresh(sender, timeout_ms, err);
    if (!sender->refresh_timer)
        tenon_arena_release(arena);
    return status;
}

void tenon_send_cancel(tenon_sender *sender)
{
    if (sender->refresh_timer) {
        sender->source->hooks->cancel(sender->source, &sender->wait);
        event_free(sender->refresh_timer);
    }
    if (sender->transfer)
        tenon_transfer_cancel(sender->transfer);
    tenon_fake_cancel(sender->fake_transfer);
    sender->refresh_timer = NULL;
    sender->transfer = NULL;
    sender->fake_transfer = NULL;
    tenon_arena_release(&sender->arena);
}
