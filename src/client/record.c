#include "client/record.h"

#include <event2/event.h>
#include <stdlib.h>

#include "client/queue_case.h"
#include "client/reply_cache.h"
#include "net/clock.h"

enum {
    /* How long after the wait for a lock a store that does not answer is given up on. For a commit
     * it is what remains of the request's deadline, within these bounds. */
    LOOKUP_GRACE_MS = 2000,
    SHORTEST_COMMIT_GRACE_MS = 1000,
    LONGEST_COMMIT_GRACE_MS = 10000,
};

const char *const *tenon_record_secrets(tenon_arena *arena, const tenon_chain_setup *setup)
{
    struct {
        const char **items;
        size_t count;
        size_t capacity;
    } all = {0};
    if (setup->target_count == 1)
        return setup->targets[0].secrets;
    for (size_t i = 0; i < setup->target_count; i++) {
        for (const char *const *secret = setup->targets[i].secrets; *secret; secret++) {
            const char **slot = TENON_PUSH(arena, &all);
            if (slot)
                *slot = *secret;
        }
    }
    TENON_PUSH(arena, &all); /* the final NULL */
    return all.items;
}

static bool is_test(const tenon_request *request)
{
    return tenon_str_is(tenon_str_of(request->origin), TENON_ORIGIN_TEST);
}

tenon_status tenon_record_init(tenon_record *record, tenon_arena *arena, tenon_engine *engine,
                               const tenon_plan *plan, tenon_result *result, tenon_error *err)
{
    const tenon_request *request = plan->setup.request;
    *record = (tenon_record){
        .engine = engine,
        .summary = {.setup = &plan->setup,
                    .endpoints = plan->endpoints,
                    .secrets = tenon_record_secrets(arena, &plan->setup),
                    .result = result},
        .result = result,
    };
    tenon_status status = tenon_arena_check(arena, err);
    if (status == TENON_OK)
        status = tenon_trace_begin(&record->summary.trace, &engine->config->telemetry,
                                   request->traceparent, request->tracestate, err);
    memcpy(result->request_id, record->summary.trace.span_id, sizeof result->request_id);
    return status;
}

static void warn(tenon_record *record, const char *code, const char *what, const char *cause)
{
    tenon_notes_add(&record->result->warnings, &record->result->arena, code, TENON_STR(""),
                    "%s: %s", what, cause);
}

static void stop_waiting(tenon_record *record)
{
    if (record->op)
        record->op->done = NULL;
    if (record->timer)
        event_free(record->timer);
    record->op = NULL;
    record->timer = NULL;
}

/* `op` is NULL if it did not come back; `cause` is NULL if all went well. */
static void after_lookup(tenon_record *record, const tenon_store_op *op, const char *cause)
{
    if (cause)
        warn(record, "cache_unavailable", "the cache was not read", cause);
    record->first_warning = record->result->warnings.count;
    if (!cause && op &&
        tenon_reply_cache_use_entry(record->result, &op->entry, record->summary.setup,
                                    tenon_clock_unix_ms()))
        record->result->latency_ms = tenon_clock_steady_ms() - record->started_ms;
    record->resume(record->data);
}

void tenon_record_reject_hit(tenon_record *record)
{
    tenon_result *result = record->result;
    result->answer = NULL;
    result->output = result->tool_calls = NULL;
    result->content = result->reasoning_state = TENON_STR("");
    result->cached = false;
    result->cache_entry = tenon_json_null();
    result->warnings.count = record->first_warning;
}

static void export_spans(const tenon_record *record)
{
    if (record->summary.trace.sampled)
        tenon_exporter_add(record->engine->exporter, &record->summary);
}

