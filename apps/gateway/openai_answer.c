#include <inttypes.h>

#include "base/join.h"
#include "gateway/openai.h"
#include "gateway/tenant_view.h"
#include "net/clock.h"
#include "json/number.h"
#include "json/writer.h"

enum {
    COST_DECIMALS = 12
};

static tenon_json details_of(tenon_arena *arena, const tenon_result *result,
                             const tenon_totals *totals)
{
    const tenon_attempt *answer = result->answer;
    return TENON_WHOLE_OBJECT(
        arena, {"status", tenon_json_literal(tenon_outcome_name(answer->outcome))},
        {"schema_version", tenon_json_literal(result->contract->version)},
        {"calls", tenon_json_integer(arena, (int64_t)result->attempts.count)},
        {"repair_count", tenon_json_integer(arena, result->repair_count)},
        {"cached", tenon_json_boolean(result->cached)},
        {"cost_usd", totals->cost_known ? tenon_json_decimal(arena, totals->cost_usd, COST_DECIMALS)
                                        : tenon_json_null()},
        {"warnings", tenon_notes_to_json(arena, &result->warnings)},
        {"recoveries", tenon_notes_to_json(arena, &answer->recoveries)},
        {"evidence", result->output ? result->evidence : tenon_json_null()},
        {"request_id", tenon_json_literal(result->request_id)},
        {"review_id", tenon_json_literal(result->review_id)},
        {"degraded_text",
         result->degraded ? tenon_json_string(arena, answer->text) : tenon_json_null()});
}

static int status_of(const gw_request *req, const tenon_attempt *answer, const char *code)
{
    if (answer->outcome == TENON_OUTCOME_INVALID)
        return 422;
    if (answer->http_status == 429 || tenon_attempt_was_rate_limited(answer))
        return 429;
    if (gw_blames_caller(code, !req->served))
        return strcmp(code, "model_not_found") == 0 ? 404 : 400;
    return strstr(code, "timeout") ? 504 : 502;
}

/* tenon has retried and repaired already, so the client is told not to. */
static bool refuse_result(gw_request *req, const tenon_result *result, tenon_json details)
{
    static const tenon_note unknown = {.code = "provider_error", .message = "the call failed"};
    const tenon_attempt *answer = result->answer;
    const tenon_note *first = answer->errors.count > 0 ? answer->errors.items : &unknown;
    bool invalid = answer->outcome == TENON_OUTCOME_INVALID;
    const tenon_json more =
        TENON_WHOLE_OBJECT(req->arena, {"errors", tenon_notes_to_json(req->arena, &answer->errors)},
                           {"tenon", details});
    const gw_error error = {
        .status = status_of(req, answer, first->code),
        .code = first->code,
        .message = tenon_arena_printf(req->arena, "%s/%s %s: %.*s%s%s", answer->provider,
                                      answer->model, invalid ? "gave no valid answer" : "failed",
                                      TENON_STR_ARG(first->path), first->path.len ? ": " : "",
                                      first->message),
        .more = &more,
    };
    req->exchange->retry_after_ms = invalid ? 0 : answer->retry_after_ms;
    return gw_refuse_with(req->exchange, &error);
}

/* A safety block has no words of the model's, but clients take an empty refusal for none. */
static tenon_json refusal_of(tenon_arena *arena, const tenon_attempt *answer)
{
    if (tenon_str_trim(answer->text).len > 0)
        return tenon_json_string(arena, answer->text);
    return tenon_json_literal(answer->errors.count > 0 ? answer->errors.items[0].message
                                                       : "The model refused.");
}

bool gw_openai_answer(gw_answer *out, gw_request *req, const tenon_result *result)
{
    tenon_arena *arena = req->arena;
    const tenon_attempt *answer = result->answer;
    tenon_totals totals = tenon_result_totals(result);
    *out = (gw_answer){
        .truncated = answer->outcome == TENON_OUTCOME_TRUNCATED,
        .id = tenon_arena_printf(arena, "%016" PRIx64, req->exchange->worker->next_id++),
        .created = tenon_json_integer(arena, tenon_clock_unix_ms() / 1000),
        .model = tenon_json_literal(TENON_JOIN(arena, answer->provider, "/", answer->model)),
        .usage = totals.usage,
        .tenon = details_of(arena, result, &totals),
    };
    if (result->output)
        out->output = tenon_json_literal(tenon_json_dump(arena, result->output).ptr);
    else if (answer->outcome == TENON_OUTCOME_REFUSAL)
        out->refusal = refusal_of(arena, answer);
    else if (!out->truncated)
        return refuse_result(req, result, out->tenon);
    return true;
}

tenon_json gw_openai_id(gw_request *req, const char *prefix, const gw_answer *answer)
{
    return tenon_json_literal(TENON_JOIN(req->arena, prefix, answer->id));
}

tenon_json gw_openai_usage(gw_request *req, const gw_usage_keys *keys, const gw_answer *answer)
{
    tenon_arena *arena = req->arena;
    const tenon_usage *usage = &answer->usage;
    int64_t total;
    if (__builtin_add_overflow(usage->input_tokens, usage->output_tokens, &total))
        total = INT64_MAX;
    return TENON_WHOLE_OBJECT(
        arena, {keys->input, tenon_json_integer(arena, usage->input_tokens)},
        {keys->output, tenon_json_integer(arena, usage->output_tokens)},
        {"total_tokens", tenon_json_integer(arena, total)},
        {keys->input_details,
         TENON_WHOLE_OBJECT(
             arena, {"cached_tokens", tenon_json_integer(arena, usage->cached_input_tokens)},
             {"cache_write_tokens", tenon_json_integer(arena, usage->cache_write_tokens)})},
        {keys->output_details,
         TENON_WHOLE_OBJECT(
             arena, {"reasoning_tokens", tenon_json_integer(arena, usage->reasoning_tokens)})});
}
