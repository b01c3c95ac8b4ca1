#include "telemetry/summary.h"

#include "request/redact.h"
#include "json/builder.h"
#include "json/number.h"
#include "json/pointer.h"
#include "json/reader.h"
#include "json/writer.h"

enum {
    ERRORS_LOGGED = 10, /* of one attempt */
    COST_DECIMALS = 12,
    LONGEST_NAME = 256, /* that a provider may put in the log */
};

/* The outcome's name, or "cancelled". */
static const char *status_name(const tenon_summary *summary)
{
    const tenon_attempt *answer = summary->result->answer;
    return answer ? tenon_outcome_name(answer->outcome) : TENON_CANCELLED;
}

const char *tenon_attempt_failure(const tenon_attempt *attempt)
{
    return attempt->errors.count > 0 ? attempt->errors.items[0].code : NULL;
}

const tenon_json *tenon_attempt_score(const tenon_attempt *attempt)
{
    return tenon_json_get(attempt->confidence, "score");
}

static bool has_property(const tenon_schema *schema, tenon_str key)
{
    bool declared = false;
    for (size_t i = 0; !declared && i < schema->node_count; i++)
        declared = tenon_schema_node_property(schema->nodes[i], key);
    return declared;
}

/* Whether some subschema of the answer or of a tool names this step of a JSON Pointer. */
static bool is_declared(const tenon_request *request, tenon_str step)
{
    tenon_buf key = TENON_BUF_INIT;
    for (size_t i = 0; i < step.len; i++) {
        bool escaped = step.ptr[i] == '~' && i + 1 < step.len;
        tenon_buf_putc(&key, (char)(!escaped ? step.ptr[i] : step.ptr[++i] == '1' ? '/' : '~'));
    }
    const tenon_contract *toolset = tenon_request_toolset(request);
    bool declared = has_property(request->contract->schema, tenon_buf_str(&key));
    for (size_t i = 0; !declared && i < toolset->tool_count; i++)
        declared = has_property(toolset->tools[i].contract->schema, tenon_buf_str(&key));
    tenon_buf_release(&key);
    return declared;
}

tenon_json tenon_summary_path(tenon_arena *arena, const tenon_request *request, tenon_str path)
{
    tenon_buf general = TENON_BUF_INIT;
    while (path.len > 0) {
        path = tenon_str_skip(path, 1);
        const char *slash = tenon_str_find(path, TENON_STR("/"));
        tenon_str step = {path.ptr, slash ? (size_t)(slash - path.ptr) : path.len};
        tenon_buf_putc(&general, '/');
        tenon_buf_add(&general, is_declared(request, step) ? step : TENON_STR("*"));
        path = tenon_str_skip(path, step.len);
    }
    return tenon_json_string(arena, tenon_buf_finish(&general, arena));
}

static void put(tenon_arena *arena, tenon_json *object, const char *key, tenon_json value)
{
    tenon_json_add(arena, object, tenon_json_literal(key), value);
}

/* A missing field's error has its object's path, and the field's name in its message. */
static tenon_str path_at_fault(tenon_arena *arena, const tenon_note *error)
{
    const char *quoted = strchr(error->message, '"');
    tenon_json name;
    size_t end;
    if (strcmp(error->code, "missing_required_field") != 0 || !quoted ||
        tenon_json_read_prefix(&name, &end, arena, tenon_str_of(quoted), &tenon_limits_default,
                               NULL) != TENON_OK)
        return error->path;
    tenon_buf path = TENON_BUF_INIT;
    tenon_buf_add(&path, error->path);
    tenon_json_pointer_add_key(&path, tenon_json_text(&name));
    return tenon_buf_finish(&path, arena);
}

static tenon_json errors_json(tenon_arena *arena, const tenon_request *request,
                              const tenon_notes *errors)
{
    tenon_json list = tenon_json_array();
    for (size_t i = 0; i < errors->count && i < ERRORS_LOGGED; i++) {
        tenon_json error = tenon_json_object();
        put(arena, &error, "code", tenon_json_literal(errors->items[i].code));
        put(arena, &error, "path",
            tenon_summary_path(arena, request, path_at_fault(arena, &errors->items[i])));
        tenon_json_append(arena, &list, error);
    }
    return list;
}

static tenon_json count_if(tenon_arena *arena, bool known, int64_t count)
{
    return known ? tenon_json_integer(arena, count) : tenon_json_null();
}

static tenon_json attempt_json(tenon_arena *arena, const tenon_request *request,
                               const tenon_attempt *attempt)
{
    const tenon_usage *usage = &attempt->usage;
    bool counted = usage->reported || attempt->usage_complete;
    tenon_json json = tenon_json_object();
    put(arena, &json, "kind", tenon_json_literal(tenon_attempt_kind_name(attempt->kind)));
    put(arena, &json, "provider", tenon_json_literal(attempt->provider));
    put(arena, &json, "model", tenon_json_literal(attempt->model));
    put(arena, &json, "mode", tenon_json_literal(tenon_mode_name(attempt->mode)));
    put(arena, &json, "status", tenon_json_literal(tenon_outcome_name(attempt->outcome)));
    put(arena, &json, "http_status", count_if(arena, attempt->http_status, attempt->http_status));
    put(arena, &json, "aborted", tenon_json_boolean(attempt->aborted));
    if (!attempt->usage_complete)
        put(arena, &json, "usage_complete", tenon_json_boolean(false));
    if (attempt->breaker)
        put(arena, &json, "breaker", tenon_json_literal(attempt->breaker));
    put(arena, &json, "errors", errors_json(arena, request, &attempt->errors));
    if (attempt->confidence)
        put(arena, &json, "confidence", tenon_json_or_null(tenon_attempt_score(attempt)));
    if (attempt->doubt)
        put(arena, &json, "doubt", tenon_json_literal(attempt->doubt));
    put(arena, &json, "input_tokens", count_if(arena, counted, usage->input_tokens));
    put(arena, &json, "cached_input_tokens", count_if(arena, counted, usage->cached_input_tokens));
    put(arena, &json, "output_tokens", count_if(arena, counted, usage->output_tokens));
    put(arena, &json, "cost_usd",
        attempt->cost_known ? tenon_json_decimal(arena, attempt->cost_usd, COST_DECIMALS)
                            : tenon_json_null());
    put(arena, &json, "latency_ms", tenon_json_integer(arena, attempt->latency_ms));
    return json;
}

