#include "request/result.h"

#include "base/spares.h"
#include "compile/compile.h"
#include "request/message.h"
#include "json/builder.h"
#include "json/number.h"
#include "json/writer.h"

/* A cheap model's token costs a few billionths of a dollar. */
enum {
    COST_DECIMALS = 12
};

tenon_result *tenon_result_create(const tenon_contract *contract)
{
    tenon_result *result = tenon_calloc(1, sizeof *result);
    if (result)
        result->contract = tenon_contract_retain(contract);
    return result;
}

void tenon_result_release(tenon_result *result)
{
    if (!result)
        return;
    tenon_arena_release(&result->arena);
    tenon_contract_release(result->contract);
    tenon_free(result);
}

const char *tenon_attempt_kind_name(tenon_attempt_kind kind)
{
    static const char *const names[] = {
        [TENON_ATTEMPT_FIRST] = "first",   [TENON_ATTEMPT_RETRY] = "retry",
        [TENON_ATTEMPT_REPAIR] = "repair", [TENON_ATTEMPT_STEP_DOWN] = "step_down",
        [TENON_ATTEMPT_ADAPT] = "adapt",   [TENON_ATTEMPT_FALLBACK] = "fallback",
        [TENON_ATTEMPT_VOTE] = "vote",
    };
    return names[kind];
}

bool tenon_attempt_was_rate_limited(const tenon_attempt *attempt)
{
    return attempt->errors.count > 0 && strcmp(attempt->errors.items[0].code, "rate_limited") == 0;
}

/* A provider can report any count, so the sum must not overflow. */
static void add_count(int64_t *total, int64_t count)
{
    if (__builtin_add_overflow(*total, count, total))
        *total = INT64_MAX;
}

tenon_totals tenon_result_totals(const tenon_result *result)
{
    tenon_totals totals = {.usage_complete = true, .cost_known = true};
    bool any_cost_known = result->attempts.count == 0;
    for (size_t i = 0; i < result->attempts.count; i++) {
        const tenon_attempt *attempt = &result->attempts.items[i];
        totals.usage.reported |= attempt->usage.reported;
        add_count(&totals.usage.input_tokens, attempt->usage.input_tokens);
        add_count(&totals.usage.cached_input_tokens, attempt->usage.cached_input_tokens);
        add_count(&totals.usage.cache_write_tokens, attempt->usage.cache_write_tokens);
        add_count(&totals.usage.output_tokens, attempt->usage.output_tokens);
        add_count(&totals.usage.reasoning_tokens, attempt->usage.reasoning_tokens);
        totals.usage_complete &= attempt->usage_complete;
        any_cost_known |= attempt->cost_known;
        if (attempt->cost_known)
            totals.cost_usd += attempt->cost_usd;
        else if (attempt->usage.reported)
            totals.cost_known = false;
    }
    /* With incomplete usage the cost is a lower bound, but a bound of zero would only mislead. */
    totals.cost_known &= any_cost_known && (totals.usage_complete || totals.usage.reported);
    return totals;
}

static tenon_json text_or_null(tenon_str text)
{
    return text.len > 0 ? tenon_json_borrow(text) : tenon_json_null();
}

static void put(tenon_arena *arena, tenon_json *object, const char *key, tenon_json value)
{
    tenon_json_add(arena, object, tenon_json_literal(key), value);
}

tenon_json tenon_notes_to_json(tenon_arena *arena, const tenon_notes *notes)
{
    tenon_json list = tenon_json_array();
    for (size_t i = 0; i < notes->count; i++) {
        tenon_json note = tenon_json_object();
        put(arena, &note, "code", tenon_json_literal(notes->items[i].code));
        put(arena, &note, "path", tenon_json_borrow(notes->items[i].path));
        put(arena, &note, "message", tenon_json_literal(notes->items[i].message));
        tenon_json_append(arena, &list, note);
    }
    return list;
}

static void put_spending(tenon_arena *arena, tenon_json *object, const tenon_totals *spent,
                         int64_t latency_ms)
{
    const struct {
        const char *key;
        int64_t count;
    } counts[] = {
        {"input_tokens", spent->usage.input_tokens},
        {"output_tokens", spent->usage.output_tokens},
        {"cached_input_tokens", spent->usage.cached_input_tokens},
    };
    bool known = spent->usage.reported || spent->usage_complete;
    tenon_json usage = tenon_json_object();
    for (size_t i = 0; i < TENON_COUNT(counts); i++)
        put(arena, &usage, counts[i].key,
            known ? tenon_json_integer(arena, counts[i].count) : tenon_json_null());
    put(arena, &usage, "complete", tenon_json_boolean(spent->usage_complete));
    put(arena, object, "usage", usage);
    put(arena, object, "cost_usd",
        spent->cost_known ? tenon_json_decimal(arena, spent->cost_usd, COST_DECIMALS)
                          : tenon_json_null());
    put(arena, object, "latency_ms", tenon_json_integer(arena, latency_ms));
}

static void put_model(tenon_arena *arena, tenon_json *object, const tenon_attempt *attempt)
{
    put(arena, object, "provider", tenon_json_literal(attempt->provider));
    put(arena, object, "model", tenon_json_literal(attempt->model));
    put(arena, object, "response_model", tenon_json_literal(attempt->response_model));
    put(arena, object, "mode", tenon_json_literal(tenon_mode_name(attempt->mode)));
}

