/* From the library's result to the items of an answer, or to an error. */
#include <inttypes.h>
#include <math.h>

#include "base/join.h"
#include "gateway/tenant_view.h"
#include "gateway/translation.h"
#include "net/clock.h"
#include "json/number.h"
#include "json/writer.h"

enum {
    COST_DECIMALS = 12,
    LOGPROB_DECIMALS = 12,
    UNLIKELY_LOGPROB = -9999, /* as OpenAI writes it */
};

static tenon_json details_of(gw_translation *t, const tenon_totals *totals)
{
    tenon_arena *arena = t->arena;
    const tenon_result *result = t->result;
    const tenon_attempt *answer = result->answer;
    return TENON_WHOLE_OBJECT(
        arena, {"status", GW_WORD(tenon_outcome_name(answer->outcome))},
        {"request_id", GW_WORD(result->request_id)},
        {"schema_version", GW_WORD(result->contract->version)},
        {"calls", tenon_json_integer(arena, (int64_t)result->attempts.count)},
        {"repair_count", tenon_json_integer(arena, result->repair_count)},
        {"cached", tenon_json_boolean(result->cached)},
        {"cost_usd", totals->cost_known ? tenon_json_decimal(arena, totals->cost_usd, COST_DECIMALS)
                                        : tenon_json_null()},
        {"warnings", tenon_notes_to_json(arena, &result->warnings)},
        {"recoveries", tenon_notes_to_json(arena, &answer->recoveries)},
        {"evidence", result->output ? result->evidence : tenon_json_null()},
        {"confidence", tenon_json_or_null(answer->confidence)},
        {"review_id", GW_WORD(result->review_id)},
        {"degraded_text", result->degraded ? tenon_json_borrow(answer->text) : tenon_json_null()});
}

static int status_of(const gw_request *req, const tenon_attempt *answer, const char *code)
{
    if (answer->outcome != TENON_OUTCOME_PROVIDER_ERROR)
        return 422;
    if (answer->http_status == 429 || tenon_attempt_was_rate_limited(answer))
        return 429;
    if (gw_blames_caller(code, !req->served))
        return strcmp(code, "model_not_found") == 0 ? 404 : 400;
    return strstr(code, "timeout") ? 504 : 502;
}

/* tenon has retried and repaired already, so the client is told not to. */
static bool refuse_result(gw_translation *t)
{
    static const tenon_note unknown = {.code = "provider_error", .message = "the call failed"};
    const tenon_attempt *answer = t->result->answer;
    const tenon_note *first = answer->errors.count > 0 ? answer->errors.items : &unknown;
    bool invalid = answer->outcome != TENON_OUTCOME_PROVIDER_ERROR;
    const tenon_json more =
        TENON_WHOLE_OBJECT(t->arena, {"errors", tenon_notes_to_json(t->arena, &answer->errors)},
                           {"tenon", t->details});
    const gw_error error = {
        .status = status_of(t->req, answer, first->code),
        .code = first->code,
        .message = tenon_arena_printf(t->arena, "%s/%s %s: %.*s%s%s", answer->provider,
                                      answer->model, invalid ? "gave no valid answer" : "failed",
                                      TENON_STR_ARG(first->path), first->path.len ? ": " : "",
                                      first->message),
        .more = &more,
    };
    t->req->exchange->retry_after_ms = invalid ? 0 : answer->retry_after_ms;
    return gw_refuse_with(t->req->exchange, &error);
}

void gw_insert_item(gw_translation *t, size_t index, gw_item item)
{
    if (!TENON_PUSH(t->arena, &t->items))
        return;
    gw_item *slot = &t->items.items[index];
    memmove(slot + 1, slot, (t->items.count - 1 - index) * sizeof *slot);
    *slot = item;
}

static void add_item(gw_translation *t, gw_item item)
{
    gw_insert_item(t, t->items.count, item);
}

size_t gw_first_call(const gw_translation *t)
{
    size_t index = 0;
    while (index < t->items.count && t->items.items[index].kind != GW_ITEM_CALL)
        index++;
    return index;
}

static void add_call(gw_translation *t, const char *id, const char *name,
                     const tenon_json *arguments)
{
    t->finish = GW_FINISH_CALLS;
    add_item(t, (gw_item){.kind = GW_ITEM_CALL,
                          .text = tenon_json_dump(t->arena, arguments),
                          .id = id,
                          .name = name,
                          .value = arguments});
}

static void add_output(gw_translation *t, const tenon_json *output)
{
    if (t->req->function)
        add_call(t, gw_answer_id(t, "call_").text, t->req->function, output);
    else
        add_item(t, (gw_item){.kind = GW_ITEM_TEXT, .text = tenon_json_dump(t->arena, output)});
}