static const char *attempts_text(tenon_arena *arena, const tenon_request *request,
                                 const tenon_result *result)
{
    tenon_arena scratch = TENON_ARENA_INIT;
    tenon_json list = tenon_json_array();
    for (size_t i = 0; i < result->attempts.count; i++)
        tenon_json_append(&scratch, &list,
                          attempt_json(&scratch, request, &result->attempts.items[i]));
    const char *text = tenon_json_dump(arena, &list).ptr;
    arena->failed |= scratch.failed;
    tenon_arena_release(&scratch);
    return text;
}

static const char *keep(tenon_arena *arena, const char *name)
{
    return name ? tenon_arena_copy(arena, tenon_str_clip(tenon_str_of(name), LONGEST_NAME)).ptr
                : NULL;
}

/* A retry or a weaker mode is still the first pass: the model had not answered yet. Of several
 * votes, the one that stands for them all counts. */
static bool passed_first(const tenon_result *result)
{
    const tenon_attempt *first = NULL;
    for (size_t i = 0; i < result->attempts.count; i++) {
        const tenon_attempt *attempt = &result->attempts.items[i];
        if (first && (attempt->kind == TENON_ATTEMPT_REPAIR || attempt->target != first->target))
            break;
        if (first ? attempt->confidence || attempt == result->answer
                  : attempt->outcome != TENON_OUTCOME_PROVIDER_ERROR)
            first = attempt;
    }
    return first && first->outcome == TENON_OUTCOME_OK;
}

static const char *repair_result(const tenon_result *result)
{
    bool repairing = false;
    for (size_t i = 0; i < result->attempts.count; i++) {
        const tenon_attempt *attempt = &result->attempts.items[i];
        if (attempt->kind != TENON_ATTEMPT_RETRY)
            repairing = attempt->kind == TENON_ATTEMPT_REPAIR;
        if (repairing && attempt->outcome == TENON_OUTCOME_OK)
            return "repaired";
    }
    return result->repair_count > 0 ? "failed" : NULL;
}

static void add_spending(tenon_log_row *row, const tenon_result *result)
{
    tenon_totals totals = tenon_result_totals(result);
    /* The call that was in flight when a request was cancelled may have been billed. */
    bool counted = totals.usage.reported || (totals.usage_complete && result->answer);
    row->input_tokens = counted ? totals.usage.input_tokens : -1;
    row->cached_input_tokens = counted ? totals.usage.cached_input_tokens : -1;
    row->output_tokens = counted ? totals.usage.output_tokens : -1;
    row->cost_usd = counted && totals.cost_known ? totals.cost_usd : -1;
}

static void add_answer(tenon_log_row *row, tenon_arena *arena, const tenon_attempt *answer)
{
    row->response_model = keep(arena, answer->response_model);
    row->mode = tenon_mode_name(answer->mode);
    row->failure_type = keep(arena, tenon_attempt_failure(answer));
    row->finish_reason = keep(arena, answer->finish_reason);
    row->refusal = answer->outcome == TENON_OUTCOME_REFUSAL;
    row->request_sha256 = keep(arena, answer->request_sha256.hex);
}

tenon_log_row tenon_summary_row(tenon_arena *arena, const tenon_summary *summary)
{
    const tenon_request *request = summary->setup->request;
    const tenon_result *result = summary->result;
    size_t target = result->answer ? result->answer->target : summary->target;
    const tenon_prepared *prepared = summary->setup->targets[target].prepared;
    tenon_log_row row = {
        .id = keep(arena, summary->trace.span_id),
        .time = summary->started_unix_ms,
        .tenant = keep(arena, request->tenant ? request->tenant : ""),
        .user = keep(arena, tenon_redact_name(arena, request->user, summary->secrets)),
        .origin = keep(arena, request->origin ? request->origin : "api"),
        .workflow = keep(arena, result->contract->workflow),
        .schema_version = keep(arena, result->contract->version),
        .provider = keep(arena, prepared->model->provider->name),
        .model = keep(arena, prepared->model->name),
        .mode = tenon_mode_name(tenon_prepared_mode(prepared)),
        .status = status_name(summary),
        .first_pass_valid = passed_first(result),
        .repair_count = result->repair_count,
        .repair_result = repair_result(result),
        .degraded = result->degraded,
        .cached = result->cached,
        .review_id = keep(arena, result->review_id),
        .latency_ms = result->latency_ms,
        .adapter_version = tenon_adapter_version(prepared->adapter),
        .compiler_version = TENON_COMPILER_VERSION,
        .contract_sha256 = keep(arena, result->contract->sha256.hex),
        .trace_id = summary->trace.sampled || *summary->trace.parent_id
                        ? keep(arena, summary->trace.trace_id)
                        : NULL,
        .attempts = attempts_text(arena, request, result),
        .review_cost_usd = result->needs_review ? request->policy.review_cost_usd : -1,
    };
    add_spending(&row, result);
    if (result->answer)
        add_answer(&row, arena, result->answer);
    return row;
}
