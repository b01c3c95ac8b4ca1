#include "gateway/request.h"

#include <time.h>

/* What the loop does itself. The rest goes to a pool's thread, at the cost of two thread switches.
 */
enum {
    LOOP_BODY_BYTES = 128 << 10,
    LOOP_PLAN_NS = 10000000,
    LOOP_STEPS = 500000,
};

static gw_labels labels_of(const gw_request *req)
{
    return (gw_labels){req->exchange->caller->tenant, req->served ? req->served->id : ""};
}

/* Messages name a contract by its file, which is not for a tenant to know. */
static const char *without_path(const gw_request *req, const char *message)
{
    const tenon_contract *contract = req->spec.contract;
    const char *path = contract->source->name;
    if (!tenon_str_starts_with(tenon_str_of(message), path))
        return message;
    return tenon_arena_printf(req->arena, "%s%s", contract->name, message + strlen(path));
}

static bool refuse_unqualified(gw_request *req, const tenon_error *error)
{
    gw_exchange *exchange = req->exchange;
    if (req->override)
        return gw_refuse_param(exchange, "not_qualified", req->override,
                               "no model is qualified for %s with this %s; leave it out, so that "
                               "the contract's tested value is used",
                               req->served->id, req->override);
    gw_warn_operator(exchange, error->message);
    if (!exchange->caller->key)
        return gw_refuse(exchange, 503, "no_qualified_model", "%s", error->message);
    return gw_refuse(exchange, 503, "no_qualified_model",
                     "no model is qualified for %s; the gateway's operator must run `tenon test`",
                     req->served->id);
}