/* A safety block has no words of the model's, but clients take an empty refusal for none. */
static void add_refusal(gw_translation *t, const tenon_attempt *answer)
{
    tenon_str why = answer->text;
    if (tenon_str_trim(why).len == 0)
        why = tenon_str_of(answer->errors.count > 0 ? answer->errors.items[0].message
                                                    : "The model refused.");
    t->finish = GW_FINISH_REFUSAL;
    add_item(t, (gw_item){.kind = GW_ITEM_REFUSAL, .text = why});
}

static void add_items(gw_translation *t)
{
    const tenon_result *result = t->result;
    tenon_outcome outcome = result->answer->outcome;
    /* Clients that asked for a schema parse any text that they get, so they get no other. */
    bool is_plain = result->contract->output == TENON_OUTPUT_TEXT;
    bool is_all = outcome == TENON_OUTCOME_OK && !result->tool_calls;
    if (outcome == TENON_OUTCOME_REFUSAL && !t->is_live) {
        add_refusal(t, result->answer);
        return;
    }
    if (is_plain && (result->content.len > 0 || is_all || t->is_live))
        add_item(t, (gw_item){.kind = GW_ITEM_TEXT, .text = result->content});
    if (result->output)
        add_output(t, result->output);
    for (size_t i = 0; i < tenon_json_count(result->tool_calls); i++) {
        const tenon_json *call = tenon_json_at(result->tool_calls, i);
        add_call(t, tenon_json_cstr(tenon_json_get(call, "id")),
                 tenon_json_cstr(tenon_json_get(call, "name")), tenon_json_get(call, "arguments"));
    }
    if (outcome != TENON_OUTCOME_OK)
        t->finish = outcome == TENON_OUTCOME_TRUNCATED ? GW_FINISH_LENGTH : GW_FINISH_FILTERED;
}

static tenon_json token_of(tenon_arena *arena, const tenon_token *token)
{
    tenon_json bytes = tenon_json_array();
    for (size_t i = 0; i < token->bytes.len; i++)
        tenon_json_append(arena, &bytes,
                          tenon_json_integer(arena, (unsigned char)token->bytes.ptr[i]));
    double logprob = isfinite(token->logprob) ? token->logprob : UNLIKELY_LOGPROB;
    return TENON_WHOLE_OBJECT(arena, {"token", tenon_json_borrow(token->bytes)},
                              {"logprob", tenon_json_decimal(arena, logprob, LOGPROB_DECIMALS)},
                              {"bytes", bytes});
}

static tenon_json logprobs_of(tenon_arena *arena, const tenon_reply *reply)
{
    tenon_json list = tenon_json_array();
    for (size_t i = 0; i < reply->token_count; i++) {
        const tenon_token *token = &reply->tokens[i];
        tenon_json entry = token_of(arena, token);
        tenon_json others = tenon_json_array();
        for (size_t k = 0; k < token->alternative_count; k++)
            tenon_json_append(arena, &others, token_of(arena, &token->alternatives[k]));
        tenon_json_set(arena, &entry, "top_logprobs", others);
        tenon_json_append(arena, &list, entry);
    }
    return list;
}

void gw_name_answer(gw_translation *t, const char *model)
{
    tenon_arena *arena = t->req->arena;
    if (t->id)
        return;
    t->id = tenon_job_id(t->req->job);
    t->created = tenon_json_integer(arena, tenon_clock_unix_ms() / 1000);
    t->model = GW_WORD(model);
}

bool gw_read_result(gw_translation *t, const tenon_result *result)
{
    const tenon_attempt *answer = result->answer;
    tenon_totals totals = tenon_result_totals(result);
    bool is_provisional = t->provisional.text.len > 0;
    gw_name_answer(t, TENON_JOIN(t->arena, answer->provider, "/", answer->model));
    t->result = result;
    t->usage = totals.usage;
    t->details = details_of(t, &totals);
    if (answer->outcome == TENON_OUTCOME_INVALID ||
        answer->outcome == TENON_OUTCOME_PROVIDER_ERROR ||
        (is_provisional && answer->outcome != TENON_OUTCOME_OK))
        return refuse_result(t);
    add_items(t);
    if (gw_gives_logprobs(t->req, result))
        t->logprobs = logprobs_of(t->arena, answer->reply);
    t->api->add_state(t, result->reasoning_state);
    return !t->arena->failed;
}

tenon_json gw_answer_id(const gw_translation *t, const char *prefix)
{
    return GW_WORD(TENON_JOIN(t->arena, prefix, t->id));
}

tenon_json gw_openai_usage(const gw_translation *t, const gw_usage_keys *keys)
{
    tenon_arena *arena = t->arena;
    const tenon_usage *usage = &t->usage;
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