static void after_commit(tenon_record *record, const tenon_store_op *op, const char *cause)
{
    tenon_result *result = record->result;
    if (op && !cause && op->queued.id)
        result->review_id = tenon_arena_strdup(&result->arena, op->queued.id);
    else if (result->needs_review)
        warn(record, TENON_NOT_QUEUED, "the case was not queued for review",
             cause ? cause
             : op && op->case_error.status != TENON_OK
                 ? op->case_error.message
                 : "there is no store; set TENON_STORE to a file");
    else if (cause)
        warn(record, "not_logged",
             *record->cache_key.hex ? "the request was not logged or cached"
                                    : "the request was not logged",
             cause);
    if (op && op->file_error.status != TENON_OK)
        warn(record, "not_logged", "the request was not logged", op->file_error.message);
    export_spans(record);
    record->resume(record->data);
}

static void after_store(tenon_record *record, const tenon_store_op *op, const char *cause)
{
    stop_waiting(record);
    if (record->written)
        after_commit(record, op, cause);
    else
        after_lookup(record, op, cause);
}

static void on_op_done(void *record, const tenon_store_op *op)
{
    after_store(record, op, op->job.status == TENON_OK ? NULL : op->job.error.message);
}

static void on_timeout(evutil_socket_t unused, short events, void *record)
{
    (void)unused;
    (void)events;
    after_store(record, NULL, "the store did not answer in time");
}

/* `op` is NULL if there was no memory for it. */
static void send_and_wait(tenon_record *record, tenon_store_op *op, int64_t timeout_ms)
{
    tenon_error error = {.message = "out of memory"};
    struct timeval interval = tenon_clock_interval(timeout_ms);
    if (op) {
        op->done = on_op_done;
        op->data = record;
    }
    if (!op || tenon_store_writer_send(record->engine->store_writer, op, &error) != TENON_OK) {
        after_store(record, NULL, error.message);
        return;
    }
    record->op = op;
    record->timer = evtimer_new(record->engine->base, on_timeout, record);
    if (record->timer)
        evtimer_add(record->timer, &interval);
}

void tenon_record_open(tenon_record *record, void (*resume)(void *data), void *data)
{
    const tenon_request *request = record->summary.setup->request;
    const tenon_config *config = record->engine->config;
    record->resume = resume;
    record->data = data;
    record->started_ms = tenon_clock_steady_ms();
    record->summary.started_unix_ms = tenon_clock_unix_ms();
    bool cached = config->store && request->policy.cache_seconds > 0 &&
                  request->cache != TENON_CACHE_OFF && !is_test(request);
    /* A request that cannot be encoded has no key, and its call will say why. */
    if (cached && tenon_reply_cache_key(&record->cache_key, &record->summary, NULL) != TENON_OK)
        record->cache_key = (tenon_digest){{0}};
    if (!*record->cache_key.hex || request->cache == TENON_CACHE_REFRESH) {
        after_store(record, NULL, NULL);
        return;
    }
    tenon_store_op *op = tenon_store_op_new();
    if (op)
        op->entry = (tenon_cache_entry){
            .key = tenon_arena_strdup(&op->arena, record->cache_key.hex),
            .tenant = tenon_arena_strdup(&op->arena, request->tenant),
            .time = record->summary.started_unix_ms,
        };
    /* A slow lookup must leave most of the deadline for the models. */
    int64_t share_ms = (int64_t)(request->policy.timeout_seconds * 1000 / 4);
    int64_t timeout_ms = config->store_wait_ms + LOOKUP_GRACE_MS;
    send_and_wait(record, op, timeout_ms < share_ms ? timeout_ms : share_ms);
}

