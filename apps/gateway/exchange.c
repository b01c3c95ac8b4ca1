#include "gateway/exchange.h"

#include <stdio.h>

#include "gateway/notice.h"
#include "net/clock.h"
#include "json/reader.h"
#include "json/writer.h"

enum {
    WARNING_INTERVAL_MS = 5000,
    MEMORY_RETRY_MS = 1000,
};

bool gw_refuse_with(gw_exchange *exchange, const gw_error *error)
{
    if (exchange->status >= 400)
        return false;
    exchange->status = error->status;
    exchange->error_code = tenon_arena_strdup(&exchange->arena, error->code);
    exchange->type = GW_JSON;
    tenon_buf_release(&exchange->output);
    if (exchange->errors_as_pages) {
        exchange->type = GW_HTML;
        exchange->content_policy = GW_STILL_PAGE_POLICY;
        gw_write_error_page(&exchange->output, error);
    } else {
        gw_write_error(&exchange->output, exchange->error_style, exchange->events, error);
    }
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
    exchange->detail = tenon_arena_strdup(&exchange->arena, message);
    int64_t now_ms = tenon_clock_steady_ms();
    int64_t last_ms = exchange->gateway->warned_ms;
    if (now_ms - last_ms >= WARNING_INTERVAL_MS &&
        atomic_compare_exchange_strong(&exchange->gateway->warned_ms, &last_ms, now_ms))
        gw_notice("%s", message);
}

bool gw_read_body(tenon_json *out, gw_exchange *exchange)
{
    /* No model is sent these. */
    static const char *const unwanted[] = {
        "metadata", "user", "safety_identifier", "prompt_cache_key", "parallel_tool_calls", NULL};
    tenon_error error;
    if (!tenon_buf_reserve(&exchange->body, TENON_JSON_PADDING)) {
        exchange->arena.failed = true;
        return false;
    }
    tenon_status status = tenon_json_read_in_place(
        out, &exchange->arena, exchange->body.data + TENON_JSON_PADDING, exchange->body_bytes,
        unwanted, &exchange->contracts->config->limits, &error);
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
    exchange->events++;
    if (name) {
        tenon_buf_puts(&exchange->output, "event: ");
        tenon_buf_puts(&exchange->output, name);
        tenon_buf_putc(&exchange->output, '\n');
    }
    tenon_buf_puts(&exchange->output, "data: ");
    tenon_json_write(&exchange->output, value);
    tenon_buf_puts(&exchange->output, "\n\n");
}

void gw_exchange_set_error_style(gw_exchange *exchange, gw_error_style style)
{
    exchange->error_style = gw_connection_access(exchange->connection)->error_style = style;
}

void gw_exchange_set_contract(gw_exchange *exchange, const gw_served *served)
{
    gw_access *access = gw_connection_access(exchange->connection);
    access->contract = tenon_arena_strdup(&access->arena, served->id);
}

void gw_exchange_run(gw_exchange *exchange, gw_step *step)
{
    tenon_memory_account *previous = tenon_memory_enter(gw_account_memory(exchange->account));
    step(exchange);
    tenon_memory_leave(previous);
}

void gw_exchange_stop_waiting(gw_exchange *exchange)
{
    if (exchange->waits_until_ms)
        TAILQ_REMOVE(&exchange->worker->waiting, exchange, waiting_link);
    exchange->waits_until_ms = 0;
}

static void free_exchange(gw_exchange *exchange)
{
    gw_worker *worker = exchange->worker;
    gw_account *account = exchange->account;
    tenon_buf body = exchange->body; /* what the arena ends may still read from it */
    LIST_REMOVE(exchange, link);
    gw_exchange_stop_waiting(exchange);
    tenon_buf_release(&exchange->output);
    tenon_arena_release(&exchange->arena);
    tenon_buf_release(&body);
    gw_account_close(account);
    gw_worker_check_end(worker);
}

/* The connection is the exchange's no longer. */
static gw_connection *detach(gw_exchange *exchange)
{
    gw_connection *connection = exchange->connection;
    exchange->connection = NULL;
    exchange->head = NULL;
    atomic_fetch_sub(&exchange->gateway->open_requests, 1);
    return connection;
}

