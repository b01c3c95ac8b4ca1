#include "gateway/exchange.h"

#include <stdio.h>

#include "gateway/notice.h"
#include "net/clock.h"
#include "json/reader.h"
#include "json/writer.h"

enum {
    WARNING_INTERVAL_MS = 5000
};

static const char *error_type(int status)
{
    switch (status) {
    case 401:
        return "authentication_error";
    case 403:
        return "permission_error";
    case 422:
        return "invalid_output_error";
    case 429:
        return "rate_limit_error";
    default:
        return status >= 500 ? "server_error" : "invalid_request_error";
    }
}

void gw_write_error(tenon_buf *out, const gw_error *error)
{
    tenon_json param = tenon_json_literal(error->param);
    tenon_buf_puts(out, "{\"error\":{\"message\":");
    tenon_json_write_string(out, tenon_str_of(error->message));
    tenon_buf_printf(out, ",\"type\":\"%s\",\"code\":\"%s\",\"param\":", error_type(error->status),
                     error->code);
    tenon_json_write(out, &param);
    for (size_t i = 0; error->more && i < error->more->len; i++) {
        tenon_buf_printf(out, ",\"%s\":", error->more->members[i].key.text);
        tenon_json_write(out, &error->more->members[i].value);
    }
    tenon_buf_puts(out, "}}");
}

bool gw_refuse_with(gw_exchange *exchange, const gw_error *error)
{
    if (exchange->status >= 400)
        return false;
    exchange->status = error->status;
    exchange->type = GW_JSON;
    tenon_buf_release(&exchange->output);
    gw_write_error(&exchange->output, error);
    return false;
}

bool gw_refuse(gw_exchange *exchange, int status, const char *code, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    const char *message = tenon_arena_vprintf(&exchange->arena, format, args);
    va_end(args);
    return gw_refuse_with(exchange,
                          &(gw_error){.status = status, .code = code, .message = message});
}

bool gw_refuse_param(gw_exchange *exchange, const char *code, const char *param, const char *format,
                     ...)
{
    va_list args;
    va_start(args, format);
    const char *message = tenon_arena_vprintf(&exchange->arena, format, args);
    va_end(args);
    return gw_refuse_with(exchange, &(gw_error){400, code, param, message, NULL});
}

void gw_warn_operator(gw_exchange *exchange, const char *message)
{
    int64_t now_ms = tenon_clock_steady_ms();
    int64_t last_ms = exchange->gateway->warned_ms;
    if (now_ms - last_ms >= WARNING_INTERVAL_MS &&
        atomic_compare_exchange_strong(&exchange->gateway->warned_ms, &last_ms, now_ms))
        gw_notice("%s", message);
}

bool gw_read_body(tenon_json *out, gw_exchange *exchange)
{
    tenon_error error;
    tenon_status status = tenon_json_read(out, &exchange->arena, tenon_buf_str(&exchange->body),
                                          &exchange->gateway->config->limits, &error);
    exchange->arena.failed |= exchange->body.status != TENON_OK;
    tenon_buf_release(&exchange->body);
    if (status != TENON_OK)
        return gw_refuse(exchange, 400, "invalid_json",
                         "the body cannot be read as JSON at byte %zu: %s", error.offset,
                         error.message);
    return out->type == TENON_JSON_OBJECT ||
           gw_refuse(exchange, 400, "invalid_json", "the body must be a JSON object");
}

void gw_reply_json(gw_exchange *exchange, const tenon_json *value)
{
    tenon_json_write(&exchange->output, value);
}

void gw_add_event(gw_exchange *exchange, const char *name, const tenon_json *value)
{
    exchange->type = GW_EVENTS;
    if (name)
        tenon_buf_printf(&exchange->output, "event: %s\n", name);
    tenon_buf_puts(&exchange->output, "data: ");
    tenon_json_write(&exchange->output, value);
    tenon_buf_puts(&exchange->output, "\n\n");
}

static void free_exchange(gw_exchange *exchange)
{
    gw_worker *worker = exchange->worker;
    LIST_REMOVE(exchange, link);
    atomic_fetch_sub(&exchange->gateway->open_requests, 1);
    tenon_buf_release(&exchange->body);
    tenon_buf_release(&exchange->output);
    tenon_arena_release(&exchange->arena);
    gw_worker_check_end(worker);
}

static void on_leave(void *data)
{
    gw_exchange *exchange = data;
    exchange->client = NULL;
    if (!exchange->pool || gw_pool_withdraw(exchange->pool, &exchange->task))
        free_exchange(exchange);
}

static void set_type(gw_client *client, const char *type)
{
    gw_client_set_header(client, "Content-Type", type);
    if (strcmp(type, GW_EVENTS) == 0) {
        gw_client_set_header(client, "Cache-Control", "no-cache");
        gw_client_set_header(client, "X-Accel-Buffering", "no"); /* for nginx in front */
    }
}

/* `error` is JSON. */
static void send_error(gw_client *client, bool streaming, int status, tenon_str error)
{
    if (!streaming) {
        set_type(client, GW_JSON);
        gw_client_respond(client, status, error);
        return;
    }
    gw_client_stream(client, TENON_STR("event: error\ndata: "), false);
    gw_client_stream(client, error, false);
    gw_client_stream(client, TENON_STR("\n\n"), true);
}

