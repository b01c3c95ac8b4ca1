#include "gateway/request.h"

#include <time.h>

#include "client/conversion.h"
#include "gateway/key_budget.h"
#include "gateway/tenant_view.h"
#include "request/input.h"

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
    gw_warn_operator(exchange, error->message);
    if (!exchange->caller->key)
        return gw_refuse(exchange, 503, TENON_NO_QUALIFIED_MODEL, "%s", error->message);
    return gw_refuse(exchange, 503, TENON_NO_QUALIFIED_MODEL,
                     "no model is qualified for %s; the gateway's operator must run `tenon test`",
                     req->served->id);
}

static bool refuse_for(gw_request *req, const tenon_error *error)
{
    gw_exchange *exchange = req->exchange;
    const char *message = without_path(req, error->message);
    if (gw_key_budget_explains(exchange, &req->spec, error))
        return false;
    switch (error->status) {
    case TENON_ERR_UNQUALIFIED:
        return refuse_unqualified(req, error);
    case TENON_ERR_INPUT:
        return gw_refuse(exchange, 400, "invalid_input", "%s",
                         gw_hide_in_message(exchange, message));
    case TENON_ERR_LIMIT:
        return gw_refuse(exchange, 400, "limit_exceeded", "%s", message);
    case TENON_ERR_NOT_CACHED:
        return gw_refuse(exchange, 503, "not_cached",
                         "this gateway answers only from its cache, which has no answer");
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
    request->user = req->user;
    request->traceparent = req->traceparent;
    request->tracestate = req->tracestate;
    if (req->arena->failed || !gw_key_budget_apply(req->exchange, request))
        return false;
    int64_t began_ns = req->compiled ? thread_time_ns() : 0;
    if (tenon_job_new_routed(&req->job, req->engine, req->router, request, &error) != TENON_OK)
        return refuse_for(req, &error);
    /* Planning lowers the schema, which a loop would have to do again if it had no route. */
    if (req->compiled)
        req->compiled->quick = thread_time_ns() - began_ns < LOOP_PLAN_NS;
    return tenon_arena_defer(req->arena, end_job, req);
}

static bool prepare(gw_request *req)
{
    bool is_read = req->body.type == TENON_JSON_OBJECT;
    if (!is_read && !(gw_read_body(&req->body, req->exchange) && req->format->read_target(req) &&
                      gw_request_identify(req)))
        return false;
    if (!gw_request_resolve(req) || !req->format->read_request(req))
        return false;
    req->awaits_conversion =
        tenon_request_has_files(&req->spec) && req->exchange->contracts->config->gateway.convert;
    return req->awaits_conversion || plan(req);
}

static void convert_and_plan(gw_exchange *exchange)
{
    gw_request *req = exchange->data;
    tenon_error error;
    req->on_loop = false;
    if (tenon_request_convert(&req->spec, req->arena, req->router, &error) == TENON_OK)
        plan(req);
    else
        refuse_for(req, &error);
    req->on_loop = true;
}

static void prepare_off_loop(gw_exchange *exchange)
{
    gw_request *req = exchange->data;
    req->on_loop = false;
    gw_worker_trim_caches(exchange->worker); /* a new schema may be about to join them */
    prepare(req);
    req->on_loop = true;
}

bool gw_gives_logprobs(const gw_request *req, const tenon_result *result)
{
    const tenon_attempt *answer = result->answer;
    bool has_text = result->output || result->content.len > 0;
    return req->wants_logprobs && has_text && answer->reply && answer->reply->token_count > 0;
}

static void add_warnings(gw_request *req, tenon_result *result)
{
    const tenon_attempt *answer = result->answer;
    if (req->spec.asked_token_cap > answer->token_cap && !result->cached)
        tenon_notes_add(
            &req->warnings, req->arena, "max_output_tokens_lowered", TENON_STR(""),
            "the token limit was sent as %lld, which the gated contract was tested with",
            (long long)answer->token_cap);
    if (req->wants_logprobs && !gw_gives_logprobs(req, result))
        tenon_notes_add(&req->warnings, req->arena, "no_logprobs", TENON_STR(""),
                        "%s/%s gave no logprobs for this answer", answer->provider, answer->model);
    tenon_notes_merge(&result->warnings, &result->arena, &req->warnings);
    req->arena->failed |= result->arena.failed;
}

static void on_done(void *data, tenon_result *result, const tenon_error *error)
{
    gw_request *req = data;
    req->started = false;
    if (result) {
        gw_metrics_count_request(req->exchange->gateway->metrics, labels_of(req), result);
        /* Without the memory that it asked for, a failure may be no fault of the model's. */
        req->arena->failed |= result->answer->outcome != TENON_OUTCOME_OK && !result->review_id &&
                              gw_account_shortage(req->exchange->account) != GW_NO_SHORTAGE;
        if (result->needs_review && !result->review_id)
            req->exchange->gateway->cases_dropped++;
        gw_hide_in_result(req->exchange, result, tenon_job_plan(req->job), !req->served);
        add_warnings(req, result);
        req->format->write(req, result);
    } else {
        gw_connection_access(req->exchange->connection)->uncounted = true;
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
void gw_request_flush(const gw_request *req)
{
    if (req->on_loop && !gw_exchange_flush(req->exchange))
        tenon_job_pause(req->job, true);
}

static void resume(gw_exchange *exchange)
{
    gw_request *req = exchange->data;
    req->on_loop = true;
    gw_request_flush(req);
    tenon_job_resume(req->job);
}

static bool offload_validation(void *data, size_t reply_bytes)
{
    gw_request *req = data;
    /* Rules and evidence also read the input and the context, which came in the body. */
    size_t bytes =
        1 + reply_bytes + (tenon_input_is_read(&req->spec) ? req->exchange->body_bytes : 0);
    if (req->weight <= LOOP_STEPS / bytes)
        return false;
    req->on_loop = false;
    gw_exchange_offload(req->exchange, req->exchange->gateway->cpu_pool, req->subject, judge,
                        resume);
    return true;
}

/* The job counts and logs the request from here on, so the client is given the id of its row. */
static void hand_over_to_job(const gw_request *req)
{
    gw_access *access = gw_connection_access(req->exchange->connection);
    size_t prefix = strlen(GW_REQUEST_ID_PREFIX);
    char *id = tenon_arena_alloc(&access->arena, prefix + TENON_SPAN_ID_DIGITS + 1);
    access->uncounted = false;
    if (!id)
        return;
    memcpy(id, GW_REQUEST_ID_PREFIX, prefix + 1);
    memcpy(id + prefix, tenon_job_id(req->job), TENON_SPAN_ID_DIGITS + 1);
    access->request_id = id;
}

static void start(gw_exchange *exchange)
{
    gw_request *req = exchange->data;
    if (req->awaits_conversion) {
        req->awaits_conversion = false;
        gw_exchange_offload(exchange, exchange->gateway->convert_pool, req->subject,
                            convert_and_plan, start);
        return;
    }
    if (req->served)
        gw_exchange_set_contract(exchange, req->served);
    if (!req->job || req->arena->failed) {
        gw_exchange_finish(exchange);
        return;
    }
    req->started = true;
    hand_over_to_job(req);
    tenon_job_on_reply(req->job, offload_validation);
    tenon_job_start(req->job, on_done, req);
}

static const char *keep_header(gw_exchange *exchange, const char *name)
{
    const char *value = gw_head_header(exchange->head, name);
    return value ? tenon_arena_strdup(&exchange->arena, value) : NULL;
}

void gw_request_begin(gw_exchange *exchange, const gw_format *format, void *data)
{
    gw_request *req = exchange->data = tenon_arena_alloc(&exchange->arena, sizeof *req);
    if (!req) {
        gw_exchange_finish(exchange);
        return;
    }
    *req = (gw_request){.exchange = exchange,
                        .arena = &exchange->arena,
                        .format = format,
                        .data = data,
                        .on_loop = true,
                        .needs_pool = exchange->body_bytes > LOOP_BODY_BYTES,
                        .traceparent = keep_header(exchange, "traceparent"),
                        .tracestate = keep_header(exchange, "tracestate"),
                        .engine = exchange->worker->engine,
                        .router = exchange->contracts->routers[exchange->worker->index]};
    if (!req->needs_pool)
        prepare(req);
    if (req->needs_pool)
        gw_exchange_offload(exchange, exchange->gateway->cpu_pool, req->subject, prepare_off_loop,
                            start);
    else
        start(exchange);
}

/* This may come while a pool's thread judges a reply. That thread leaves the transfers alone. */
static void on_writable(gw_exchange *exchange)
{
    tenon_job_pause(((gw_request *)exchange->data)->job, false);
}

void gw_request_stream(gw_request *req, tenon_event_callback on_event, void *data)
{
    req->exchange->on_writable = on_writable;
    tenon_request_stream(&req->spec, on_event, data);
}