static tenon_store_op *make_write_op(const tenon_record *record)
{
    tenon_store_op *op = tenon_store_op_new();
    if (!op)
        return NULL;
    op->row = tenon_summary_row(&op->arena, &record->summary);
    if (*record->cache_key.hex && record->result->answer)
        tenon_reply_cache_make_entry(&op->entry, &op->arena, &record->summary, &record->cache_key,
                                     record->first_warning);
    if (record->result->needs_review && record->engine->config->store) {
        /* A batch closes the case that it chose for a row once that row is ok. */
        const char *chosen_id =
            record->result->output ? NULL : record->summary.setup->request->case_id;
        const tenon_case_source source = {
            .id = chosen_id ? chosen_id : op->row.id,
            .time = op->row.time + op->row.latency_ms,
            .setup = record->summary.setup,
            .secrets = record->summary.secrets,
            .live = record->result,
        };
        (void)tenon_queue_case_make(&op->queued, &op->arena, &source, &op->case_error);
        op->row.review_id = op->queued.id;
    }
    return op;
}

static void send_and_forget(const tenon_record *record)
{
    tenon_store_op *op = record->engine->store_writer ? make_write_op(record) : NULL;
    if (op)
        (void)tenon_store_writer_send(record->engine->store_writer, op, NULL);
}

void tenon_record_refusal(tenon_record *record)
{
    const tenon_request *request = record->summary.setup->request;
    /* The gateway writes the rows of all the requests that it turns away, and limits their rate. */
    if (!record->engine->store_writer || tenon_str_is(tenon_str_of(request->origin), "serve"))
        return;
    tenon_store_op *op = tenon_store_op_new();
    if (!op)
        return;
    record->summary.started_unix_ms = tenon_clock_unix_ms();
    op->row = tenon_summary_row(&op->arena, &record->summary);
    op->row.status = TENON_REJECTED;
    op->row.failure_type = TENON_NO_QUALIFIED_MODEL;
    op->row.provider = op->row.model = op->row.mode = op->row.adapter_version = NULL;
    op->row.input_tokens = op->row.cached_input_tokens = op->row.output_tokens = 0;
    op->row.cost_usd = 0;
    (void)tenon_store_writer_send(record->engine->store_writer, op, NULL);
}

static int64_t commit_timeout(const tenon_record *record)
{
    int64_t allowed_ms = (int64_t)(record->summary.setup->request->policy.timeout_seconds * 1000);
    int64_t left_ms = allowed_ms - (tenon_clock_steady_ms() - record->started_ms);
    int64_t grace_ms = left_ms < SHORTEST_COMMIT_GRACE_MS  ? SHORTEST_COMMIT_GRACE_MS
                       : left_ms > LONGEST_COMMIT_GRACE_MS ? LONGEST_COMMIT_GRACE_MS
                                                           : left_ms;
    return record->engine->config->store_wait_ms + grace_ms;
}

/* The request's id is random, so it serves as the draw. A cached answer has had its chance. */
static bool is_drawn_for_audit(const tenon_record *record)
{
    const tenon_request *request = record->summary.setup->request;
    const tenon_result *result = record->result;
    if (request->policy.audit_share == 0 || !result->output || result->cached || request->scored)
        return false;
    return (double)(strtoull(result->request_id, NULL, 16) >> 11) / 0x1p53 <
           request->policy.audit_share;
}

void tenon_record_write(tenon_record *record, void (*resume)(void *data), void *data)
{
    const tenon_request *request = record->summary.setup->request;
    record->resume = resume;
    record->data = data;
    record->written = true;
    record->result->needs_review |= is_drawn_for_audit(record);
    record->result->needs_review &= !is_test(request);
    if (record->engine->store_writer && (!request->log_later || record->result->needs_review)) {
        send_and_wait(record, make_write_op(record), commit_timeout(record));
    } else {
        send_and_forget(record);
        after_store(record, NULL, NULL);
    }
}

void tenon_record_close(tenon_record *record, bool called)
{
    bool was_committing = record->written && record->op;
    stop_waiting(record);
    if (called && !record->written) {
        record->result->answer = NULL;
        record->result->needs_review = false;
        record->result->latency_ms = tenon_clock_steady_ms() - record->started_ms;
        send_and_forget(record);
    }
    if (was_committing || (called && !record->written))
        export_spans(record);
}
