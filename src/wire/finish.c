/* Decides how a reply ended, from its finish reason, its envelope and its count of tokens. */
#include "wire/adapter.h"

enum {
    BYTES_PER_TOKEN = 4, /* for a host that counts none */
    LONGEST_REASON = 200,
};

/* The rule of data/signals.yaml for a finish reason, or NULL for an unknown one. */
static const tenon_signal_rule *rule_for(const tenon_decoder *decoder, const char *reason)
{
    const tenon_model *model = decoder->conversation->model;
    const tenon_signal_rules *rules = &model->signals->finish_reasons;
    tenon_json word = tenon_json_literal(reason);
    const tenon_json codes = {.type = TENON_JSON_ARRAY, .len = 1, .items = &word};
    for (size_t i = 0; word.len > 0 && word.len <= LONGEST_REASON && i < rules->count; i++) {
        if (tenon_signal_rule_applies(&rules->items[i], model->provider) &&
            tenon_signal_rule_matches(&rules->items[i], &codes, tenon_json_text(&word)))
            return &rules->items[i];
    }
    return NULL;
}

/* Ranks a finish reason: 2 for a refusal, 1 for another known failure, and 0 for the rest. */
static int severity(const tenon_decoder *decoder, const char *reason)
{
    const tenon_signal_rule *rule = rule_for(decoder, reason);
    tenon_failure failure = rule ? tenon_failure_named(rule->means) : TENON_FAILURE_NONE;
    if (failure == TENON_FAILURE_NONE || failure == TENON_FAILURE_UNEXPECTED_FINISH)
        return 0;
    return tenon_failure_outcome(failure) == TENON_OUTCOME_REFUSAL ? 2 : 1;
}

void tenon_decoder_set_finish(tenon_decoder *decoder, const tenon_json *reason)
{
    const char *earlier = decoder->reply.finish_reason;
    int to_exceed = earlier ? severity(decoder, earlier) : 0;
    if (to_exceed == 0 || severity(decoder, tenon_json_cstr(reason)) > to_exceed)
        tenon_decoder_copy_text(decoder, &decoder->reply.finish_reason, reason);
}

void tenon_decoder_set_upstream_finish(tenon_decoder *decoder, const tenon_json *reason)
{
    if (severity(decoder, tenon_json_cstr(reason)) > 0)
        tenon_decoder_set_finish(decoder, reason);
}

static size_t answer_bytes(const tenon_decoder *decoder)
{
    size_t bytes = 0;
    for (size_t i = 0; i < decoder->blocks.count; i++) {
        if (decoder->blocks.items[i]->kind != TENON_BLOCK_OTHER)
            bytes += decoder->blocks.items[i]->content.len;
    }
    return bytes;
}

/* For a reply whose envelope is whole, and whose finish reason is missing or unknown. */
static void judge_unconfirmed(tenon_decoder *decoder)
{
    tenon_reply *reply = &decoder->reply;
    int64_t cap = tenon_wire_token_cap(decoder->conversation);
    size_t bytes = answer_bytes(decoder);
    if (reply->usage.output_tokens >= cap)
        tenon_decoder_fail(decoder, TENON_FAILURE_TOKEN_LIMIT, NULL);
    else if (bytes > 0)
        reply->finish_unconfirmed =
            reply->usage.output_tokens > 0 ||
            (int64_t)((bytes + decoder->reasoning.len) / BYTES_PER_TOKEN) < cap;
}

static bool is_inside_reasoning(const tenon_decoder *decoder)
{
    const tenon_reasoning_markers *markers =
        &decoder->conversation->model->signals->reasoning_markers;
    tenon_str text =
        decoder->text ? tenon_str_trim(tenon_buf_str(&decoder->text->content)) : TENON_STR("");
    for (size_t i = 0; i < markers->count; i++) {
        if (tenon_str_starts_with(text, markers->items[i].open) &&
            !tenon_str_find(text, tenon_str_of(markers->items[i].close)))
            return true;
    }
    return false;
}

/* Raising the cap is not the only cure when the model spent most of it on thinking. */
static void explain_token_limit(tenon_decoder *decoder)
{
    tenon_reply *reply = &decoder->reply;
    const tenon_usage *usage = &reply->usage;
    const char *share = NULL;
    if (usage->reasoning_tokens > 0 && usage->reasoning_tokens * 2 >= usage->output_tokens)
        share =
            tenon_arena_printf(decoder->arena, "%lld tokens", (long long)usage->reasoning_tokens);
    else if (decoder->reasoning.len > answer_bytes(decoder) || is_inside_reasoning(decoder))
        share = "most";
    if (share)
        reply->message = tenon_arena_printf(
            decoder->arena,
            "%s (thinking used %s of the cap of %lld, so a lower reasoning_effort may also help)",
            reply->message, share, (long long)tenon_wire_token_cap(decoder->conversation));
}

/* A stop sequence is a normal end of a text if the caller set one. It still cuts off a call. */
static bool ends_at_callers_stop(const tenon_decoder *decoder)
{
    size_t count = decoder->blocks.count;
    return tenon_json_get(decoder->conversation->params, "stop") &&
           tenon_wire_mentions(tenon_str_of(decoder->reply.finish_reason), "stop_sequence") &&
           (count == 0 || decoder->blocks.items[count - 1]->kind != TENON_BLOCK_CALL);
}

void tenon_decoder_judge_finish(tenon_decoder *decoder)
{
    const char *reason = decoder->reply.finish_reason;
    const tenon_signal_rule *rule = rule_for(decoder, reason);
    tenon_failure failure =
        reason && *reason ? TENON_FAILURE_UNEXPECTED_FINISH : TENON_FAILURE_NONE;
    if (rule && !ends_at_callers_stop(decoder))
        failure = tenon_failure_named(rule->means);
    else if (rule)
        failure = TENON_FAILURE_NONE;
    if (decoder->refusal.len > 0)
        failure = TENON_FAILURE_REFUSED;
    else if (!rule && decoder->ended && decoder->failure == TENON_FAILURE_NONE)
        judge_unconfirmed(decoder);
    if (decoder->failure == TENON_FAILURE_NONE && decoder->adapter->conclude)
        decoder->adapter->conclude(decoder);
    /* A refusal or a token limit stands, whatever else goes wrong with the stream. */
    bool refused = tenon_failure_outcome(failure) == TENON_OUTCOME_REFUSAL;
    if (decoder->reply.outcome != TENON_OUTCOME_REFUSAL &&
        (refused || failure == TENON_FAILURE_TOKEN_LIMIT))
        decoder->failure = TENON_FAILURE_NONE;
    const char *detail = decoder->refusal.len > 0 ? decoder->refusal.data : decoder->detail;
    if (!detail && failure != TENON_FAILURE_TOKEN_LIMIT && failure != TENON_FAILURE_REFUSED)
        detail = reason;
    tenon_decoder_fail(decoder, failure, detail);
    if (!decoder->ended)
        tenon_decoder_fail(decoder, TENON_FAILURE_INCOMPLETE_REPLY, NULL);
    else if (!reason && !decoder->adapter->finish_reason_is_optional)
        tenon_decoder_fail(decoder, TENON_FAILURE_INCOMPLETE_REPLY, "it has no finish reason");
    if (decoder->failure == TENON_FAILURE_TOKEN_LIMIT)
        explain_token_limit(decoder);
}