static void on_body(void *data)
{
    gw_exchange *exchange = data;
    exchange->body_bytes = exchange->body.len - TENON_JSON_PADDING;
    gw_exchange_run(exchange, exchange->serve);
}

static void on_writable(void *data)
{
    gw_exchange *exchange = data;
    if (exchange->on_writable)
        gw_exchange_run(exchange, exchange->on_writable);
}

static void on_leave(void *data)
{
    gw_exchange *exchange = data;
    /* The server answers by itself when a chunked body outgrows the share. */
    if (!exchange->pool && exchange->body.status == TENON_ERR_NOMEM)
        gw_share_count_refusal(exchange->share);
    detach(exchange);
    if (!exchange->pool || gw_pool_withdraw(exchange->pool, &exchange->task))
        free_exchange(exchange);
}

static void set_type(gw_connection *connection, const char *type)
{
    const gw_access *access = gw_connection_access(connection);
    gw_connection_set_header(connection, "Content-Type", type);
    if (access->error_style == GW_ERRORS_ANTHROPIC)
        gw_connection_set_header(connection, "request-id", access->request_id);
    if (strcmp(type, GW_EVENTS) == 0) {
        gw_connection_set_header(connection, "Cache-Control", "no-cache");
        gw_connection_set_header(connection, "X-Accel-Buffering", "no"); /* for nginx in front */
    }
}

/* So that a browser neither runs the response, nor keeps it, nor lends it to another site. */
static void set_browser_headers(gw_connection *connection, const char *content_policy)
{
    gw_connection_set_header(connection, "Content-Security-Policy", content_policy);
    gw_connection_set_header(connection, "X-Content-Type-Options", "nosniff");
    gw_connection_set_header(connection, "Cross-Origin-Resource-Policy", "same-origin");
    gw_connection_set_header(connection, "Referrer-Policy", "same-origin");
    gw_connection_set_header(connection, "Cache-Control", "no-store");
}

/* `error` is left empty. */
static void send_error(gw_connection *connection, bool streaming, int status, const char *code,
                       const char *type, tenon_buf *error)
{
    gw_access *access = gw_connection_access(connection);
    access->error_code = code ? tenon_arena_strdup(&access->arena, code) : NULL;
    if (!streaming) {
        set_type(connection, type);
        gw_connection_respond(connection, status, error);
        return;
    }
    access->status = status;
    gw_connection_stream(connection, TENON_STR("event: error\ndata: "), false);
    gw_connection_stream(connection, tenon_buf_str(error), false);
    gw_connection_stream(connection, TENON_STR("\n\n"), true);
    tenon_buf_release(error);
}

/* Another replica, or this one later, may do better. `exchange` may be NULL. */
static void send_unavailable(gw_connection *connection, const gw_exchange *exchange,
                             const char *code, const char *message)
{
    tenon_buf error = TENON_BUF_INIT;
    gw_write_error(&error, gw_connection_access(connection)->error_style,
                   exchange ? exchange->events : 0,
                   &(gw_error){.status = 503, .code = code, .message = message});
    gw_connection_set_header(connection, "Retry-After", "1");
    send_error(connection, exchange && exchange->streaming, 503, code, GW_JSON, &error);
}

gw_exchange *gw_exchange_new(gw_worker *worker, gw_connection *connection)
{
    static const gw_connection_handler handler = {
        .on_body = on_body, .on_writable = on_writable, .on_leave = on_leave};
    static const gw_caller nobody = {.tenant = ""};
    if (worker->past_deadline) {
        send_unavailable(connection, NULL, "shutting_down", "the gateway is stopping");
        return NULL;
    }
    tenon_arena arena = TENON_ARENA_INIT;
    gw_exchange *exchange = tenon_arena_alloc(&arena, sizeof *exchange);
    const gw_contracts *contracts = gw_slot_hold(&worker->gateway->contracts, &arena);
    if (!exchange || !contracts) {
        tenon_arena_release(&arena);
        send_unavailable(connection, NULL, "out_of_memory", "the gateway is out of memory");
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
                              .connection = connection,
                              .head = &gw_connection_access(connection)->head};
    gw_connection_access(connection)->body_limit = contracts->config->limits.request_bytes;
    LIST_INSERT_HEAD(&worker->exchanges, exchange, link);
    atomic_fetch_add(&worker->gateway->open_requests, 1);
    gw_connection_watch(connection, &handler, exchange);
    return exchange;
}

