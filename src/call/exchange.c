#include "call/exchange.h"

#include "call/charge.h"
#include "call/redact.h"
#include "json/writer.h"

static const tenon_target *target_of(const tenon_exchange *exchange)
{
    return &exchange->setup->targets[exchange->target];
}

void tenon_exchange_converse(tenon_exchange *exchange, const tenon_turns *turns)
{
    const tenon_request *request = exchange->setup->request;
    exchange->conversation = tenon_prepared_conversation(exchange->arena, exchange->prepared,
                                                         turns->items, turns->count);
    tenon_conversation_add_system(&exchange->conversation, exchange->arena, exchange->prepared,
                                  request->system);
    exchange->conversation.params = target_of(exchange)->params;
    exchange->conversation.max_output_tokens = request->policy.max_output_tokens;
    exchange->conversation.stream = request->stream;
    if (request->without_messages) {
        exchange->conversation.system = TENON_STR("");
        exchange->conversation.turn_count = 0;
    }
}

tenon_status tenon_exchange_encode(tenon_exchange *exchange, tenon_notes *warnings,
                                   tenon_error *err)
{
    tenon_status status = tenon_arena_check(exchange->arena, err);
    if (status == TENON_OK)
        status = tenon_wire_encode(&exchange->http, warnings, exchange->arena,
                                   exchange->prepared->adapter, &exchange->conversation, err);
    return status == TENON_OK ? tenon_request_digest(&exchange->digest, &exchange->http, err)
                              : status;
}

void tenon_exchange_on_head(tenon_exchange *exchange, const tenon_http_head *head)
{
    exchange->http_status = head->status;
    exchange->decoder = tenon_decoder_new(exchange->arena, exchange->prepared->adapter,
                                          &exchange->conversation, head, exchange->setup->limits);
}

/* True when the prospect has just changed. */
static bool watch_answer(tenon_exchange *exchange)
{
    unsigned edition;
    tenon_prospect before = exchange->prospect;
    tenon_str answer = tenon_decoder_answer(&edition, exchange->decoder);
    if (!exchange->conversation.stream || answer.len == 0)
        return false;
    if (!exchange->watch || edition != exchange->edition) {
        tenon_events_restart(exchange->events);
        exchange->events->begun = true;
        exchange->edition = edition;
        exchange->watch =
            tenon_watch_new(exchange->arena, exchange->prepared->compiled, exchange->events);
        before = TENON_PROSPECT_OPEN;
    }
    if (exchange->watch)
        exchange->prospect = tenon_watch_read(exchange->watch, answer);
    return exchange->prospect != before;
}

static tenon_answer answer_of(const tenon_exchange *exchange, const tenon_reply *reply)
{
    const tenon_request *request = exchange->setup->request;
    return tenon_answer_of(exchange->arena, exchange->prepared, reply, request->context,
                           request->policy.recover);
}

static bool is_valid_so_far(const tenon_exchange *exchange)
{
    unsigned edition;
    tenon_str text = tenon_decoder_answer(&edition, exchange->decoder);
    const tenon_tool_call call = {.name = exchange->prepared->contract->name, .arguments = text};
    const tenon_reply reply = {.text = text, .tool_calls = &call, .tool_call_count = 1};
    return answer_of(exchange, &reply).outcome == TENON_OUTCOME_OK;
}

static bool is_worth_aborting(const tenon_exchange *exchange)
{
    if (exchange->prospect == TENON_PROSPECT_PADDED && is_valid_so_far(exchange))
        return exchange->setup->request->policy.recover;
    return exchange->has_successor;
}

tenon_intake tenon_exchange_on_bytes(tenon_exchange *exchange, tenon_str bytes)
{
    if (!exchange->decoder)
        return TENON_INTAKE_ABORT;
    if (!tenon_decoder_feed(exchange->decoder, bytes))
        return TENON_INTAKE_ENOUGH;
    exchange->aborted = watch_answer(exchange) && is_worth_aborting(exchange);
    return exchange->aborted ? TENON_INTAKE_ABORT : TENON_INTAKE_MORE;
}

static void fail_reply(tenon_reply *reply, const char *code, const char *message, bool transient)
{
    reply->outcome = TENON_OUTCOME_PROVIDER_ERROR;
    reply->code = code;
    reply->message = message;
    reply->transient = transient;
}

static void settle_reply(tenon_exchange *exchange, const tenon_transport_failure *failure)
{
    tenon_reply *reply = &exchange->reply;
    const tenon_reply *decoded = exchange->decoder ? tenon_decoder_finish(exchange->decoder) : NULL;
    bool accepted = exchange->http_status / 100 == 2;
    *reply = decoded ? *decoded : (tenon_reply){.retry_after_ms = -1};
    /* An error's status says enough even when its body was cut. */
    if (failure && (accepted || !decoded))
        fail_reply(reply, failure->code,
                   tenon_arena_copy(exchange->arena, tenon_str_of(failure->message)).ptr,
                   failure->transient);
    else if (!decoded)
        fail_reply(reply, "connection_lost", "the server sent no response", true);
    exchange->maybe_billed = accepted || (failure && !decoded && failure->request_sent);

    const char *variable = target_of(exchange)->key_variable;
    if (exchange->http_status == 401 && variable)
        reply->message = tenon_arena_printf(exchange->arena, "%s (the key is from %s)",
                                            reply->message, variable);
}