static tenon_json attempt_to_json(tenon_arena *arena, const tenon_attempt *attempt)
{
    tenon_json json = tenon_json_object();
    put(arena, &json, "kind", tenon_json_literal(tenon_attempt_kind_name(attempt->kind)));
    put_model(arena, &json, attempt);
    put(arena, &json, "status", tenon_json_literal(tenon_outcome_name(attempt->outcome)));
    put(arena, &json, "http_status",
        attempt->http_status ? tenon_json_integer(arena, attempt->http_status) : tenon_json_null());
    put(arena, &json, "finish_reason", tenon_json_literal(attempt->finish_reason));
    put(arena, &json, "aborted", tenon_json_boolean(attempt->aborted));
    if (attempt->breaker)
        put(arena, &json, "breaker", tenon_json_literal(attempt->breaker));
    put(arena, &json, "errors", tenon_notes_to_json(arena, &attempt->errors));
    put(arena, &json, "recoveries", tenon_notes_to_json(arena, &attempt->recoveries));
    if (attempt->confidence)
        put(arena, &json, "confidence", *attempt->confidence);
    if (attempt->doubt)
        put(arena, &json, "doubt", tenon_json_literal(attempt->doubt));
    if (attempt->doubtful_output)
        put(arena, &json, "doubtful_output", *attempt->doubtful_output);
    tenon_totals spent = {attempt->usage, attempt->usage_complete, attempt->cost_known,
                          attempt->cost_usd};
    put_spending(arena, &json, &spent, attempt->latency_ms);
    put(arena, &json, "request_sha256", tenon_json_literal(attempt->request_sha256.hex));
    return json;
}

tenon_json tenon_result_to_json(tenon_arena *arena, const tenon_result *result)
{
    const tenon_attempt *answer = result->answer;
    tenon_json json = tenon_json_object();
    put(arena, &json, "status", tenon_json_literal(tenon_outcome_name(answer->outcome)));
    put(arena, &json, "parsed_output", result->output ? *result->output : tenon_json_null());
    put(arena, &json, "tool_calls", tenon_json_or_null(result->tool_calls));
    put(arena, &json, "message", tenon_result_message(arena, result));
    put(arena, &json, "raw_response", text_or_null(answer->raw));
    put(arena, &json, "text", text_or_null(answer->text));
    put(arena, &json, "finish_reason", tenon_json_literal(answer->finish_reason));
    put(arena, &json, "workflow", tenon_json_literal(result->contract->workflow));
    put(arena, &json, "schema_version", tenon_json_literal(result->contract->version));
    put_model(arena, &json, answer);
    put(arena, &json, "errors", tenon_notes_to_json(arena, &answer->errors));
    put(arena, &json, "warnings", tenon_notes_to_json(arena, &result->warnings));
    put(arena, &json, "recoveries", tenon_notes_to_json(arena, &answer->recoveries));
    put(arena, &json, "confidence", tenon_json_or_null(answer->confidence));
    put(arena, &json, "repair_count", tenon_json_integer(arena, result->repair_count));
    tenon_json attempts = tenon_json_array();
    for (size_t i = 0; i < result->attempts.count; i++)
        tenon_json_append(arena, &attempts, attempt_to_json(arena, &result->attempts.items[i]));
    put(arena, &json, "attempts", attempts);
    put(arena, &json, "degraded", tenon_json_boolean(result->degraded));
    put(arena, &json, "first_text", text_or_null(result->first_text));
    put(arena, &json, "cached", tenon_json_boolean(result->cached));
    put(arena, &json, "cache_entry", result->cache_entry);
    put(arena, &json, "evidence", result->output ? result->evidence : tenon_json_null());
    put(arena, &json, "request_id",
        tenon_json_literal(*result->request_id ? result->request_id : NULL));
    put(arena, &json, "review_id", tenon_json_literal(result->review_id));
    tenon_totals totals = tenon_result_totals(result);
    put_spending(arena, &json, &totals, result->latency_ms);
    put(arena, &json, "compiler_version", tenon_json_literal(TENON_COMPILER_VERSION));
    put(arena, &json, "adapter_version", tenon_json_literal(answer->adapter_version));
    put(arena, &json, "contract_sha256", tenon_json_literal(result->contract->sha256.hex));
    put(arena, &json, "request_sha256", tenon_json_literal(answer->request_sha256.hex));
    return json;
}

tenon_json tenon_result_to_event(tenon_arena *arena, const tenon_result *result)
{
    tenon_json event = tenon_json_object();
    tenon_json json = tenon_result_to_json(arena, result);
    put(arena, &event, "event", tenon_json_literal("result"));
    return tenon_json_merge(arena, &event, &json);
}

tenon_status tenon_result_seal(tenon_result *result, tenon_error *err)
{
    tenon_json json = tenon_result_to_json(&result->arena, result);
    result->json = tenon_json_dump(&result->arena, &json);
    if (result->output)
        result->output_json = tenon_json_dump(&result->arena, result->output);
    return tenon_arena_check(&result->arena, err);
}
