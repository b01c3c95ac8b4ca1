#include "telemetry/spans.h"

#include <inttypes.h>
#include <stdlib.h>

#include "request/redact.h"
#include "telemetry/content.h"
#include "wire/adapter.h"
#include "json/builder.h"
#include "json/number.h"
#include "json/writer.h"

enum {
    KIND_INTERNAL = 1,
    KIND_CLIENT = 3,
    STATUS_ERROR = 2,
    COST_DECIMALS = 12,
};

typedef struct attributes {
    tenon_arena *arena;
    const tenon_telemetry_settings *settings;
    tenon_json list;
} attributes;

static void add(attributes *to, const char *key, const char *type, tenon_json value)
{
    if (value.type != TENON_JSON_NULL)
        tenon_json_append(to->arena, &to->list,
                          TENON_OBJECT(to->arena, {"key", tenon_json_literal(key)},
                                       {"value", TENON_OBJECT(to->arena, {type, value})}));
}

static void add_text(attributes *to, const char *key, const char *text)
{
    if (!text)
        return;
    size_t len = 0;
    for (int64_t characters = 0; text[len]; len++) {
        if ((text[len] & 0xC0) != 0x80 && characters++ == to->settings->value_limit)
            break;
    }
    add(to, key, "stringValue", tenon_json_string(to->arena, (tenon_str){text, len}));
}

/* OTLP's JSON writes 64-bit integers as strings. */
static tenon_json wide_integer(tenon_arena *arena, int64_t value)
{
    return tenon_json_literal(tenon_arena_printf(arena, "%" PRId64, value));
}

/* A negative count or cost is unknown. */
static void add_count(attributes *to, const char *key, int64_t count)
{
    if (count >= 0)
        add(to, key, "intValue", wide_integer(to->arena, count));
}

static void add_cost(attributes *to, double cost)
{
    if (cost >= 0)
        add(to, "tenon.cost_usd", "doubleValue",
            tenon_json_decimal(to->arena, cost, COST_DECIMALS));
}

static void add_flag(attributes *to, const char *key, bool flag)
{
    add(to, key, "boolValue", tenon_json_boolean(flag));
}

static void add_list(attributes *to, const char *key, const char *only_item)
{
    tenon_json item = TENON_OBJECT(to->arena, {"stringValue", tenon_json_literal(only_item)});
    add(to, key, "arrayValue",
        TENON_OBJECT(to->arena, {"values", tenon_json_array_of_one(to->arena, item)}));
}

/* `url` is a scheme, a host, and perhaps a port and a path. */
static void add_server(attributes *to, const char *url)
{
    const char *host = url + strcspn(url, ":") + strlen("://");
    bool bracketed = *host == '[';
    size_t len = strcspn(host + bracketed, bracketed ? "]" : ":/");
    const char *rest = host + len + (bracketed ? 2 : 0);
    int64_t usual_port = strncmp(url, "https", strlen("https")) == 0 ? 443 : 80;
    add_text(to, "server.address",
             tenon_arena_copy(to->arena, (tenon_str){host + bracketed, len}).ptr);
    add_count(to, "server.port", *rest == ':' ? strtoll(rest + 1, NULL, 10) : usual_port);
}

static void add_parameters(attributes *to, const tenon_json *params)
{
    int64_t cap;
    int64_t seed;
    if (tenon_json_to_int64(&cap, tenon_json_get(params, "max_output_tokens")))
        add_count(to, "gen_ai.request.max_tokens", cap);
    add_flag(to, "gen_ai.request.stream", tenon_json_is_true(tenon_json_get(params, "stream")));
    add(to, "gen_ai.request.temperature", "doubleValue",
        tenon_json_or_null(tenon_json_get(params, "temperature")));
    add(to, "gen_ai.request.top_p", "doubleValue",
        tenon_json_or_null(tenon_json_get(params, "top_p")));
    if (tenon_json_to_int64(&seed, tenon_json_get(params, "seed")))
        add(to, "gen_ai.request.seed", "intValue", wide_integer(to->arena, seed));
    add_text(to, "gen_ai.request.reasoning.level",
             tenon_json_cstr(tenon_json_get(params, "reasoning_effort")));
}

