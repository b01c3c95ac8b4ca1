#include "gateway/ask.h"

#include <time.h>

/* What the loop does itself. The rest goes to a helper, at the cost of two thread switches. */
enum {
    LOOP_BODY_BYTES = 128 << 10,
    LOOP_PLAN_NS = 10000000,
    LOOP_STEPS = 500000,
};

static gw_labels labels_of(const gw_ask *ask)
{
    return (gw_labels){ask->exchange->caller->tenant, ask->served ? ask->served->id : ""};
}

/* Messages name a contract by its file, which is not for a tenant to know. */
static const char *without_path(const gw_ask *ask, const char *message)
{
    const tenon_contract *contract = ask->request.contract;
    const char *path = contract->source->name;
    if (!tenon_str_starts_with(tenon_str_of(message), path))
        return message;
    return tenon_arena_printf(ask->arena, "%s%s", contract->name, message + strlen(path));
}

static bool refuse_unqualified(gw_ask *ask, const tenon_error *error)
{
    gw_exchange *exchange = ask->exchange;
    if (ask->override)
        return gw_refuse_param(exchange, "not_qualified", ask->override,
                               "no model is qualified for %s with this %s; leave it out, so that "
                               "the contract's tested value is used",
                               ask->served->id, ask->override);
    gw_complain(exchange, error->message);
    if (!exchange->caller->key)
        return gw_refuse(exchange, 503, "no_qualified_model", "%s", error->message);
    return gw_refuse(exchange, 503, "no_qualified_model",
                     "no model is qualified for %s; the gateway's operator must run `tenon test`",
                     ask->served->id);
}

static bool refuse_for(gw_ask *ask, const tenon_error *error)
{
    gw_exchange *exchange = ask->exchange;
    const char *message = without_path(ask, error->message);
    switch (error->status) {
    case TENON_ERR_UNQUALIFIED:
        return refuse_unqualified(ask, error);
    case TENON_ERR_INPUT:
        return gw_refuse(exchange, 400, "invalid_input", "%s", message);
    case TENON_ERR_LIMIT:
        return gw_refuse(exchange, 400, "limit_exceeded", "%s", message);
    case TENON_ERR_NOMEM:
        ask->arena->failed = true;
        return false;
    default:
        break;
    }
    if (!ask->served && error->status != TENON_ERR_CONFIG)
        return gw_refuse_param(exchange, "invalid_schema", ask->schema_param, "%s", message);
    gw_complain(exchange, error->message);
    return gw_refuse(exchange, ask->served ? 503 : 400, "model_not_configured", "%s",
                     exchange->caller->key ? "the gateway is not set up to reach that model"
                                           : message);
}

static int64_t thread_time_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

static void end_job(void *data)
{
    gw_ask *ask = data;
    if (ask->started)
        gw_metrics_count_request(ask->exchange->gateway->metrics, labels_of(ask), NULL);
    tenon_job_free(ask->job);
}

static bool plan(gw_ask *ask)
{
    tenon_error error;
    tenon_request *request = &ask->request;
    request->tenant = ask->exchange->caller->key ? ask->exchange->caller->tenant : NULL;
    request->traceparent = ask->traceparent;
    request->tracestate = ask->tracestate;
    if (ask->arena->failed)
        return false;
    int64_t began_ns = ask->compiled ? thread_time_ns() : 0;
    if (tenon_job_new(&ask->job, ask->engine, request, &error) != TENON_OK)
        return refuse_for(ask, &error);
    /* Planning lowers the schema, which a loop would have to do again if it had no route. */
    if (ask->compiled)
        ask->compiled->quick = thread_time_ns() - began_ns < LOOP_PLAN_NS;
    return tenon_arena_defer(ask->arena, end_job, ask);
}

static bool prepare(gw_ask *ask)
{
    bool is_read = ask->body.type == TENON_JSON_OBJECT;
    if (!is_read && !(gw_read_body(&ask->body, ask->exchange) && ask->format->read_target(ask)))
        return false;
    return gw_ask_resolve(ask) && ask->format->read_request(ask) && plan(ask);
}