/* A buffer stays with the account under which it began, however it grows. */
static void begin_body(gw_exchange *exchange)
{
    static const char padding[TENON_JSON_PADDING] = {0};
    tenon_buf_add(&exchange->body, (tenon_str){padding, sizeof padding});
}

void gw_exchange_receive_body(gw_exchange *exchange)
{
    gw_exchange_run(exchange, begin_body);
    gw_connection_read_body(exchange->connection, &exchange->body, TENON_JSON_PADDING);
}

static void run_work(void *data)
{
    gw_exchange *exchange = data;
    gw_exchange_run(exchange, exchange->work);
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
    if (exchange->connection)
        gw_exchange_run(exchange, exchange->then);
    else
        free_exchange(exchange);
}

bool gw_exchange_flush(gw_exchange *exchange)
{
    if (exchange->output.len == 0 || exchange->output.status != TENON_OK)
        return true;
    if (!exchange->streaming)
        set_type(exchange->connection, GW_EVENTS);
    exchange->streaming = true;
    bool keeps_up =
        gw_connection_stream(exchange->connection, tenon_buf_str(&exchange->output), false);
    tenon_buf_truncate(&exchange->output, 0);
    return keeps_up;
}

static void set_retry_headers(const gw_exchange *exchange)
{
    char number[24];
    gw_connection_set_header(exchange->connection, "x-should-retry",
                             exchange->should_retry ? "true" : "false");
    if (exchange->retry_after_ms <= 0)
        return;
    snprintf(number, sizeof number, "%lld", (long long)exchange->retry_after_ms);
    gw_connection_set_header(exchange->connection, "retry-after-ms", number);
    snprintf(number, sizeof number, "%lld", (long long)(exchange->retry_after_ms - 1) / 1000 + 1);
    gw_connection_set_header(exchange->connection, "Retry-After", number);
}

/* This replaces any other error, which may only be a consequence. */
static void refuse_for_memory(gw_exchange *exchange)
{
    bool never_fits = gw_account_shortage(exchange->account) == GW_NEVER_FITS;
    const char *message =
        never_fits ? "the request, its schema or its reply needs more memory than the "
                     "gateway gives one tenant, so it will fail again until --max-memory is raised"
                   : "the gateway has no memory for this request now (--max-memory)";
    if (exchange->share)
        gw_share_count_refusal(exchange->share);
    exchange->status = 200;
    exchange->should_retry = !never_fits;
    exchange->retry_after_ms = MEMORY_RETRY_MS;
    gw_refuse_with(exchange,
                   &(gw_error){.status = 503, .code = "out_of_memory", .message = message});
}

void gw_exchange_finish(gw_exchange *exchange)
{
    if (exchange->arena.failed || exchange->output.status != TENON_OK ||
        (exchange->status >= 400 && gw_account_shortage(exchange->account) != GW_NO_SHORTAGE))
        refuse_for_memory(exchange);
    if (exchange->status >= 400)
        set_retry_headers(exchange);
    gw_connection *connection = detach(exchange);
    if (exchange->content_policy)
        set_browser_headers(connection, exchange->content_policy);
    if (exchange->detail) {
        gw_access *access = gw_connection_access(connection);
        access->detail = tenon_arena_strdup(&access->arena, exchange->detail);
    }
    if (exchange->status >= 400) {
        send_error(connection, exchange->streaming, exchange->status, exchange->error_code,
                   exchange->errors_as_pages ? GW_HTML : GW_JSON, &exchange->output);
    } else if (exchange->streaming) {
        gw_connection_stream(connection, tenon_buf_str(&exchange->output), true);
    } else {
        set_type(connection, exchange->type);
        gw_connection_respond(connection, exchange->status, &exchange->output);
    }
    free_exchange(exchange);
}

void gw_exchange_abort(gw_exchange *exchange)
{
    if (!exchange->connection)
        return;
    send_unavailable(exchange->connection, exchange, "shutting_down",
                     "the gateway stopped before the answer came (--drain-seconds)");
    on_leave(exchange);
}
