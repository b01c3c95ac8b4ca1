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
    void *data; /* the format's own */
    tenon_json body;

    /* What the client asks for. Any pointer but `model` and `schema_param` may be NULL. */
    const char *model;
    const char *usual_provider; /* whose models the client may name without it */
    const tenon_json *schema;
    const char *schema_param; /* where that was found */
    const char *schema_name;
    const tenon_json *description;
    const tenon_json *messages; /* this and `tool_choice` have the shape of Chat Completions */
    tenon_json tools;           /* an array of {name, description, parameters, cache_control} */
    const tenon_json *tool_choice;
    const tenon_json *parallel_calls;
    const char *user;
    bool wants_object; /* without a schema, the answer is any JSON object */
    bool wants_logprobs;
    bool stream;

    const gw_served *served; /* NULL for a provider/model request */
    const char *function;    /* the name of the one that the answer is to call, or NULL */
    tenon_request spec;      /* what the library is to run */
    tenon_notes warnings;    /* for its result */

    /* Not for the formats. */
    bool on_loop;
    bool needs_pool;
    bool lists_tools; /* the client said which of its contract's tools it has */
    tenon_json tool_names;
    uint64_t subject;
    size_t weight;
    gw_schema *compiled; /* if this request was the one to compile it */
    const char *traceparent;
    const char *tracestate;
    tenon_engine *engine;
    tenon_router *router;
    tenon_job *job;
    bool awaits_conversion; /* after which it is planned */
    bool started;           /* and not yet done */
};

/** It finishes the exchange, now or later. */
void gw_request_begin(gw_exchange *exchange, const gw_format *format, void *data);

/** For `read_request`: have the reply streamed, as tenon_request_stream() does. */
void gw_request_stream(gw_request *req, tenon_event_callback on_event, void *data);

/** From a stream's callback, on any thread: send the exchange's output as soon as possible. */
void gw_request_flush(const gw_request *req);

/** Whether the client wants log-probabilities, and the answer's reply has them. */
bool gw_gives_logprobs(const gw_request *req, const tenon_result *result);

/** Find what `model` names, if the caller may use it, and what becomes of the tools. */
bool gw_request_identify(gw_request *req);

/** Then set up `spec`. It gives false with `needs_pool` set, and no refusal, rather than compile a
 * schema on the loop. */
bool gw_request_resolve(gw_request *req);

#endif