static void prepare_off_loop(gw_exchange *exchange)
{
    gw_ask *ask = exchange->data;
    ask->on_loop = false;
    prepare(ask);
    ask->on_loop = true;
}

/* The cause of a store's failure names its file or host, which is for the operator. */
static void hide_the_store(gw_exchange *exchange, tenon_result *result)
{
    for (size_t i = 0; exchange->caller->key && i < result->warnings.count; i++) {
        tenon_note *note = &result->warnings.items[i];
        if (strcmp(note->code, "cache_unavailable") != 0 && strcmp(note->code, "not_logged") != 0 &&
            strcmp(note->code, "review_not_queued") != 0)
            continue;
        gw_complain(exchange, note->message);
        note->message =
            tenon_arena_printf(&result->arena, "%.*s: the gateway's store is unavailable",
                               (int)strcspn(note->message, ":"), note->message);
    }
}

static void on_done(void *data, tenon_result *result, const tenon_error *error)
{
    gw_ask *ask = data;
    ask->started = false;
    if (result) {
        gw_metrics_count_request(ask->exchange->gateway->metrics, labels_of(ask), result);
        hide_the_store(ask->exchange, result);
        ask->format->write(ask, result);
    } else {
        refuse_for(ask, error);
    }
    tenon_result_release(result);
    gw_exchange_finish(ask->exchange);
}

static void judge(gw_exchange *exchange)
{
    tenon_job_judge(((gw_ask *)exchange->data)->job);
}

static void resume(gw_exchange *exchange)
{
    gw_ask *ask = exchange->data;
    ask->on_loop = true;
    gw_exchange_flush(exchange);
    tenon_job_resume(ask->job);
}

static bool set_aside(void *data, size_t reply_bytes)
{
    gw_ask *ask = data;
    /* Rules also read the context, which came in the body. */
    size_t bytes = 1 + reply_bytes + (ask->request.contract->rule_count ? ask->body_bytes : 0);
    if (ask->weight <= LOOP_STEPS / bytes)
        return false;
    ask->on_loop = false;
    gw_exchange_send_away(ask->exchange, ask->exchange->gateway->thinkers, ask->subject, judge,
                          resume);
    return true;
}

static void start(gw_exchange *exchange)
{
    gw_ask *ask = exchange->data;
    if (!ask->job || ask->arena->failed) {
        gw_exchange_finish(exchange);
        return;
    }
    ask->started = true;
    tenon_job_on_reply(ask->job, set_aside);
    tenon_job_start(ask->job, on_done, ask);
}

static const char *keep_header(gw_exchange *exchange, const char *name)
{
    const char *value = gw_client_header(exchange->client, name);
    return value ? tenon_arena_copy(&exchange->arena, tenon_str_of(value)).ptr : NULL;
}

void gw_ask_begin(gw_exchange *exchange, const gw_format *format)
{
    gw_ask *ask = exchange->data = tenon_arena_alloc(&exchange->arena, sizeof *ask);
    if (!ask) {
        gw_exchange_finish(exchange);
        return;
    }
    *ask = (gw_ask){.exchange = exchange,
                    .arena = &exchange->arena,
                    .format = format,
                    .body_bytes = exchange->body.len,
                    .on_loop = true,
                    .needs_helper = exchange->body.len > LOOP_BODY_BYTES,
                    .traceparent = keep_header(exchange, "traceparent"),
                    .tracestate = keep_header(exchange, "tracestate"),
                    .engine = exchange->worker->engine};
    if (!ask->needs_helper)
        prepare(ask);
    if (ask->needs_helper)
        gw_exchange_send_away(exchange, exchange->gateway->thinkers, ask->subject, prepare_off_loop,
                              start);
    else
        start(exchange);
}

static void on_event(const char *event, void *data)
{
    const gw_ask *ask = data;
    tenon_buf_puts(&ask->exchange->output, "data: ");
    tenon_buf_puts(&ask->exchange->output, event);
    tenon_buf_puts(&ask->exchange->output, "\n\n");
    if (ask->on_loop)
        gw_exchange_flush(ask->exchange);
}

void gw_ask_stream_events(gw_ask *ask)
{
    tenon_request_stream(&ask->request, on_event, ask);
}