/* Hanging up is what left the reply unfinished, so it is judged by what had come. */
static void judge_aborted(tenon_exchange *exchange)
{
    tenon_reply *reply = &exchange->reply;
    tenon_answer *answer = &exchange->answer;
    reply->replay_text = tenon_str_trim(reply->replay_text);
    reply->transient = false;
    if (exchange->prospect == TENON_PROSPECT_PADDED) {
        reply->outcome = TENON_OUTCOME_OK;
        *answer = answer_of(exchange, reply);
        if (answer->outcome == TENON_OUTCOME_OK)
            tenon_answer_note_padding(answer, exchange->arena);
    } else {
        reply->outcome = answer->outcome = TENON_OUTCOME_INVALID;
        answer->judgement.errors = *tenon_watch_faults(exchange->watch);
    }
}

void tenon_exchange_on_end(tenon_exchange *exchange, const tenon_transport_failure *failure)
{
    settle_reply(exchange, failure);
    if (exchange->decoder && !exchange->aborted && exchange->reply.outcome != TENON_OUTCOME_REFUSAL)
        watch_answer(exchange);
    exchange->answer = answer_of(exchange, &exchange->reply);
    if (exchange->aborted && exchange->reply.outcome != TENON_OUTCOME_REFUSAL &&
        !exchange->reply.hit_token_limit)
        judge_aborted(exchange);
    const char *const *secrets = target_of(exchange)->secrets;
    /* A stream has the key in pieces, which no search finds. */
    if (tenon_holds_secret(exchange->answer.text, secrets))
        exchange->reply.raw = TENON_STR(TENON_REDACTED);
    /* An output may be neither altered nor shown with a key in it. */
    if (exchange->answer.outcome == TENON_OUTCOME_OK &&
        tenon_holds_secret(tenon_json_dump(exchange->arena, &exchange->answer.value), secrets)) {
        fail_reply(&exchange->reply, "key_in_reply",
                   "the answer holds the provider's API key, so it is withheld; "
                   "take the key out of the input",
                   false);
        exchange->answer = answer_of(exchange, &exchange->reply);
        exchange->answer.text = exchange->reply.raw = TENON_STR(TENON_REDACTED);
    }
}

static const char *keep(tenon_arena *arena, const char *text)
{
    return tenon_arena_copy(arena, tenon_str_of(text)).ptr;
}

void tenon_exchange_record(const tenon_exchange *exchange, tenon_result *result, int64_t started_ms,
                           int64_t now_ms)
{
    tenon_arena *arena = &result->arena;
    const char *const *secrets = target_of(exchange)->secrets;
    const tenon_model *model = exchange->prepared->model;
    const tenon_reply *reply = &exchange->reply;
    const tenon_answer *answer = &exchange->answer;
    tenon_attempt *attempt = TENON_PUSH(arena, &result->attempts);
    if (!attempt)
        return;
    *attempt = (tenon_attempt){
        .kind = exchange->kind,
        .target = exchange->target,
        .provider = keep(arena, model->provider->name),
        .model = keep(arena, model->name),
        .response_model = tenon_redact_name(arena, reply->response_model, secrets),
        .response_id = tenon_redact_name(arena, reply->response_id, secrets),
        .finish_reason = tenon_redact_name(arena, reply->finish_reason, secrets),
        .adapter_version = tenon_adapter_version(exchange->prepared->adapter),
        .mode = exchange->prepared->compiled->mode,
        .request_sha256 = exchange->digest,
        .outcome = answer->outcome,
        .http_status = exchange->http_status,
        .retry_after_ms = reply->retry_after_ms,
        .aborted = exchange->aborted,
        .errors = tenon_redact_notes(arena, &answer->judgement.errors, secrets),
        .recoveries = tenon_redact_notes(arena, &answer->recoveries, secrets),
        .text = tenon_redact(arena, answer->text, secrets),
        .raw = tenon_redact(arena, reply->raw, secrets),
        .usage = reply->usage,
        /* A stream that broke off has reported only part of what it used. */
        .usage_complete =
            !exchange->maybe_billed ||
            (reply->usage.reported && !exchange->aborted &&
             (reply->finish_reason || reply->outcome != TENON_OUTCOME_PROVIDER_ERROR)),
        .started_ms = exchange->sent_ms - started_ms,
        .latency_ms = now_ms - exchange->sent_ms,
        .conversation = &exchange->conversation,
        .reply = reply,
    };
    attempt->charge_usd = tenon_call_charge(exchange->setup, exchange->prepared, &reply->usage,
                                            attempt->usage_complete);
    attempt->cost_known = (reply->usage.reported || attempt->usage_complete) &&
                          tenon_model_cost(&attempt->cost_usd, model, &reply->usage);
}