static void add_response(attributes *to, const tenon_attempt *attempt)
{
    const tenon_usage *usage = &attempt->usage;
    add_text(to, "gen_ai.response.id", attempt->response_id);
    add_text(to, "gen_ai.response.model", attempt->response_model);
    if (attempt->finish_reason || (attempt->http_status / 100 == 2 && attempt->outcome))
        add_list(to, "gen_ai.response.finish_reasons",
                 attempt->finish_reason ? attempt->finish_reason : "error");
    if (attempt->http_status)
        add_count(to, "http.response.status_code", attempt->http_status);
    if (usage->reported) {
        add_count(to, "gen_ai.usage.input_tokens", usage->input_tokens);
        add_count(to, "gen_ai.usage.output_tokens", usage->output_tokens);
        add_count(to, "gen_ai.usage.cache_read.input_tokens", usage->cached_input_tokens);
        add_count(to, "gen_ai.usage.cache_write.input_tokens", usage->cache_write_tokens);
        add_count(to, "gen_ai.usage.reasoning.output_tokens", usage->reasoning_tokens);
    }
    add_cost(to, attempt->cost_known ? attempt->cost_usd : -1);
}

static void add_confidence(attributes *to, const tenon_attempt *attempt)
{
    add(to, "tenon.confidence", "doubleValue", tenon_json_or_null(tenon_attempt_score(attempt)));
    add_text(to, "tenon.confidence.method",
             tenon_json_cstr(tenon_json_get(attempt->confidence, "method")));
    add_text(to, "tenon.doubt", attempt->doubt);
}

static void add_content(attributes *to, const tenon_summary *summary, const tenon_attempt *attempt)
{
    const tenon_conversation *conversation = attempt->conversation;
    const tenon_json_field parts[] = {
        {"gen_ai.system_instructions", tenon_content_system(to->arena, conversation)},
        {"gen_ai.input.messages", tenon_content_input(to->arena, conversation)},
        {"gen_ai.output.messages", tenon_content_output(to->arena, attempt->reply)},
        {"gen_ai.tool.definitions", tenon_content_tools(to->arena, conversation)},
    };
    for (size_t i = 0; i < TENON_COUNT(parts); i++) {
        tenon_json clean = tenon_redact_json(to->arena, &parts[i].value, summary->secrets);
        if (clean.type != TENON_JSON_NULL)
            add_text(to, parts[i].key, tenon_json_dump(to->arena, &clean).ptr);
    }
}

typedef struct span {
    const char *name;
    int kind;
    const char *id;
    const char *parent_id;
    int64_t started_ms; /* after the request started */
    int64_t latency_ms;
    const char *failure; /* a code, since a message may quote the output; or NULL */
} span;

static tenon_json finish_span(attributes *with, const tenon_summary *summary, const span *made)
{
    tenon_arena *arena = with->arena;
    int64_t start_ms = summary->started_unix_ms + made->started_ms;
    tenon_json status = tenon_json_null();
    add_text(with, "error.type", made->failure);
    if (made->failure)
        status = TENON_OBJECT(arena, {"message", tenon_json_literal(made->failure)},
                              {"code", tenon_json_integer(arena, STATUS_ERROR)});
    return TENON_OBJECT(
        arena, {"traceId", tenon_json_literal(summary->trace.trace_id)},
        {"spanId", tenon_json_literal(made->id)},
        {"traceState", tenon_json_literal(summary->trace.state)},
        {"parentSpanId", tenon_json_literal(*made->parent_id ? made->parent_id : NULL)},
        {"name", tenon_json_literal(made->name)}, {"kind", tenon_json_integer(arena, made->kind)},
        {"startTimeUnixNano", wide_integer(arena, start_ms * 1000000)},
        {"endTimeUnixNano", wide_integer(arena, (start_ms + made->latency_ms) * 1000000)},
        {"attributes", with->list}, {"status", status});
}

