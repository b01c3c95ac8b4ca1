/* A request for an answer, from its body to its result, whichever route it came by. */
#ifndef TENON_GATEWAY_REQUEST_H
#define TENON_GATEWAY_REQUEST_H

#include "client/job.h"
#include "gateway/exchange.h"

typedef struct gw_request gw_request;

/** One route's shapes. The readers may run on a pool's thread; they refuse the exchange and give
 * false. */
typedef struct gw_format {
    bool contracts_only;
    bool (*read_target)(gw_request *req);  /* into `model` and the schema's fields */
    bool (*read_request)(gw_request *req); /* into `spec`, which has its contract by then */
    void (*write)(gw_request *req, const tenon_result *result);
} gw_format;

struct gw_request {
    gw_exchange *exchange;
    tenon_arena *arena; /* the exchange's, which holds all that the request points to */
    const gw_format *format;
    tenon_json body;

    const char *model;
    const tenon_json *schema; /* or NULL */
    const char *schema_param; /* where it was found */
    const char *schema_name;  /* this and the next may be NULL */
    const tenon_json *description;
    const tenon_json *function; /* the name of the one that the answer is to call, or NULL */
    bool stream;

    const gw_served *served; /* NULL for a provider/model request */
    tenon_request spec;      /* what the library is to run */
    const char *override;    /* a parameter that the client set, or NULL */

    /* Not for the formats. */
    bool on_loop;
    bool needs_pool;
    uint64_t subject;
    size_t weight;
    gw_schema *compiled; /* if this request was the one to compile it */
    const char *traceparent;
    const char *tracestate;
    tenon_engine *engine;
    tenon_router *router;
    tenon_job *job;
    bool started; /* and not yet done */
};

/** It finishes the exchange, now or later. */
void gw_request_begin(gw_exchange *exchange, const gw_format *format);

/** For `read_request`: send the request's stream events as they come. */
void gw_request_stream_events(gw_request *req);

/** Find what `model` names, if the caller may use it, and set up `spec` for it. It gives false
 * with `needs_pool` set, and no refusal, rather than compile a schema on the loop. */
bool gw_request_resolve(gw_request *req);

#endif