/* Another replica, or this one later, may do better. */
static void send_unavailable(gw_worker *worker, gw_client *client, bool streaming, const char *code,
                             const char *message)
{
    tenon_buf error = TENON_BUF_INIT;
    gw_write_error(&error, &(gw_error){.status = 503, .code = code, .message = message});
    gw_metrics_count_response(worker->gateway->metrics, "", 503);
    send_error(client, streaming, 503, tenon_buf_str(&error));
    tenon_buf_release(&error);
}

gw_exchange *gw_exchange_new(gw_worker *worker, gw_client *client)
{
    static const gw_caller nobody = {.tenant = ""};
    if (worker->past_deadline) {
        send_unavailable(worker, client, false, "shutting_down", "the gateway is stopping");
        return NULL;
    }
    tenon_arena arena = TENON_ARENA_INIT;
    gw_exchange *exchange = tenon_arena_alloc(&arena, sizeof *exchange);
    const gw_contracts *contracts = gw_slot_hold(&worker->gateway->contracts, &arena);
    if (!exchange || !contracts) {
        tenon_arena_release(&arena);
        send_unavailable(worker, client, false, "out_of_memory", "the gateway is out of memory");
        return NULL;
    }
    *exchange = (gw_exchange){.arena = arena,
                              .gateway = worker->gateway,
                              .caller = &nobody,
                              .contracts = contracts,
                              .body = TENON_BUF_INIT,
                              .status = 200,
                              .type = GW_JSON,
                              .output = TENON_BUF_INIT,
                              .worker = worker,
                              .client = client};
    LIST_INSERT_HEAD(&worker->exchanges, exchange, link);
    atomic_fetch_add(&worker->gateway->open_requests, 1);
    gw_client_take_body(client, &exchange->body);
    gw_client_watch(client, on_leave, exchange);
    return exchange;
}

static void run_work(void *data)
{
    gw_exchange *exchange = data;
    exchange->work(exchange);
}

static void return_to_loop(void *data)
{
    gw_exchange *exchange = data;
    gw_worker_return(exchange->worker, &exchange->task);
}

void gw_exchange_offload(gw_exchange *exchange, gw_pool *pool, uint64_t subject, gw_step *work,
                         gw_step *then)
{
    exchange->pool = pool;
    exchange->work = work;
    exchange->then = then;
    exchange->task = (gw_task){.tenant = exchange->caller->tenant,
                               .subject = subject,
                               .run = run_work,
                               .done = return_to_loop,
                               .data = exchange};
    if (!gw_pool_submit(pool, &exchange->task)) {
        /* Without a thread, holding up the loop is better than failing. */
        work(exchange);
        return_to_loop(exchange);
    }
}

void gw_exchange_resume(gw_exchange *exchange)
{
    exchange->pool = NULL;
    if (exchange->client)
        exchange->then(exchange);
    else
        free_exchange(exchange);
}

void gw_exchange_flush(gw_exchange *exchange)
{
    if (exchange->output.len == 0)
        return;
    if (!exchange->streaming)
        set_type(exchange->client, GW_EVENTS);
    exchange->streaming = true;
    gw_client_stream(exchange->client, tenon_buf_str(&exchange->output), false);
    tenon_buf_truncate(&exchange->output, 0);
}

static void set_retry_headers(const gw_exchange *exchange)
{
    char number[24];
    gw_client_set_header(exchange->client, "x-should-retry",
                         exchange->should_retry ? "true" : "false");
    if (exchange->retry_after_ms <= 0)
        return;
    snprintf(number, sizeof number, "%lld", (long long)exchange->retry_after_ms);
    gw_client_set_header(exchange->client, "retry-after-ms", number);
    snprintf(number, sizeof number, "%lld", (long long)(exchange->retry_after_ms - 1) / 1000 + 1);
    gw_client_set_header(exchange->client, "Retry-After", number);
}

void gw_exchange_finish(gw_exchange *exchange)
{
    gw_client *client = exchange->client;
    tenon_str output = tenon_buf_str(&exchange->output);
    if (exchange->arena.failed || exchange->output.status != TENON_OK) {
        send_unavailable(exchange->worker, client, exchange->streaming, "out_of_memory",
                         "the gateway is out of memory");
        free_exchange(exchange);
        return;
    }
    gw_metrics_count_response(exchange->gateway->metrics, exchange->caller->tenant,
                              exchange->status);
    if (exchange->status >= 400) {
        set_retry_headers(exchange);
        send_error(client, exchange->streaming, exchange->status, output);
    } else if (exchange->streaming) {
        gw_client_stream(client, output, true);
    } else {
        set_type(client, exchange->type);
        gw_client_respond(client, exchange->status, output);
    }
    free_exchange(exchange);
}

void gw_exchange_abort(gw_exchange *exchange)
{
    if (!exchange->client)
        return;
    send_unavailable(exchange->worker, exchange->client, exchange->streaming, "shutting_down",
                     "the gateway stopped before the answer came (--drain-seconds)");
    on_leave(exchange);
}
