/* One HTTP request and its response. It belongs to its worker's loop, or for a while to a pool's
 * thread.
 */
#ifndef TENON_GATEWAY_EXCHANGE_H
#define TENON_GATEWAY_EXCHANGE_H

#include "gateway/worker.h"

#define GW_JSON "application/json"
#define GW_EVENTS "text/event-stream"
#define GW_HTML "text/html; charset=utf-8"

/* Content security policies: for what is no page, and for a page that has no script. */
#define GW_DATA_POLICY "default-src 'none'; frame-ancestors 'none'"
#define GW_STILL_PAGE_POLICY GW_DATA_POLICY "; style-src 'unsafe-inline'; img-src data:"

typedef struct gw_exchange gw_exchange;
typedef void gw_step(gw_exchange *exchange);

struct gw_exchange {
    tenon_arena arena; /* also ends what the request started, such as its call to a model */
    gw_gateway *gateway;
    const gw_caller *caller;
    bool authorized;     /* false on an open route when keys are in use and it came with none */
    const char *session; /* the hash of its cookie, if that stands for its key; or NULL */
    const struct gw_route_entry *route;
    const gw_contracts *contracts;
    const char *operand; /* the variable part of the path */
    gw_account *account; /* NULL until it is admitted, and for a route that needs no key */
    tenon_buf body;      /* the text is the last `body_bytes` of it; see gw_read_body() */
    size_t body_bytes;
    void *data; /* the route's own */

    /* The response, until it is sent. */
    int status;
    const char *type;
    const char *content_policy; /* NULL on a route that calls a model, which no browser shows */
    bool errors_as_pages;       /* a person is looking */
    tenon_buf output;
    gw_error_style error_style;
    int64_t events; /* that gw_add_event() has added */
    int64_t retry_after_ms;
    bool should_retry;
    const char *error_code;
    const char *detail; /* the latest message for the operator, or NULL */

    /* The loop's alone. */
    LIST_ENTRY(gw_exchange) link;
    gw_worker *worker;
    gw_share *share;
    TAILQ_ENTRY(gw_exchange) waiting_link;
    int64_t waits_until_ms;    /* 0 unless it is waiting for memory */
    gw_connection *connection; /* NULL once the client has left */
    const gw_head *head;       /* for as long as `connection` */
    gw_step *serve;            /* once the body has arrived */
    gw_step *on_writable;      /* or NULL; for a stream whose client has caught up */
    bool streaming;
    gw_pool *pool; /* that has it now, or NULL */
    gw_task task;
    gw_step *work;
    gw_step *then;
};

/* On either thread. Those that refuse give false, and the first refusal stands. */

bool gw_refuse_with(gw_exchange *exchange, const gw_error *error);
bool gw_refuse(gw_exchange *exchange, int status, const char *code, const char *format, ...)
    TENON_PRINTF(4, 5);

/** A 400 about one parameter. */
bool gw_refuse_param(gw_exchange *exchange, const char *code, const char *param, const char *format,
                     ...) TENON_PRINTF(4, 5);

/** Tell the operator what a tenant may not hear: in the access log, and on stderr, though there not
 * more than once in a few seconds. */
void gw_warn_operator(gw_exchange *exchange, const char *message);

/** Read the body as a JSON object, once. The tree borrows from the body, and overwrites it. */
bool gw_read_body(tenon_json *out, gw_exchange *exchange);

void gw_reply_json(gw_exchange *exchange, const tenon_json *value);

/** Append a server-sent event to the output. `name` may be NULL. */
void gw_add_event(gw_exchange *exchange, const char *name, const tenon_json *value);

/* On the loop. */

/** NULL, after an answer to the client, when memory has run out or the gateway has stopped. */
gw_exchange *gw_exchange_new(gw_worker *worker, gw_connection *connection);

/** Write its errors as another API does, also those that the server makes by itself. */
void gw_exchange_set_error_style(gw_exchange *exchange, gw_error_style style);

/** Name the contract that the request is for, in the logs and the metrics. */
void gw_exchange_set_contract(gw_exchange *exchange, const gw_served *served);

/** Call `step`, charging what it allocates to the exchange's account. Any thread may do this. */
void gw_exchange_run(gw_exchange *exchange, gw_step *step);

/** Read the body, and then run `serve`. */
void gw_exchange_receive_body(gw_exchange *exchange);

/** Take it off its worker's list of those that wait for memory, if it is there. */
void gw_exchange_stop_waiting(gw_exchange *exchange);

/** Run `work` on a pool's thread, and then `then` on the loop, unless the client has left. */
void gw_exchange_offload(gw_exchange *exchange, gw_pool *pool, uint64_t subject, gw_step *work,
                         gw_step *then);
void gw_exchange_resume(gw_exchange *exchange);

/** Send the output so far as part of a stream of events. False if the client is not keeping up. */
bool gw_exchange_flush(gw_exchange *exchange);

/** Send the response, and free the exchange. */
void gw_exchange_finish(gw_exchange *exchange);

/** The gateway is stopping, and cannot wait for it. */
void gw_exchange_abort(gw_exchange *exchange);

#endif