static tenon_json attempt_span(attributes *to, const tenon_summary *summary, size_t index)
{
    const tenon_attempt *attempt = &summary->result->attempts.items[index];
    const tenon_provider *provider = attempt->conversation->model->provider;
    const char *operation = tenon_adapter_find(provider->wire)->operation_name;
    to->list = tenon_json_array();
    add_text(to, "gen_ai.operation.name", operation);
    add_text(to, "gen_ai.provider.name",
             provider->telemetry_name ? provider->telemetry_name : provider->name);
    add_text(to, "gen_ai.request.model", attempt->model);
    add_text(to, "gen_ai.output.type", "json");
    add_server(to, summary->endpoints[attempt->target]->shown_url);
    add_parameters(to, attempt->sent_params);
    add_response(to, attempt);
    add_confidence(to, attempt);
    add_text(to, "tenon.attempt.kind", tenon_attempt_kind_name(attempt->kind));
    add_flag(to, "tenon.attempt.aborted", attempt->aborted);
    add_text(to, "tenon.status", tenon_outcome_name(attempt->outcome));
    add_text(to, "tenon.mode", tenon_mode_name(attempt->mode));
    add_text(to, "tenon.request_sha256", attempt->request_sha256.hex);
    if (to->settings->capture_content)
        add_content(to, summary, attempt);
    /* The ids that follow a random one are as unlikely to be taken. */
    uint64_t id = strtoull(summary->trace.span_id, NULL, 16) + index + 1;
    return finish_span(
        to, summary,
        &(span){
            .name = tenon_arena_printf(to->arena, "%s %s", operation, attempt->model),
            .kind = KIND_CLIENT,
            .id = tenon_arena_printf(to->arena, "%016" PRIx64, id),
            .parent_id = summary->trace.span_id,
            .started_ms = attempt->started_ms,
            .latency_ms = attempt->latency_ms,
            .failure = tenon_attempt_failure(attempt),
        });
}

/* Its tokens are under tenon.*, or a backend that sums gen_ai.usage.* would count them twice. */
static tenon_json request_span(attributes *to, const tenon_summary *summary)
{
    tenon_log_row row = tenon_summary_row(to->arena, summary);
    const char *const texts[][2] = {
        {"gen_ai.operation.name", "invoke_workflow"},
        {"gen_ai.agent.name", row.workflow},
        {"tenon.tenant", *row.tenant ? row.tenant : NULL},
        {"tenon.origin", row.origin},
        {"tenon.schema_version", row.schema_version},
        {"tenon.provider", row.provider},
        {"tenon.model", row.model},
        {"tenon.response_model", row.response_model},
        {"tenon.mode", row.mode},
        {"tenon.status", row.status},
        {"tenon.repair_result", row.repair_result},
        {"tenon.finish_reason", row.finish_reason},
        {"tenon.review_id", row.review_id},
        {"tenon.adapter_version", row.adapter_version},
        {"tenon.compiler_version", row.compiler_version},
        {"tenon.contract_sha256", row.contract_sha256},
        {"tenon.request_sha256", row.request_sha256},
    };
    for (size_t i = 0; i < TENON_COUNT(texts); i++)
        add_text(to, texts[i][0], texts[i][1]);
    add_flag(to, "tenon.first_pass_valid", row.first_pass_valid);
    add_flag(to, "tenon.refusal", row.refusal);
    add_flag(to, "tenon.degraded", row.degraded);
    add_flag(to, "tenon.cached", row.cached);
    add_count(to, "tenon.repair_count", row.repair_count);
    add_count(to, "tenon.input_tokens", row.input_tokens);
    add_count(to, "tenon.cached_input_tokens", row.cached_input_tokens);
    add_count(to, "tenon.output_tokens", row.output_tokens);
    add_cost(to, row.cost_usd);
    if (summary->result->answer)
        add_confidence(to, summary->result->answer);
    return finish_span(
        to, summary,
        &(span){
            .name = tenon_arena_printf(to->arena, "invoke_workflow %s", row.workflow),
            .kind = KIND_INTERNAL,
            .id = summary->trace.span_id,
            .parent_id = summary->trace.parent_id,
            .latency_ms = row.latency_ms,
            .failure = summary->result->answer ? row.failure_type : row.status,
        });
}

tenon_json tenon_spans_of(tenon_arena *arena, const tenon_summary *summary,
                          const tenon_telemetry_settings *settings)
{
    attributes to = {arena, settings, tenon_json_array()};
    tenon_json spans = tenon_json_array_of_one(arena, request_span(&to, summary));
    for (size_t i = 0; i < summary->result->attempts.count; i++)
        tenon_json_append(arena, &spans, attempt_span(&to, summary, i));
    return spans;
}

tenon_json tenon_spans_resource(tenon_arena *arena, const tenon_telemetry_settings *settings)
{
    attributes to = {arena, settings, tenon_json_array()};
    for (size_t i = 0; i < settings->resource.count; i++)
        add(&to, settings->resource.items[i].name, "stringValue",
            tenon_json_literal(settings->resource.items[i].value));
    return TENON_OBJECT(arena, {"attributes", to.list});
}