static bool refuse_for(gw_request *req, const tenon_error *error)
{
    gw_exchange *exchange = req->exchange;
    const char *message = without_path(req, error->message);
    switch (error->status) {
    case TENON_ERR_UNQUALIFIED:
        return refuse_unqualified(req, error);
    case TENON_ERR_INPUT:
        return gw_refuse(exchange, 400, "invalid_input", "%s", message);
    case TENON_ERR_LIMIT:
        return gw_refuse(exchange, 400, "limit_exceeded", "%s", message);
    case TENON_ERR_NOMEM:
        req->arena->failed = true;
        return false;
    default:
        break;
    }
    if (!req->served && error->status != TENON_ERR_CONFIG)
        return gw_refuse_param(exchange, "invalid_schema", req->schema_param, "%s", message);
    gw_warn_operator(exchange, error->message);
    return gw_refuse(exchange, req->served ? 503 : 400, "model_not_configured", "%s",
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
    gw_request *req = data;
    if (req->started)
        gw_metrics_count_request(req->exchange->gateway->metrics, labels_of(req), NULL);
    tenon_job_free(req->job);
}

static bool plan(gw_request *req)
{
    tenon_error error;
    tenon_request *request = &req->spec;
    request->tenant = req->exchange->caller->key ? req->exchange->caller->tenant : NULL;
    request->traceparent = req->traceparent;
    request->tracestate = req->tracestate;
    if (req->arena->failed)
        return false;
    int64_t began_ns = req->compiled ? thread_time_ns() : 0;
    if (tenon_job_new(&req->job, req->engine, request, &error) != TENON_OK)
        return refuse_for(req, &error);
    /* Planning lowers the schema, which a loop would have to do again if it had no route. */
    if (req->compiled)
        req->compiled->quick = thread_time_ns() - began_ns < LOOP_PLAN_NS;
    return tenon_arena_defer(req->arena, end_job, req);
}

static bool prepare(gw_request *req)
{
    bool is_read = req->body.type == TENON_JSON_OBJECT;
    if (!is_read && !(gw_read_body(&req->body, req->exchange) && req->format->read_target(req)))
        return false;
    return gw_request_resolve(req) && req->format->read_request(req) && plan(req);
}

static void prepare_off_loop(gw_exchange *exchange)
{
    gw_request *req = exchange->data;
    req->on_loop = false;
    gw_worker_trim_caches(exchange->worker); /* a new schema may be about to join them */
    prepare(req);
    req->on_loop = true;
}

/* The cause of a store's failure names its file or host, which is for the operator. */
static void hide_the_store(gw_exchange *exchange, tenon_result *result)
{
    for (size_t i = 0; exchange->caller->key && i < result->warnings.count; i++) {
        tenon_note *note = &result->warnings.items[i];
        if (strcmp(note->code, "cache_unavailable") != 0 && strcmp(note->code, "not_logged") != 0 &&
            strcmp(note->code, "review_not_queued") != 0)
            continue;
        gw_warn_operator(exchange, note->message);
        note->message =
            tenon_arena_printf(&result->arena, "%.*s: the gateway's store is unavailable",
                               (int)strcspn(note->message, ":"), note->message);
    }
}

static void on_done(void *data, tenon_result *result, const tenon_error *error)
{
    gw_request *req = data;
    req->started = false;
    if (result) {
        gw_metrics_count_request(req->exchange->gateway->metrics, labels_of(req), result);
        /* Without the memory that it asked for, a failure may be no fault of the model's. */
        req->arena->failed |= !result->output && !result->review_id &&
                              gw_account_shortage(req->exchange->account) != GW_NO_SHORTAGE;
        hide_the_store(req->exchange, result);
        req->format->write(req, result);
    } else {
        refuse_for(req, error);
    }
    tenon_result_release(result);
    gw_exchange_finish(req->exchange);
}

static void judge(gw_exchange *exchange)
{
    tenon_job_judge(((gw_request *)exchange->data)->job);
}

/* A client that does not keep up slows the provider, so its events do not pile up here. */
static void flush_events(const gw_request *req)
{
    if (!gw_exchange_flush(req->exchange))
        tenon_job_pause(req->job, true);
}

static void resume(gw_exchange *exchange)
{
    gw_request *req = exchange->data;
    req->on_loop = true;
    flush_events(req);
    tenon_job_resume(req->job);
}

static bool offload_validation(void *data, size_t reply_bytes)
{
    gw_request *req = data;
    /* Rules also read the context, which came in the body. */
    size_t bytes =
        1 + reply_bytes + (req->spec.contract->rule_count ? req->exchange->body_bytes : 0);
    if (req->weight <= LOOP_STEPS / bytes)
        return false;
    req->on_loop = false;
    gw_exchange_offload(req->exchange, req->exchange->gateway->cpu_pool, req->subject, judge,
                        resume);
    return true;
}

static void start(gw_exchange *exchange)
{
    gw_request *req = exchange->data;
    if (!req->job || req->arena->failed) {
        gw_exchange_finish(exchange);
        return;
    }
    req->started = true;
    tenon_job_on_reply(req->job, offload_validation);
    tenon_job_start(req->job, on_done, req);
}

static const char *keep_header(gw_exchange *exchange, const char *name)
{
    const char *value = gw_head_header(exchange->head, name);
    return value ? tenon_arena_copy(&exchange->arena, tenon_str_of(value)).ptr : NULL;
}

void gw_request_begin(gw_exchange *exchange, const gw_format *format)
{
    gw_request *req = exchange->data = tenon_arena_alloc(&exchange->arena, sizeof *req);
    if (!req) {
        gw_exchange_finish(exchange);
        return;
    }
    *req = (gw_request){.exchange = exchange,
                        .arena = &exchange->arena,
                        .format = format,
                        .on_loop = true,
                        .needs_pool = exchange->body_bytes > LOOP_BODY_BYTES,
                        .traceparent = keep_header(exchange, "traceparent"),
                        .tracestate = keep_header(exchange, "tracestate"),
                        .engine = exchange->worker->engine};
    if (!req->needs_pool)
        prepare(req);
    if (req->needs_pool)
        gw_exchange_offload(exchange, exchange->gateway->cpu_pool, req->subject, prepare_off_loop,
                            start);
    else
        start(exchange);
}

static void on_event(const char *event, void *data)
{
    const gw_request *req = data;
    tenon_buf_puts(&req->exchange->output, "data: ");
    tenon_buf_puts(&req->exchange->output, event);
    tenon_buf_puts(&req->exchange->output, "\n\n");
    if (req->on_loop)
        flush_events(req);
}

/* This may come while a pool's thread judges a reply. That thread leaves the transfers alone. */
static void on_writable(gw_exchange *exchange)
{
    tenon_job_pause(((gw_request *)exchange->data)->job, false);
}

void gw_request_stream_events(gw_request *req)
{
    req->exchange->on_writable = on_writable;
    tenon_request_stream(&req->spec, on_event, req);
}
